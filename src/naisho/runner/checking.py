"""What a scenario would disclose and cost, worked out before anything runs."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike, cpu_count
from typing import Any

from naisho.paillier import arithmetic
from naisho.randomness import Random
from naisho.runner import planning
from naisho.runtime import Plan, Protocol

# Measured for a message over gRPC on loopback: encoding, two journals and TLS.
SECONDS_PER_MESSAGE = 0.0005
BYTES_PER_MESSAGE = 60


@dataclass(frozen=True)
class Estimate:
    """For one round, with every host on this machine."""

    messages: float
    bytes: float
    seconds: float


@dataclass(frozen=True)
class Check:
    plan: Plan
    # For each role, coalition, organisation or "anyone": what it learns.
    learns: dict[str, list[str]]
    estimate: Estimate | None


def check(scenario: str | PathLike[str], overrides: Mapping[str, Any] | None = None) -> Check:
    """Validate a scenario and its data. Raises InputError for the first fault."""
    draft = planning.draft(scenario, overrides)
    return check_plan(draft.plan, draft.protocol)


def check_plan(plan: Plan, protocol: Protocol) -> Check:
    estimate = None
    if protocol.cost:
        cost = protocol.cost(protocol.settings.model_validate(plan.settings), plan)
        work = cost.messages * SECONDS_PER_MESSAGE + cost.products * _seconds_per_product(plan.key_bits)
        size = cost.messages * BYTES_PER_MESSAGE + cost.ciphertexts * plan.key_bits / 4
        # Much of a round is one party after another, so it takes many hosts to keep another core busy.
        estimate = Estimate(cost.messages, size, work / min(cpu_count() or 1, max(1, len(plan.hosts) / 8)))
    return Check(plan, who_learns_what(plan, protocol), estimate)


def who_learns_what(plan: Plan, protocol: Protocol) -> dict[str, list[str]]:
    learns: dict[str, list[str]] = {}
    for disclosure in sorted(planning.disclosures(plan, protocol), key=lambda d: len(d.roles) or 99):
        who = " + ".join(disclosure.roles) or "anyone with the transcript"
        if len(disclosure.roles) > 1:
            hosts = planning.under_one_roof(plan, disclosure)
            who = f"{', '.join(hosts)} (hosts {who})" if hosts else f"{who}, if they collude"
        learns.setdefault(who, []).append(disclosure.learns)
    return learns


def _seconds_per_product(key_bits: int) -> float:
    ring = arithmetic.ring(Random().bits(key_bits) | 1 << (key_bits - 1) | 1, 2)
    residues = ring.load([ring.modulus // 3] * 256)
    start = time.perf_counter()
    ring.multiply(residues, residues)
    return (time.perf_counter() - start) / len(residues)
