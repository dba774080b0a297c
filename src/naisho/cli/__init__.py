"""The `naisho` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import signal
import sys

import typer

from naisho.cli import deploying, dp, releasing, running, studying
from naisho.errors import InputError, NaishoError, one_line

app = typer.Typer(
    help="Parties who will not share their data learn from it together.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (running, studying, deploying, dp, releasing):
    app.add_typer(commands.app)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except (NaishoError, OSError) as error:
        cause = "; ".join([str(error), *getattr(error, "__notes__", [])])
        print("error:", one_line(cause), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
