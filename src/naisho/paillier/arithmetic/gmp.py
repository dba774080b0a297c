"""Arithmetic on GMP, one residue at a time.

A residue is two digits, x = x₀ + x₁b, where b² is a multiple of the modulus. The term x₁y₁b² of a product
vanishes, and two divisions of half the size cost less than one of the whole.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from gmpy2 import mpz, powmod_base_list

from naisho.paillier.arithmetic.ring import Indices, Residues
from naisho.paillier.arithmetic.threads import share_out

# From here on, squaring in digits beats GMP's own exponentiation, in spite of the interpreter.
DIGITS_WIN_BITS = 1800
# Up to here the window of 3 bits serves, and no other thread would be worth waking.
SHORT_EXPONENT_BITS = 128


class GmpRing:
    def __init__(self, base: int, power: int) -> None:
        self.modulus: int = base**power
        self._modulus, self._low, self._high = mpz(self.modulus), mpz(base) ** -(-power // 2), mpz(base) ** (power // 2)
        self._large = self._high.bit_length() >= DIGITS_WIN_BITS

    def load(self, values: Sequence[int]) -> Residues:
        return _rows(divmod(value, self._low) for value in values)

    def store(self, residues: Residues) -> list[int]:
        return [int(x0 + x1 * self._low) for x1, x0 in residues.tolist()]

    def multiply(self, left: Residues, right: Residues) -> Residues:
        return _rows([self._chain(x, [y], [0]) for x, y in zip(left.tolist(), right.tolist(), strict=True)])

    def power(self, bases: Residues, exponents: Sequence[int], bits: int, terms: int = 1) -> Residues:
        if terms > 1 or (self._large and bits <= SHORT_EXPONENT_BITS):
            pairs = list(zip(bases.tolist(), exponents, strict=True))
            return _rows(self._short_powers(pairs[at : at + terms], bits) for at in range(0, len(pairs), terms))
        values = self.store(bases)

        def part(start: int, stop: int) -> None:
            # Unlike powmod, this function releases the GIL.
            for at in range(start, stop):
                [values[at]] = powmod_base_list([values[at]], exponents[at], self._modulus)

        share_out(part, len(values), bits * self._modulus.bit_length() ** 2 // 6000)
        return self.load(values)

    def power_beside(
        self, bases: Residues, exponent: int, other: Any, other_bases: Residues, other_exponent: int
    ) -> tuple[Residues, Residues]:
        halves = [(self, bases, exponent), (other, other_bases, other_exponent)]
        results: list[Any] = [None, None]

        def part(start: int, stop: int) -> None:
            for at, (ring, some, power) in enumerate(halves[start:stop], start):
                results[at] = ring.power(some, [power] * len(some), power.bit_length())

        # A longer vector is shared out by itself.
        share_out(part, 2, exponent.bit_length() ** 3 // 1500 if len(bases) == 1 else 0)
        return results[0], results[1]

    def fold(self, table: Residues, picks: Indices, squarings: Sequence[int]) -> Residues:
        rows = (table[row].tolist() for row in picks)
        return _rows(self._chain(row[0], row[1:], squarings[1:]) for row in rows)

    def _short_powers(self, pairs: Sequence[tuple[Any, int]], bits: int) -> Any:
        """The product of each base to its exponent."""
        tables = []
        for x, exponent in pairs:
            powers = [(0, 1), x]
            for _ in range(6):
                powers.append(self._chain(powers[-1], [x], [0]))
            tables.append((powers, exponent))
        places = range(0, bits, 3)[::-1]
        first, *factors = (powers[exponent >> at & 7] for at in places for powers, exponent in tables)
        return self._chain(first, factors, (([3] + [0] * (len(pairs) - 1)) * len(places))[1:])

    def _chain(self, x: Any, factors: Sequence[Any], squarings: Sequence[int]) -> tuple[Any, Any]:
        (x1, x0), low, high = x, self._low, self._high
        for (y1, y0), count in zip(factors, squarings, strict=True):
            while count:
                carry, square = divmod(x0 * x0, low)
                x1, x0, count = (x0 * x1 * 2 + carry) % high, square, count - 1
            carry, product = divmod(x0 * y0, low)
            x1, x0 = (x0 * y1 + x1 * y0 + carry) % high, product
        return x1, x0


def _rows(pairs: Iterable[Any]) -> Residues:
    """One row for each residue, with its high digit first, as divmod gives them."""
    return np.fromiter(chain.from_iterable(pairs), dtype=object).reshape(-1, 2)
