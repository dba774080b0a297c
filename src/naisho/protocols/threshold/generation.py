"""A key without a dealer (after Boneh and Franklin), among 2t + 1 or more trustees of whom any t may collude.

1. Each trustee draws terms of p and q. The sums have no small factor, since modulo the product M of the
   small primes they are products of random units (Malkin, Wu and Boneh).
2. They multiply in shares, and open n = pq. Most n fall to trial division.
3. For a public g, each opens g to its term of φ(n)/4. The product is ±1 for every g just if p and q are prime.
4. They multiply φ(n) by a random β, open that modulo n, and share it over the integers.

Candidates go in batches, and each is drawn afresh, so those that fail say nothing about the one that passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import exp, factorial, log, prod

from gmpy2 import gcd, jacobi, mpz, next_prime, powmod, primorial

from naisho.paillier import KeyShare, Shares, Sharing, threshold
from naisho.protocols import summing
from naisho.protocols.pairing import Pairs
from naisho.randomness import Random
from naisho.runtime import Party, message
from naisho.v1 import threshold_pb2 as pb

# An n that is not a product of two primes passes each with probability at most 1/2.
TESTS = 64
EULER_GAMMA = 0.5772


@message(pb.Numbers)
class Numbers:
    values: tuple[int, ...]


@dataclass(frozen=True)
class Sieve:
    bits: int
    trustees: int

    @cached_property
    def fixed(self) -> int:
        """p ≡ −1 modulo this. Shamir's scheme cannot share modulo a prime that is no more than the trustees."""
        return 2 * int(primorial(self.trustees))

    @cached_property
    def primes(self) -> list[int]:
        """As many further small primes as leave each trustee 8 bits to draw freely."""
        primes, room = [self.trustees], (1 << (self.bits // 2 - 10)) // (self.trustees * self.fixed)
        while room := room // (prime := int(next_prime(primes[-1]))):
            primes.append(prime)
        return primes[1:]

    @cached_property
    def modulus(self) -> int:
        return prod(self.primes)

    @property
    def expected(self) -> int:
        """The mean number of candidates, by Mertens's theorem."""
        return round((self.bits / 2 * log(2) / (exp(EULER_GAMMA) * log(self.primes[-1]))) ** 2)

    def unit(self, random: Random) -> int:
        while gcd(value := random.below(self.modulus), self.modulus) != 1:
            pass
        return value

    def terms(self, residues: Sequence[int], bits: int, first: bool, random: Random) -> list[int]:
        """A trustee's terms of candidates with their top two bits set, from its shares of them modulo M."""
        step, inverse = self.fixed * self.modulus, pow(self.fixed, -1, self.modulus)
        room, start = (1 << (bits - 2)) // (self.trustees * step) - 1, first * ((3 << (bits - 2)) // step + 1)
        low = [(residue + first) * inverse % self.modulus * self.fixed - first for residue in residues]
        return [term + step * (start + random.below(room)) for term in low]


async def generate(me: Party, pairs: Pairs, t: int) -> KeyShare:
    """Every trustee calls this."""
    sieve, first = Sieve(me.key_bits, len(pairs.members)), me.name == pairs.members[0]
    batch, small, large = me.key_bits // 8, primorial(32 * me.key_bits), _modulus_above(me.key_bits + 1)
    for number in count():
        if first:
            me.note(f"making the key: {number * batch:,} candidates tried, and it takes {sieve.expected:,} on average")
        p, q = await _candidates(me, pairs, t, sieve, batch)
        moduli = await summing.total(me, pairs, await multiply(me, pairs, t, p, q, large), large)
        # This trustee's term of φ(n) = n + 1 − p − q.
        found = [(n, first * (n + 1) - a - b) for n, a, b in zip(moduli, p, q, strict=True) if gcd(n, small % n) == 1]
        found = await _passing(me, pairs, found, range(1))
        for n, phi in await _passing(me, pairs, found, range(1, TESTS)) if found else ():
            if share := await _share_key(me, pairs, t, n, phi):
                return share
    raise AssertionError


async def multiply(me: Party, pairs: Pairs, t: int, x: Sequence[int], y: Sequence[int], modulus: int) -> list[int]:
    """From additive shares of x and y to those of xy (Ben-Or, Goldwasser and Wigderson).

    The result must be masked before it is opened, as `summing` does. No factor of the modulus is as small as m.
    """
    members, delta = pairs.members, factorial(len(pairs.members))
    rows = [threshold.polynomial([v, *(me.random.below(modulus) for _ in range(t))], len(members)) for v in (*x, *y)]
    points = {name: Shares(modulus, tuple(row[at] % modulus for row in rows)) for at, name in enumerate(members)}
    for name in pairs.others(me):
        await me.send(name, points[name])
    own = (await summing.added(me, pairs.others(me), points[me.name])).integers
    weight = threshold.lagrange(range(1, len(members) + 1), delta)[members.index(me.name) + 1] // delta
    return [int(mpz(a) * b * weight % modulus) for a, b in zip(own[: len(x)], own[len(x) :], strict=True)]


async def _candidates(me: Party, pairs: Pairs, t: int, sieve: Sieve, batch: int) -> tuple[list[int], list[int]]:
    def units(owner: str) -> list[int]:
        return [sieve.unit(me.random) if me.name == owner else 0 for _ in range(2 * batch)]

    first, *others = pairs.members
    residues = units(first)
    # Of t + 1 trustees, one is outside any coalition.
    for owner in others[:t]:
        product = await multiply(me, pairs, t, residues, units(owner), sieve.modulus)
        residues = list(summing.masked(me, pairs, product, sieve.modulus).integers)
    p = sieve.terms(residues[:batch], (me.key_bits + 1) // 2, me.name == first, me.random)
    return p, sieve.terms(residues[batch:], me.key_bits // 2, me.name == first, me.random)


async def _passing(me: Party, pairs: Pairs, found: list[tuple[int, int]], tests: range) -> list[tuple[int, int]]:
    own = Numbers(tuple(int(powmod(_base(n, test), phi // 4, n)) for n, phi in found for test in tests))
    await me.send(pairs.others(me), own)
    powers = [own.values, *(await _numbers(me, pairs.others(me), len(own.values)))]
    products = [prod(map(mpz, column)) for column in zip(*powers, strict=True)]
    results = [products[at : at + len(tests)] for at in range(0, len(products), len(tests))]
    return [(n, phi) for (n, phi), row in zip(found, results, strict=True) if all(v % n in (1, n - 1) for v in row)]


async def _share_key(me: Party, pairs: Pairs, t: int, n: int, phi: int) -> KeyShare | None:
    members = pairs.members
    bits = 2 * me.key_bits + len(members).bit_length() + threshold.HIDING_BITS
    large, mask = _modulus_above(bits + len(members).bit_length() + 2), me.random.bits(bits)
    # Opening d under every trustee's mask turns shares modulo a number into shares over the integers.
    [product] = await multiply(me, pairs, t, [me.random.below(n)], [phi], large)
    [hidden] = await summing.total(me, pairs, [product + mask], large)
    d = hidden * (me.name == members[0]) - mask
    [theta] = await summing.total(me, pairs, [d], n)
    # This is also the last step of the test, which catches a p or q that is a prime's power.
    if gcd(theta, n) != 1:
        return None
    values = threshold.split(d, bits + len(members).bit_length(), len(members), t, me.random)
    for name in pairs.others(me):
        await me.send(name, Numbers((values[members.index(name)],)))
    at = members.index(me.name)
    value = values[at] + sum(sent[0] for sent in await _numbers(me, pairs.others(me), 1))
    return KeyShare(threshold.shared_key(n, Sharing(len(members), t, theta % n)), at + 1, value)


async def _numbers(me: Party, senders: Sequence[str], count: int) -> list[tuple[int, ...]]:
    answers = await me.gather(senders, Numbers)
    for name, sent in answers.items():
        me.require(len(sent.values) == count, name, "the wrong number of values for the key")
    return [sent.values for sent in answers.values()]


def _base(n: int, test: int) -> int:
    return next(g for attempt in count() if jacobi(g := threshold.coin(n, f"g {test} {attempt}"), n) == 1)


def _modulus_above(bits: int) -> int:
    return int(257 ** -(-bits // 8))
