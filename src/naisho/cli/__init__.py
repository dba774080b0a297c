"""The `naisho` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import re
import signal
import sys

import typer

from naisho.cli import running
from naisho.errors import InputError, NaishoError

app = typer.Typer(
    help="Parties who will not share their data learn from it together.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(running.app)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except (NaishoError, OSError) as error:
        cause = "; ".join([str(error), *getattr(error, "__notes__", [])])
        print("error:", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cause), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
