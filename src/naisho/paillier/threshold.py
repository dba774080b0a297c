"""Threshold keys (after Nishide and Sakurai): any t + 1 trustees decrypt, and t learn nothing.

The secret is d = βφ(n) for a random β, and θ = d mod n is public. Trustee i holds f(i), for a polynomial
over the integers of degree t with f(0) = Δd, where Δ is the factorial of the number of trustees. Δ clears
the denominators of Lagrange's weights, so t + 1 powers c^f(i) combine into c^(Δ²d) = 1 + mΔ²θn.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from hashlib import shake_256
from math import factorial, prod
from typing import Any

from naisho.errors import InputError
from naisho.paillier import products
from naisho.paillier.ciphertext import Ciphertext
from naisho.paillier.keys import PrivateKey, PublicKey, Sharing, ciphertext_of, decoded
from naisho.paillier.packing import Packed
from naisho.randomness import Random

# A key is used for years, so its shares hide it better than the 40 bits of a single message's mask.
HIDING_BITS = 64


@dataclass(frozen=True, repr=False)
class KeyShare:
    """One trustee's part of a key. `index` counts from 1."""

    public: PublicKey
    index: int
    value: int

    def __post_init__(self) -> None:
        if not 1 <= self.index <= sharing_of(self.public).trustees:
            raise InputError(f"key {self.public.fingerprint[:8]} has no share {self.index}")

    def __repr__(self) -> str:
        dealt = ", which was dealt and is for simulations only" if sharing_of(self.public).dealt else ""
        return f"<share {self.index} of {self.public.bits}-bit key {self.public.fingerprint[:8]}{dealt}>"

    def partial(self, encrypted: Ciphertext | Packed) -> list[int]:
        """This trustee's part in decrypting exactly these ciphertexts."""
        ciphertext = ciphertext_of(encrypted)
        self.public.expect(ciphertext.key)
        ring = self.public.ring
        return ring.store(ring.power(ciphertext.residues, [self.value] * len(ciphertext), self.value.bit_length()))


def sharing_of(key: PublicKey) -> Sharing:
    if key.sharing is None:
        raise InputError(f"key {key.fingerprint[:8]} is not a threshold key")
    return key.sharing


def decrypt(encrypted: Ciphertext | Packed, partials: Mapping[int, Sequence[int]], masks: Sequence[int] = ()) -> Any:
    """What `PrivateKey.decrypt` would give. The trustees may have been shown the ciphertexts plus `masks`."""
    key = ciphertext_of(encrypted).key
    plaintexts = combine(key, partials)
    return decoded(
        encrypted, [(m - r) % key.n for m, r in zip(plaintexts, masks, strict=True)] if masks else plaintexts
    )


def combine(key: PublicKey, partials: Mapping[int, Sequence[int]]) -> list[int]:
    """The plaintexts modulo n, from the `partial` results of t + 1 or more trustees, by their indices."""
    sharing, ring = sharing_of(key), key.ring
    if len(partials) <= sharing.threshold:
        raise InputError(f"{len(partials)} shares do not decrypt; this key needs {sharing.threshold + 1}")
    delta, powers = factorial(sharing.trustees), []
    for index, weight in lagrange(partials, delta).items():
        bases = key.residues_from(partials[index])
        powers.append(products.signed_powers(ring, bases, [weight] * len(bases), abs(weight).bit_length()))
    joined = [divmod(value, key.n) for value in ring.store(reduce(ring.multiply, powers))]
    # A wrong share leaves a power of the randomiser behind.
    if any(rest != 1 for _, rest in joined):
        raise InputError(f"one of shares {', '.join(map(str, sorted(partials)))} of the key is corrupted")
    unscale = pow(delta**2 * sharing.theta, -1, key.n)
    return [scaled * unscale % key.n for scaled, _ in joined]


def lagrange(points: Collection[int], delta: int) -> dict[int, int]:
    """Δ times the weights that take a polynomial's values at these points to its value at 0."""
    return {i: delta * prod(j for j in points if j != i) // prod(j - i for j in points if j != i) for i in points}


def polynomial(coefficients: Sequence[int], trustees: int) -> list[int]:
    """Its values at 1, 2 and so on. The constant term comes first."""
    return [reduce(lambda total, c: total * at + c, reversed(coefficients)) for at in range(1, trustees + 1)]


def split(secret: int, bits: int, trustees: int, threshold: int, random: Random) -> list[int]:
    """Each trustee's share of an integer of magnitude below 2^bits."""
    delta = factorial(trustees)
    size = bits + 2 * delta.bit_length() + HIDING_BITS
    return polynomial([delta * secret, *(random.bits(size) for _ in range(threshold))], trustees)


def coin(n: int, label: str) -> int:
    """A public number below n that nobody chose, since nobody chose n."""
    return int.from_bytes(shake_256(f"{label} {n:x}".encode()).digest(n.bit_length() // 8 + 16)) % n


def shared_key(n: int, sharing: Sharing) -> PublicKey:
    return PublicKey(n, 1, -(coin(n, "h") ** 2) % n, sharing)


def deal(key: PrivateKey, trustees: int, threshold: int, random: Random | None = None) -> list[KeyShare]:
    """Shares of a key that the caller knows. They are marked as dealt, and a deployment refuses them."""
    random, n = random or Random(), key.public.n
    d = random.below(n) * (key.p - 1) * (key.q - 1)
    public = shared_key(n, Sharing(trustees, threshold, d % n, dealt=True))
    values = split(d, 2 * n.bit_length(), trustees, threshold, random)
    return [KeyShare(public, index, value) for index, value in enumerate(values, 1)]
