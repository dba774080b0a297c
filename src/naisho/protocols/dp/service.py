"""A data owner answers an analyst's queries, with noise, until the budget ends.

In each round:

1. The analyst sends a query and its ε.
2. The owner charges that ε, or refuses. Whether it does depends on the queries so far, and never on a row.
3. The owner adds noise to the exact answer, and sends the result with its error bar.

The charge and the noisy answer are in the owner's journal before either message leaves. So after a crash the
analyst gets the same answer again, and never a second draw to average with the first.

    naisho run dp-service
"""

from typing import Any, Literal

from naisho.privacy.curator import release
from naisho.privacy.queries import Cells
from naisho.privacy.rows import Rows
from naisho.protocols.dp import asking, holding
from naisho.protocols.dp.asking import ANALYST
from naisho.protocols.dp.holding import Terms
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Model, Party, Protocol, Request, Role, message
from naisho.tables import exactly
from naisho.v1 import dp_pb2 as pb

OWNER = "owner"


@message(pb.Figures)
class Figures:
    figures: tuple[float, ...]


async def analyst(me: Party, terms: Terms) -> None:
    cells, verdicts = await asking.ask(me, terms, (OWNER,))
    verdict = verdicts[OWNER]
    if verdict.refusal:
        await me.output(asking.outcome(cells, verdict.refusal, verdict.left), "refusal")
        return
    figures = (await me.receive(OWNER, Figures)).figures
    me.require(len(figures) == 3 * cells.count, OWNER, "an answer of the wrong size")
    if cells.column is None:
        figures = tuple(map(round, figures))
    answer = cells.answer([figures[at : at + 3] for at in range(0, len(figures), 3)])
    await me.output(asking.outcome(cells, answer, verdict.left), "answer")


async def open_table(me: Party, terms: Terms) -> list[Any]:
    return [await me.input(), str(exactly(terms.epsilon))]


async def owner(me: Party, terms: Terms, state: list[Any]) -> list[Any]:
    table, left = state
    cells, left = await asking.admit(me, terms, asking.cells_of, table, left)
    if cells:
        await me.send(ANALYST, await me.record(lambda: _figures(cells, holding.rows_of(terms, table))))
    return [table, left]


def _figures(cells: Cells, rows: Rows) -> Figures:
    return Figures(tuple(figure for e in release(cells, rows).estimates for figure in (e.value, e.low, e.high)))


class Data(Model):
    """Without `table` the owner submits its own, and without `queries` the analyst submits them live."""

    table: str | None = None
    queries: tuple[dict[str, Any], ...] = ()
    decimal: Literal[".", ","] | None = None


def cast(request: Request) -> Cast:
    files = {OWNER: request.data.table} if request.data.table else {}
    return asking.cast(request, request.params, asking.cells_of, {OWNER: OWNER}, files)


def twin(terms: Terms, history: History, random: Random) -> dict[str, dict[int, Any]]:
    (rows,) = holding.tables_of(terms, history, OWNER)
    return asking.in_the_clear(terms, history, lambda cells: release(cells, rows))


def disclosures(terms: Terms) -> list[Disclosure]:
    return [
        Disclosure((ANALYST,), f"noisy answers, with ε = {terms.epsilon:g} in all for {terms.definition}"),
        Disclosure((OWNER,), "the analyst's queries and their answers"),
        Disclosure((ANALYST, OWNER), "the table itself", forbidden=True),
        holding.PUBLIC,
    ]


PROTOCOL = Protocol(
    summary="A data owner answers an analyst's queries with differential privacy, until the budget ends",
    version=1,
    roles={
        ANALYST: Role(analyst, accept=asking.accepting(asking.cells_of), apart=True),
        OWNER: Role(owner, open_table, accept=holding.refuse_value, input_once=True, read=holding.submitted),
    },
    schema=[pb.DESCRIPTOR],
    data=Data,
    params=Terms,
    settings=Terms,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=asking.score,
    cost=lambda terms, plan: Cost(3),
)
