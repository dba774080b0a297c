"""Garbled circuits with free exclusive or and half gates (Yao; Kolesnikov and Schneider; Zahur, Rosulek and Evans).

Each wire has two keys of 128 bits: W for 0, and W ⊕ Δ for 1. The garbler knows W and Δ. The evaluator gets one
key of each wire, and cannot tell which. A key's lowest bit is its colour; Δ's is 1, so a wire's two differ.

For a ∧ b, with colours α and β, both sides compute H(A) ⊕ H(B) ⊕ α G ⊕ β (E ⊕ A). The garbler has published

    G = H(A) ⊕ H(A ⊕ Δ) ⊕ β Δ    and    E = H(B) ⊕ H(B ⊕ Δ) ⊕ A

from its own keys, which makes the evaluator's result the garbler's ⊕ (a ∧ b) Δ. A key is two words on the last axis.
"""

import numpy as np

from naisho.protocols.sharing.hashing import BLOCK, Hash
from naisho.protocols.sharing.words import Array

GATE_BYTES = 2 * BLOCK


class Garbler:
    def __init__(self, hashed: Hash, delta: bytes) -> None:
        self._hashed, self.gates = hashed, bytearray()
        self.one = np.frombuffer(delta, "<u8")

    async def conjoin(self, a: Array, b: Array) -> Array:
        inputs = _side_by_side(a, b)
        zero, one = self._hashed(inputs, inputs ^ self.one)
        halves = zero ^ one
        halves[0] ^= _if_coloured(inputs[1], self.one)
        halves[1] ^= inputs[0]
        self.gates += halves.tobytes()
        return _output(inputs, zero, halves)


class Evaluator:
    one = np.zeros(2, "<u8")

    def __init__(self, hashed: Hash, gates: bytes) -> None:
        self._hashed, self._left = hashed, np.frombuffer(gates, "<u8")

    async def conjoin(self, a: Array, b: Array) -> Array:
        inputs = _side_by_side(a, b)
        halves, self._left = self._left[: inputs.size], self._left[inputs.size :]
        return _output(inputs, self._hashed(inputs)[0], halves.reshape(inputs.shape))


def colours(keys: Array) -> Array:
    return (keys[..., 0] & 1).astype(np.uint8)


def _side_by_side(a: Array, b: Array) -> Array:
    inputs = np.empty((2, *b.shape), "<u8")
    inputs[0], inputs[1] = a, b
    return inputs


def _output(inputs: Array, hashes: Array, halves: Array) -> Array:
    a, b = inputs
    keys: Array = hashes[0] ^ hashes[1] ^ _if_coloured(a, halves[0]) ^ _if_coloured(b, halves[1] ^ a)
    return keys


def _if_coloured(keys: Array, blocks: Array) -> Array:
    kept: Array = (keys[..., :1] & 1) * blocks
    return kept
