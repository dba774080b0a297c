"""Commands for runs on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer()

ScenarioArgument = Annotated[str, typer.Argument(metavar="SCENARIO", help="A bundled name or a TOML file.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as params.loss=squared."),
]
TransportOption = Annotated[str, typer.Option(metavar="grpc|memory", help="A process for each host, or all in one.")]


def overrides(assignments: list[str] | None) -> dict[str, Any]:
    from naisho.runner.scenario import parse_override

    return dict(map(parse_override, assignments or ()))


@contextmanager
def interruptible(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        typer.echo("; ".join(["interrupted", *getattr(interrupt, "__notes__", []), advice]), err=True)
        raise typer.Exit(130) from None


@app.command("list")
def list_() -> None:
    """Show the bundled scenarios and the installed protocols."""
    from naisho.report import console
    from naisho.runner.scenario import bundled, read_scenario
    from naisho.runtime.protocol import installed, load_protocol

    console.show_rows("Scenarios", [(name, read_scenario(path)[0].about) for name, path in bundled().items()])
    console.show_rows("Protocols", [(name, load_protocol(name).summary) for name in installed()])


@app.command()
def check(scenario: ScenarioArgument, assignments: SetOption = None) -> None:
    """Validate a scenario, and show who learns what and the expected cost."""
    from naisho import runner
    from naisho.report import terminal

    terminal.show_check(runner.check(scenario, overrides(assignments)))


@app.command()
def run(
    scenario: ScenarioArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder. Default: under runs/.")] = None,
    assignments: SetOption = None,
    transport: TransportOption = "grpc",
    seed: Annotated[int | None, typer.Option(help="Make the run repeatable, and so not private.")] = None,
) -> None:
    """Run a scenario with every party on this machine."""
    from naisho import runner
    from naisho.report import console, terminal

    with interruptible("naisho resume goes on with it"), console.progress("round") as progress:
        result = runner.run(scenario, out, overrides(assignments), transport=transport, seed=seed, progress=progress)
    terminal.show_result(result)


@app.command()
def resume(run: RunArgument, transport: TransportOption = "grpc") -> None:
    """Go on with a run on this machine that was interrupted."""
    from naisho import runner
    from naisho.report import console, terminal

    with interruptible("naisho resume goes on with it"), console.progress("round") as progress:
        result = runner.resume(run, transport=transport, progress=progress)
    terminal.show_result(result)


@app.command()
def replay(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or one host's.")],
    party: Annotated[str | None, typer.Option(metavar="NAME", help="Only this party.")] = None,
    number: Annotated[int | None, typer.Option("--round", metavar="N", help="Step through this round.")] = None,
) -> None:
    """Verify a run by running its parties again, and say what could be checked."""
    from naisho import runner
    from naisho.report import console, terminal
    from naisho.runner.walkthrough import walk_through

    if number is None:
        with console.progress("replaying round") as progress:
            verdict = runner.replay(run, party, progress=progress)
    else:
        views, verdict = walk_through(run, number, party)
        for name, lines in views.items():
            terminal.show_view(name, number, lines)
    terminal.show_verdict(verdict)


@app.command()
def prune(run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or one stopped host's.")]) -> None:
    """Cut journals down to their last checkpoint. The rounds before it can then never be replayed."""
    from rich import filesize

    from naisho import runner

    typer.echo(f"Freed {filesize.decimal(runner.prune(run))}.")
