"""Commands for runs in containers and on separate machines."""

import json
import logging
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from naisho.cli.options import DecimalOption
from naisho.cli.running import ScenarioArgument, SetOption, interruptible, overrides
from naisho.errors import InputError

if TYPE_CHECKING:
    from naisho.runtime.plan import Code

app = typer.Typer()

FolderArgument = Annotated[Path, typer.Argument(metavar="FOLDER", help="One host's folder.")]


@app.command()
def deploy(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    assignments: SetOption = None,
    image: Annotated[str, typer.Option(help="The image that parties/Dockerfile builds.")] = "naisho",
) -> None:
    """Write a folder for each host, a Compose file and Kubernetes manifests."""
    from naisho.report.console import say
    from naisho.runner import deployment

    agreement, oversized = deployment.deploy(scenario, out, overrides(assignments), image)
    say(f"Wrote {len(agreement.plan.hosts)} hosts to {out}. Their folders and manifests hold private keys.")
    say(f"Start them with: docker compose -f {out / 'compose.yaml'} up")
    if oversized:
        say(f"No Kubernetes manifest for {', '.join(oversized)}: a secret holds 1 MiB; use naisho submit.")


@app.command()
def identity(
    folder: FolderArgument,
    host: Annotated[str, typer.Option(metavar="NAME", help="This host's name in the scenario.")],
    address: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where the others will reach it.")],
    days: Annotated[int, typer.Option(min=1, max=36500, help="How long the certificate lasts.")] = 730,
) -> None:
    """Make a host's folder, with a private key and a public card."""
    from naisho.report.console import say
    from naisho.runner import agreeing

    say(f"Made {agreeing.make_identity(folder, host, address, days)}.")
    say(f"Share {folder / 'card.json'}, and nothing else from that folder.")


@app.command()
def propose(
    scenario: ScenarioArgument,
    cards: Annotated[list[Path], typer.Argument(metavar="CARD...", help="Each host's card.json.")],
    out: Annotated[Path, typer.Option(metavar="FILE")] = Path("agreement.json"),
    assignments: SetOption = None,
    follows: Annotated[Path | None, typer.Option(metavar="RUN", help="The public files of the run before.")] = None,
) -> None:
    """Join a scenario and the hosts' cards into an agreement for each owner to approve."""
    from naisho.report.console import say
    from naisho.runner import agreeing
    from naisho.runtime.folder import write_model

    agreement = agreeing.propose(scenario, cards, overrides(assignments), follows)
    write_model(out, agreement)
    say(f"Wrote agreement {agreement.digest[:32]} to {out}. It holds no secret; send it to every host's owner.")


@app.command()
def approve(
    folder: FolderArgument,
    proposal: Annotated[Path, typer.Argument(metavar="AGREEMENT")],
    inherit: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="This host's folder of the run before.")
    ] = None,
    insecure: Annotated[bool, typer.Option("--insecure", help="Allow keys under 2048 bits.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Show what an agreement discloses, and bind a host to it."""
    from naisho.report import console, terminal
    from naisho.runner import agreeing
    from naisho.runtime.code.trust import is_granted
    from naisho.runtime.folder import Agreement, Folder, read_model

    agreement = read_model(proposal, Agreement)
    if (code := agreement.plan.code) and not is_granted(code) and not yes:
        _ask_about(code)
    terminal.show_agreement(agreement, agreeing.review(Folder(folder), agreement, insecure))
    if not yes:
        typer.confirm("Approve it?", abort=True)
    agreeing.approve(Folder(folder), agreement, inherit)
    console.say(f"Approved. Start the host with: naisho party {folder}")


@app.command()
def trust(
    path: Annotated[Path, typer.Argument(metavar="AGREEMENT|FOLDER", help="An agreement, a run, or a host's folder.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Only copy the code there, to read it.")] = None,
    digest: Annotated[str | None, typer.Option(help="Do not ask, if this is the code's digest.")] = None,
) -> None:
    """Read the protocol that someone else's agreement or run brings, and allow it to run here."""
    from naisho.report import terminal
    from naisho.runner import trusting
    from naisho.runtime.code.trust import grant

    code = trusting.code_in(path)
    if out:
        trusting.unpack(code, out)
        terminal.show_code(code, out)
        return
    if digest is None:
        _ask_about(code)
    elif len(digest) >= 32 and code.digest.startswith(digest):
        grant(code)
    else:
        raise InputError(f"the code in {path} has the digest {code.digest}; give at least 32 digits of it")
    typer.echo("Trusted.")


def _ask_about(code: "Code") -> None:
    from naisho.report import terminal
    from naisho.runner import trusting
    from naisho.runtime.code.trust import grant

    with tempfile.TemporaryDirectory(prefix="naisho-code-") as copy:
        trusting.unpack(code, Path(copy))
        terminal.show_code(code, Path(copy))
        typer.confirm("Have you read it, and may it run on this machine?", abort=True)
    grant(code)


@app.command()
def probe(
    folder: FolderArgument,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="Answer others' probes, and try this long.")] = 0,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="As for party.")] = None,
) -> None:
    """Check that every other host answers, under the right certificate and agreement."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from naisho.report import console
    from naisho.runner import probing

    troubles = probing.probe(folder, wait, listen)
    for card, trouble in troubles.items():
        console.say(f"{card}: {trouble or 'ok'}")
    if any(troubles.values()):
        raise typer.Exit(1)


@app.command()
def party(
    folder: FolderArgument,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: the card's port.")] = None,
) -> None:
    """Run one organisation's host. After any break, the same command goes on where it was."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from naisho.report.console import PlainFormatter, say
    from naisho.runner.party import serve

    handler = logging.StreamHandler()
    handler.setFormatter(PlainFormatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    with interruptible("the same command goes on where it was"):
        serve(folder, listen)
    say(f"Finished. The results are in {folder}")


@app.command(context_settings={"ignore_unknown_options": True})
def submit(
    folder: FolderArgument,
    value: Annotated[str | None, typer.Argument(metavar="[VALUE]", help="A label, a number, or JSON.")] = None,
    number: Annotated[int | None, typer.Option("--round", metavar="N", help="The round; a table's first.")] = None,
    table: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The party's own data.")] = None,
    column: Annotated[str | None, typer.Option(help="Default: the party's name.")] = None,
    decimal: DecimalOption = None,
    party: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if the host has several.")] = None,
) -> None:
    """Supply a party's input for a round, or for many from a table. Repeating it is harmless."""
    from naisho.runner import operating

    if table and value is None:
        new = operating.submit_table(
            folder, *table, column=column, first=1 if number is None else number, party=party, decimal=decimal
        )
        typer.echo(f"Stored {new} new values.")
    elif value is not None and number is not None and not table:
        new = operating.submit(folder, number, _parsed(value), party)
        typer.echo(f"{'Stored' if new else 'Already had'} that value for round {number}.")
    else:
        raise InputError("give --round N and a VALUE, or --table FILE")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


@app.command()
def status(folder: FolderArgument, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show a host's round, what it waits for, and whom it cannot reach."""
    from naisho.report import terminal
    from naisho.runner import operating

    current = operating.status(folder)
    if as_json:
        typer.echo(current.model_dump_json())
    else:
        terminal.show_status(current)


@app.command()
def stop(folder: FolderArgument) -> None:
    """Ask all hosts to close the run after the round that is under way."""
    from naisho.runner import operating

    operating.stop(folder)
    typer.echo("Asked. The host passes it on while it runs; naisho status shows when the run has finished.")
