"""What a scenario would disclose and cost, worked out before anything runs."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from os import PathLike
from timeit import repeat
from typing import Any

from naisho.paillier import arithmetic
from naisho.paillier.arithmetic.threads import cores
from naisho.randomness import Random
from naisho.runner import planning
from naisho.runtime import Cost, Plan, Protocol

# Measured for a message over gRPC on loopback: encoding, two journals and TLS.
SECONDS_PER_MESSAGE = 0.0005
# In the journals of its sender and its receiver.
BYTES_PER_MESSAGE = 300


@dataclass(frozen=True)
class Estimate:
    """With every host on this machine. The bytes are those that the journals grow by."""

    messages: float
    bytes: float
    seconds: float


@dataclass(frozen=True)
class Check:
    plan: Plan
    # For each role, coalition, organisation or "anyone": what it learns.
    learns: dict[str, list[str]]
    # Of one round, and of the whole run.
    estimate: Estimate | None
    total: Estimate | None


def check(scenario: str | PathLike[str], overrides: Mapping[str, Any] | None = None) -> Check:
    """Validate a scenario and its data. Raises InputError for the first fault."""
    draft = planning.draft(scenario, overrides)
    return check_plan(draft.plan, draft.protocol, draft.cast.cost(draft.plan) if draft.cast.cost else None)


def check_plan(plan: Plan, protocol: Protocol, cost: Cost | None = None) -> Check:
    learns = who_learns_what(plan, protocol)
    if not cost and protocol.cost:
        cost = protocol.cost(protocol.settings.model_validate(plan.settings), plan)
    if not cost:
        return Check(plan, learns, None, None)
    product = _seconds_per_product(plan)
    each, once = (_estimate(part, plan, product) for part in (cost, cost.besides or Cost(0)))
    total = Estimate(*(a * (plan.rounds or 0) + b for a, b in zip(astuple(each), astuple(once), strict=True)))
    return Check(plan, learns, each, total if plan.rounds else None)


def _estimate(cost: Cost, plan: Plan, seconds_per_product: float) -> Estimate:
    work = cost.messages * SECONDS_PER_MESSAGE + cost.products * seconds_per_product
    size = cost.messages * BYTES_PER_MESSAGE + cost.ciphertexts * plan.key_bits / 4 + cost.octets
    # Where a round is mostly one party after another, it takes many hosts to keep another core busy.
    busy = len(plan.hosts) / (1 if cost.parallel else 8)
    return Estimate(cost.messages, size, work / min(cores(), max(1, busy)))


def who_learns_what(plan: Plan, protocol: Protocol) -> dict[str, list[str]]:
    learns: dict[str, list[str]] = {}
    for disclosure in sorted(planning.disclosures(plan, protocol), key=lambda d: len(d.roles) or 99):
        who = " + ".join(disclosure.roles) or "anyone with the transcript"
        if len(disclosure.roles) > 1:
            hosts = planning.under_one_roof(plan, disclosure)
            who = f"{', '.join(hosts)} (hosts {who})" if hosts else f"{who}, if they collude"
        learns.setdefault(who, []).append(disclosure.learns)
    return learns


def _seconds_per_product(plan: Plan) -> float:
    ring = arithmetic.ring(Random().bits(plan.key_bits) | 1 << (plan.key_bits - 1) | 1, 2)
    residues = ring.load([ring.modulus // 3] * 256)
    return min(repeat(lambda: ring.multiply(residues, residues), number=1)) / len(residues)
