"""How encrypted scores travel between pools.

    push:  each node gets Σ w_ij x_i over the links i → j that come to it
    pull:  each node gets Σ w_ij x_j over the links i → j that leave it

The owner of a link applies its weight, and every ciphertext is re-randomised as it leaves. In the
weight-aware model a push is the receiver's pull along the links that it was told of.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from naisho.paillier import Ciphertext, PublicKey, Shares, concatenate
from naisho.protocols.graphs.network import NODE, Network
from naisho.protocols.pairing import Pairs
from naisho.protocols.threshold.trustees import TRUSTEE
from naisho.runtime import Party, message
from naisho.v1 import graphs_pb2 as pb

# For each of a pool's nodes: its links' weights, by the name at their other end.
Rows = Sequence[dict[str, int]]


@message(pb.Flags)
class Flags:
    flags: bytes


@message(pb.Step)
class Step:
    pass


@message(pb.Linked)
class Linked:
    targets: bytes
    sources: bytes = b""
    weights: bytes = b""

    def __post_init__(self) -> None:
        if len(self.targets) % 8 or {len(self.sources), len(self.weights)} not in ({0}, {len(self.targets)}):
            raise ValueError("its lists differ in length")


@message(pb.Route)
class Route:
    near: bytes
    far: bytes
    weights: bytes
    peers: tuple[str, ...]
    sizes: tuple[int, ...]
    askers: tuple[str, ...] = ()
    asked: tuple[bytes, ...] = ()

    def matrix(self, count: int) -> Any:
        """From the pool's nodes to the vector of far ends."""
        return coo_array((numbers(self.weights), (numbers(self.far), numbers(self.near))), (sum(self.sizes), count))


def listed(values: Iterable[int]) -> bytes:
    return np.fromiter(values, "<i8").tobytes()


def numbers(content: bytes) -> Any:
    return np.frombuffer(content, "<i8")


def constant(key: PublicKey, values: Sequence[int]) -> Ciphertext:
    """Scores carry no bound of their own, which could show a degree. The network's schedule bounds them."""
    return key.zero()[np.zeros(len(values), int)] + Shares(key.n, tuple(values))


