"""The first and last step of docker-compose.yml, which has a fixed row of containers for any scenario.

`prepare` deals a scenario's hosts out to the containers' volumes. `collect` moves the finished run to runs/.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from naisho.errors import InputError, NaishoError
from naisho.report import terminal
from naisho.runner import planning, results
from naisho.runner.deployment import PORT
from naisho.runner.layout import THROWAWAY_DAYS, lay_out
from naisho.runner.scenario import parse_override
from naisho.runtime.code import trust
from naisho.runtime.folder import Folder
from naisho.runtime.identity import Identity

PROJECT, RUNS = Path("/project"), Path("/runs")
RUNNER = Path("/slots/runner")
SLOTS = [RUNNER, *sorted(Path("/slots").glob("party-*"))]
# Written last and removed first: while it is there, the volumes hold a run that must be kept.
CHOICE = RUNNER / "scenario"


def prepare(scenario: str, *assignments: str) -> None:
    choice = " ".join((scenario, *assignments))
    if CHOICE.exists():
        if CHOICE.read_text() != choice:
            raise InputError(f'"{CHOICE.read_text()}" is unfinished; run it again, or drop it: docker compose down -v')
        print(f"Going on with {choice}")
        return
    source = PROJECT / scenario if os.access(PROJECT / scenario, os.R_OK) and Path(scenario).suffix else scenario
    draft = planning.draft(source, dict(map(parse_override, assignments)), simulation=False)
    if len(draft.plan.hosts) > len(SLOTS):
        raise InputError(
            f"{scenario} has more than {len(SLOTS)} hosts; set hosts = {len(SLOTS) - 1}, or use naisho deploy"
        )
    _empty_slots()
    hosts = dict(zip(SLOTS, draft.plan.hosts, strict=False))
    lay_out(
        draft, {slot: Identity.generate(host, f"{slot.name}:{PORT}", THROWAWAY_DAYS) for slot, host in hosts.items()}
    )
    # The containers keep no list of trusted code, and docker-compose.yml reads this one.
    for slot in hosts if draft.plan.code else ():
        (slot / "trust").write_text(draft.plan.code.digest)
    CHOICE.write_text(choice)
    print(", ".join(f"{slot.name} is {host}" for slot, host in hosts.items()))


def collect() -> None:
    os.chdir(RUNS.parent)
    run = Path(RUNS.name) / f"{Path(CHOICE.read_text().split()[0]).stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    shutil.copytree(Folder(RUNNER).public, run)
    for slot in SLOTS:
        if (slot / "card.json").exists():
            host = Folder(slot).identity().card.host
            shutil.copytree(slot, run / "parties" / host, ignore=shutil.ignore_patterns("public", "trust", CHOICE.name))
    result, owner = results.write(run), PROJECT.stat()
    if result.plan.code:
        trust.grant(result.plan.code)
    for path in (RUNS, run, *run.rglob("*")):
        os.chown(path, owner.st_uid, owner.st_gid)
    os.sync()
    CHOICE.unlink()
    _empty_slots()
    terminal.show_result(result)


def _empty_slots() -> None:
    for path in [path for slot in SLOTS for path in slot.iterdir()]:
        (shutil.rmtree if path.is_dir() else os.unlink)(path)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "prepare":
            prepare(*sys.argv[2:])
        else:
            collect()
    except NaishoError as error:
        sys.exit(f"error: {error}")
