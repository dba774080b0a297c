"""A pool's state, and the part of its set-up that every graph protocol shares."""

from math import fsum
from typing import Any

from naisho.paillier import Ciphertext
from naisho.protocols import pairing
from naisho.protocols.graphs import relays, routes
from naisho.protocols.graphs.network import NODE, Network
from naisho.protocols.graphs.routes import Route, Rows
from naisho.protocols.threshold.trustees import TRUSTEE
from naisho.runtime import Party, message
from naisho.v1 import graphs_pb2 as pb


@message(pb.Pool)
class Pool:
    outward: Route
    own: tuple[int, ...]
    scores: tuple[Ciphertext, ...]
    inward: Route | None = None

    async def push(self, me: Party, x: Ciphertext, bits: int) -> Ciphertext:
        return await (routes.pull(me, self.inward, x, bits) if self.inward else routes.push(me, self.outward, x, bits))

    async def pull(self, me: Party, x: Ciphertext, bits: int) -> Ciphertext:
        return await routes.pull(me, self.outward, x, bits)


async def assemble(me: Party) -> tuple[list[dict[str, Any]], pairing.Pairs]:
    """Each member's input, and a secret with each other pool."""
    inputs = [await me.input(member=name) for name in me.members]
    return inputs, await pairing.pair_up(me.scope("pairing"), list(me.pools(NODE)), me.parties(TRUSTEE)[0])


async def connect(me: Party, network: Network, pairs: pairing.Pairs, rows: Rows) -> tuple[Route, Route | None]:
    if network.model == "link-unaware":
        return await relays.connect(me, network, rows), None
    return await routes.connect(me.scope("links"), network, pairs, rows)


def normalised(links: dict[str, float], total: float) -> dict[str, int]:
    """Integer weights that add up to no more than `total`. Equal weights stay equal."""
    whole = fsum(links.values())
    return {name: int(weight / whole * total) for name, weight in links.items()}
