"""Many small values in one plaintext, so that they cost one sealing and one decryption."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from naisho.errors import InputError
from naisho.paillier.ciphertext import Ciphertext

if TYPE_CHECKING:
    from naisho.paillier.keys import PublicKey


@dataclass(frozen=True)
class Packed:
    """`count` values of magnitude at most `limit`. Decrypts to the list of them."""

    ciphertext: Ciphertext
    count: int
    limit: int

    def __post_init__(self) -> None:
        words = len(self.ciphertext)
        if not -(-self.count // capacity(self.ciphertext.key, self.limit)) <= words <= self.count:
            raise InputError(f"{words} ciphertexts do not pack {self.count} values")

    def __len__(self) -> int:
        return self.count

    def unpack(self, plaintexts: list[int]) -> list[int]:
        slots, width = -(-self.count // max(1, len(plaintexts))), _width(self.limit)
        half, mask = 1 << (width - 1), (1 << width) - 1
        # Adding half a slot to every slot makes the signed digits unsigned.
        offset = sum(half << (width * slot) for slot in range(slots))
        lifted = [plaintext + offset for plaintext in plaintexts]
        values = [(word >> (width * slot) & mask) - half for word in lifted for slot in range(slots)]
        return values[: self.count]


def pack(values: Ciphertext, groups: int = 1, spread: int = 1) -> list[Packed]:
    """Cut the vector into `groups` equal parts, and pack each by itself.

    A part takes as few ciphertexts as it can, rounded up to a multiple of `spread`.
    """
    if values.limit is None:
        raise InputError("shares fill a whole plaintext, so they cannot be packed")
    if groups < 1 or len(values) % groups:
        raise InputError(f"{len(values)} values do not split into {groups} equal groups")
    count, width = len(values) // groups, _width(values.limit)
    words = min(count, -(-count // (capacity(values.key, values.limit) * spread)) * spread)
    slots = -(-count // words) if words else 1
    positions = np.full((groups, words * slots), len(values))
    positions[:, :count] = np.arange(len(values)).reshape(groups, count)
    table = np.concatenate([values.residues, values.key.zero().residues])
    residues = values.key.ring.fold(table, positions.reshape(-1, slots)[:, ::-1], [width] * slots)
    limit = sum(in_slots([values.limit] * slots, values.limit))
    packed = replace(values, residues=residues, limit=limit, scalar=False, fresh=False)
    return [Packed(packed[g * words : (g + 1) * words], count, values.limit) for g in range(groups)]


def in_slots(values: Sequence[int], limit: int) -> list[int]:
    """Each value moved to its own slot. Their sum is one plaintext of a `Packed` with that limit."""
    width = _width(limit)
    return [value << (width * slot) for slot, value in enumerate(values)]


def capacity(key: PublicKey, limit: int) -> int:
    """How many values of that magnitude one plaintext holds."""
    return max(1, (key.plain_modulus.bit_length() - 1) // _width(limit))


def _width(limit: int) -> int:
    return limit.bit_length() + 1
