"""What a host holds back from the runner where traffic is a secret, as it is on a graph.

Its counts go under masks that it shares with each other host, so the runner gets only their total. Its
journal's growth shows only as whether it moved, and a failure only as where and when.
"""

from naisho.randomness import derive
from naisho.runtime.folder import Agreement
from naisho.runtime.identity import Identity
from naisho.runtime.plan import RUNNER
from naisho.v1 import host_pb2 as pb

COUNT_MODULUS = 1 << 64


class Discretion:
    def __init__(self, identity: Identity, agreement: Agreement) -> None:
        self._host = identity.card.host
        self._secrets = {
            card.host: derive(identity.secret_with(card), "counts", agreement.digest)
            for card in agreement.roster.cards
            if card.host not in (RUNNER, self._host)
        }
        self._moves = self._stirrings = 0

    def veil(self, status: pb.Status) -> None:
        self._stirrings += status.moves != self._moves
        self._moves, status.moves = status.moves, self._stirrings
        for report in status.reports:
            for field in ("messages", "bytes"):
                masks = (
                    int.from_bytes(derive(secret, report.round, field)) * (1 if self._host < other else -1)
                    for other, secret in self._secrets.items()
                )
                setattr(report, field, (getattr(report, field) + sum(masks)) % COUNT_MODULUS)

    def failure(self, number: int) -> str:
        return f"{self._host} failed in round {number}; the cause could show its links, so only its owner has it"
