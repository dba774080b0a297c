"""The parties of one host, playing rounds in step: first from the journal, then live.

Nothing here touches a network. What the parties send and output is held back until `commit`.
"""

import logging
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from naisho import files
from naisho.errors import InputError, ProtocolError, VerificationError
from naisho.runtime import journal
from naisho.runtime.driver import Driver
from naisho.runtime.folder import Folder, read_model
from naisho.runtime.inputs import Inputs
from naisho.runtime.journal import Position, RecordedRound
from naisho.runtime.mailroom import Mailroom
from naisho.runtime.outputs import Outputs
from naisho.runtime.plan import Model, Plan
from naisho.runtime.protocol import protocol_of
from naisho.v1 import host_pb2, value_pb2
from naisho.v1 import journal_pb2 as pb

CHECKPOINT_EVERY = 16
NOTE_EVERY_SECONDS = 2
BOOKMARK = "bookmark.json"

log = logging.getLogger("naisho")
notes = logging.getLogger("naisho.notes")


class Bookmark(Model):
    """Where a restart begins: the newest checkpoint from before which no host needs any message."""

    round: int
    offset: int
    index: int
    link: str
    output_offset: int

    @property
    def position(self) -> Position:
        return Position(self.offset, self.index, bytes.fromhex(self.link))


