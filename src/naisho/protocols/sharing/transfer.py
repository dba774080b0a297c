"""One party's bits times another's words, in shares: oblivious transfer (Ishai, Kilian, Nissim and Petrank).

In the set-up, each party learns one of two seeds from each other party, 128 times, by the bits of its Δ.
That is ax + y under its Paillier key, with a = k₁ − k₀ and y = k₀. From then on no key is needed:

1. The chooser has bits b. It stretches the seeds into rows T₀ and T₁, and sends T₀ ⊕ T₁ ⊕ b.
2. The holder of v gets from its seeds, for each transfer, the column q = t ⊕ bΔ, where the chooser has t.
3. It keeps −H(q), and sends H(q) + v − H(q ⊕ Δ). The chooser adds b times that to H(t).

The two results add up to bv. A garbled circuit needs only the first two steps, with t and q as a wire's keys.
"""

from collections.abc import Collection, Sequence
from hashlib import shake_128

import numpy as np

from naisho.paillier import Plain
from naisho.protocols.pairing import Pairs, pair_up
from naisho.protocols.products import exchange
from naisho.protocols.sharing.hashing import BLOCK, Hash
from naisho.protocols.sharing.words import Array, Ring
from naisho.runtime import Party, message
from naisho.v1 import sharing_pb2 as pb

ROWS = 8 * BLOCK


@message(pb.Choices)
class Choices:
    rows: bytes


@message(pb.Circle)
class Circle:
    """What a member keeps from `join`, in its role's state."""

    pairs: Pairs
    delta: bytes
    chosen: tuple[bytes, ...]
    offered: tuple[bytes, ...]

    @property
    def members(self) -> tuple[str, ...]:
        return self.pairs.members

    def among(self, names: Collection[str]) -> "Circle":
        kept = [at for at, name in enumerate(self.members) if name in names]
        chosen, offered = (tuple(seeds[at] for at in kept) for seeds in (self.chosen, self.offered))
        return Circle(self.pairs.among(names), self.delta, chosen, offered)


async def join(me: Party, members: Sequence[str]) -> Circle:
    """Every member calls this, with the same list. Results go to its first."""
    # Garbling needs an odd Δ.
    pairs, delta = await pair_up(me, members), (me.random.bits(ROWS) | 1).to_bytes(BLOCK, "little")
    offered = {name: me.random.bytes(2 * ROWS * BLOCK) for name in pairs.others(me)}
    answers = {}
    for name, seeds in offered.items():
        k0, k1 = np.array([int.from_bytes(seed) for seed in _split(seeds)], object).reshape(2, ROWS)
        answers[name] = Plain(k1 - k0, 1 << 128), Plain(k0, 1 << 128)
    replies = await exchange(me, me.generate_key(), Plain(_bits_of(delta), 1), answers)
    chosen = {name: b"".join((seed % (1 << 128)).to_bytes(BLOCK) for seed in reply) for name, reply in replies.items()}
    return Circle(pairs, delta, *(tuple(seeds.get(name, b"") for name in members) for seeds in (chosen, offered)))


async def choose(me: Party, circle: Circle, holder: str, bits: Array, nonce: bytes) -> Array:
    """A block t for each bit. No nonce may serve twice between one chooser and one holder."""
    size = (len(bits) + 7) // 8
    t0, t1 = _stretched(circle.offered[circle.members.index(holder)], nonce, size).reshape(2, ROWS, size)
    await me.send(holder, Choices((t0 ^ t1 ^ np.packbits(bits, bitorder="little")).tobytes()))
    return _columns(t0)[: len(bits)]


async def correlate(me: Party, circle: Circle, chooser: str, count: int, nonce: bytes) -> Array:
    """The block q = t ⊕ bΔ for each of the chooser's bits."""
    size = (count + 7) // 8
    own = _stretched(circle.chosen[circle.members.index(chooser)], nonce, size)
    rows = np.frombuffer((await me.receive(chooser, Choices)).rows, np.uint8)
    me.require(len(rows) == ROWS * size, chooser, "the wrong number of choices")
    return _columns(own ^ rows.reshape(ROWS, size) * _bits_of(circle.delta)[:, None])[:count]


async def cross(
    me: Party, circle: Circle, ring: Ring, choosers: Sequence[str], bits: Array, holders: Sequence[str], words: Array
) -> Array:
    """This party's share of (Σ choosers' bits) × (Σ holders' words). Each bit multiplies a row of words.

    Every member calls this. Of a party that is no chooser, or no holder, only that array's shape is used.
    """
    nonce, chooses, holds = me.nonce(), me.name in choosers, me.name in holders
    factors = bits.astype(words.dtype)[:, None]
    share, pads = factors * words if chooses and holds else np.zeros_like(words), {}
    for holder in (name for name in holders if chooses and name != me.name):
        t = await choose(me, circle, holder, bits, nonce)
        [pads[holder]] = _hashed(Hash(nonce, me.name, holder), ring, words.shape[1], t)
    for chooser in (name for name in choosers if holds and name != me.name):
        q, delta = await correlate(me, circle, chooser, len(bits), nonce), np.frombuffer(circle.delta, "<u8")
        zero, one = _hashed(Hash(nonce, chooser, me.name), ring, words.shape[1], q, q ^ delta)
        await ring.send(me, chooser, zero + words - one)
        share = share - zero
    for holder, pad in pads.items():
        share = share + pad + factors * await ring.receive(me, holder, words.shape)
    return share


def _split(seeds: bytes) -> list[bytes]:
    return [seeds[at : at + BLOCK] for at in range(0, len(seeds), BLOCK)]


def _bits_of(delta: bytes) -> Array:
    return np.unpackbits(np.frombuffer(delta, np.uint8), bitorder="little")


def _stretched(seeds: bytes, nonce: bytes, size: int) -> Array:
    rows = b"".join([shake_128(seed + nonce).digest(size) for seed in _split(seeds)])
    return np.frombuffer(rows, np.uint8).reshape(-1, size)


def _columns(rows: Array) -> Array:
    """The transpose of a matrix of bits. Each square of 8 × 8 is turned inside one machine word."""
    x = np.ascontiguousarray(rows.reshape(BLOCK, 8, -1).transpose(2, 0, 1)).view("<u8")
    for shift, mask in ((7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0x00000000F0F0F0F0)):
        moved = (x ^ x >> shift) & mask
        x = x ^ moved ^ moved << shift
    return np.ascontiguousarray(x.view(np.uint8).transpose(0, 2, 1)).view("<u8").reshape(-1, 2)


def _hashed(hashed: Hash, ring: Ring, count: int, *alternatives: Array) -> Array:
    """`count` words for each block."""
    size = count * ring.width
    hashes = hashed(*(blocks.repeat(-(-size // BLOCK), axis=0) for blocks in alternatives))
    octets = hashes.view(np.uint8).reshape(len(alternatives), len(alternatives[0]), -1)[..., :size]
    return ring.read(octets.reshape(len(alternatives), -1, count, ring.width))
