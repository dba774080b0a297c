"""Counts, sums, means and histograms over rows that several members hold, with no trusted curator.

In each round:

1. The analyst sends a query and its ε to every member.
2. Each member charges that ε, or refuses.
3. Each works out its own totals, adds its slice of the noise, and puts the result into a secure sum.
4. The analyst opens the sum, which no one ever sees without noise.

With m members of whom c may collude, a slice is 1/(m − c) of discrete Laplace noise. Those c and the analyst learn
the sum of the others' totals and slices, which is the curator's mechanism. If a member refuses, its masks are
missing from the sum, which then stays uniform.

    naisho run dp-statistics
"""

from fractions import Fraction
from typing import Any

from naisho.errors import InputError
from naisho.paillier import Shares
from naisho.privacy.queries import Answer, Cells
from naisho.privacy.slices import LIMIT, sliced_totals
from naisho.privacy.totals import Totals
from naisho.protocols import summing
from naisho.protocols.consortium import members
from naisho.protocols.consortium.members import MEMBER
from naisho.protocols.dp import asking, collusion, holding
from naisho.protocols.dp.asking import ANALYST
from naisho.protocols.dp.collusion import Settings
from naisho.protocols.pairing import introduce, pair_up
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Party, Protocol, Request, Role
from naisho.tables import exactly
from naisho.v1 import dp_pb2, paillier_pb2, pairing_pb2

MODULUS = summing.modulus_for(LIMIT)


async def introduce_members(me: Party, settings: Settings) -> None:
    await introduce(me, me.parties(MEMBER))


async def analyst(me: Party, settings: Settings, state: None) -> None:
    cells, verdicts = await asking.ask(me, settings, me.parties(MEMBER))
    left = min(verdict.left for verdict in verdicts.values())
    if refusals := [verdict.refusal for verdict in verdicts.values() if verdict.refusal]:
        await me.gather([name for name, verdict in verdicts.items() if not verdict.refusal], Shares)
        await me.output(asking.outcome(cells, refusals[0], left), "refusal")
        return
    totals = Totals(cells)
    noisy = await summing.collect(me, me.parties(MEMBER), len(totals.parts) * cells.count, MODULUS)
    await me.output(asking.outcome(cells, _answer(settings, totals, noisy), left), "answer")


async def open_table(me: Party, settings: Settings) -> list[Any]:
    return [await pair_up(me, me.parties(MEMBER), ANALYST), await me.input(), str(exactly(settings.epsilon))]


async def member(me: Party, settings: Settings, state: list[Any]) -> list[Any]:
    pairs, table, left = state
    cells, left = await asking.admit(me, settings, summable, table, left)
    if cells:
        own = sliced_totals(Totals(cells), holding.rows_of(settings, table), settings.honest, me.random)
        await summing.contribute(me, pairs, ANALYST, own, MODULUS)
    return [pairs, table, left]


def summable(settings: Settings, query: Any) -> Cells:
    cells = asking.cells_of(settings, query)
    if cells.query.statistic in ("max", "quantile"):
        raise InputError(f"a {cells.query.statistic} needs a curator; with none, read it from a histogram")
    return cells


def _answer(settings: Settings, totals: Totals, noisy: list[int]) -> Answer:
    return totals.answer(noisy, Fraction(settings.members, settings.honest))


class Data(members.Data):
    """Without `queries` the analyst submits them live."""

    queries: tuple[dict[str, Any], ...] = ()


def cast(request: Request) -> Cast:
    names = members.names(request.data)
    if ANALYST in names:
        raise InputError(f'"{ANALYST}" is the name of two parties; give the member another')
    settings = Settings(**collusion.settled(request))
    return asking.cast(request, settings, summable, dict.fromkeys(names, MEMBER), request.data.tables or {})


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    tables = holding.tables_of(settings, history, MEMBER)

    def answer(cells: Cells) -> Answer:
        totals = Totals(cells)
        parts = [sliced_totals(totals, rows, settings.honest, random) for rows in tables]
        return _answer(settings, totals, list(map(sum, zip(*parts, strict=True))))

    return asking.in_the_clear(settings, history, answer)


def disclosures(settings: Settings) -> list[Disclosure]:
    answers = f"noisy answers over all members' rows, with ε = {settings.epsilon:g} in all for {settings.definition}"
    return [
        Disclosure((ANALYST,), answers),
        Disclosure((MEMBER,), "the analyst's queries"),
        *collusion.disclosures(settings, ANALYST),
        holding.PUBLIC,
    ]


PROTOCOL = Protocol(
    summary="Differentially private counts, sums, means and histograms over several members' rows, with no curator",
    version=1,
    roles={
        ANALYST: Role(analyst, introduce_members, accept=asking.accepting(summable), apart=True),
        MEMBER: Role(member, open_table, accept=holding.refuse_value, input_once=True, read=holding.submitted),
    },
    schema=[dp_pb2.DESCRIPTOR, pairing_pb2.DESCRIPTOR, paillier_pb2.DESCRIPTOR],
    data=Data,
    params=collusion.Params,
    settings=Settings,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=asking.score,
    cost=lambda settings, plan: Cost(3 * settings.members),
)