class Stage:
    def __init__(self, folder: Folder, host: str, plan: Plan, durable: bool) -> None:
        protocol = protocol_of(plan)
        settings, seed = protocol.settings.model_validate(plan.settings), folder.seed()
        self._folder, self._plan, self._durable = folder, plan, durable
        self.drivers = {name: Driver(name, plan, protocol, settings, seed, self) for name in plan.players(host)}
        self._parties, self.mailroom = plan.hosts[host], Mailroom(host, plan)
        self.inputs = Inputs(folder / "inputs.db")
        self.now, self._opened = 0.0, 0
        # The round under way, or the next to begin.
        self.round = 0
        self.playing = self.closed = False
        self.reports: list[host_pb2.Report] = []
        self.moves, self._next_note = 0, 0.0
        self._report = host_pb2.Report()
        self._begin = pb.Begin()
        self._runnable: dict[str, None] = {}
        self._busy: set[str] = set()
        self._bookmarks: deque[Bookmark] = deque()
        self._bookmark: Bookmark | None = None
        self._recorded: RecordedRound | None = None
        self._open_journal(journal.header_for(host, plan, protocol.schema))

    def play(self, now: float, granted: int, closing: int) -> None:
        """Go as far as the messages at hand allow, beginning no round after `granted`."""
        self.now = now
        # The closing round is granted along with the last one, and so shows nothing about it.
        self._opened = (min(granted, closing - 1) if closing else granted) if self._plan.opening else 0
        while self.playing or self._begin_round(granted, closing):
            while self._runnable:
                runnable, self._runnable = self._runnable, {}
                for name in runnable:
                    self.drivers[name].advance()
                    if not self.drivers[name].busy:
                        self._busy.discard(name)
            if self._busy:
                return
            self._end_round()

    def wake(self, party: str) -> None:
        self._runnable[party] = None

    def poll(self) -> None:
        """Have the parties that wait for a deadline or an input look again."""
        for name in self._busy:
            if any(wait.input or wait.until is not None for wait in self.drivers[name].waits):
                self.wake(name)

    def work_ahead(self) -> bool:
        """Spend a moment on randomisers that a party will need. False if none needs any."""
        # A host of many parties has enough to do.
        return len(self._parties) == 1 and any(driver.source.work_ahead() for driver in self.drivers.values())

    def settle(self, first_unsettled: int) -> None:
        self.mailroom.settle(first_unsettled)
        self.reports = [report for report in self.reports if report.round >= first_unsettled]
        newest = None
        while self._bookmarks and self._bookmarks[0].round < first_unsettled:
            newest = self._bookmarks.popleft()
        self._bookmark = newest or self._bookmark
        if self._bookmark and (self._durable or self.closed):
            newest, self._bookmark = self._bookmark, None
            files.replace(self._folder / BOOKMARK, newest.model_dump_json().encode(), private=True)

    def close(self) -> None:
        self._journal.close()
        self.inputs.close()

    # What the drivers see as their world.

    def write(self, entry: pb.Entry) -> None:
        self.moves += 1
        self._journal.write(pb.Record(entry=entry))

    def commit(self) -> None:
        self._journal.commit()
        self.outputs.flush()

    def post(self, envelope: host_pb2.Envelope) -> None:
        self._report.messages += 1
        self._report.bytes += len(envelope.message.payload)
        if self.mailroom.post(envelope):
            self.wake(envelope.receiver)

    def mail(self, receiver: str, sender: str, scope: str, number: int) -> value_pb2.Typed | None:
        return self.mailroom.find(self.round, (receiver, sender, scope, number))

    def input(self, party: str, until: float | None) -> value_pb2.Value | None:
        value = self.inputs.get(party, self.round)
        if value is None and self._plan.simulation:
            raise ProtocolError("it has no input for this round")
        # A host that is catching up does not sit out the deadlines of rounds that are over.
        if value is None and until is not None and (self.now >= until or self._opened > self.round):
            return self.inputs.close_round(party, self.round)
        return value

    def output(self, party: str, name: str, value: Any) -> None:
        self.outputs.add(self.round, party, name, value)

    def publish(self, name: str, value: float) -> None:
        self._report.figures[name] = value

    def note(self, text: str) -> None:
        if time.monotonic() >= self._next_note and not (self._recorded and self._recorded.end):
            self._next_note = time.monotonic() + NOTE_EVERY_SECONDS
            notes.info("%s", text)

    def _open_journal(self, header: pb.Header) -> None:
        path, output = self._folder / "journal", self._folder / "output.csv"
        if not path.exists():
            journal.Writer.create(path, header)
        reader, output_offset = journal.Reader(path), 0
        if (reader.header.host, reader.plan) != (header.host, self._plan):
            raise InputError(f"{path} was written under another scenario, and cannot go on under this one")
        written, end = output.stat().st_size if output.exists() else 0, reader.opening and reader.opening.end
        if reader.gap:
            self.round, output_offset = reader.first_round, reader.gap.output_offset
            self.mailroom.settle(self.round)
            if written < output_offset:
                raise InputError(f"{output} has lost rows, and a pruned journal cannot make them again")
        if (self._folder / BOOKMARK).exists():
            mark = read_model(self._folder / BOOKMARK, Bookmark)
            self.mailroom.settle(mark.round + 1)
            # If rows have gone from output.csv, the whole journal is played again to write them back.
            if written >= mark.output_offset:
                end, self.round, output_offset = reader.checkpoint_at(mark.position), mark.round + 1, mark.output_offset
        for checkpoint in end.checkpoints if end else ():
            self.drivers[checkpoint.party].restore(checkpoint)
        start = reader.position
        for recorded in reader.rounds(self.round):
            self._check_inputs(recorded)
        if reader.torn:
            log.warning("%s ends in a record that was cut short. Nothing depended on it; it is made again.", path)
        self._journal = journal.Writer(path, reader.position, self._durable)
        self.outputs = Outputs(output, output_offset)
        reader.position = start
        self._past: Iterator[RecordedRound] = reader.rounds(self.round)

    def _check_inputs(self, recorded: RecordedRound) -> None:
        number = recorded.begin.round
        for party, entries in recorded.entries.items():
            used = {entry.member or party: entry.input for _, entry in entries if entry.input.WhichOneof("kind")}
            for name, value in used.items():
                if value != self.inputs.get(name, number):
                    raise InputError(f"the input of {name} for round {number} has changed since it was used")

    def _begin_round(self, granted: int, closing: int) -> bool:
        if self.closed:
            return False
        self._recorded = recorded = next(self._past, None)
        if recorded:
            self._begin = recorded.begin
        elif self.round <= granted:
            self._begin = pb.Begin(round=self.round, closing=0 < closing == self.round)
            self._journal.write(pb.Record(begin=self._begin))
        else:
            return False
        for name, driver in self.drivers.items():
            entries = recorded.entries[name] if recorded else ()
            driver.begin(self._begin, entries, complete=bool(recorded and recorded.end is not None))
        self._report = host_pb2.Report(round=self.round)
        self._runnable, self._busy, self.playing = dict.fromkeys(self.drivers), set(self.drivers), True
        return True

    def _end_round(self) -> None:
        closing, recorded, drivers = self._begin.closing, self._recorded, self.drivers.values()
        due = self.round % CHECKPOINT_EVERY == 0 or self.round == self._plan.rounds or closing
        end = pb.End(checkpoints=[driver.checkpoint() for driver in drivers] if due else [])
        if recorded and recorded.end is not None:
            at = recorded.end_position
            if recorded.end != end:
                raise VerificationError(
                    f"{self._folder / 'journal'}: record {at.index} is not the checkpoint made again"
                )
        else:
            at = self._journal.position
            self._journal.write(pb.Record(end=end))
        if end.checkpoints and not closing:
            self._bookmarks.append(
                Bookmark(
                    round=self.round,
                    offset=at.offset,
                    index=at.index,
                    link=at.link.hex(),
                    output_offset=self.outputs.offset,
                )
            )
        if closing:
            self._report.digests.update({driver.name: driver.digest for driver in drivers})
        self._report.finished_at = time.time()
        self.reports.append(self._report)
        self.mailroom.finish(self.round)
        self.round, self.playing, self.closed = self.round + 1, False, closing
        self.moves += 1
