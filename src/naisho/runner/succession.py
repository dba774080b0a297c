"""A run that follows another: who carries on, and what each inherits from its own folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.runner.record import PublicRecord
from naisho.runtime import Plan, Protocol
from naisho.runtime.codec import Codec
from naisho.runtime.journal import Reader
from naisho.runtime.plan import Predecessor


def predecessor(record: PublicRecord, protocol: Protocol, simulation: bool) -> Predecessor:
    """Its heirs are all who could carry on. `among` keeps those who do."""
    before = record.plan
    if record.closing is None:
        raise InputError(f"the run in {record.folder} is still open; naisho stop closes it")
    _refuse_known_secrets(before, simulation)
    heirs = [name for role in protocol.roles if protocol.roles[role].inherits for name in before.roles.get(role, ())]
    return Predecessor(run=before.run, rounds=_earlier_rounds(before) + record.closing - 1, heirs=tuple(heirs))


def among(follows: Predecessor, record: PublicRecord, roles: Mapping[str, str]) -> Predecessor:
    heirs = tuple(name for name in follows.heirs if roles.get(name) == record.plan.parties[name].role)
    if not heirs:
        raise InputError(f"no party of this scenario carries on from the run in {record.folder}")
    return follows.model_copy(update={"heirs": heirs})


def legacies(path: Path, plan: Plan, heirs: Sequence[str]) -> dict[str, dict[int, Any]]:
    """The heirs' inputs for round 0, from their host's folder of the run before."""
    reader, follows = Reader(path / "journal"), plan.follows
    if follows is None or reader.plan.run != follows.run:
        raise InputError(f"{path} is of run {reader.plan.run}, and the agreement follows run {follows and follows.run}")
    _refuse_known_secrets(reader.plan, plan.simulation)
    last = next((recorded for recorded in reader.rounds() if recorded.begin.closing), None)
    if last is None or _earlier_rounds(reader.plan) + last.begin.round - 1 != follows.rounds:
        raise InputError(f"{path} did not close after round {follows.rounds}; start its host so that it can")
    outputs = {name: [e.output for _, e in last.entries[name] if e.HasField("output")] for name in heirs}
    if missing := [name for name in heirs if not outputs[name]]:
        raise InputError(f"{path} holds nothing for {missing[0]} to inherit")
    return {name: {0: Codec().read(values[0])} for name, values in outputs.items()}


def all_legacies(path: Path, plan: Plan) -> dict[str, dict[int, Any]]:
    """The same, for someone who holds every folder of the run before."""
    heirs = plan.follows.heirs if plan.follows else ()
    found: dict[str, dict[int, Any]] = {}
    for host, names in PublicRecord(path).plan.hosts.items():
        if here := [name for name in names if name in heirs]:
            if not (path / "parties" / host).is_dir():
                raise InputError(f"{here[0]} inherits from {path / 'parties' / host}, which is not there")
            found |= legacies(path / "parties" / host, plan, here)
    return found


def _refuse_known_secrets(before: Plan, simulation: bool) -> None:
    if before.simulation and not simulation:
        raise InputError("a deployment cannot follow a simulation, whose keys and secrets one person has held")


def _earlier_rounds(plan: Plan) -> int:
    return plan.follows.rounds if plan.follows else 0
