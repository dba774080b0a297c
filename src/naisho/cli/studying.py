"""Commands that study runs: reports and sweeps."""

import typer

app = typer.Typer()
