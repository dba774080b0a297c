"""The secure minimum: a judge learns the label that goes with the least of several parties' values, and no more.

The first party garbles. Neither it nor the judge learns anything else, with whichever other parties they
collude; the two together could open every entry.

1. Each party sends the garbler the bits of its value and label under a pad, which the judge also knows.
2. By oblivious transfer on the pads' bits, the judge gets the key of every input wire.
3. The garbler sends a circuit for a knock-out of N − 1 comparisons, and says how to read the winner's label.

Below each value the garbler puts a secret rank, which breaks ties fairly. The N + 1 messages and their sizes
depend on no secret, and need no public key after the set-up.

    seat = await take_seat(me, judge, parties)                    # once; keep it in the role's state
    await Contest(judge, parties, bits, labels).enter(me, seat, value, label)
    label = await Contest(judge, parties, bits, labels).decide(me, seat)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import shake_256

import numpy as np

from naisho.errors import ProtocolError
from naisho.protocols.sharing import circuits, transfer
from naisho.protocols.sharing.garbling import GATE_BYTES, Evaluator, Garbler, colours
from naisho.protocols.sharing.hashing import BLOCK, Hash
from naisho.protocols.sharing.words import Array
from naisho.randomness import SEED_BYTES, derive
from naisho.runtime import Party, message
from naisho.v1 import contest_pb2 as pb


@message(pb.PadSecret)
class PadSecret:
    secret: bytes


@message(pb.Entry)
class Entry:
    bits: bytes


@message(pb.Circuit)
class Circuit:
    gates: bytes
    colours: bytes


@message(pb.Seat)
class Seat:
    secret: bytes
    circles: tuple[transfer.Circle, ...] = ()

    def circle(self, garbler: str) -> transfer.Circle | None:
        return next((circle for circle in self.circles if circle.members[1] == garbler), None)


async def take_seat(me: Party, judge: str, parties: Sequence[str]) -> Seat:
    """The judge and every party call this."""
    if me.name == judge:
        secret = me.random.bytes(SEED_BYTES)
        for name in parties:
            await me.send(name, PadSecret(derive(secret, name)))
    else:
        secret = (await me.receive(judge, PadSecret)).secret
        me.require(len(secret) == SEED_BYTES, judge, "a secret of the wrong length")
    return await meet(me, Seat(secret), judge, parties[0])


async def meet(me: Party, seat: Seat, judge: str, garbler: str) -> Seat:
    """The seat for a contest in which some are absent, so that another party may be the first."""
    if me.name not in (judge, garbler) or seat.circle(garbler):
        return seat
    return Seat(seat.secret, (*seat.circles, await transfer.join(me.scope("transfers"), (judge, garbler))))


@dataclass(frozen=True)
class Contest:
    """Values are below 2^bits, and labels below `labels`. To learn the least value, make it the label too."""

    judge: str
    parties: Sequence[str]
    bits: int
    labels: int

    @property
    def size(self) -> int:
        """The bytes of the transfers and the circuit."""
        return len(self.parties) * (self._rank_bits + self._entry_bits) * BLOCK + self._gates * GATE_BYTES

    async def enter(self, me: Party, seat: Seat, value: int, label: int) -> None:
        if not (0 <= value < 1 << self.bits and 0 <= label < self.labels):
            raise ProtocolError("a value or its label is outside the range of the contest")
        nonce, (garbler, *others) = me.nonce(), self.parties
        padded = (label << self.bits | value) ^ int.from_bytes(self._pad(seat.secret, nonce), "little")
        own = padded.to_bytes(self._entry_bytes, "little")
        if me.name != garbler:
            await me.send(garbler, Entry(own))
            return
        # This needs no entry, so it is done while they come.
        count = len(self.parties) * (self._rank_bits + self._entry_bits)
        keys = await transfer.correlate(me, circle := self._circle(seat), self.judge, count, nonce)
        entries = await me.gather(others, Entry)
        for name, entry in entries.items():
            me.require(len(entry.bits) == len(own), name, "an entry of the wrong length")
        bits = self._records([own, *(entry.bits for entry in entries.values())], me.random.permutation(len(others) + 1))
        side = Garbler(Hash(nonce, "contest"), circle.delta)
        # The judge's key stands for the pad's bit. Under this one it stands for the entry's.
        zeros = keys.reshape(*bits.shape, 2) ^ bits[..., None] * side.one
        result = await self._winning_label(side, zeros)
        await me.send(self.judge, Circuit(bytes(side.gates), np.packbits(result, bitorder="little").tobytes()))

    async def decide(self, me: Party, seat: Seat) -> int:
        nonce, garbler = me.nonce(), self.parties[0]
        pads = [self._pad(derive(seat.secret, name), nonce) for name in self.parties]
        bits = self._records(pads, [0] * len(pads))
        keys = await transfer.choose(me, self._circle(seat), garbler, bits.ravel(), nonce)
        circuit = await me.receive(garbler, Circuit)
        sizes = self._gates * GATE_BYTES, -(-(self._entry_bits - self.bits) // 8)
        me.require((len(circuit.gates), len(circuit.colours)) == sizes, garbler, "a circuit of the wrong size")
        side = Evaluator(Hash(nonce, "contest"), circuit.gates)
        result = await self._winning_label(side, keys.reshape(*bits.shape, 2))
        label = int.from_bytes(np.packbits(result, bitorder="little"), "little") ^ int.from_bytes(
            circuit.colours, "little"
        )
        me.require(label < self.labels, garbler, "a winner that is out of range")
        return label

    async def _winning_label(self, side: Garbler | Evaluator, keys: Array) -> Array:
        compared = self._rank_bits + self.bits
        return colours((await circuits.least(side.conjoin, side.one, keys, compared))[compared:])

    def _records(self, entries: list[bytes], ranks: list[int]) -> Array:
        """A column of bits for each party: its rank, its value and its label."""
        octets = np.frombuffer(b"".join(entries), np.uint8).reshape(len(entries), -1)
        above = np.unpackbits(octets.T, axis=0, count=self._entry_bits, bitorder="little")
        return np.vstack([np.array(ranks) >> np.arange(self._rank_bits)[:, None] & 1, above]).astype(np.uint8)

    def _pad(self, secret: bytes, nonce: bytes) -> bytes:
        return shake_256(secret + nonce).digest(self._entry_bytes)

    def _circle(self, seat: Seat) -> transfer.Circle:
        if (circle := seat.circle(self.parties[0])) is None:
            raise ProtocolError(f"{self.judge} and {self.parties[0]} must meet before this contest")
        return circle

    @property
    def _rank_bits(self) -> int:
        return (len(self.parties) - 1).bit_length()

    @property
    def _entry_bits(self) -> int:
        return self.bits + (self.labels - 1).bit_length()

    @property
    def _entry_bytes(self) -> int:
        return -(-self._entry_bits // 8)

    @property
    def _gates(self) -> int:
        rank = self._rank_bits
        return circuits.gates_in_least(len(self.parties), rank + self.bits, rank + self._entry_bits)
