"""Comparing Paillier ciphertexts (after Damgård, Geisler and Krøigaard; Veugen).

An evaluator has Enc(x) and Enc(y), for x and y below 2^ℓ. The key's holder helps. Neither learns x, y or
which is smaller, unless they collude.

1. The evaluator sends Enc(z), z = 2^ℓ + x − y + r, for a long random r. Then [x ≥ y] = z_ℓ ⊕ r_ℓ ⊕ λ,
   where λ says whether the low ℓ bits of z are less than those of r.
2. The holder sends those bits of z, encrypted one by one.
3. The evaluator picks a sign s, and forms c_i = s + r_i − z_i + 3 Σ_{j>i} (r_j ⊕ z_j). One of them is zero
   just if the first bit that differs does so in the direction of s. It blinds and shuffles them.
4. The holder looks for a zero, which tells it λ ⊕ [s = 1]. So each side has a uniform share of [x ≥ y].
   The holder sends its share β encrypted, and Enc(βz), from which the evaluator selects the smaller.

The four messages and their sizes depend on the number of pairs and on ℓ alone. For values that their owners
have in the clear, `contest` is many times quicker.
"""

from functools import lru_cache

import numpy as np
from gmpy2 import next_prime

from naisho.paillier import MASK_BITS, Ciphertext, Packed, Plain, PrivateKey, PublicKey, concatenate, pack
from naisho.runtime import Party, message
from naisho.v1 import comparison_pb2 as pb


@message(pb.Masked)
class Masked:
    differences: Packed


@message(pb.Bits)
class Bits:
    bits: Ciphertext


@message(pb.Blinded)
class Blinded:
    terms: Packed


@message(pb.Share)
class Share:
    share: Ciphertext
    product: Ciphertext | None = None


@lru_cache
def field(bits: int) -> int:
    """A prime above every |c_i|, so that only a true zero is zero modulo it."""
    return int(next_prime(3 * bits + 2))


async def at_least(me: Party, holder: str, x: Ciphertext, y: Ciphertext, bits: int) -> Ciphertext:
    """Enc([x ≥ y]) for each pair of values in 0 .. 2^bits − 1. The holder runs `help_compare`."""
    _, alpha, reply = await _compare(me, holder, x, y, bits)
    return (reply.share * Plain(1 - 2 * alpha, bound=1) + Plain(alpha, bound=1)).narrowed(1)


async def smaller(me: Party, holder: str, x: Ciphertext, y: Ciphertext, bits: int) -> Ciphertext:
    """Of each pair, the one whose low `bits` are smaller. Bit `bits` must be clear; higher ones ride along."""
    offset, alpha, reply = await _compare(me, holder, x, y, bits)
    me.require(reply.product is not None, holder, "a share without its product")
    assert reply.product is not None
    # β(x − y) = βz − β · offset. With α = 0 the smaller is x − β(x − y); with α = 1 it is y + β(x − y).
    count, signs = len(x), (2 * alpha - 1).tolist()
    factors = Plain([*signs, *(-s * o for s, o in zip(signs, offset.integers, strict=True))], bound=offset.limit)
    # βz is only ever multiplied by ±1, which the common bound on the factors does not know.
    terms = concatenate([reply.product.narrowed(1), reply.share]) * factors
    start = concatenate([x, y])[np.arange(count) + count * alpha]
    return (start + terms[:count] + terms[count:]).narrowed(max(x.limit or 0, y.limit or 0))


