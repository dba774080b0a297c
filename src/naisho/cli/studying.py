"""Commands that study runs: reports and sweeps."""

from pathlib import Path
from typing import Annotated

import typer

from naisho.cli.running import ScenarioArgument, SetOption, interruptible, overrides
from naisho.errors import InputError

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A run, or what a sweep or a privacy command wrote.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the folder.")] = None,
    rounds: Annotated[list[int] | None, typer.Option("--round", metavar="N", help="Step through this round.")] = None,
    parties: Annotated[list[str] | None, typer.Option("--party", metavar="NAME", help="Show its steps.")] = None,
    plots: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save each chart as SVG and PNG.")] = None,
) -> None:
    """Write one HTML page that works offline."""
    from naisho.report import console
    from naisho.report.page import write_report

    with console.progress("journal round") as progress:
        page = write_report(folder, out, rounds=rounds or (), parties=parties or (), plots=plots, progress=progress)
    console.say(f"Wrote {page}")


@app.command()
def sweep(
    scenario: ScenarioArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder, or a sweep to go on with.")] = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=A,B,...", help="An axis of the grid.")] = None,
    assignments: SetOption = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Play each point under seeds 1 to N.")] = 10,
    mode: Annotated[str, typer.Option(metavar="protocol|twin|both", help="A twin works in the clear.")] = "protocol",
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes. Default: one for each core.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to play on.")] = None,
) -> None:
    """Play a scenario over seeds and a grid of settings, into tidy tables and plots."""
    from naisho.report import console
    from naisho.report.page import write_report
    from naisho.runner import sweeping

    axes = dict(map(sweeping.parse_axis, vary or ()))
    if len(axes) < len(vary or ()):
        raise InputError("--vary names a key twice; list all its values at once")
    with interruptible("the same command with that --out goes on"), console.progress("trial") as progress:
        done = sweeping.sweep(
            scenario, out, axes, overrides(assignments), seeds=seeds, mode=mode, jobs=jobs, dask=dask, progress=progress
        )
    console.show_findings(done.findings)
    write_report(done.path, plots=done.path / "plots")
    console.say(f"Saved in {done.path}: results.csv, means.csv, curves.csv, plots/ and report.html")
