"""An analyst's queries: one in each round, listed in the scenario or submitted while the run goes on."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from fractions import Fraction
from typing import Any

from naisho.errors import InputError, PeerError
from naisho.privacy.budget import BudgetSpentError
from naisho.privacy.queries import Answer, Cells, Query
from naisho.protocols.dp import holding
from naisho.protocols.dp.holding import Holding, Terms
from naisho.runtime import Cast, History, Opening, Party, Request, Score, message
from naisho.tables import exactly
from naisho.v1 import dp_pb2 as pb

ANALYST = "analyst"
SHOWN_CELLS = 12

# (terms, a query as plain values) → its cells; or InputError, if the protocol does not answer it.
Checker = Callable[[Any, Any], Cells]


@message(pb.Question)
class Question:
    statistic: str
    epsilon: float
    where: tuple[str, ...]
    by: tuple[str, ...]
    edges: tuple[float, ...]
    column: str | None = None
    q: float | None = None
    bins: int | None = None


@message(pb.Verdict)
class Verdict:
    refusal: str
    left: float


def cells_of(terms: Terms, query: Any) -> Cells:
    return Cells(Query.parse(query), terms)


async def ask(me: Party, terms: Terms, holders: tuple[str, ...]) -> tuple[Cells, dict[str, Verdict]]:
    """The analyst sends this round's query, and hears whether each holder has paid for it."""
    cells = cells_of(terms, await me.input())
    fields = dict(cells.query)
    edges = fields.pop("bins") if isinstance(cells.query.bins, tuple) else ()
    await me.send(holders, Question(**fields, edges=edges))
    return cells, await me.gather(holders, Verdict)


async def admit(me: Party, terms: Terms, check: Checker, table: Holding, left: str) -> tuple[Cells | None, str]:
    """A holder hears a query, and pays for it or refuses. Returns what to answer, and what is then left."""
    fields = asdict(await me.receive(ANALYST, Question))
    if edges := fields.pop("edges"):
        fields["bins"] = edges
    try:
        cells = check(terms, fields)
    except InputError as problem:
        raise PeerError(f"{ANALYST} sent a query that cannot be answered: {problem}") from None
    query = cells.query
    refusal = _beyond(query, Fraction(left)) or await holding.charge(me, terms, table, query.epsilon, str(query))
    rest = Fraction(left) - (0 if refusal else exactly(query.epsilon))
    await me.send(ANALYST, Verdict(refusal, float(rest)))
    return None if refusal else cells, str(rest)


def outcome(cells: Cells, result: Answer | str, left: float) -> dict[str, Any]:
    """The analyst's output: an answer, or the reason for a refusal."""
    said = {"query": str(cells.query), "refused": result} if isinstance(result, str) else result.plain()
    return said | {"left": left}


def accepting(check: Checker) -> Callable[[Terms, Any], dict[str, Any]]:
    """The analyst's `accept`."""

    def accept(terms: Terms, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise InputError('is not a query, such as {"statistic": "count", "epsilon": 0.1}')
        try:
            return check(terms, value).query.model_dump(mode="json", exclude_defaults=True)
        except InputError as problem:
            raise InputError(f"cannot be asked: {problem}") from None

    return accept


def cast(request: Request, terms: Terms, check: Checker, holders: Mapping[str, str], files: Mapping[str, str]) -> Cast:
    """With no queries, the run is live: a round begins when the analyst submits one."""
    queries, rounds = {}, request.rounds
    for number, query in enumerate(request.data.queries[:rounds], 1):
        try:
            queries[number] = accepting(check)(terms, query)
        except InputError as problem:
            raise InputError(f"query {number} of data.queries {problem}") from None
    if queries and not files:
        raise InputError("where each owner submits its own table, the analyst submits its queries; drop data.queries")
    inputs = {name: {0: holding.read(terms, request.folder / f, request.data.decimal)} for name, f in files.items()}
    roles = {ANALYST: ANALYST, **holders}
    if queries:
        return Cast(roles, terms, inputs | {ANALYST: queries}, len(queries), spends=holding.spends(inputs))
    return Cast(roles, terms, inputs, rounds, Opening(parties=(ANALYST,), quorum=1))


def in_the_clear(terms: Terms, history: History, answer: Callable[[Cells], Answer]) -> dict[str, dict[int, Any]]:
    """The analyst's outputs, if only the run's budget counts."""
    outputs, left = {}, exactly(terms.epsilon)
    for number in range(1, history.rounds + 1):
        cells = cells_of(terms, history.inputs[ANALYST][number])
        refusal = _beyond(cells.query, left)
        left -= 0 if refusal else exactly(cells.query.epsilon)
        outputs[number] = outcome(cells, refusal or answer(cells), float(left))
    return {ANALYST: outputs}


def score(terms: Terms, history: History) -> Score:
    outputs = history.outputs[ANALYST]
    result = {f"{number}. {said['query']}": _sentence(said) for number, said in outputs.items()}
    lefts = [said["left"] for said in outputs.values()]
    return Score(result | {"epsilon_left": lefts[-1]}, {"epsilon_left": lefts})


def _beyond(query: Query, left: Fraction) -> str:
    return str(BudgetSpentError(exactly(query.epsilon), left)) if exactly(query.epsilon) > left else ""


def _sentence(said: dict[str, Any]) -> str:
    if "refused" in said:
        return f"refused: {said['refused']}"
    lines = [list(line.values()) for line in said["answer"]]
    parts = [" ".join([*group, f"{value:.6g} ({low:.6g} to {high:.6g})"]) for *group, value, low, high in lines]
    more = [f"and {len(parts) - SHOWN_CELLS:,} more"] if len(parts) > SHOWN_CELLS else []
    return f"{', '.join(parts[:SHOWN_CELLS] + more)}, at ε = {said['epsilon']:g}"
