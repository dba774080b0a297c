"""Vectors of ciphertexts, and the arithmetic that works through them.

Each vector carries a public limit on its plaintext integers. An operation first works out the limit
of its result, and is refused if that could wrap.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from naisho.errors import InputError
from naisho.paillier import products, randomisers
from naisho.paillier.arithmetic import Residues
from naisho.paillier.encoding import Plain, Shares
from naisho.paillier.randomisers import Kind

if TYPE_CHECKING:
    from naisho.paillier.keys import PublicKey


@dataclass(eq=False, repr=False, slots=True)
class Ciphertext:
    """Made by `PublicKey.encrypt`. Supports +, −, * by plaintexts, @ with plaintexts, and indexing."""

    key: PublicKey
    residues: Residues
    # None once a share has been added: the plaintext is then any residue.
    limit: int | None
    precision: int = 0
    scalar: bool = False
    foreign: bool = False
    # True from encryption or sealing until the first export. Nothing else may leave unsealed.
    fresh: bool = False

    # Makes numpy hand `array @ ciphertext` and the like over to this class.
    __array_ufunc__ = None

    def __len__(self) -> int:
        return len(self.residues)

    def __repr__(self) -> str:
        return f"<{len(self)} encrypted under key {self.key.fingerprint[:8]}>"

    def __array__(self, dtype: object = None, copy: object = None) -> Residues:
        # scipy probes the other operand of `sparse @ x` this way, and defers if it is one opaque object.
        opaque = np.empty((), object)
        opaque[()] = self
        return opaque

    def __getitem__(self, index: Any) -> Ciphertext:
        positions = np.arange(len(self))[index]
        return self._computed(self.residues[np.ravel(positions)], scalar=np.ndim(positions) == 0)

    def __iter__(self) -> Iterator[Ciphertext]:
        return (self._computed(self.residues[i : i + 1], scalar=True) for i in range(len(self)))

    def __neg__(self) -> Ciphertext:
        return self._computed(products.inverses(self.key.ring, self.residues))

    def __add__(self, other: Any) -> Ciphertext:
        left, right = aligned([self, self._operand(other, 1)])
        limit = None if left.limit is None or right.limit is None else left.limit + right.limit
        self.key.admit(limit, "this sum")
        count = _common_length(len(left), left.scalar, len(right), right.scalar)
        residues = self.key.ring.multiply(left._spread(count), right._spread(count))
        scalar, foreign = left.scalar and right.scalar, left.foreign or right.foreign
        return Ciphertext(self.key, residues, limit, left.precision, scalar, foreign)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Ciphertext:
        return self + self._operand(other, -1)

    def __rsub__(self, other: Any) -> Ciphertext:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Ciphertext:
        if isinstance(other, Ciphertext):
            raise InputError("Paillier cannot multiply two ciphertexts; one factor must be a plaintext")
        factor = vector(other)
        limit = self._limit_times(factor.limit, "this product")
        count = _common_length(len(self), self.scalar, len(factor.integers), not factor.shape)
        exponents = factor.integers if factor.shape else factor.integers * count
        residues = products.signed_powers(self.key.ring, self._spread(count), exponents, factor.bits)
        precision, scalar = self.precision + factor.precision, self.scalar and not factor.shape
        return self._computed(residues, limit=limit, precision=precision, scalar=scalar)

    __rmul__ = __mul__

    def __rmatmul__(self, matrix: Any) -> Ciphertext:
        return self.transform(matrix)

    def __matmul__(self, matrix: Any) -> Ciphertext:
        return self.transform(matrix, transposed=True)

    def transform(
        self,
        matrix: Any,
        bound: float | None = None,
        precision: int | None = None,
        *,
        transposed: bool = False,
    ) -> Ciphertext:
        """`matrix @ self`, for a dense or scipy-sparse matrix, or a vector; its bound can be declared."""
        if hasattr(matrix, "tocoo"):
            sparse = matrix.tocoo()
            sparse.sum_duplicates()
            shape, entries = sparse.shape, Plain(sparse.data, bound, precision)
            where = np.array(sparse.coords, np.intp)
        else:
            entries = matrix if isinstance(matrix, Plain) else Plain(matrix, bound, precision)
            shape = entries.shape
            if shape == (len(self),) and 0 < len(self) <= products.SHORT:
                return self._dot(entries)
            where = np.indices(shape, np.intp).reshape(len(shape), len(entries.integers))
        if transposed:
            shape, where = shape[::-1], where[::-1]
        if len(shape) not in (1, 2) or shape[-1] != len(self):
            raise InputError(f"a matrix of shape {shape} cannot multiply a vector of length {len(self)}")
        limit = self._limit_times(entries.limit * len(self), "this matrix product")
        height, rows = (shape[0], where[0]) if len(shape) == 2 else (1, np.zeros_like(where[0]))
        order = np.argsort(rows, kind="stable")
        exponents = [entries.integers[term] for term in order.tolist()]
        residues = products.matrix_powers(
            self.key.ring, self.residues, height, rows[order], where[-1][order], exponents, entries.bits
        )
        precision = self.precision + entries.precision
        return self._computed(residues, limit=limit, precision=precision, scalar=len(shape) == 1)

    def sum(self) -> Ciphertext:
        limit = self._limit_times(len(self), "this sum")
        residues = products.row_products(self.key.ring, self.residues, np.array([0, len(self)]))
        return self._computed(residues, limit=limit, scalar=True)

    def sums(self, groups: Any, count: int) -> Ciphertext:
        """For each group from 0 to `count` − 1, the sum of the elements that `groups` puts in it."""
        groups = np.asarray(groups, np.intp)
        if groups.shape != (len(self),) or not np.all((groups >= 0) & (groups < count)):
            raise InputError(f"each of the {len(self)} elements needs a group from 0 to {count - 1}")
        limit, order = self._limit_times(len(self), "this sum"), np.argsort(groups, kind="stable")
        starts = np.searchsorted(groups[order], np.arange(count + 1))
        residues = products.row_products(self.key.ring, self.residues, starts, order)
        return self._computed(residues, limit=limit, scalar=False)

    def narrowed(self, limit: int) -> Ciphertext:
        """The same vector, with the caller's word that no plaintext integer exceeds `limit` in magnitude.

        For a protocol in which masks cancel. A wrong word is an error at decryption.
        """
        return self._computed(self.residues, limit=limit)

    def is_integer_under(self, key: PublicKey) -> bool:
        """Whether these are bounded whole numbers under that key, as a receiver may want to check."""
        return self.key == key and self.limit is not None and not self.precision

    def seal(self) -> Ciphertext:
        """The same plaintexts, with no trace of how they were computed, even for the key's holder."""
        # Only someone who knows the factors could tell a short randomiser, and under a threshold key nobody does.
        kind = Kind.FULL if self.foreign else Kind.FRESH if self.key.sharing else Kind.SEALING
        noise = randomisers.current().take(self.key, kind, len(self))
        return replace(self, residues=self.key.ring.multiply(self.residues, noise), fresh=True)

    def export(self) -> list[int]:
        """Sealed ciphertexts as integers, as other Paillier libraries take them."""
        ready = self if self.fresh else self.seal()
        ready.fresh = False
        return self.key.ring.store(ready.residues)

    def _computed(self, residues: Residues, **changes: Any) -> Ciphertext:
        return replace(self, residues=residues, fresh=False, **changes)

    def _dot(self, factors: Plain) -> Ciphertext:
        limit = self._limit_times(factors.limit * len(self), "this matrix product")
        residues = products.short_dot(self.key.ring, self.residues, factors.integers, factors.bits)
        return self._computed(residues, limit=limit, precision=self.precision + factors.precision, scalar=True)

    def _limit_times(self, factor: int, what: str) -> int | None:
        limit = None if self.limit is None else self.limit * factor
        self.key.admit(limit, what)
        return limit

    def _spread(self, count: int) -> Residues:
        return self.residues if len(self) == count else self.residues[np.zeros(count, np.intp)]

    def _operand(self, other: Any, sign: int) -> Ciphertext:
        """The other term of a sum as a ciphertext. A plaintext needs no randomiser, as sealing follows."""
        if isinstance(other, Ciphertext):
            return other if sign > 0 else -other
        if isinstance(other, Shares):
            if other.modulus != self.key.plain_modulus:
                raise InputError("these shares are not modulo this key's plaintext modulus")
            residues = self.key.embed([sign * value for value in other.integers])
            return Ciphertext(self.key, residues, None, other.precision, other.scalar)
        term = vector(other)
        shift = max(0, self.precision - term.precision)
        residues = self.key.embed([sign * value << shift for value in term.integers])
        return Ciphertext(self.key, residues, term.limit << shift, term.precision + shift, not term.shape)


