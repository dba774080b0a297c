"""Pooled mean, variance and correlation of the members' rows.

Each member counts its rows, and sums each column and each product of two. One secure sum pools those, and
the statistics follow exactly. They and the count imply every pooled sum, so nothing else is given away.

    naisho run pooled-statistics
"""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import copysign, sqrt
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.protocols import summing
from naisho.protocols.consortium import members
from naisho.protocols.consortium.members import MEMBER
from naisho.protocols.fixed import Fixed
from naisho.protocols.pairing import Pairs, pair_up
from naisho.randomness import Random
from naisho.runtime import Cost, Disclosure, History, Party, Protocol, Role, Score
from naisho.tables import MISSING, label_key, read_table
from naisho.v1 import paillier_pb2, pairing_pb2

MAX_ROWS = 1 << 40


class Settings(Fixed):
    columns: tuple[str, ...] = Field(min_length=1, max_length=200)
    bound: int | float = Field(10**15, gt=0, le=10**30)
    decimals: int = Field(9, ge=0, le=18)

    @property
    def terms(self) -> list[tuple[int, int]]:
        """The pairs of columns whose products are summed. Column 0 is the constant 1."""
        return list(combinations_with_replacement(range(len(self.columns) + 1), 2))


async def setup(me: Party, settings: Settings) -> Pairs:
    return await pair_up(me, me.parties(MEMBER))


async def member(me: Party, settings: Settings, pairs: Pairs) -> Pairs:
    sums = await summing.total(me, pairs, await me.input(), summing.modulus_for(MAX_ROWS * settings.limit**2))
    await me.output(statistics(settings, sums), "statistics")
    return pairs


def statistics(settings: Settings, sums: list[int]) -> dict[str, Any]:
    """Variances divide by n − 1. What is undefined is None."""
    s, unit, named = dict(zip(settings.terms, sums, strict=True)), 10**settings.decimals, settings.columns
    n = s[0, 0]
    spread = {(i, j): n * s[i, j] - s[0, i] * s[0, j] for i, j in s}

    def correlation(i: int, j: int) -> float | None:
        both = spread[i, i] * spread[j, j]
        return copysign(sqrt(Fraction(spread[i, j] ** 2, both)), spread[i, j]) if both else None

    return {
        "rows": n,
        **{f"mean {name}": s[0, i] / (n * unit) if n else None for i, name in enumerate(named, 1)},
        **{f"variance {c}": spread[i, i] / (n * (n - 1) * unit**2) if n > 1 else None for i, c in enumerate(named, 1)},
        **{f"correlation {a}, {b}": correlation(i, j) for (i, a), (j, b) in combinations(enumerate(named, 1), 2)},
    }


def read(settings: Settings, path: Path, decimal: str | None) -> list[int]:
    table = read_table(path, settings.columns, decimal)
    at = [table.find(name) for name in settings.columns]
    blanks = {text for column in at for text in set(table.texts(column)) if label_key(text) in MISSING}
    kept = [number for number, row in enumerate(table.rows) if blanks.isdisjoint(map(row.__getitem__, at))]
    if not kept:
        raise InputError(f"no row of {table.name} has a value in each of {', '.join(settings.columns)}")
    table = replace(table, rows=[table.rows[number] for number in kept], lines=[table.lines[n] for n in kept])
    columns = np.array([[1] * len(table), *(settings.column(table, column) for column in at)], object)
    return [int(columns[i] @ columns[j]) for i, j in settings.terms]


def accept(settings: Settings, value: Any) -> Any:
    if not isinstance(value, list) or len(value) != len(settings.terms) or {type(term) for term in value} != {int}:
        raise InputError("is not a table's sums; give the table itself, with --table")
    return value


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    pooled = statistics(settings, [sum(terms) for terms in zip(*members.inputs_of(history), strict=True)])
    return {name: {1: pooled} for name in history.roles}


PROTOCOL = Protocol(
    summary="Mean, variance and correlation over all members' rows",
    version=1,
    roles={MEMBER: Role(member, setup, accept=accept, read=members.own_table(read))},
    schema=[pairing_pb2.DESCRIPTOR, paillier_pb2.DESCRIPTOR],
    data=members.Data,
    params=Settings,
    settings=Settings,
    cast=lambda request: members.cast(request, request.params, read),
    disclosures=lambda settings: [
        Disclosure((MEMBER,), "the pooled count and statistics, and so those of all other members' rows together"),
        Disclosure((MEMBER, MEMBER), "the same of the rows that they do not hold"),
        members.PUBLIC,
    ],
    twin=twin,
    score=lambda settings, history: Score(next(iter(history.outputs.values()))[1]),
    cost=lambda settings, plan: Cost(2 * len(plan.parties), len(plan.parties) * len(settings.terms) / 8),
)
