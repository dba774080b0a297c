"""Arithmetic on GMP, one residue at a time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gmpy2 import mpz, powmod, powmod_base_list

from naisho.paillier.arithmetic.ring import Indices, Residues
from naisho.paillier.arithmetic.threads import share_out


class GmpRing:
    def __init__(self, base: int, power: int) -> None:
        self.modulus: int = base**power
        self._modulus = mpz(self.modulus)

    def load(self, values: Sequence[int]) -> Residues:
        return _vector(map(mpz, values))

    def store(self, residues: Residues) -> list[int]:
        return list(map(int, residues))

    def multiply(self, left: Residues, right: Residues) -> Residues:
        modulus = self._modulus
        return _vector(a * b % modulus for a, b in zip(left, right, strict=True))

    def power(self, bases: Residues, exponents: Sequence[int], bits: int) -> Residues:
        out = np.empty(len(bases), object)

        def part(start: int, stop: int) -> None:
            # Unlike powmod, this function releases the GIL.
            for at in range(start, stop):
                [out[at]] = powmod_base_list([bases[at]], exponents[at], self._modulus)

        share_out(part, len(out), bits * self._modulus.bit_length() ** 2 // 6000)
        return out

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
        modulus = self._modulus
        shifts = [1 << count if count else 0 for count in squarings[1:]]
        products = []
        for row in picks:
            product, *factors = table[row]
            for shift, factor in zip(shifts, factors, strict=True):
                if shift:
                    product = powmod(product, shift, modulus)
                product = product * factor % modulus
            products.append(product)
        return _vector(products)


def _vector(values: Iterable[object]) -> Residues:
    return np.fromiter(values, dtype=object)
