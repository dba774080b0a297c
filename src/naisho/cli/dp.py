"""Commands for differentially private queries and models."""

import typer

app = typer.Typer()
