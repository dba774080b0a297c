"""The sum of the members' x; or the product, comparison or ratio of Σx and Σy, with neither sum revealed.

Each member's x and y are vectors: a column's total, its total in each declared group, or its rows. Every
member gets the result. Any m − 1 of them together learn only what it implies.

    naisho run rate
"""

from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import MASK_BITS, PrivateKey
from naisho.protocols import products, sharing, summing
from naisho.protocols.consortium import members
from naisho.protocols.consortium.members import MEMBER
from naisho.protocols.fixed import Fixed
from naisho.protocols.pairing import Pairs, pair_up
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Party, Plan, Protocol, Request, Role, Score
from naisho.tables import exactly, label_key, read_table
from naisho.v1 import axy_pb2, sharing_pb2

MAX_LENGTH = 100_000
MEANINGS = {"sum": "Σx", "product": "(Σx)(Σy)", "comparison": "whether Σx > Σy", "ratio": "Σx / Σy, rounded"}


class Params(Fixed):
    statistic: Literal["sum", "product", "comparison", "ratio"]
    # The columns.
    x: str = "x"
    y: str = "y"
    # One result for each of `groups` in the column `by`; or for each of `length` rows.
    by: str | None = None
    groups: tuple[str, ...] | None = Field(None, min_length=1, max_length=MAX_LENGTH)
    length: int | None = Field(None, ge=1, le=MAX_LENGTH)
    # For a ratio: a lower bound on Σy, and the decimal places of the result.
    min_denominator: int | float | None = Field(None, gt=0)
    digits: int = Field(3, ge=0, le=18)


