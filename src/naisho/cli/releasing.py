"""Commands for an owner who is about to publish: anonymise, and audit."""

import typer

app = typer.Typer()
