"""From a scenario to a plan: who takes part, on which hosts, with which inputs."""

import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.runner import succession
from naisho.runner.record import PublicRecord
from naisho.runner.scenario import Scenario, read_scenario, validated
from naisho.runtime import Cast, Disclosure, Protocol, Request
from naisho.runtime.plan import RUNNER, Plan, Seat
from naisho.runtime.protocol import find_protocol

# Beyond this many parties, a process for each is more than one machine wants.
MAX_OWN_HOSTS = 64
SHARED_HOSTS = 8


@dataclass(frozen=True)
class Draft:
    scenario: Scenario
    path: Path
    protocol: Protocol
    cast: Cast
    plan: Plan
    # The folder of the run that this one follows.
    follows: Path | None


def draft(
    source: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    simulation: bool = True,
    follows: Path | None = None,
) -> Draft:
    scenario, path = read_scenario(source, overrides)
    protocol, code = find_protocol(scenario.protocol, path.parent)
    data = validated(protocol.data, scenario.data, path, "data")
    params = validated(protocol.params, scenario.params, path, "params")
    rounds = None if scenario.rounds == "all" else scenario.rounds
    follows = follows or (path.parent / scenario.follows if scenario.follows else None)
    before = PublicRecord(follows) if follows else None
    earlier = succession.predecessor(before, protocol, simulation) if before else None
    cast = protocol.cast(
        Request(data, params, path.parent, rounds, scenario.key_bits, earlier, before.plan if before else None)
    )
    if rounds not in (None, cast.rounds):
        raise InputError(f"{path.name}: rounds is {rounds}, and {scenario.protocol} plays {cast.rounds} here")
    hosts = _hosts(scenario, protocol, cast.roles)
    plan = Plan(
        run=secrets.token_hex(8) if seed is None else f"seed-{seed}",
        # Where the file lay on this machine is nobody else's business.
        protocol=Path(scenario.protocol).name,
        version=protocol.version,
        code=code,
        settings=cast.settings.model_dump(mode="json"),
        parties={name: Seat(role=role, host=hosts[name]) for name, role in cast.roles.items()},
        rounds=cast.rounds,
        opening=cast.opening,
        follows=succession.among(earlier, before, cast.roles) if earlier and before else None,
        key_bits=scenario.key_bits,
        patience=scenario.patience,
        simulation=simulation,
        seeded=seed is not None or bool(before and before.plan.seeded),
        pooled=protocol.pooled,
        secret_traffic=protocol.secret_traffic,
    )
    refuse_forbidden(plan, protocol)
    return Draft(scenario, path, protocol, cast, plan, follows)


def disclosures(plan: Plan, protocol: Protocol) -> list[Disclosure]:
    return list(protocol.disclosures(protocol.settings.model_validate(plan.settings)))


def under_one_roof(plan: Plan, disclosure: Disclosure) -> list[str]:
    """The hosts that hold every role of a coalition, and so learn what it does."""
    needed = Counter(disclosure.roles)
    held = {host: Counter(plan.parties[name].role for name in names) for host, names in plan.hosts.items()}
    return [host for host, roles in held.items() if needed <= roles] if needed.total() > 1 else []


def refuse_forbidden(plan: Plan, protocol: Protocol) -> None:
    for disclosure in disclosures(plan, protocol):
        if disclosure.simulation_only and not plan.simulation:
            raise InputError(
                f"this is for simulations only: as for {' and '.join(disclosure.roles)}, {disclosure.learns}"
            )
        if disclosure.forbidden and (hosts := under_one_roof(plan, disclosure)):
            together = " and ".join(disclosure.roles)
            raise InputError(f"{hosts[0]} may not host both {together}: it would learn {disclosure.learns}")


def _hosts(scenario: Scenario, protocol: Protocol, roles: Mapping[str, str]) -> dict[str, str]:
    hosts: dict[str, str] = {}
    for host, patterns in scenario.hosts.items() if isinstance(scenario.hosts, dict) else ():
        for pattern in patterns:
            names = [pattern] if pattern in roles else [name for name in roles if fnmatchcase(name, pattern)]
            if not names:
                raise InputError(f'hosts.{host} lists "{pattern}", which is no party')
            for name in names:
                if hosts.setdefault(name, host) != host:
                    raise InputError(f'"{name}" is listed under two hosts, {hosts[name]} and {host}')
    hosts = {name: RUNNER for name, role in roles.items() if protocol.roles[role].public} | hosts
    rest, taken = [name for name in roles if name not in hosts], {RUNNER, *hosts.values()}
    hosts |= {name: _free_name(name, taken) for name in rest if protocol.roles[roles[name]].apart}
    rest = [name for name in rest if name not in hosts]
    count = scenario.hosts if isinstance(scenario.hosts, int) else None
    if count is None and len(rest) > MAX_OWN_HOSTS:
        # A role with one party, such as the learner, keeps a host to itself.
        sizes = Counter(roles.values())
        hosts |= {name: _free_name(name, taken) for name in rest if sizes[roles[name]] == 1}
        rest, count = [name for name in rest if name not in hosts], SHARED_HOSTS
    if count is None:
        return hosts | {name: _free_name(name, taken) for name in rest}
    shared = [_free_name(f"host-{number}", taken) for number in range(1, min(count, len(rest)) + 1)]
    return hosts | {name: shared[at * len(shared) // len(rest)] for at, name in enumerate(rest)}


def _free_name(party: str, taken: set[str]) -> str:
    plain = unicodedata.normalize("NFKD", party).encode("ascii", "ignore").decode().lower()
    name = stem = re.sub("[^a-z0-9]+", "-", plain)[:40].strip("-") or "party"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name)
    return name
