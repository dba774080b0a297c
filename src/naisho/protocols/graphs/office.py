"""The trustees' part: they turn encrypted scores into shares, and scale those down or hand them to their nodes.

The first t + 1 trustees act. Each adds a mask of its own to a score, they decrypt the sum, and so they hold
the score in additive shares over the integers. A share can be divided by a public number, at the cost of
an error in the last place. It then goes back to its node: encrypted for a rescaling, or in a secure sum
at the end. No t of them, with any nodes, learn a score on the way.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

from naisho.errors import WouldOverflowError
from naisho.paillier import Ciphertext, Shares, concatenate, threshold
from naisho.protocols import pairing, summing
from naisho.protocols.graphs import routes
from naisho.protocols.graphs.network import KEPT_BITS, NODE, SHUFFLER, SORTER, Network
from naisho.protocols.graphs.routes import expect
from naisho.protocols.threshold import trustees
from naisho.protocols.threshold.decryption import Partial, by_index
from naisho.protocols.threshold.trustees import TRUSTEE, Trustee
from naisho.runtime import Party

# Ciphertexts that are decrypted in one step.
CHUNK = 1024
RESULT_MODULUS = 1 << 64

# A trustee's shares: for each node, in the pools' order, one of each score.
Table = list[list[int]]


def acting(me: Party, network: Network) -> tuple[str, ...]:
    return me.parties(TRUSTEE)[: network.threshold + 1]


async def setup(me: Party, network: Network) -> Trustee:
    pools = list(me.pools(NODE))
    if me.name == acting(me, network)[0]:
        await pairing.introduce(me.scope("pairing"), pools)
        if network.model != "link-unaware":
            await routes.carry_flags(me.scope("links"))
    state = await trustees.take_office(me, network, [*pools, *me.parties(SHUFFLER), *me.parties(SORTER)])
    return replace(state, pairs=state.pairs.among(acting(me, network)))


async def hand_in(me: Party, scores: Sequence[Ciphertext]) -> None:
    """A pool's side of `shares`."""
    await me.scope("office").send(me.parties(TRUSTEE)[0], _by_node(scores))


async def shares(me: Party, network: Network, state: Trustee) -> Table:
    me, plan, key = me.scope("office"), network.schedule, state.share.public
    (first, *others), count = state.pairs.members, len(network.nodes) * plan.words
    masks = [[me.random.bits(plan.width - 5) for _ in range(plan.slots)] for _ in range(count)]
    words = [plan.packed(row)[0] for row in masks]
    chunks = [slice(start, min(count, start + CHUNK)) for start in range(0, count, CHUNK)]
    opened = [0] * count
    if me.name == first:
        scores = await routes.gathered(me, key, routes.pool_sizes(me, plan.words))
    for chunk in chunks:
        own = Shares(key.n, tuple(words[chunk]))
        if me.name != first:
            await me.send(first, key.encrypt(own))
            partial = state.share.partial(await expect(me, first, key, len(own)))
            await me.send(first, Partial(state.share.index, tuple(partial)))
            continue
        if len(chunks) > 1:
            me.note(f"the trustees have taken {chunk.start:,} of {count:,} ciphertexts into shares")
        masked = reduce(add, [await expect(me, name, key, len(own)) for name in others], scores[chunk] + own).seal()
        await me.send(others, masked)
        await me.rest()
        partials = {state.share.index: state.share.partial(masked)}
        opened[chunk] = threshold.combine(key, partials | by_index(me, await me.gather(others, Partial), len(own)))
    clear = plan.packed([(1 << plan.width - 1) - 1] * plan.slots)[0]
    if any(word & ~clear for word in opened):
        raise WouldOverflowError("a score has outgrown the plan for it, so a party has not followed the protocol")
    values = [
        (word >> plan.width * slot & (1 << plan.width) - 1) - mask
        for word, row in zip(opened, masks, strict=True)
        for slot, mask in enumerate(row)
    ]
    return [values[at : at + network.scores] for at in range(0, len(values), plan.words * plan.slots)]


def scaled(table: Table, bits: int, divisor: int) -> Table:
    """Shares of the scores over the divisor, with that many fraction bits."""
    return [[(share << bits) // divisor for share in row] for row in table]


async def give_back(me: Party, network: Network, state: Trustee, table: Table) -> None:
    key, rows = state.share.public, iter(table)
    for pool, members in me.pools(NODE).items():
        words = [word for _ in members for word in network.schedule.packed(next(rows))]
        await me.scope("office").send(pool, key.encrypt(Shares(key.n, tuple(words))))


async def rescale_if_due(me: Party, network: Network, state: Trustee) -> None:
    if network.rescales_after(me.round):
        table = scaled(await shares(me, network, state), KEPT_BITS, 1 << network.fraction_bits(me.round))
        await give_back(me, network, state, table)


async def rescaled(me: Party, network: Network, scores: Sequence[Ciphertext]) -> tuple[Ciphertext, ...]:
    """A pool's side of `shares` and `give_back`."""
    await hand_in(me, scores)
    key, words = scores[0].key, len(scores)
    parts = [await expect(me.scope("office"), name, key, len(me.members) * words) for name in acting(me, network)]
    whole = reduce(add, parts)
    return tuple(whole[word::words] for word in range(words))


async def deliver(me: Party, state: Trustee, values: Sequence[int]) -> None:
    """Shares of one result for each node, which only its pool can add up."""
    start = 0
    for pool, members in me.pools(NODE).items():
        own, start = values[start : start + len(members)], start + len(members)
        await summing.contribute(me.scope("results"), state.pairs, pool, own, RESULT_MODULUS)


async def results(me: Party, network: Network, scores: Sequence[Ciphertext]) -> list[int]:
    """A pool's side of `shares` and `deliver`."""
    await hand_in(me, scores)
    return await summing.collect(me.scope("results"), acting(me, network), len(me.members), RESULT_MODULUS)


def _by_node(scores: Sequence[Ciphertext]) -> Ciphertext:
    count = len(scores[0])
    return concatenate(scores)[[word * count + at for at in range(count) for word in range(len(scores))]]
