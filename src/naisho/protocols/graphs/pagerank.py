"""PageRank: x ← d·Pᵀx + (d·D + 1 − d)·v, where D is the mass of the nodes that have no link.

1. Every pool sends the first trustee the encrypted mass of its dangling nodes, which may be zero, and gets
   back Enc(D). This also keeps the pools in step.
2. Each node normalises its own row, and pushes its score along its links.
3. After a number of iterations that follows from d and the tolerance, each node learns its own score.

    naisho run karate-pagerank
"""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property, reduce
from math import ceil, log, log2
from numbers import Real
from operator import add
from typing import Any

import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import Plain, Shares
from naisho.protocols import summing
from naisho.protocols.graphs import casting, declaration, office, pool
from naisho.protocols.graphs.network import KEPT_BITS, NODE, Network
from naisho.protocols.graphs.pool import Pool
from naisho.protocols.graphs.routes import constant, expect
from naisho.protocols.threshold import trustees
from naisho.protocols.threshold.trustees import TRUSTEE, Trustee
from naisho.randomness import Random
from naisho.runtime import Cast, Disclosure, History, Model, Party, Request, Score
from naisho.tables import Table

MAX_TELEPORT = 1e18
TELEPORT = casting.Column("personalization", Table.numbers)


class Data(casting.Data):
    # A table of id and personalization. A node that it leaves out has 0.
    personalization: str | None = None


class Choices(Model):
    damping: float = Field(0.85, gt=0, le=0.99)
    # On the sum of all nodes' errors.
    tolerance: float = Field(1e-6, ge=1e-9, lt=1)
    personalized: bool = False


class Params(Choices, casting.Params):
    pass


class Ranking(Choices, Network):
    passes = ("push",)

    @cached_property
    def bits(self) -> int:
        """Of a weight, so that rounding takes a twentieth of the tolerance at worst."""
        return min(59, ceil(log2(40 * len(self.nodes) / ((1 - self.damping) * self.tolerance))))

    @property
    def step_bits(self) -> int:
        # A weight that is told to its receiver is not normalised, so its sender divides by the row's total.
        return self.bits + (self.raw_bits + len(self.nodes).bit_length()) * self.uses_raw_weights

    @property
    def takes_table(self) -> bool:
        return self.personalized

    def accept_rest(self, value: dict[str, Any]) -> dict[str, Any]:
        share = value.get(TELEPORT.name, 0)
        if not isinstance(share, Real) or not 0 <= float(share) <= MAX_TELEPORT:
            raise InputError(f"has a personalization that is not from 0 to {MAX_TELEPORT:g}")
        return {TELEPORT.name: float(share) if self.personalized else 1.0}


