"""A host's messages, in and out.

A message is named by its round, sender, receiver, scope and number, so a repeat is known for one. The
sender keeps it until the runner says that its round is settled, and sends it again on every new link.
"""

from collections import Counter, defaultdict
from hashlib import sha256

from naisho.errors import PeerError
from naisho.runtime.plan import Plan
from naisho.v1.host_pb2 import Envelope
from naisho.v1.value_pb2 import Typed

MAX_QUEUE_BYTES = 1 << 30
# What an envelope costs to keep beside its own bytes, so that a flood of empty ones also meets the limit.
_OVERHEAD = 1024

_Address = tuple[str, str, str, int]


class Mailroom:
    def __init__(self, host: str, plan: Plan) -> None:
        self._host, self._seats = host, plan.parties
        self._first_open = self._first_unsettled = 0
        self._inbox: dict[int, dict[_Address, Typed]] = defaultdict(dict)
        self._digests: dict[int, dict[_Address, bytes]] = defaultdict(dict)
        self._weights: dict[int, Counter[str]] = defaultdict(Counter)
        self._queued: Counter[str] = Counter()
        self._unsent: list[Envelope] = []
        self._outbox: dict[int, list[Envelope]] = defaultdict(list)

    def accept(self, peer: str, envelope: Envelope) -> None:
        """Take an envelope from the host that the link's certificate names."""
        sender, receiver = self._seats.get(envelope.sender), self._seats.get(envelope.receiver)
        if sender is None or sender.host != peer:
            raise PermissionError(f"{peer} may not speak for {envelope.sender[:80]!r}")
        if receiver is None or receiver.host != self._host:
            raise PermissionError(f"{self._host} does not host {envelope.receiver[:80]!r}")
        number = envelope.round
        if number < self._first_unsettled:
            return
        address = (envelope.receiver, envelope.sender, envelope.scope, envelope.number)
        digest = sha256(envelope.message.SerializeToString()).digest()
        if (known := self._digests[number].get(address)) is not None:
            if known != digest:
                raise PeerError(f"{envelope.sender} sent a message of round {number} twice, with different content")
        elif number >= self._first_open:
            weight = envelope.ByteSize() + _OVERHEAD
            if self._queued[peer] + weight > MAX_QUEUE_BYTES:
                raise PeerError(f"{peer} sent more than the {MAX_QUEUE_BYTES:,} bytes that may wait to be read")
            self._queued[peer] += weight
            self._weights[number][peer] += weight
            self._digests[number][address], self._inbox[number][address] = digest, envelope.message

    def find(self, number: int, address: _Address) -> Typed | None:
        return self._inbox[number].get(address)

    def post(self, envelope: Envelope) -> bool:
        """Queue an envelope. True if it was for a party of this host, and is delivered already."""
        if self._seats[envelope.receiver].host == self._host:
            self.accept(self._host, envelope)
            return True
        self._unsent.append(envelope)
        return False

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def release(self) -> dict[str, list[Envelope]]:
        """What was posted, by host. The journal must be on disk first."""
        by_host = defaultdict(list)
        for envelope in self._unsent:
            if envelope.round >= self._first_unsettled:
                self._outbox[envelope.round].append(envelope)
                by_host[self._seats[envelope.receiver].host].append(envelope)
        self._unsent = []
        return by_host

    def backlog(self, peer: str) -> list[Envelope]:
        return [e for sent in self._outbox.values() for e in sent if self._seats[e.receiver].host == peer]

    def finish(self, number: int) -> None:
        """This host has no more use for the messages of that round."""
        self._first_open = number + 1
        self._inbox.pop(number, None)
        self._queued.subtract(self._weights.pop(number, {}))

    def settle(self, first_unsettled: int) -> None:
        """No host has any use for the messages of earlier rounds."""
        self._first_unsettled = first_unsettled
        for kept in (self._outbox, self._digests):
            for number in [number for number in kept if number < first_unsettled]:
                del kept[number]
