"""Running a host's parties again from its journal and seed, with no other party present."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from naisho.errors import RunError, VerificationError
from naisho.runtime import journal
from naisho.runtime.driver import Driver
from naisho.runtime.folder import Folder
from naisho.runtime.protocol import protocol_of
from naisho.v1 import journal_pb2 as pb


@dataclass(frozen=True)
class Step:
    """One use of a party's handle, with the object that went in or came out."""

    party: str
    round: int
    scope: str
    effect: str
    # The other party of a message, the member that an input or output is of, or else its name.
    peer: str
    value: Any


def peer_of(entry: pb.Entry) -> str:
    other = entry.sent.receiver or entry.received.sender or entry.silent
    return other or entry.published.name or entry.member or entry.name


class _Nowhere:
    """The world of a finished round: nothing is asked of it, and nothing sent to it arrives."""

    now = 0.0

    def _unreachable(self, *arguments: Any) -> NoReturn:
        raise AssertionError("the driver goes live only in a round that is not complete")

    def _ignore(self, *arguments: Any) -> None:
        pass

    write = commit = mail = input = _unreachable
    post = output = publish = note = _ignore


class Reenactment:
    def __init__(self, folder: Folder, parties: Sequence[str] | None = None) -> None:
        self.reader = journal.Reader(folder / "journal")
        plan, seed = self.reader.plan, folder.seed()
        self.protocol = protocol_of(plan)
        self.settings = self.protocol.settings.model_validate(plan.settings)
        names = plan.players(self.reader.header.host) if parties is None else [plan.speakers[name] for name in parties]
        self.drivers = {name: Driver(name, plan, self.protocol, self.settings, seed, _Nowhere()) for name in names}
        if self.reader.opening:
            self.restore(self.reader.opening)

    def restore(self, recorded: journal.RecordedRound) -> None:
        """Go on from the checkpoint at the end of that round."""
        for checkpoint in recorded.end.checkpoints if recorded.end else ():
            if checkpoint.party in self.drivers:
                self.drivers[checkpoint.party].restore(checkpoint)

    def play(self, recorded: journal.RecordedRound) -> list[Step]:
        """Run one complete round again, checking every send, output and checkpoint."""
        steps: list[Step] = []
        checkpoints = {c.party: c for c in recorded.end.checkpoints} if recorded.end else {}
        for name, driver in self.drivers.items():
            driver.watch = _collector(steps, recorded.begin.round)
            driver.begin(recorded.begin, recorded.entries[name], complete=True)
            try:
                driver.advance()
            except RunError as error:
                raise VerificationError(f"{self.reader.path} cannot be run again: {error}") from error
            if checkpoints and driver.checkpoint() != checkpoints.get(name):
                index = recorded.end_position.index
                raise VerificationError(f"{self.reader.path}: record {index} is not the state that {name} reaches")
        return steps

    def steps(self) -> Iterator[Step]:
        for recorded in self.reader.rounds():
            if recorded.end is not None:
                yield from self.play(recorded)


def _collector(steps: list[Step], number: int) -> Callable[[pb.Entry, Any], None]:
    def collect(entry: pb.Entry, value: Any) -> None:
        steps.append(Step(entry.party, number, entry.scope, str(entry.WhichOneof("effect")), peer_of(entry), value))

    return collect
