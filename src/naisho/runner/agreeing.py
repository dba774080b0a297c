"""How organisations come to one agreement: each makes an identity, one proposes, and each approves."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from naisho.errors import InputError
from naisho.paillier.keys import SECURE_BITS
from naisho.runner import planning
from naisho.runner.checking import Check, check_plan
from naisho.runner.layout import refuse_existing
from naisho.runner.record import PublicRecord
from naisho.runtime import Plan
from naisho.runtime.codec import Codec
from naisho.runtime.folder import Agreement, Folder, read_model, write_model
from naisho.runtime.identity import Card, Identity, Roster
from naisho.runtime.inputs import Inputs
from naisho.runtime.journal import Reader
from naisho.runtime.plan import Predecessor
from naisho.runtime.protocol import protocol_of


def make_identity(path: Path, host: str, address: str, days: int) -> Card:
    refuse_existing(path)
    try:
        identity = Identity.generate(host, address, days)
    except ValueError:
        raise InputError("a host's name has lower-case letters, digits and dashes; its address is HOST:PORT") from None
    Folder(path).install(identity)
    return identity.card


def propose(
    scenario: str | Path, cards: Sequence[Path], overrides: Mapping[str, Any] | None = None, follows: Path | None = None
) -> Agreement:
    """The agreement for a scenario among the owners of these cards. It holds no input."""
    plan = planning.draft(scenario, overrides, simulation=False).plan
    if follows:
        plan = planning.draft(scenario, overrides, simulation=False, follows=_predecessor(follows, plan)).plan
    roster = Roster(cards=tuple(read_model(card, Card) for card in cards))
    try:
        return Agreement(plan=plan, roster=roster)
    except ValidationError as error:
        problem = error.errors()[0]["ctx"]["error"]
        raise InputError(f"{problem}; its hosts are {', '.join(list(plan.hosts)[:20])}") from None


def review(folder: Folder, agreement: Agreement, insecure: bool = False) -> Check:
    """Refuse what no owner should approve, and work out what this one should read first."""
    plan, card = agreement.plan, folder.identity().card
    if (folder / "agreement.json").exists() and folder.agreement() != agreement:
        raise InputError(f"{folder.path} has approved another agreement; each run needs a new folder")
    if agreement.roster.by_host.get(card.host) != card:
        raise InputError(f"the agreement does not hold the card of {card}")
    if plan.key_bits < SECURE_BITS and not insecure:
        raise InputError(f"the agreement has keys of {plan.key_bits} bits, which are not secure; --insecure allows it")
    refuse_simulation(plan)
    for other in agreement.roster.cards:
        other.check_dates()
    protocol = protocol_of(plan)
    try:
        protocol.settings.model_validate(plan.settings)
    except ValidationError:
        raise InputError(f"the agreement's settings are not those of {plan.protocol}") from None
    if not set(plan.roles) <= set(protocol.roles):
        raise InputError(f"the agreement's roles are not those of {plan.protocol}")
    planning.refuse_forbidden(plan, protocol)
    return check_plan(plan, protocol)


def approve(folder: Folder, agreement: Agreement, inherit: Path | None = None) -> None:
    """From now on the folder's host takes part in this run and no other."""
    plan = agreement.plan
    heirs = [name for name in plan.hosts[folder.identity().card.host] if plan.follows and name in plan.follows.heirs]
    if bool(heirs) != bool(inherit):
        raise InputError(
            f"{heirs[0]} carries on from an earlier run; give its folder from that run with --inherit"
            if heirs
            else "no party of this host carries on from an earlier run, so there is nothing to inherit"
        )
    if inherit and plan.follows:
        legacies = _legacies(inherit, plan.follows, heirs)
        with closing(Inputs(folder / "inputs.db")) as inputs:
            inputs.add({name: {0: value} for name, value in legacies.items()})
    if not (folder / "agreement.json").exists():
        write_model(folder / "agreement.json", agreement)


def refuse_simulation(plan: Plan) -> None:
    if plan.seeded:
        raise InputError("this run was made with --seed, so its secrets are known; a party does not take part in it")
    if plan.simulation:
        raise InputError("this is a simulation on one machine; naisho resume goes on with it")


def _predecessor(path: Path, plan: Plan) -> Predecessor:
    record, roles = PublicRecord(path), protocol_of(plan).roles
    before = record.plan
    if record.closing is None:
        raise InputError(f"the run in {path} is still open; naisho stop closes it")
    heirs = [
        name
        for name, seat in plan.parties.items()
        if roles[seat.role].inherits and name in before.roles.get(seat.role, ())
    ]
    if not heirs:
        raise InputError(f"no party of this scenario carries on from the run in {path}")
    return Predecessor(run=before.run, rounds=_earlier_rounds(before) + record.closing - 1, heirs=tuple(heirs))


def _legacies(path: Path, follows: Predecessor, heirs: list[str]) -> dict[str, Any]:
    reader = Reader(path / "journal")
    if reader.plan.run != follows.run:
        raise InputError(f"{path} is of run {reader.plan.run}, and the agreement follows run {follows.run}")
    last = next((recorded for recorded in reader.rounds() if recorded.begin.closing), None)
    if last is None or _earlier_rounds(reader.plan) + last.begin.round - 1 != follows.rounds:
        raise InputError(f"{path} did not close after round {follows.rounds}; start its host so that it can")
    outputs = {name: [e.output for _, e in last.entries[name] if e.HasField("output")] for name in heirs}
    if missing := [name for name in heirs if not outputs[name]]:
        raise InputError(f"{path} holds nothing for {missing[0]} to inherit")
    return {name: Codec().read(values[0]) for name, values in outputs.items()}


def _earlier_rounds(plan: Plan) -> int:
    return plan.follows.rounds if plan.follows else 0
