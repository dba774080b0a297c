"""HITS: a ← Aᵀh and h ← Aa, each scaled in the end to a sum of 1.

Each node pushes its hub score along its links, and pulls the authority scores against them. How soon that
converges depends on the graph, so the iterations are a parameter. To rescale, the acting trustees open the
leading bits of the scores' total, and divide their shares by it.

    naisho run karate-pagerank --set protocol=hits
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from naisho.protocols import summing
from naisho.protocols.graphs import casting, declaration, office, pool
from naisho.protocols.graphs.network import KEPT_BITS, Network
from naisho.protocols.graphs.pool import Pool
from naisho.protocols.graphs.routes import constant, in_step, keep_step
from naisho.protocols.threshold import trustees
from naisho.protocols.threshold.trustees import Trustee
from naisho.randomness import Random
from naisho.runtime import Cast, History, Party, Request, Score

RESULT_BITS = 44
# The total is opened from its top, a step at a time, until this many bits of it are known.
KNOWN_BITS, STEP_BITS = 28, 16
KINDS = ("hub", "authority")


class Params(casting.Params):
    iterations: int = Field(100, ge=1, le=10_000)


class Hits(Network):
    passes = ("push", "pull")

    @property
    def step_bits(self) -> int:
        return 2 * (self.raw_bits + len(self.nodes).bit_length())

    @property
    def uses_raw_weights(self) -> bool:
        return True


async def setup(me: Party, hits: Hits) -> Pool:
    inputs, pairs = await pool.assemble(me)
    rows = [{name: hits.raw(weight) for name, weight in own["links"].items()} for own in inputs]
    outward, inward = await pool.connect(me, hits, pairs, rows)
    hubs = constant(await trustees.learn_key(me, hits), [(1 << KEPT_BITS) // len(hits.nodes)] * len(rows))
    return Pool(outward, (), (hubs,), inward)


async def node(me: Party, hits: Hits, state: Pool) -> Pool:
    async with in_step(me):
        authorities = await state.push(me, state.scores[0], hits.raw_bits)
    async with in_step(me):
        hubs = await state.pull(me, authorities, hits.raw_bits)
    if hits.rescales_after(me.round):
        return replace(state, scores=await office.rescaled(me, hits, [hubs]))
    return replace(state, scores=(hubs, authorities) if me.round == hits.iterations else (hubs,))


async def finish(me: Party, hits: Hits, state: Pool) -> None:
    found = [await office.results(me, hits, [scores]) for scores in state.scores]
    for name, *units in zip(me.members, *found, strict=True):
        await me.output({kind: max(0, n) / 2**RESULT_BITS for kind, n in zip(KINDS, units, strict=True)}, "hits", name)


async def trustee(me: Party, hits: Hits, state: Trustee) -> None:
    await keep_step(me, 2)
    if hits.rescales_after(me.round):
        await office.give_back(me, hits, state, await _normalised(me, hits, state, KEPT_BITS))


async def conclude(me: Party, hits: Hits, state: Trustee) -> None:
    for _ in KINDS:
        await office.deliver(me, state, [share for [share] in await _normalised(me, hits, state, RESULT_BITS)])


async def _normalised(me: Party, hits: Hits, state: Trustee, bits: int) -> office.Table:
    table = await office.shares(me, hits, state)
    own, total = sum(share for [share] in table), 0
    # Once enough is known the steps go on with zeros, so that the traffic does not show the total's size.
    for shift in range(hits.schedule.width // STEP_BITS * STEP_BITS, -1, -STEP_BITS):
        [top] = await summing.total(me.scope("total"), state.pairs, [0 if total else own >> shift], 1 << 64)
        if top >= 1 << KNOWN_BITS:
            total = top << shift
    return office.scaled(table, bits, total) if total else [[0] for _ in table]


def cast(request: Request) -> Cast:
    graph = casting.load(request)
    return casting.cast(request, casting.network(Hits, request, graph), graph, {})


def twin(hits: Hits, history: History, random: Random) -> dict[str, dict[int, Any]]:
    matrix, hubs = declaration.matrix_of(hits, history), np.ones(len(hits.nodes))
    for _ in range(hits.iterations):
        authorities = matrix.T @ hubs
        authorities /= authorities.sum() or 1
        hubs = matrix @ authorities
        hubs /= hubs.sum() or 1
    pairs = zip(hubs.tolist(), authorities.tolist(), strict=True)
    return declaration.as_outputs(hits, [dict(zip(KINDS, pair, strict=True)) for pair in pairs])


def score(hits: Hits, history: History) -> Score:
    found, expected = (
        np.array([[result[kind] for kind in KINDS] for result in declaration.results_of(hits, outputs)])
        for outputs in (history.outputs, twin(hits, history, Random()))
    )
    hubs, authorities = (declaration.leaders(hits, scores) for scores in found.T)
    distance = float(f"{np.abs(found - expected).sum():.2g}")
    return Score({"highest_hubs": hubs, "highest_authorities": authorities, "distance_from_twin": distance})


PROTOCOL = declaration.graph_protocol(
    summary="HITS on a graph that nobody holds: each node learns its own hub and authority scores",
    version=1,
    roles=declaration.roles((setup, node, finish), trustee, conclude, None),
    data=casting.Data,
    params=Params,
    settings=Hits,
    cast=cast,
    disclosures=lambda hits: declaration.disclosures(
        hits,
        "its own two scores",
        f"up to {KNOWN_BITS + STEP_BITS} leading bits of the scores' total at each rescaling, so the rate of growth",
    ),
    twin=twin,
    score=score,
)
