"""A host's journal on disk.

A frame is the body's length (4 bytes), the record's number (8), a CRC-32 of those two (4), the body, and
its link in the hash chain (32). The CRC tells a damaged length from a write that a crash cut short.
"""

import os
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from google.protobuf import descriptor_pb2
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import DecodeError
from pydantic import ValidationError

from naisho import files
from naisho.errors import InputError, RunError, VerificationError
from naisho.runtime.chain import Chain
from naisho.runtime.plan import Plan
from naisho.v1 import journal_pb2 as pb

FORMAT = 1
_PREFIX = struct.Struct(">IQ")
_HEAD, _LINK = _PREFIX.size + 4, 32


@dataclass(frozen=True)
class Position:
    """A place between two records."""

    offset: int = 0
    index: int = 0
    link: bytes = Chain().link


@dataclass
class RecordedRound:
    begin: pb.Begin
    entries: dict[str, list[tuple[int, pb.Entry]]] = field(default_factory=lambda: defaultdict(list))
    # None if the host stopped in this round.
    end: pb.End | None = None
    end_position: Position = Position()


def header_for(host: str, plan: Plan, schema: Iterable[FileDescriptor]) -> pb.Header:
    found: dict[str, descriptor_pb2.FileDescriptorProto] = {}

    def add(file: FileDescriptor) -> None:
        for dependency in file.dependencies:
            add(dependency)
        found.setdefault(file.name, descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb))

    for file in schema:
        add(file)
    descriptors = descriptor_pb2.FileDescriptorSet(file=found.values()).SerializeToString()
    return pb.Header(format=FORMAT, host=host, plan=plan.model_dump_json(), descriptors=descriptors)


class Reader:
    """Reads and verifies records. A frame that is cut short ends the journal, and sets `torn`."""

    def __init__(self, path: Path) -> None:
        self.path, self.position, self.torn = path, Position(), False
        if not path.is_file():
            raise VerificationError(f"{path} is missing")
        records = self._records()
        first = next(records, None)
        if first is None or not first[1].HasField("header"):
            raise VerificationError(f"{path}: record 0, the header, is missing")
        self.header = first[1].header
        if self.header.format != FORMAT:
            raise InputError(f"{path} has format {self.header.format}; this release reads format {FORMAT}")
        try:
            self.plan = Plan.model_validate_json(self.header.plan)
        except ValidationError:
            raise VerificationError(f"{path}: the header holds no valid plan") from None
        # In a pruned journal: what was left out, and the end of the last round of that.
        self.gap: pb.Gap | None = None
        self.opening: RecordedRound | None = None
        after_header, second = self.position, next(records, None)
        if second and second[1].HasField("gap"):
            self.gap = gap = second[1].gap
            end = self.checkpoint_at(Position(self.position.offset, gap.index, gap.link))
            self.opening = RecordedRound(pb.Begin(round=gap.round), end=end)
        else:
            self.position, self.torn = after_header, False

    @property
    def first_round(self) -> int:
        return self.gap.round + 1 if self.gap else 0

    def checkpoint_at(self, position: Position) -> pb.End:
        """Jump to the end of a round, and read on from there."""
        self.position = position
        found = next(self._records(), None)
        if found is None or not found[1].end.checkpoints:
            raise VerificationError(f"{self.path} has lost records that it once held")
        return found[1].end

    def rounds(self, first: int = 0) -> Iterator[RecordedRound]:
        current, first = None, max(first, self.first_round)
        for at, record in self._records():
            kind = record.WhichOneof("kind")
            if kind == "begin" and current is None and record.begin.round == first:
                current = RecordedRound(record.begin)
            elif kind == "entry" and current and self._hosts(record.entry.party):
                current.entries[record.entry.party].append((at.index, record.entry))
            elif kind == "end" and current:
                current.end, current.end_position = record.end, at
                yield current
                current, first = None, first + 1
            else:
                raise VerificationError(f"{self.path}: record {at.index} is out of place in round {first}")
        if current:
            yield current

    def _hosts(self, party: str) -> bool:
        return party in self.plan.parties and self.plan.parties[party].host == self.header.host

    def _records(self) -> Iterator[tuple[Position, pb.Record]]:
        chain, size = Chain(self.position.index, self.position.link), self.path.stat().st_size
        with self.path.open("rb") as file:
            file.seek(self.position.offset)
            while head := file.read(_HEAD):
                at = self.position
                if len(head) == _HEAD and crc32(head[:-4]).to_bytes(4) != head[-4:]:
                    # After a power cut, a file may be longer than what reached the disk, and end in zeros.
                    if any(head) or any(any(block) for block in iter(lambda: file.read(1 << 16), b"")):
                        raise VerificationError(f"{self.path}: record {at.index} has been changed")
                    head = b""
                length, index = _PREFIX.unpack_from(head) if len(head) == _HEAD else (size, 0)
                if (end := at.offset + _HEAD + length + _LINK) > size:
                    self.torn = True
                    return
                body = file.read(length)
                chain.verify(self.path, index, body, file.read(_LINK))
                try:
                    record = pb.Record.FromString(body)
                except DecodeError:
                    raise VerificationError(f"{self.path}: record {index} is not a record") from None
                self.position = Position(end, chain.index, chain.link)
                yield at, record


class Writer:
    """Appends from a position on. Records reach the disk in groups, at `commit`."""

    def __init__(self, path: Path, position: Position, durable: bool) -> None:
        self._path, self._durable = path, durable
        self._chain, self._offset = Chain(position.index, position.link), position.offset
        self._frames: list[bytes] = []
        self._file = path.open("ab", buffering=0)
        self._file.truncate(position.offset)
        # Records that an earlier process wrote may not have reached the disk.
        self._unsynced = True

    @staticmethod
    def create(path: Path, header: pb.Header) -> None:
        files.create(path, _frame(Chain(), pb.Record(header=header)), private=True)

    @property
    def position(self) -> Position:
        return Position(self._offset, self._chain.index, self._chain.link)

    def write(self, record: pb.Record) -> None:
        self._frames.append(frame := _frame(self._chain, record))
        self._offset += len(frame)

    def commit(self) -> None:
        try:
            pending, self._frames = memoryview(b"".join(self._frames)), []
            while pending:
                pending, self._unsynced = pending[self._file.write(pending) :], True
            if self._durable and self._unsynced:
                os.fsync(self._file.fileno())
            self._unsynced = False
        except OSError as error:
            self._file.close()
            raise RunError(f"the journal cannot be written ({error.strerror}); mend that and start again") from error

    def close(self) -> None:
        self._file.close()


def pruned(path: Path, at: Position, number: int, output_offset: int) -> bytes:
    """The journal without the rounds up to that number, whose checkpoint is at that position."""
    reader, chain = Reader(path), Chain()
    reader.checkpoint_at(at)
    gap = pb.Gap(round=number, index=at.index, link=at.link, output_offset=output_offset)
    with path.open("rb") as file:
        file.seek(at.offset)
        return _frame(chain, pb.Record(header=reader.header)) + _frame(chain, pb.Record(gap=gap)) + file.read()


def _frame(chain: Chain, record: pb.Record) -> bytes:
    body = record.SerializeToString()
    prefix = _PREFIX.pack(len(body), chain.index)
    return b"".join((prefix, crc32(prefix).to_bytes(4), body, chain.extend(body)))
