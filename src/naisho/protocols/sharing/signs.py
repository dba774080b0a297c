"""The sign of a value that is shared modulo 2^k, and what follows from it.

1. The parties make a random r that they share both as a number and bit by bit, and multiplication triples
   of bits. Neither depends on the value.
2. They open z = x + r, which is uniform. The top bit of x is z_top ⊕ r_top ⊕ [z_low < r_low].
3. A tree of ANDs, one triple each, finds the highest bit in which z and r differ. It takes log₂ k openings.

The result stays in shares. The messages and their sizes depend on the count and on k alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naisho.protocols.sharing import circuits
from naisho.protocols.sharing.transfer import Circle, cross
from naisho.protocols.sharing.words import BITS, Array, Ring
from naisho.runtime import Party

# Values whose stock is made in one go. This bounds the size of a message.
BATCH = 2048


@dataclass
class Stock:
    """A party's shares of what comparisons use up: r, its bits, and triples (a, b, ab) with two b to each a."""

    ring: Ring
    parts: list[Array]

    def take(self, count: int) -> list[Array]:
        """Nothing is handed out twice."""
        taken, self.parts = [part[:count] for part in self.parts], [part[count:] for part in self.parts]
        return taken


async def prepare(me: Party, circle: Circle, ring: Ring, count: int) -> Stock:
    batches = [await _batch(me, circle, ring, min(BATCH, count - done)) for done in range(0, count, BATCH)]
    return Stock(ring, [np.concatenate(parts) for parts in zip(*batches, strict=True)])


async def _batch(me: Party, circle: Circle, ring: Ring, count: int) -> list[Array]:
    members, gates = circle.members, ring.bits - 2
    r_bits, a, b = (_coins(me, count, *shape) for shape in ((ring.bits,), (gates,), (gates, 2)))
    ab = await cross(me, circle, BITS, members, a.ravel(), members, b.reshape(-1, 2).astype(np.uint64))
    # Each member in turn folds its own bit into the number: u ⊕ bit = u + bit · (1 − 2u).
    own, u = r_bits.ravel(), np.repeat(ring.of([[0]]), r_bits.size, axis=0)
    for at, owner in enumerate(members):
        u = u + await cross(me, circle, ring, [owner], own, members[: at + 1], int(me.name == owner) - 2 * u)
    r = (u.reshape(count, -1) * ring.of([1 << at for at in range(ring.bits)])).sum(axis=1)
    return [r, r_bits, a, b, (ab & 1).astype(np.uint8).reshape(b.shape)]


async def is_negative(me: Party, circle: Circle, stock: Stock, x: Array) -> Array:
    """This party's share, under exclusive or, of the top bit of each x."""
    members, ring, first = circle.members, stock.ring, np.uint8(me.name == circle.members[0])
    r, r_bits, *triples = stock.take(len(x))
    z = ring.digits(await ring.open(me, members, x + r))

    async def conjoin(left: Array, right: Array) -> Array:
        a, b, ab = (np.moveaxis(part[:, : len(left)], 0, -1).reshape(len(left), -1, len(x)) for part in triples)
        triples[:] = [part[:, len(left) :] for part in triples]
        d, e = np.split(await BITS.open(me, members, np.concatenate([left ^ a, right ^ b], axis=1)), [1], axis=1)
        product: Array = ab ^ d & b ^ e & a ^ d & e & first
        return product

    borrow = await circuits.exceeds(conjoin, (r_bits & ~z).T[:-1], (r_bits ^ ~z & first).T[:-1])
    share: Array = borrow ^ r_bits[:, -1] ^ z[:, -1] & first
    return share


async def exceeds(me: Party, circle: Circle, x: Sequence[int], y: Sequence[int], limit: int) -> list[bool] | None:
    """Whether Σx > Σy at each position, for the first member alone. Neither sum exceeds `limit` in magnitude."""
    ring = Ring(max(8, limit.bit_length() + 2))
    shares = await is_negative(me, circle, await prepare(me, circle, ring, len(x)), ring.of(y) - ring.of(x))
    result = await BITS.open(me, circle.members, shares, to_all=False)
    return [bool(bit) for bit in result] if me.name == circle.members[0] else None


async def largest(me: Party, circle: Circle, rows: Sequence[Sequence[int]], bits: int, margin: int) -> list[int]:
    """Shares modulo 2^bits of the place, from 1, of each row's largest value; or of 0 if none exceeds the margin.

    A later value takes the lead only by more than the margin. Values lie within ±2^(bits − 2).
    """
    ring, first = Ring(bits), int(me.name == circle.members[0])
    values = ring.of(rows)
    # The leader's value and its place.
    best = np.zeros_like(values, shape=(len(values), 2))
    for place, column in enumerate(values.T, 1):
        stock = await prepare(me, circle, ring, len(column))
        leads = await is_negative(me, circle, stock, best[:, 0] + first * margin - column)
        change = np.stack([column, np.full_like(column, first * place)], axis=1) - best
        taken = np.zeros_like(change)
        for owner in circle.members:
            taken = taken + await cross(me, circle, ring, [owner], leads, circle.members, change - 2 * taken)
        best = best + taken
    places: list[int] = best[:, 1].tolist()
    return places


async def announce(me: Party, circle: Circle, values: Sequence[int] | None, count: int, limit: int) -> list[int]:
    """The first member tells the others its result: `count` integers of magnitude up to `limit`."""
    ring, (first, *others) = Ring(limit.bit_length() + 2), circle.members
    if values is not None:
        await ring.send(me, others, ring.of([value + limit for value in values]))
        return list(map(int, values))
    return [word - limit for word in (await ring.receive(me, first, (count,))).tolist()]


def _coins(me: Party, *shape: int) -> Array:
    count = int(np.prod(shape))
    return np.unpackbits(np.frombuffer(me.random.bytes((count + 7) // 8), np.uint8), count=count).reshape(shape)
