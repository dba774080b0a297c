"""What a key's holder does by the Chinese remainder theorem: the same work modulo p and q, at half the size."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gmpy2 import invert, mpz, powmod

from naisho.paillier import arithmetic
from naisho.paillier.arithmetic import Residues
from naisho.paillier.encoding import signed
from naisho.paillier.randomisers import TABLE_BYTES, FixedBase, Kind

if TYPE_CHECKING:
    from naisho.paillier.keys import PublicKey


class _Half:
    def __init__(self, prime: int, key: PublicKey) -> None:
        self.prime, self.s = prime, key.s
        self.ring = arithmetic.ring(prime, key.s + 1)
        self.modulus, self.plain_modulus = mpz(self.ring.modulus), mpz(prime) ** key.s
        self._unscale = invert(self._log(powmod(1 + key.n, prime - 1, self.modulus)), self.plain_modulus)

    def load(self, integers: list[Any]) -> Residues:
        return self.ring.load([value % self.modulus for value in integers])

    def plaintexts(self, cleared: Residues) -> list[Any]:
        """m, from ((1 + n)^(p−1))^m."""
        return [self._log(value) * self._unscale % self.plain_modulus for value in self.ring.store(cleared)]

    def _log(self, value: int) -> Any:
        """The p-adic logarithm over p. With s = 1 this is Paillier's L(x) = (x − 1)/p."""
        z = value - mpz(1)
        tail = sum((-z) ** k * invert(k, self.modulus) for k in range(2, self.s + 1))
        return (z - tail) % self.modulus // self.prime


class Factors:
    def __init__(self, key: PublicKey, p: int, q: int) -> None:
        self._key, self._p, self._q = key, _Half(p, key), _Half(q, key)
        self._plain_inverse = invert(self._p.plain_modulus, self._q.plain_modulus)

    def decrypt(self, ciphertexts: list[int], limit: int | None) -> list[int]:
        """The plaintexts modulo n^s. If one exceeds `limit`, what comes out exceeds it too, and is secret."""
        # Raising to p − 1 removes the randomiser.
        p, q = self._p, self._q
        # A plaintext below √p is known from its residue modulo p. To find a larger one that passes for it
        # is to factor n (Coppersmith), so the caller's check of the limit is as good as it is modulo n.
        if limit is not None and 2 * limit.bit_length() + 8 < p.prime.bit_length():
            cleared = p.ring.power(p.load(ciphertexts), [p.prime - 1] * len(ciphertexts), p.prime.bit_length())
            return [int(signed(value, p.plain_modulus)) % self._key.plain_modulus for value in p.plaintexts(cleared)]
        both = p.ring.power_beside(p.load(ciphertexts), p.prime - 1, q.ring, q.load(ciphertexts), q.prime - 1)
        pairs = zip(p.plaintexts(both[0]), q.plaintexts(both[1]), strict=True)
        return [int(a + (b - a) * self._plain_inverse % q.plain_modulus * p.plain_modulus) for a, b in pairs]

    def powers(self, octets: np.ndarray) -> Residues:
        """Fresh randomisers, as the public key's `FixedBase` gives them."""
        p, q, (p_base, q_base, inverse) = self._p, self._q, self._fixed_bases
        pairs = zip(p.ring.store(p_base.powers(octets)), q.ring.store(q_base.powers(octets)), strict=True)
        return self._key.ring.load([a + (b - a) * inverse % q.modulus * p.modulus for a, b in pairs])

    @cached_property
    def _fixed_bases(self) -> tuple[FixedBase, FixedBase, Any]:
        bits = self._key.exponent_bits(Kind.FRESH)
        # Less than half each, to leave a host of 150 MB room for its other tables.
        first, second = (
            FixedBase(half.ring, self._key.generator % half.modulus, bits, TABLE_BYTES // 3)
            for half in (self._p, self._q)
        )
        return first, second, invert(self._p.modulus, self._q.modulus)
