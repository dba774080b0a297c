"""Arrays of integers modulo 2^k, and the messages that carry them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from naisho.runtime import Party, message
from naisho.v1 import sharing_pb2 as pb

Array: TypeAlias = NDArray[Any]


@message(pb.Words)
class Words:
    content: bytes


@dataclass(frozen=True)
class Ring:
    """Machine words wrap by themselves, and longer ones are Python's integers. Either may carry spare high bits."""

    bits: int

    @property
    def width(self) -> int:
        return (self.bits + 7) // 8

    def of(self, values: Any) -> Array:
        wrapped = np.array(values, object) & (1 << self.bits) - 1
        return np.asarray(wrapped, np.uint64 if self.bits <= 64 else object)

    def read(self, octets: Array) -> Array:
        """From bytes along the last axis."""
        padded = np.zeros((*octets.shape[:-1], -(-self.width // 8) * 8), np.uint8)
        padded[..., : self.width] = octets
        limbs = np.moveaxis(padded.view("<u8"), -1, 0)
        words: Array = reduce(lambda high, low: high.astype(object) << 64 | low.astype(object), limbs[::-1])
        return words

    def octets(self, words: Array) -> Array:
        words = words & (1 << self.bits) - 1
        limbs = [words] if self.bits <= 64 else [words >> at & 2**64 - 1 for at in range(0, self.bits, 64)]
        return np.stack(limbs, axis=-1).astype("<u8").view(np.uint8)[..., : self.width]

    def digits(self, words: Array) -> Array:
        """The bits of each word along a new axis, lowest first."""
        return np.unpackbits(self.octets(words), axis=-1, count=self.bits, bitorder="little")

    async def send(self, me: Party, to: str | Sequence[str], words: Array) -> None:
        content = np.packbits(words.astype(np.uint8) & 1) if self.bits == 1 else self.octets(words)
        await me.send(to, Words(content.tobytes()))

    async def receive(self, me: Party, sender: str, shape: tuple[int, ...]) -> Array:
        content, count = np.frombuffer((await me.receive(sender, Words)).content, np.uint8), int(np.prod(shape))
        size = (count + 7) // 8 if self.bits == 1 else count * self.width
        me.require(len(content) == size, sender, "the wrong number of shares")
        if self.bits == 1:
            return np.unpackbits(content, count=count).reshape(shape)
        return self.read(content.reshape(*shape, self.width))

    async def open(self, me: Party, members: Sequence[str], shares: Array, *, to_all: bool = True) -> Array:
        """The sum of the members' shares. Without `to_all` only the first gets it, and the rest get zeros."""
        first, *others = members
        if me.name != first:
            await self.send(me, first, shares)
            return await self.receive(me, first, shares.shape) if to_all else np.zeros_like(shares)
        for name in others:
            shares = shares + await self.receive(me, name, shares.shape)
        if to_all:
            await self.send(me, others, shares)
        return shares & (1 << self.bits) - 1


BITS = Ring(1)
