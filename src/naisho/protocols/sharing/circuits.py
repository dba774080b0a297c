"""Circuits on bits that nobody sees, whether they are held in shares or as the keys of garbled wires.

Either way, exclusive or is that of the arrays, and costs nothing. Each call of `conjoin` is a layer of AND
gates, so these keep the layers few. Bits run along the first axis, lowest first.
"""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

import numpy as np

from naisho.protocols.sharing.words import Array

# AND. The first array is spread to the shape of the second.
Conjoin: TypeAlias = Callable[[Array, Array], Awaitable[Array]]


async def exceeds(conjoin: Conjoin, above: Array, alike: Array) -> Array:
    """Whether x > y, given for each bit whether x's is above y's, and whether they are alike."""
    # The same two facts for ever longer runs of bits. A higher run decides, unless x and y are alike on it.
    runs = np.stack([above, alike], axis=1)
    while pairs := len(runs) // 2:
        low, high = runs[0 : 2 * pairs : 2], runs[1 : 2 * pairs : 2]
        joined = await conjoin(high[:, 1:], low)
        joined[:, 0] ^= high[:, 0]
        runs = np.concatenate([joined, runs[2 * pairs :]])
    result: Array = runs[0, 0]
    return result


async def least(conjoin: Conjoin, one: Array, records: Array, bits: int) -> Array:
    """By a knock-out, the record whose low `bits` are least. Records run along the second axis."""
    while pairs := records.shape[1] // 2:
        x = records[:, :pairs]
        change = x ^ records[:, pairs : 2 * pairs]
        loses = await exceeds(conjoin, await conjoin(x[:bits], change[:bits]), change[:bits] ^ one)
        records = np.concatenate([records[:, 2 * pairs :], x ^ await conjoin(loses, change)], axis=1)
    return records[:, 0]


def gates_in_least(count: int, bits: int, length: int) -> int:
    return (count - 1) * (bits + 2 * (bits - 1) + length)