async def push(me: Party, route: Route, x: Ciphertext, bits: int) -> Ciphertext:
    """No weight is above 2^bits."""
    sums, ends = x.transform(route.matrix(len(x)), 1 << bits), np.cumsum(route.sizes, dtype=int)
    runs = {peer: sums[end - size : end] for peer, size, end in zip(route.peers, route.sizes, ends, strict=True)}
    for peer in (peer for peer in route.peers if peer != me.name):
        await me.send(peer, runs[peer])
    parts = [
        runs[asker] if asker == me.name else await expect(me, asker, x.key, len(asked) // 8)
        for asker, asked in zip(route.askers, route.asked, strict=True)
    ]
    return concatenate([x[:0], *parts]).sums(numbers(b"".join(route.asked)), len(x))


async def pull(me: Party, route: Route, x: Ciphertext, bits: int) -> Ciphertext:
    # Those who ask for the same nodes get the same ciphertexts.
    audiences = defaultdict(list)
    for asker, asked in zip(route.askers, route.asked, strict=True):
        audiences[asked].append(asker)
    for asked, askers in audiences.items():
        if others := [asker for asker in askers if asker != me.name]:
            await me.send(others, x[numbers(asked)])
    parts = [
        x[numbers(route.asked[route.askers.index(peer)])] if peer == me.name else await expect(me, peer, x.key, size)
        for peer, size in zip(route.peers, route.sizes, strict=True)
    ]
    return concatenate([x[:0], *parts]).transform(route.matrix(len(x)), 1 << bits, transposed=True)


async def expect(me: Party, sender: str, key: PublicKey, count: int) -> Ciphertext:
    sent = await me.receive(sender, Ciphertext)
    me.require((sent.key, len(sent), sent.limit, sent.precision) == (key, count, None, 0), sender, "unfit scores")
    return sent


def pool_sizes(me: Party, each: int) -> dict[str, int]:
    return {pool: len(members) * each for pool, members in me.pools(NODE).items()}


async def gathered(me: Party, key: PublicKey, sizes: dict[str, int]) -> Ciphertext:
    return concatenate([await expect(me, pool, key, size) for pool, size in sizes.items()])


@asynccontextmanager
async def in_step(me: Party) -> AsyncIterator[None]:
    """No pool gets past an exchange until all have sent their part of it.

    Otherwise, behind a host that lags, each would stall at its distance from it, and so show the graph. The step
    leaves before the pool waits for any neighbour, so the trustee who keeps step learns nothing from it either.
    """
    await me.scope("step").send(me.parties(TRUSTEE)[0], Step())
    yield
    await me.scope("step").receive(me.parties(TRUSTEE)[0], Step)


async def keep_step(me: Party, exchanges: int) -> None:
    for _ in range(exchanges if me.name == me.parties(TRUSTEE)[0] else 0):
        await me.scope("step").gather(me.pools(NODE), Step)
        await me.scope("step").send(me.pools(NODE), Step())


async def connect(me: Party, network: Network, pairs: Pairs, rows: Rows) -> tuple[Route, Route | None]:
    """Tell each pool of the links to it. Returns the route along our links and, if weights are told, along theirs."""
    seats = {name: (pool, at) for pool, members in me.pools(NODE).items() for at, name in enumerate(members)}
    links = defaultdict(list)
    for source, row in enumerate(rows):
        for name, weight in row.items():
            links[seats[name][0]].append((source, seats[name][1], weight))
    ours = {pool: np.array(links[pool], "<i8").T for pool in pairs.members if pool in links}
    told = {
        pool: Linked(targets.tobytes(), sources.tobytes(), weights.tobytes())
        if network.tells_weights
        else Linked(np.unique(targets).tobytes())
        for pool, (sources, targets, weights) in ours.items()
    }
    askers = await _who_links_here(me, pairs, list(ours))
    async with in_step(me):
        for pool in (pool for pool in told if pool != me.name):
            await me.send(pool, told[pool])
        heard = {pool: told[pool] if pool == me.name else await me.receive(pool, Linked) for pool in askers}
    for pool, sent in heard.items():
        sound = numbers(sent.targets).view("<u8").max(initial=0) < len(rows)
        me.require(sound and bool(sent.weights) == network.tells_weights, pool, "links that fit no node here")
    outward = _route(ours, {pool: numbers(sent.targets) for pool, sent in heard.items()})
    if not network.tells_weights:
        return outward, None
    theirs = {pool: [numbers(part) for part in (s.targets, s.sources, s.weights)] for pool, s in heard.items()}
    return outward, _route(theirs, {pool: sources for pool, (sources, _, _) in ours.items()})


def _route(links: dict[str, Any], asked: dict[str, Any]) -> Route:
    """`links` has the near places, far places and weights for each peer."""
    route = Route(b"", b"", b"", tuple(links), (), tuple(asked), tuple(np.unique(a).tobytes() for a in asked.values()))
    parts: list[list[bytes]] = [[], [], []]
    sizes: list[int] = []
    for near, far, weights in links.values():
        distinct, positions = np.unique(far, return_inverse=True)
        for part, values in zip(parts, (near, positions + sum(sizes), weights), strict=True):
            part.append(values.astype("<i8").tobytes())
        sizes.append(len(distinct))
    near, far, weights = map(b"".join, parts)
    return replace(route, near=near, far=far, weights=weights, sizes=tuple(sizes))


async def _who_links_here(me: Party, pairs: Pairs, linked: Sequence[str]) -> list[str]:
    """The first trustee carries a flag from each pool to each, and cannot read them."""
    teller, pads = me.parties(TRUSTEE)[0], pairs.pads(me, 2) | {me.name: bytes(2)}
    await me.send(
        teller,
        Flags(bytes(pads[pool][me.name < pool] ^ (pool in linked) * (pool != me.name) for pool in pairs.members)),
    )
    flags = (await me.receive(teller, Flags)).flags
    me.require(len(flags) == len(pairs.members), teller, "the wrong number of flags")
    found = {pool: flag ^ pads[pool][pool < me.name] for pool, flag in zip(pairs.members, flags, strict=True)}
    return [pool for pool in pairs.members if (pool in linked if pool == me.name else found[pool])]


async def carry_flags(me: Party) -> None:
    rows = await me.gather(me.pools(NODE), Flags)
    for pool, sent in rows.items():
        me.require(len(sent.flags) == len(rows), pool, "the wrong number of flags")
    for at, pool in enumerate(rows):
        await me.send(pool, Flags(bytes(sent.flags[at] for sent in rows.values())))
    await keep_step(me, 1)
