"""The arithmetic of a batch of the roulette's trials.

Answers are read modulo a prime u, so they are short, and trial k has slot k of the plaintext to itself. The
learner sends each pick in its slot, and an expert's answers add up to one ciphertext, which is sealed once.
The mixer locks each answer by adding a pad that is uniform modulo u. A seed for each trial gives its pads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import shake_256

from gmpy2 import next_prime

from naisho.paillier import MASK_BITS, Ciphertext, Packed, Plain, PublicKey, capacity, concatenate, in_slots
from naisho.randomness import Random

# Two for each lane of the vector kernel. A plaintext of 2,048 bits holds hardly more.
MAX_BATCH = 16


@dataclass(frozen=True)
class Wheel:
    key: PublicKey
    experts: int
    u: int
    # A random multiple of u, by less than this, hides the quotient of (a − j) r, which is within ±N.
    masks: int
    # Of a locked answer.
    limit: int
    batch: int

    @staticmethod
    def of(key: PublicKey, experts: int, codes: int, trials: int) -> "Wheel":
        """For a batch of that many trials, or of as many as it may have."""
        u, masks = field(codes), (2 * experts + 1) << MASK_BITS
        limit = u * (masks + 2 * experts * MAX_BATCH + 1)
        return Wheel(key, experts, u, masks, limit, max(1, min(trials, capacity(key, limit), MAX_BATCH)))

    def spread(self, seats: Sequence[int]) -> Plain:
        """For each trial, a number within ±N in that trial's slot."""
        return Plain(in_slots(seats, self.limit), bound=self._seat_limit)

    def answer(self, picks: Ciphertext, a: Sequence[int], y: int, random: Random) -> Packed:
        """Enc((a − j) r + y) modulo u, from Enc(−j)."""
        r = [random.below(self.u) for _ in a]
        known = [seat * factor + y + self.u * random.below(self.masks) for seat, factor in zip(a, r, strict=True)]
        return self.packed(picks @ Plain(r, bound=self.u) + self._words([known], self.u * (self.masks + self.experts)))

    def lock(self, answers: Sequence[Packed], seeds: Sequence[bytes]) -> Packed:
        pads = self._words(list(zip(*map(self._pads, seeds), strict=True)), self.u)
        return self.packed(concatenate([one.ciphertext for one in answers]) + pads)

    def unlock(self, locked: Sequence[int], slot: int, seed: bytes) -> list[int]:
        """One trial's answers modulo u, from a decrypted batch."""
        return [(value - pad) % self.u for value, pad in zip(locked[slot :: self.batch], self._pads(seed), strict=True)]

    def packed(self, words: Ciphertext) -> Packed:
        return Packed(words, len(words) * self.batch, self.limit)

    def takes(self, picks: Ciphertext) -> bool:
        return picks.is_integer_under(self.key) and (len(picks), picks.limit) == (self.batch, self._seat_limit)

    def holds(self, answers: Packed, experts: int) -> bool:
        words = answers.ciphertext
        fits = words.is_integer_under(self.key) and (words.limit or 0) <= self._word([self.limit] * self.batch)
        return fits and (len(words), len(answers), answers.limit) == (experts, experts * self.batch, self.limit)

    @property
    def _seat_limit(self) -> int:
        return in_slots([self.experts] * self.batch, self.limit)[-1]

    def _word(self, values: Sequence[int]) -> int:
        return sum(in_slots(values, self.limit))

    def _words(self, rows: Sequence[Sequence[int]], bound: int) -> Plain:
        return Plain([self._word(row) for row in rows], bound=self._word([bound] * self.batch))

    def _pads(self, seed: bytes) -> list[int]:
        # With 128 bits to spare, the remainders are as good as uniform.
        size = self.u.bit_length() // 8 + 17
        stream = shake_256(seed).digest(size * self.experts)
        return [int.from_bytes(stream[at : at + size]) % self.u for at in range(0, len(stream), size)]


@lru_cache
def field(codes: int) -> int:
    """The prime u. Noise passes for advice once in 2^64."""
    return int(next_prime(codes << 64))
