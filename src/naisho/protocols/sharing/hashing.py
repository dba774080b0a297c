"""A hash of blocks that stays random even on inputs that differ by one secret Δ (Guo, Katz, Wang and Yu)."""

from hashlib import sha256

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from naisho.protocols.sharing.words import Array

BLOCK = 16


class Hash:
    """H(x) = π(π(x) ⊕ i) ⊕ π(x), where π is AES under a public key, and the tweak i counts the blocks hashed."""

    def __init__(self, *context: object) -> None:
        key = sha256(repr(context).encode()).digest()[:BLOCK]
        self._encrypt, self._count = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update, 0

    def __call__(self, *alternatives: Array) -> Array:
        """Each array has a block as two words on its last axis. Blocks at one place in them share a tweak."""
        once = self._permuted(np.array(alternatives, "<u8"))
        tweaked, count = once.reshape(len(once), -1, 2).copy(), once[0].size // 2
        tweaked[..., 0] ^= np.arange(self._count, self._count + count, dtype=np.uint64)
        self._count += count
        hashes: Array = self._permuted(tweaked).reshape(once.shape) ^ once
        return hashes

    def _permuted(self, blocks: Array) -> Array:
        return np.frombuffer(self._encrypt(blocks.tobytes()), "<u8").reshape(blocks.shape)
