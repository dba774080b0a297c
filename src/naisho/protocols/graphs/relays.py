"""The link-unaware model: a node knows only its own links, and two relays carry the scores.

In the set-up each node pads its links with random ones of weight zero, and encrypts their addresses under
the sorter's key. The shuffler permutes all of them, and the sorter opens them. Then in a push

    node → shuffler, who permutes and re-randomises → sorter, who adds per address → node

and a pull goes the other way. The shuffler knows who sends and the sorter who receives. Neither knows both.
"""

from itertools import chain

import numpy as np

from naisho.paillier import Ciphertext, Packed, PublicKey, concatenate, pack
from naisho.protocols.graphs.network import NODE, SHUFFLER, SORTER, Network
from naisho.protocols.graphs.routes import Route, Rows, expect, gathered, listed, numbers, pool_sizes
from naisho.protocols.threshold import trustees
from naisho.runtime import Party, Role, message
from naisho.v1 import graphs_pb2 as pb


@message(pb.Relay)
class Relay:
    key: PublicKey
    order: bytes


async def connect(me: Party, network: Network, rows: Rows) -> Route:
    """A pool's part in the set-up."""
    me, degree, count = me.scope("relays"), network.max_degree or 0, len(network.nodes)
    key = await me.receive(SORTER, PublicKey)
    dummies = [[me.random.below(count) for _ in range(degree - len(row))] for row in rows]
    addresses = [[*map(network.places.__getitem__, row), *more] for row, more in zip(rows, dummies, strict=True)]
    await me.send(SHUFFLER, key.encrypt(list(chain(*addresses)), bound=count))
    near = listed(at for at, row in enumerate(rows) for _ in row)
    far = listed(at * degree + k for at, row in enumerate(rows) for k in range(len(row)))
    weights = listed(weight for row in rows for weight in row.values())
    return Route(near, far, weights, (SHUFFLER,), (len(rows) * degree,), (SORTER,), (listed(range(len(rows))),))


async def shuffler_setup(me: Party, network: Network) -> Relay:
    inner, sizes = me.scope("relays"), pool_sizes(me, network.max_degree or 0)
    sorters, parts = await inner.receive(SORTER, PublicKey), await inner.gather(sizes, Ciphertext)
    for pool, sent in parts.items():
        sound = sent.is_integer_under(sorters) and (len(sent), sent.limit) == (sizes[pool], len(network.nodes))
        me.require(sound, pool, "unfit addresses")
    order = inner.random.permutation(sum(sizes.values()))
    await inner.send(SORTER, pack(concatenate(list(parts.values()))[order], spread=8)[0])
    return Relay(await trustees.learn_key(me, network), listed(order))


async def sorter_setup(me: Party, network: Network) -> Relay:
    inner, count = me.scope("relays"), len(network.nodes)
    key = inner.generate_key()
    await inner.send([*me.pools(NODE), SHUFFLER], key.public)
    sent = await inner.receive(SHUFFLER, Packed)
    me.require(sent.ciphertext.is_integer_under(key.public), SHUFFLER, "addresses under another key")
    addresses = np.array(key.decrypt(sent))
    sound = len(addresses) == count * (network.max_degree or 0) and 0 <= addresses.min() <= addresses.max() < count
    me.require(sound, SHUFFLER, "addresses that fit no node")
    # From a node's place among all, to its place in the pools' vectors laid end to end.
    pooled = np.argsort([network.places[name] for members in me.pools(NODE).values() for name in members])
    return Relay(await trustees.learn_key(me, network), listed(pooled[addresses]))


async def shuffler(me: Party, network: Network, state: Relay) -> Relay:
    order, sizes = numbers(state.order), pool_sizes(me, network.max_degree or 0)
    for direction in network.passes * network.schedule.words:
        if direction == "push":
            await me.send(SORTER, (await gathered(me, state.key, sizes))[order])
        else:
            await _scatter(me, (await expect(me, SORTER, state.key, len(order)))[np.argsort(order)], sizes)
    return state


async def sorter(me: Party, network: Network, state: Relay) -> Relay:
    addresses, sizes = numbers(state.order), pool_sizes(me, 1)
    for direction in network.passes * network.schedule.words:
        if direction == "push":
            terms = await expect(me, SHUFFLER, state.key, len(addresses))
            await _scatter(me, terms.sums(addresses, len(network.nodes)), sizes)
        else:
            await me.send(SHUFFLER, (await gathered(me, state.key, sizes))[addresses])
    return state


async def _scatter(me: Party, whole: Ciphertext, sizes: dict[str, int]) -> None:
    start = 0
    for pool, size in sizes.items():
        await me.send(pool, whole[start : start + size])
        start += size


ROLES = {SHUFFLER: Role(shuffler, shuffler_setup, apart=True), SORTER: Role(sorter, sorter_setup, apart=True)}