async def _compare(me: Party, holder: str, x: Ciphertext, y: Ciphertext, bits: int) -> tuple[Plain, np.ndarray, Share]:
    """z − (x − y), the evaluator's share α of each result, and the holder's reply."""
    count, difference, u = len(x), x - y, field(bits)
    mask_bits = max(bits, (difference.limit or 0).bit_length()) + 1 + MASK_BITS
    r = [me.random.bits(mask_bits) for _ in range(count)]
    offset = Plain([(1 << bits) + mask for mask in r], bound=2 << mask_bits)
    await me.send(holder, Masked(_packed(difference + offset)))

    z = _expect(me, holder, (await me.receive(holder, Bits)).bits, x.key, count * bits, limit=1)
    r_bits = np.array([_bits_of(mask, bits) for mask in r])
    s = 2 * np.array([me.random.bits(1) for _ in r]) - 1
    hidden, known = _terms(z, r_bits, s)
    order = [row * (bits + 1) + at for row in range(count) for at in me.random.permutation(bits + 1)]
    # A factor that is not zero modulo u leaves only whether c_i is zero; a multiple of u hides the quotient.
    quotients = (2 * u + 1) << MASK_BITS
    factors = [1 + me.random.below(u - 1) for _ in order]
    rest = [known[at] * factor + u * me.random.below(quotients) for at, factor in zip(order, factors, strict=True)]
    blinded = hidden[order] * Plain(factors, bound=u) + Plain(rest, bound=u * (quotients + u))
    await me.send(holder, Blinded(_packed(blinded)))

    reply = await me.receive(holder, Share)
    _expect(me, holder, reply.share, x.key, count, limit=1)
    if reply.product is not None:
        _expect(me, holder, reply.product, x.key, count, limit=(difference.limit or 0) + offset.limit)
    return offset, np.array([mask >> bits & 1 for mask in r]) ^ (s == 1), reply


def _terms(z: Ciphertext, r: np.ndarray, s: np.ndarray) -> tuple[Ciphertext, list[int]]:
    """Each c_i, as an encrypted part and a known one. A last position, with r = 0 and z = 1, settles equality."""
    count, bits = r.shape
    # Position 0 is Enc(0), then come the z_i, then the −z_i.
    signed = concatenate([z.key.zero(), z, -z])
    plus = 1 + np.arange(count * bits).reshape(count, bits)
    minus, nothing = plus + count * bits, np.zeros((count, 1), int)
    # r_j ⊕ z_j = r_j ± z_j. The encrypted parts are summed over the higher positions by doubling the reach.
    sums = concatenate([z.key.zero(), signed[np.hstack([nothing, np.where(r, minus, plus)]).ravel()]])
    positions, reach = np.arange(count * (bits + 1)), 1
    while reach < bits:
        sums = sums + sums[np.append(0, np.where(positions % (bits + 1) >= reach, 1 + positions - reach, 0))]
        reach *= 2
    higher = sums[1:]
    known = s[:, None] + np.hstack([r, nothing - 1]) + 3 * np.hstack([nothing, r.cumsum(axis=1)])
    return higher + higher + higher + signed[np.hstack([minus, nothing]).ravel()], known.ravel().tolist()


async def help_compare(me: Party, evaluator: str, key: PrivateKey, count: int, bits: int, select: bool = False) -> None:
    """The holder's side of `at_least` or, with `select`, of `smaller`."""
    masked = (await me.receive(evaluator, Masked)).differences
    z = _opened(me, evaluator, key, masked, count)
    await me.send(evaluator, Bits(key.encrypt([bit for value in z for bit in _bits_of(value, bits)], bound=1)))

    terms = _opened(me, evaluator, key, (await me.receive(evaluator, Blinded)).terms, count * (bits + 1))
    zero = (np.array([term % field(bits) for term in terms]) == 0).reshape(count, -1).any(axis=1).tolist()
    beta = [value >> bits & 1 ^ found for value, found in zip(z, zero, strict=True)]
    products = [b * value for b, value in zip(beta, z, strict=True)]
    product = key.encrypt(products, bound=masked.limit) if select else None
    await me.send(evaluator, Share(key.encrypt(beta, bound=1), product))


def _bits_of(value: int, bits: int) -> list[int]:
    return [value >> at & 1 for at in range(bits - 1, -1, -1)]


def _packed(values: Ciphertext) -> Packed:
    # Packing is serial within a ciphertext, and four are decrypted in the time of one.
    return pack(values, spread=4 if len(values) <= 64 else 8)[0]


def _opened(me: Party, sender: str, key: PrivateKey, packed: Packed, count: int) -> list[int]:
    me.require(
        len(packed) == count and packed.ciphertext.is_integer_under(key.public), sender, "a malformed comparison"
    )
    values: list[int] = key.decrypt(packed)
    return values


def _expect(
    me: Party, sender: str, sent: Ciphertext, key: PublicKey, count: int, limit: int | None = None
) -> Ciphertext:
    sound = sent.is_integer_under(key) and len(sent) == count and limit in (None, sent.limit)
    me.require(sound, sender, "a malformed comparison")
    return sent
