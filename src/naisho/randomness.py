"""A cryptographic generator that gives the same values for one seed on every machine."""

from __future__ import annotations

import builtins
import os
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

SEED_BYTES = 32


def derive(seed: bytes, *labels: str | int) -> bytes:
    """A seed that is independent of `seed` and of those derived under other labels."""
    parts = (str(label).encode() for label in labels)
    framed = b"".join(len(part).to_bytes(4) + part for part in parts)
    return blake2b(framed, key=seed, digest_size=SEED_BYTES).digest()


class Random:
    """The ChaCha20 stream of a seed. With no seed it takes one from the operating system."""

    def __init__(self, seed: builtins.bytes | None = None) -> None:
        self._seed = os.urandom(SEED_BYTES) if seed is None else seed

    @cached_property
    def _stream(self) -> CipherContext:
        return Cipher(ChaCha20(self._seed, bytes(16)), mode=None).encryptor()

    def fork(self, *labels: str | int) -> Random:
        """An independent generator that does not depend on what this one has drawn."""
        return Random(derive(self._seed, *labels))

    def bytes(self, count: int) -> builtins.bytes:
        return self._stream.update(bytes(count))

    def bits(self, count: int) -> int:
        return int.from_bytes(self.bytes((count + 7) // 8)) >> (-count % 8)

    def below(self, limit: int) -> int:
        """Exactly uniform on 0 .. limit − 1."""
        if limit < 1:
            raise ValueError("there is no integer below a limit under 1")
        width = (limit - 1).bit_length()
        while (value := self.bits(width)) >= limit:
            pass
        return value

    def choose(self, weights: Sequence[int]) -> int:
        """An index, with probability proportional to its weight."""
        totals = list(accumulate(weights))
        return bisect_right(totals, self.below(totals[-1]))

    def permutation(self, count: int) -> list[int]:
        order = list(range(count))
        for last in range(count - 1, 0, -1):
            other = self.below(last + 1)
            order[last], order[other] = order[other], order[last]
        return order
