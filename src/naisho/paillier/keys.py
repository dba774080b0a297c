"""Keys. A ciphertext is (1 + n)^m · ρ mod n^(s+1), where ρ is an n^s-th power; s = 1 is Paillier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from math import comb, gcd
from operator import index
from typing import Any

from gmpy2 import is_prime, mpz, next_prime, powmod

from naisho.errors import InputError, WouldOverflowError
from naisho.paillier import arithmetic, randomisers
from naisho.paillier.arithmetic import Residues, Ring
from naisho.paillier.ciphertext import Ciphertext, vector
from naisho.paillier.encoding import Shares, decode, limit_of, signed
from naisho.paillier.factors import Factors
from naisho.paillier.packing import Packed
from naisho.paillier.randomisers import Base, FixedBase, Kind
from naisho.randomness import Random

SECURE_BITS = 2048
MIN_BITS = 256
MAX_BITS = 16384
MAX_S = 8
MAX_TRUSTEES = 15


@dataclass(frozen=True)
class Sharing:
    """What is public about a key that trustees share: any `threshold` + 1 of them decrypt."""

    trustees: int
    threshold: int
    theta: int
    # One party made the key, and could decrypt alone.
    dealt: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.threshold < self.trustees <= MAX_TRUSTEES:
            raise InputError(f"a key has up to {MAX_TRUSTEES} trustees, and a threshold from 1 to one less than that")


@dataclass(frozen=True, repr=False)
class PublicKey:
    """`PublicKey(n)` imports a key from another library. Keys are equal if their n and s are."""

    n: int
    s: int = 1
    h: int | None = field(default=None, compare=False)
    sharing: Sharing | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", index(self.n))
        if self.n < 15 or self.n % 2 == 0 or self.n.bit_length() > MAX_BITS:
            raise InputError(f"a Paillier modulus is a product of two odd primes, of up to {MAX_BITS} bits")
        if not 1 <= self.s <= MAX_S:
            raise InputError(f"s must be from 1 to {MAX_S}")
        if self.h is not None and not (1 < self.h < self.n - 1 and gcd(self.h, self.n) == 1):
            raise InputError("h must be a unit modulo n, other than 1 and −1")
        if self.sharing and (self.s != 1 or gcd(self.sharing.theta, self.n) != 1):
            raise InputError("a threshold key has s = 1, and a θ that is a unit modulo n")

    def __repr__(self) -> str:
        return f"<{self.bits}-bit public key {self.fingerprint[:8]}>"

    @property
    def bits(self) -> int:
        return self.n.bit_length()

    @cached_property
    def fingerprint(self) -> str:
        return sha256(f"paillier {self.s} {self.n:x}".encode()).hexdigest()[:32]

    @cached_property
    def plain_modulus(self) -> int:
        return int(self.n**self.s)

    @cached_property
    def ring(self) -> Ring:
        return arithmetic.ring(self.n, self.s + 1)

    def encrypt(self, values: Any, bound: float | None = None, precision: int | None = None) -> Ciphertext:
        """Encrypt a number or a vector. `bound` and `precision` are public; see `Plain`."""
        return self._encrypt(values, bound, precision, None)

    def _encrypt(self, values: Any, bound: float | None, precision: int | None, base: Base | None) -> Ciphertext:
        limit: int | None
        if isinstance(values, Shares):
            if values.modulus != self.plain_modulus:
                raise InputError("these shares are not modulo this key's plaintext modulus")
            integers, limit, precision, scalar = list(values.integers), None, values.precision, values.scalar
        else:
            plain = vector(values, bound, precision)
            integers, limit, precision, scalar = plain.integers, plain.limit, plain.precision, not plain.shape
        self.admit(limit, "this plaintext")
        noise = randomisers.current().take(self, Kind.FRESH, len(integers), base)
        residues = self.ring.multiply(self.embed(integers), noise)
        return Ciphertext(self, residues, limit, precision, scalar, foreign=not self.h, fresh=True)

    def zero(self) -> Ciphertext:
        """A vector of one zero, to pad a sum with. Like any result, it is sealed before it leaves."""
        return Ciphertext(self, self._one, 0)

    def import_ciphertexts(self, integers: Sequence[int], bound: float | None = None, precision: int = 0) -> Ciphertext:
        """Ciphertexts from another library, of values within `bound` that were scaled by 2^precision."""
        limit = limit_of(bound, precision)
        self.admit(limit, "these ciphertexts")
        if any(gcd(value, self.n) != 1 for value in integers):
            raise InputError("not a ciphertext: it shares a factor with the modulus")
        return Ciphertext(self, self.residues_from(integers), limit, precision, foreign=True)

    def residues_from(self, integers: Sequence[int]) -> Residues:
        if not all(0 < value < self.ring.modulus for value in integers):
            raise InputError(f"a ciphertext is out of range for key {self.fingerprint[:8]}")
        return self.ring.load(integers)

    def embed(self, integers: Sequence[int]) -> Residues:
        """(1 + n)^m, by the binomial theorem: terms from n^(s+1) on vanish."""
        n, reduced = mpz(self.n), [value % self.plain_modulus for value in integers]
        if self.s == 1:
            return self.ring.load([1 + m * n for m in reduced])
        steps = list(enumerate(n**k for k in range(self.s + 1)))
        return self.ring.load([sum(comb(m, k) * nk for k, nk in steps) % self.ring.modulus for m in reduced])

    def randomisers_from(self, roots: Sequence[int]) -> Residues:
        exponent = self.plain_modulus
        return self.ring.power(self.ring.load(roots), [exponent] * len(roots), exponent.bit_length())

    def exponent_bits(self, kind: Kind) -> int:
        return (self.bits + 1) // 2 if kind is Kind.FRESH else self.bits + 64

    def fixed_base(self, kind: Kind) -> FixedBase:
        if kind not in self._fixed_bases:
            self._fixed_bases[kind] = FixedBase(self.ring, self.generator, self.exponent_bits(kind))
        return self._fixed_bases[kind]

    def admit(self, limit: int | None, what: str) -> None:
        if limit is not None and 2 * limit >= self.plain_modulus:
            raise WouldOverflowError(
                f"{what} could need {limit.bit_length() + 1} bits and the key holds "
                f"{self.plain_modulus.bit_length() - 1}; declare tighter bounds or less precision with "
                "Plain(values, bound, precision), or use a key with a larger s"
            )

    def expect(self, other: PublicKey) -> None:
        if other is not self and other != self:
            raise InputError(f"keys differ: {self.fingerprint[:8]} and {other.fingerprint[:8]}")

    @cached_property
    def generator(self) -> int:
        return int(powmod(self.h, self.plain_modulus, self.ring.modulus))

    @cached_property
    def _one(self) -> Residues:
        return self.ring.load([1])

    @cached_property
    def _fixed_bases(self) -> dict[Kind, FixedBase]:
        return {}


@dataclass(frozen=True, repr=False)
class PrivateKey:
    public: PublicKey
    p: int
    q: int

    def __post_init__(self) -> None:
        p, q = self.p, self.q
        if p * q != self.public.n or p == q or min(p, q) <= self.public.s or gcd(p * q, (p - 1) * (q - 1)) != 1:
            raise InputError("p and q are not the factors of a Paillier modulus n")

    @staticmethod
    def from_primes(p: int, q: int, s: int = 1) -> PrivateKey:
        """Import a key from another library."""
        if not (is_prime(p) and is_prime(q)):
            raise InputError("p and q must be prime")
        return PrivateKey(PublicKey(p * q, s), int(p), int(q))

    def __repr__(self) -> str:
        return f"<{self.public.bits}-bit private key {self.public.fingerprint[:8]}>"

    def encrypt(self, values: Any, bound: float | None = None, precision: int | None = None) -> Ciphertext:
        """What `public.encrypt` gives, sooner: the holder works modulo each prime."""
        return self.public._encrypt(values, bound, precision, self._factors)

    def decrypt(self, encrypted: Ciphertext | Packed) -> Any:
        """A number or a list of numbers, as was encrypted; `Shares` if a share had been added."""
        ciphertext = ciphertext_of(encrypted)
        self.public.expect(ciphertext.key)
        residues = ciphertext.key.ring.store(ciphertext.residues)
        return decoded(encrypted, self._factors.decrypt(residues, ciphertext.limit))

    @cached_property
    def _factors(self) -> Factors:
        return Factors(self.public, self.p, self.q)


def ciphertext_of(encrypted: Ciphertext | Packed) -> Ciphertext:
    return encrypted.ciphertext if isinstance(encrypted, Packed) else encrypted


def decoded(encrypted: Ciphertext | Packed, plaintexts: Sequence[int]) -> Any:
    """What the plaintexts of these ciphertexts stand for, once it is certain that they are within their bound."""
    ciphertext = ciphertext_of(encrypted)
    modulus, precision = ciphertext.key.plain_modulus, ciphertext.precision
    if ciphertext.limit is None and encrypted is ciphertext:
        return Shares(modulus, tuple(plaintexts), precision, ciphertext.scalar)
    values = [signed(value, modulus) for value in plaintexts]
    if max(map(abs, values), default=0) > (ciphertext.limit or 0):
        raise InputError("a plaintext exceeds its ciphertext's bound: it is damaged, or the bound is wrong")
    if isinstance(encrypted, Packed):
        return decode(encrypted.unpack(values), precision, scalar=False)
    return decode(values, precision, ciphertext.scalar)


def generate_key(
    bits: int = SECURE_BITS, random: Random | None = None, *, s: int = 1, insecure: bool = False
) -> PrivateKey:
    """A key with p ≡ q ≡ 3 (mod 4) and gcd(p − 1, q − 1) = 2, as short randomiser exponents require."""
    if not MIN_BITS <= bits <= MAX_BITS:
        raise InputError(f"keys have from {MIN_BITS} to {MAX_BITS} bits, not {bits}")
    if bits < SECURE_BITS and not insecure:
        raise InputError(f"a key of {bits} bits is not safe; use {SECURE_BITS}, or pass insecure=True")
    random = random or Random()
    p = _prime((bits + 1) // 2, random)
    while gcd(p - 1, (q := _prime(bits // 2, random)) - 1) != 2 or p == 2 * q + 1:
        pass
    n = p * q
    return PrivateKey(PublicKey(n, s, -(random.below(n) ** 2) % n), p, q)


def _prime(bits: int, random: Random) -> int:
    while True:
        # With the top two bits of both primes set, their product has exactly the bits asked for.
        prime = int(next_prime(random.bits(bits) | 3 << (bits - 2)))
        if prime % 4 == 3 and prime.bit_length() == bits:
            return prime
