"""The two halves of every windowed exponentiation: small powers of the bases, digits of the exponents."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from naisho.paillier.arithmetic.ring import Indices, Residues, Ring

# Keeps the copies that are made while a table is built far smaller than the table.
ROWS_AT_ONCE = 1024


def small_powers(ring: Ring, bases: Residues, window: int) -> Residues:
    """A table that holds bases[i]^d at d · len(bases) + i, for d below 2^window."""
    count = len(bases)
    table = np.empty((count << window, *bases.shape[1:]), bases.dtype)
    table[:count] = ring.load([1])
    table[count : 2 * count] = bases
    for level in range(1, window):
        known = count << level
        halfway = table[known // 2 : known // 2 + count]
        step = ring.multiply(halfway, halfway)
        table[known : known + count] = step
        for start in range(count, known, ROWS_AT_ONCE):
            rows = np.arange(start, min(known, start + ROWS_AT_ONCE))
            table[known + rows] = ring.multiply(table[rows], step[rows % count])
    return table


def as_octets(exponents: Sequence[int], bits: int) -> NDArray[np.uint8]:
    """One row of little-endian bytes for each exponent."""
    width = max(1, (bits + 7) // 8)
    joined = b"".join([exponent.to_bytes(width, "little") for exponent in exponents])
    return np.frombuffer(joined, np.uint8).reshape(len(exponents), width)


def digits(octets: NDArray[np.uint8], bits: int, window: int) -> Indices:
    """The low `bits` of each row, in base 2^window, lowest digit first."""
    at, shifts, masks = _places(bits, window)
    padded = np.zeros((len(octets), max(octets.shape[1], at[-1] + 4)), np.uint8)
    padded[:, : octets.shape[1]] = octets
    # A word at every byte offset. Four bytes cover a window of up to 25 bits.
    words = np.ndarray((len(octets), at[-1] + 1), "<u4", padded, strides=(padded.shape[1], 1))
    result: Indices = words.take(at, axis=1) >> shifts & masks
    return result


@lru_cache
def _places(bits: int, window: int) -> tuple[Indices, Indices, Indices]:
    places = max(1, -(-bits // window))
    masks = np.full(places, (1 << window) - 1)
    masks[-1] >>= places * window - bits
    return *np.divmod(np.arange(places) * window, 8), masks
