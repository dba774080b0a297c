"""Products of many residues: inverses, sums of ciphertexts, and matrix products."""

from collections.abc import Sequence

import numpy as np
from gmpy2 import invert

from naisho.errors import InputError
from naisho.paillier.arithmetic import Indices, Residues, Ring
from naisho.paillier.arithmetic.windows import as_octets, digits, small_powers

TABLE_ENTRIES = 1 << 16
TERMS_AT_ONCE = 1 << 16
# The most residues that one lane multiplies in a row.
CHUNK = 16
# Up to here a dot product costs less than planning a matrix product does.
SHORT = 32


def inverses(ring: Ring, residues: Residues) -> Residues:
    """Montgomery's trick as a tree: three products for each residue and one inversion in all."""
    half = len(residues) // 2
    if half == 0:
        try:
            return ring.load([int(invert(value, ring.modulus)) for value in ring.store(residues)])
        except ZeroDivisionError:
            raise InputError("not a ciphertext: it shares a factor with the modulus") from None
    left, right, odd = residues[:half], residues[half : 2 * half], residues[2 * half :]
    above = inverses(ring, np.concatenate([ring.multiply(left, right), odd]))
    pairs = above[:half]
    return np.concatenate([ring.multiply(pairs, right), ring.multiply(pairs, left), above[half:]])


def signed_powers(ring: Ring, bases: Residues, exponents: Sequence[int], bits: int) -> Residues:
    bases, columns = _with_signs(ring, bases, np.arange(len(bases)), exponents)
    return ring.power(bases[columns], [abs(exponent) for exponent in exponents], bits)


def short_dot(ring: Ring, bases: Residues, exponents: Sequence[int], bits: int) -> Residues:
    """The product of up to SHORT powers. They fill the eight lanes once, and those of a lane share their squarings."""
    bases, columns = _with_signs(ring, bases, np.arange(len(bases)), exponents)
    terms = -(-len(exponents) // 8)
    spare = [0] * (-len(exponents) % terms)
    powers = ring.power(bases[[*columns, *spare]], [*map(abs, exponents), *spare], bits, terms)
    return row_products(ring, powers, np.array([0, len(powers)]))


def row_products(ring: Ring, residues: Residues, starts: Indices, order: Indices | None = None) -> Residues:
    """The product of residues[starts[i] : starts[i + 1]] for each i; with an `order`, of those of residues[order]."""
    order = np.arange(len(residues)) if order is None else order
    if len(starts) == 2 and 0 < len(order) <= CHUNK:
        return ring.fold(residues, order[None], [0] * len(order))
    while np.any((lengths := np.diff(starts)) != 1):
        # Only rows that are still long take part, in chunks that few of them leave half empty.
        long = lengths != 1
        size = min(CHUNK, max(2, int(np.median(lengths[long]))))
        positions = np.flatnonzero(np.repeat(long, lengths))
        chunks, firsts = _chunks(np.append(0, np.cumsum(lengths[long])), size)
        table = np.concatenate([residues, ring.load([1])])
        made = ring.fold(table, np.append(order[positions], len(residues))[chunks], [0] * size)
        kept = residues[order[starts[:-1][~long]]]
        lengths[long] = np.diff(firsts)
        residues, starts = np.concatenate([made, kept]), np.append(0, np.cumsum(lengths))
        order = np.argsort(np.argsort(np.repeat(~long, lengths), kind="stable"))
    return residues[order]


def matrix_powers(
    ring: Ring, bases: Residues, height: int, rows: Indices, columns: Indices, exponents: list[int], bits: int
) -> Residues:
    """For each row, the product of bases[column]^exponent over its terms. `rows` ascends."""
    bases, columns = _with_signs(ring, bases, columns, exponents)
    exponents = [abs(exponent) for exponent in exponents]
    cost, window = min(((len(bases) << w) + len(exponents) * -(-bits // w), w) for w in range(1, 9))
    # Where a base mostly has one exponent, as a node without weights does, each power is worth making just once.
    distinct: dict[tuple[int, int], int] = {}
    repeats = [distinct.setdefault(term, len(distinct)) for term in zip(columns.tolist(), exponents, strict=True)]
    if exponents and 3 * len(distinct) * bits // 2 + len(exponents) < cost + height * bits:
        powers = ring.power(bases[[column for column, _ in distinct]], [exponent for _, exponent in distinct], bits)
        return row_products(ring, powers, np.searchsorted(rows, np.arange(height + 1)), np.array(repeats))
    octets = as_octets(exponents, bits)
    result = ring.load([1])[np.zeros(height, np.intp)]
    width = TABLE_ENTRIES >> window
    for first in range(0, len(bases), width):
        block = bases[first : first + width]
        table = small_powers(ring, block, window)
        inside = np.flatnonzero((columns >= first) & (columns < first + width))
        for start in range(0, len(inside), TERMS_AT_ONCE):
            terms = inside[start : start + TERMS_AT_ONCE]
            picks = digits(octets[terms], bits, window) * len(block) + (columns[terms] - first)[:, None]
            touched, starts = np.unique(rows[terms], return_index=True)
            products = _straus(ring, table, picks, np.append(starts, len(terms)), window)
            result[touched] = ring.multiply(result[touched], products)
    return result


def _straus(ring: Ring, table: Residues, picks: Indices, starts: Indices, window: int) -> Residues:
    """The terms of a chunk share their squarings. Entry 0 of the table is 1, and pads short chunks."""
    size = min(64, -(-len(picks) // max(8, len(starts) - 1)))
    chunks, starts = _chunks(starts, size)
    places = picks.shape[1]
    padded = np.concatenate([picks, np.zeros((1, places), np.intp)])
    steps = padded[chunks][:, :, ::-1].transpose(0, 2, 1).reshape(len(chunks), -1)
    squarings = ([window] + [0] * (size - 1)) * places
    return row_products(ring, ring.fold(table, steps, squarings), starts)


def _chunks(starts: Indices, size: int) -> tuple[Indices, Indices]:
    """Cut ragged rows into chunks of positions, padded with one past the end; and each row's first chunk."""
    counts = np.maximum(1, -(-np.diff(starts) // size))
    firsts = np.concatenate([[0], np.cumsum(counts)])
    row = np.repeat(np.arange(len(counts)), counts)
    positions = (starts[row] + (np.arange(len(row)) - firsts[row]) * size)[:, None] + np.arange(size)
    return np.where(positions < starts[row + 1, None], positions, starts[-1]), firsts


def _with_signs(ring: Ring, bases: Residues, columns: Indices, exponents: Sequence[int]) -> tuple[Residues, Indices]:
    """Point each term with a negative exponent at the inverse of its base."""
    if min(exponents, default=0) >= 0:
        return bases, columns
    negative = np.array([exponent < 0 for exponent in exponents])
    return np.concatenate([bases, inverses(ring, bases)]), columns + negative * len(bases)
