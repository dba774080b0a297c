"""What a back end provides. Every back end gives the same integers."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

# One residue per position along the first axis, in the back end's own form. Numpy's indexing and
# `concatenate` therefore gather and join residues, whatever the back end.
Residues: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]


class Ring(Protocol):
    modulus: int

    def load(self, values: Sequence[int]) -> Residues:
        """From integers in 0 .. modulus − 1."""

    def store(self, residues: Residues) -> list[int]:
        """To integers in 0 .. modulus − 1."""

    def multiply(self, left: Residues, right: Residues) -> Residues:
        """Position by position."""

    def power(self, bases: Residues, exponents: Sequence[int], bits: int, terms: int = 1) -> Residues:
        """Position by position, for exponents in 0 .. 2^bits − 1; then the product of each run of up to 16 `terms`."""

    def power_beside(
        self, bases: Residues, exponent: int, other: Any, other_bases: Residues, other_exponent: int
    ) -> tuple[Residues, Residues]:
        """One power of a vector here, and one of a vector in another ring. Decryption needs both at once."""

    def fold(self, table: Residues, picks: Indices, squarings: Sequence[int]) -> Residues:
        """For each row of `picks`, Horner's rule over the table entries that it names.

        Column j squares the running product `squarings[j]` times and multiplies by table[picks[row, j]].
        """