async def setup(me: Party, ranking: Ranking) -> Pool:
    inputs, pairs = await pool.assemble(me)
    d, one, factors = Fraction(ranking.damping), 1 << ranking.step_bits, []
    if ranking.uses_raw_weights:
        rows = [{name: ranking.raw(weight) for name, weight in own["links"].items()} for own in inputs]
        factors = [int(d * one / sum(row.values())) if row else 0 for row in rows]
    else:
        rows = [pool.normalised(own["links"], float(d * one)) for own in inputs]
    shares = [int(own[TELEPORT.name] * 2**128) for own in inputs]
    total = len(ranking.nodes) << 128
    if ranking.personalized:
        [total] = await summing.total(me.scope("teleport"), pairs, [sum(shares)], 1 << 256)
    if not total:
        raise InputError("every node's personalization is 0")
    outward, inward = await pool.connect(me, ranking, pairs, rows)
    start = constant(await trustees.learn_key(me, ranking), [(share << KEPT_BITS) // total for share in shares])
    own = [*(int(not row) for row in rows), *(share * one // total for share in shares), *factors]
    return Pool(outward, tuple(own), (start,), inward)


async def node(me: Party, ranking: Ranking, state: Pool) -> Pool:
    [x], count, first = state.scores, len(me.members), me.parties(TRUSTEE)[0]
    dangles, v, factors = (state.own[at : at + count] for at in (0, count, 2 * count))
    await me.scope("dangling").send(first, x.sums(dangles, 2)[1:])
    if factors:
        flow = await state.push(me, x * Plain(factors, 1 << ranking.step_bits), ranking.raw_bits)
    else:
        flow = await state.push(me, x, ranking.bits)
    mass = (await expect(me.scope("dangling"), first, x.key, 1))[0]
    (d, whole), before = ranking.damping.as_integer_ratio(), ranking.fraction_bits(me.round) - ranking.step_bits
    # Without personalization every node gets the same, which is worked out once.
    v = v if ranking.personalized else v[:1]
    teleport = Shares(x.key.n, tuple((share << before) * (whole - d) // whole for share in v))
    added = mass * Plain([share * d // whole for share in v], 1 << ranking.step_bits) + teleport
    scores = (flow + (added if ranking.personalized else added[0]),)
    return replace(
        state, scores=await office.rescaled(me, ranking, scores) if ranking.rescales_after(me.round) else scores
    )


async def finish(me: Party, ranking: Ranking, state: Pool) -> None:
    for name, units in zip(me.members, await office.results(me, ranking, state.scores), strict=True):
        await me.output(max(0, units) / 2 ** (ranking.bits + 2), "pagerank", name)


async def trustee(me: Party, ranking: Ranking, state: Trustee) -> None:
    if me.name == state.pairs.members[0]:
        masses = [await expect(me.scope("dangling"), name, state.share.public, 1) for name in me.pools(NODE)]
        await me.scope("dangling").send(me.pools(NODE), reduce(add, masses))
    await office.rescale_if_due(me, ranking, state)


async def conclude(me: Party, ranking: Ranking, state: Trustee) -> None:
    table = await office.shares(me, ranking, state)
    results = office.scaled(table, ranking.bits + 2, 1 << ranking.fraction_bits(ranking.iterations))
    await office.deliver(me, state, [share for [share] in results])


def cast(request: Request) -> Cast:
    data, params, graph = request.data, request.params, casting.load(request)
    if params.personalized and data.edges and not data.personalization:
        raise InputError("params.personalized needs data.personalization: a table of id and personalization")
    shares = TELEPORT.read(request.folder / data.personalization, graph, data.decimal) if data.personalization else {}
    if data.personalization and not any(shares.values()):
        raise InputError(f"every personalization in {data.personalization} is 0")
    # The error starts below 2, and shrinks by d in each iteration.
    iterations = ceil(log(0.45 * params.tolerance) / log(params.damping))
    ranking = casting.network(
        Ranking, request, graph, iterations=iterations, personalized=params.personalized or bool(shares)
    )
    return casting.cast(request, ranking, graph, {TELEPORT.name: shares})


def twin(ranking: Ranking, history: History, random: Random) -> dict[str, dict[int, Any]]:
    matrix, d = declaration.matrix_of(ranking, history), ranking.damping
    totals = matrix.sum(axis=1)
    v = np.array([history.inputs[name][0][TELEPORT.name] for name in ranking.nodes])
    x = v = v / v.sum()
    for _ in range(ranking.iterations):
        x = d * matrix.T @ (x / np.where(totals, totals, 1)) + (d * x[totals == 0].sum() + 1 - d) * v
    return declaration.as_outputs(ranking, x.tolist())


def score(ranking: Ranking, history: History) -> Score:
    found, expected = (declaration.results_of(ranking, o) for o in (history.outputs, twin(ranking, history, Random())))
    distance = float(f"{np.abs(np.subtract(found, expected)).sum():.2g}")
    return Score({"highest": declaration.leaders(ranking, found), "distance_from_twin": distance})


def disclosures(ranking: Ranking) -> list[Disclosure]:
    total = "; the sum of all personalizations" if ranking.personalized else ""
    return declaration.disclosures(ranking, f"its own score{total}")


PROTOCOL = declaration.graph_protocol(
    summary="PageRank on a graph that nobody holds: each node learns its own score",
    version=1,
    roles=declaration.roles((setup, node, finish), trustee, conclude, TELEPORT),
    data=Data,
    params=Params,
    settings=Ranking,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
)