class Settings(Params):
    members: int

    @property
    def count(self) -> int:
        return self.length or len(self.groups or "x")

    @property
    def operands(self) -> dict[str, str]:
        return {"x": self.x} if self.statistic == "sum" else {"x": self.x, "y": self.y}

    @property
    def most(self) -> int:
        return self.members * self.limit

    @cached_property
    def division(self) -> sharing.Division:
        least, steps = ceil(exactly(self.min_denominator or 0) * 10**self.decimals), 10**self.digits
        high = -(-self.most * steps // least)
        return sharing.Division(least, self.most, -high, high, steps)

    def result(self, units: list[int]) -> Any:
        if self.statistic == "comparison":
            values: list[Any] = list(map(bool, units))
        elif self.statistic == "ratio":
            values = [quotient / 10**self.digits for quotient in units]
        else:
            values = [self.decode(value, len(self.operands)) for value in units]
        return dict(zip(self.groups, values, strict=True)) if self.groups else values if self.length else values[0]


async def setup(me: Party, settings: Settings) -> Any:
    if settings.statistic in ("comparison", "ratio"):
        return await sharing.join(me, me.parties(MEMBER))
    return [await pair_up(me, me.parties(MEMBER)), me.generate_key() if settings.statistic == "product" else None]


async def member(me: Party, settings: Settings, state: Any) -> Any:
    x, *y = ([settings.encode(value) for value in values] for values in (await me.input()).values())
    if isinstance(state, sharing.Circle):
        units = await _on_shares(me, settings, state, x, *y)
    else:
        units = await _by_secure_sum(me, settings, *state, x, *y)
    await me.output(settings.result(units), settings.statistic)
    return state


async def _by_secure_sum(me: Party, settings: Settings, pairs: Pairs, key: PrivateKey | None, *terms: Any) -> list[int]:
    shares = terms[0]
    if key:
        shares = await products.product_shares(me, pairs.others(me), key, terms[0], terms[1], settings.limit)
    return await summing.total(me, pairs, shares, summing.modulus_for(settings.most ** len(terms)))


async def _on_shares(me: Party, settings: Settings, circle: sharing.Circle, x: list[int], y: list[int]) -> list[int]:
    if settings.statistic == "comparison":
        return await sharing.announce(me, circle, await sharing.exceeds(me, circle, x, y, settings.most), len(x), 1)
    names = settings.groups or [f"row {row}" for row in range(1, (settings.length or 0) + 1)]
    quotients = await settings.division.run(me, circle, x, y, names)
    return await sharing.announce(me, circle, quotients, len(x), settings.division.high)


def read(settings: Settings, path: Path, decimal: str | None) -> dict[str, list[Any]]:
    table = read_table(path, [*settings.operands.values(), *filter(None, [settings.by])], decimal)
    if settings.length not in (None, len(table)):
        raise InputError(f"{table.name} has {len(table):,} rows, and params.length is {settings.length:,}")
    places = list(range(len(table))) if settings.length else [0] * len(table)
    if settings.by:
        by, known = table.find(settings.by), {label_key(group): at for at, group in enumerate(settings.groups or ())}
        found = {text: known.get(label_key(text), -1) for text in set(table.texts(by))}
        places = [found[text] for text in table.texts(by)]
        if -1 in places:
            raise table.error(places.index(-1), by, "is not among params.groups")
    vectors = {}
    for operand, name in settings.operands.items():
        totals = [0] * settings.count
        for place, units in zip(places, settings.column(table, table.find(name)), strict=True):
            totals[place] += units
        if max(map(abs, totals)) > settings.limit:
            raise InputError(f'{table.name}: a total of "{name}" is beyond params.bound, which is {settings.bound:,}')
        vectors[operand] = list(map(settings.text, totals))
    return vectors


def accept(settings: Settings, value: Any) -> dict[str, list[Any]]:
    vectors = {name: value.get(name) for name in settings.operands} if isinstance(value, dict) else {"x": None}
    if any(not isinstance(vector, list) or len(vector) != settings.count for vector in vectors.values()):
        raise InputError(f"does not give {' and '.join(settings.operands)} as a list of {settings.count} each")
    return {name: [settings.text(settings.encode(item)) for item in vector or ()] for name, vector in vectors.items()}


def cast(request: Request) -> Cast:
    params = request.params
    if bool(params.by) != bool(params.groups) or (params.by and params.length):
        raise InputError("params.by and params.groups go together, and not with params.length")
    if params.groups and len(set(map(label_key, params.groups))) < len(params.groups):
        raise InputError("params.groups names a group twice")
    if (params.statistic == "ratio") != (params.min_denominator is not None):
        raise InputError("a ratio, and nothing else, needs params.min_denominator: a public lower bound on Σy")
    # In whole units and not in `decimals`, since the sums may well be whole numbers whatever was declared.
    if params.min_denominator and params.min_denominator < 10**params.digits:
        raise InputError(
            f"a ratio to {params.digits} places could give both sums away unless params.min_denominator is at least "
            f"{10**params.digits:,}; ask for fewer params.digits"
        )
    settings = Settings(**dict(params), members=len(members.names(request.data)))
    if params.statistic == "product" and 2 * settings.limit.bit_length() + MASK_BITS + 5 >= request.key_bits:
        raise InputError("a product could wrap; lower params.bound or params.decimals, or raise key_bits")
    sharing.refuse_too_many(_compared_bits(settings), settings.members, "use fewer values or a lower params.bound")
    return members.cast(request, settings, read)


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    inputs = members.inputs_of(history)
    sums = [
        [sum(map(settings.encode, terms)) for terms in zip(*(own[name] for own in inputs), strict=True)]
        for name in settings.operands
    ]
    if settings.statistic == "ratio" and min(sums[1]) < settings.division.least:
        raise InputError("the denominator is under its declared lower bound")
    rules: dict[str, Any] = {"sum": int, "product": int.__mul__, "comparison": int.__gt__}
    units = list(map(rules.get(settings.statistic) or settings.division.in_the_clear, *sums))
    return {name: {1: settings.result(units)} for name in history.roles}


def score(settings: Settings, history: History) -> Score:
    first = next(iter(history.roles))
    expected = twin(settings, history, Random())[first][1]
    return Score({settings.statistic: history.outputs[first][1], "equals_twin": history.outputs[first][1] == expected})


def _compared_bits(settings: Settings) -> int:
    if settings.statistic == "ratio":
        return settings.division.comparisons(settings.count, settings.members) * settings.division.bits
    return settings.count * (settings.most.bit_length() + 2) * (settings.statistic == "comparison")


def cost(settings: Settings, plan: Plan) -> Cost:
    m, count = settings.members, settings.count
    if settings.statistic == "product":
        return Cost(2 * m * m, 1.1 * m * (m - 1) * count, m * (m - 1) * (60_000 + 300 * count))
    stages = 1 + len(settings.division.stages(count, m)) if settings.statistic == "ratio" else 1
    return sharing.cost(_compared_bits(settings), stages, m) if settings.statistic != "sum" else Cost(2 * m)


def disclosures(settings: Settings) -> list[Disclosure]:
    failure = [Disclosure((), "that a denominator is under its bound, if one is")] if settings.min_denominator else []
    return [
        Disclosure((MEMBER,), MEANINGS[settings.statistic]),
        Disclosure((MEMBER, MEMBER), "only what that and their own values imply, however many they are"),
        *failure,
        members.PUBLIC,
    ]


PROTOCOL = Protocol(
    summary="The sum of the members' values, or the product, comparison or ratio of two such sums",
    version=1,
    roles={MEMBER: Role(member, setup, accept=accept, read=members.own_table(read))},
    schema=[axy_pb2.DESCRIPTOR, sharing_pb2.DESCRIPTOR],
    data=members.Data,
    params=Params,
    settings=Settings,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
    cost=cost,
)
