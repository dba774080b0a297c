"""Options that commands of several kinds take."""

from typing import Annotated, Literal

import typer

DecimalOption = Annotated[Literal[".", ","] | None, typer.Option(help="The table's decimal mark, if it is ambiguous.")]