def concatenate(vectors: Sequence[Ciphertext]) -> Ciphertext:
    if not vectors:
        raise InputError("there is nothing to concatenate")
    parts = aligned(vectors)
    limits = [part.limit for part in parts if part.limit is not None]
    limit = max(limits) if len(limits) == len(parts) else None
    residues = np.concatenate([part.residues for part in parts])
    foreign = any(part.foreign for part in parts)
    return Ciphertext(parts[0].key, residues, limit, parts[0].precision, False, foreign)


def aligned(vectors: Sequence[Ciphertext]) -> list[Ciphertext]:
    """The vectors at one precision, once it is certain that they are under one key."""
    key, precision = vectors[0].key, max(part.precision for part in vectors)
    parts = []
    for part in vectors:
        key.expect(part.key)
        if part.key.h != key.h:
            part = replace(part, foreign=True)
        if shift := precision - part.precision:
            part = replace(part * Plain(1 << shift, bound=1 << shift), precision=precision)
        parts.append(part)
    return parts


def vector(values: Any, bound: float | None = None, precision: int | None = None) -> Plain:
    plain = values if isinstance(values, Plain) else Plain(values, bound, precision)
    if len(plain.shape) > 1:
        raise InputError(f"expected a number or a vector, not an array of shape {plain.shape}")
    return plain


def _common_length(left: int, left_scalar: bool, right: int, right_scalar: bool) -> int:
    if left != right and not left_scalar and not right_scalar:
        raise InputError(f"vectors of lengths {left} and {right} do not match")
    return right if left_scalar else left
