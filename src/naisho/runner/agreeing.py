"""How organisations come to one agreement: each makes an identity, one proposes, and each approves."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from naisho.errors import InputError
from naisho.files import refuse_existing
from naisho.paillier.keys import SECURE_BITS
from naisho.runner import planning, succession
from naisho.runner.checking import Check, check_plan
from naisho.runtime import Plan
from naisho.runtime.folder import Agreement, Folder, read_model, write_model
from naisho.runtime.identity import Card, Identity, Roster
from naisho.runtime.inputs import Inputs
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
    plan = planning.draft(scenario, overrides, simulation=False, follows=follows).plan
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
    if inherit:
        legacies = succession.legacies(inherit, plan, heirs)
        with closing(Inputs(folder / "inputs.db")) as inputs:
            inputs.add(legacies)
    if not (folder / "agreement.json").exists():
        write_model(folder / "agreement.json", agreement)


def refuse_simulation(plan: Plan) -> None:
    if plan.seeded:
        raise InputError("this run was made with --seed, so its secrets are known; a party does not take part in it")
    if plan.simulation:
        raise InputError("this is a simulation on one machine; naisho resume goes on with it")
