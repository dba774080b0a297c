"""Arithmetic on GMP, one residue at a time."""

from collections.abc import Iterable, Sequence

import numpy as np
from gmpy2 import mpz, powmod

from naisho.paillier.arithmetic.ring import Indices, Residues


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
        return _vector(powmod(b, e, self._modulus) for b, e in zip(bases, exponents, strict=True))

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
