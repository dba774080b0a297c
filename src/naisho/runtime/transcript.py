"""The transcript: a run's public record, as hash-chained lines of JSON.

Its entries are a `start`, a `round` for each round (0 is the set-up), the `end`, and the hosts'
`signatures` on the link of the end. A live run also has `opened` entries, and a stopped one a `closing`.
"""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from naisho import files
from naisho.errors import InputError, RunError, VerificationError
from naisho.runtime.chain import Chain
from naisho.runtime.folder import Agreement

NAME = "transcript.jsonl"
FORMAT = 1
MAX_LINE_BYTES = 64 << 20


def body_of(kind: str, content: Any) -> bytes:
    return json.dumps({kind: content}, separators=(",", ":")).encode()


class Transcript:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.chain = Chain()
        # The file ends in a line that was cut short.
        self.torn = False
        self._offset = 0
        self._lines: list[bytes] = []

    @staticmethod
    def create(path: Path, agreement: Agreement) -> None:
        start = {
            "format": FORMAT,
            "started_at": round(time.time(), 4),
            "agreement": agreement.model_dump(mode="json"),
        }
        files.create(path, _line(Chain(), body_of("start", start)))

    def read(self) -> Iterator[tuple[str, Any]]:
        """The kind and content of each entry not yet read, verified against the chain."""
        self.torn = False
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(MAX_LINE_BYTES):
                if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    self.torn = True
                    return
                try:
                    parsed = json.loads(line)
                    [(kind, content)] = parsed["entry"].items()
                    index, body, link = parsed["index"], body_of(kind, content), bytes.fromhex(parsed["link"])
                    if len(parsed) != 3 or (kind == "start") != (index == 0):
                        raise ValueError
                    version = content["format"] if kind == "start" else FORMAT
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    raise VerificationError(f"{self.path}: record {self.chain.index} has been changed") from None
                self.chain.verify(self.path, index, body, link)
                if version != FORMAT:
                    raise InputError(f"{self.path} has format {version}; this release reads format {FORMAT}")
                self._offset += len(line)
                yield kind, content

    def append(self, kind: str, content: Any) -> None:
        """Add to a transcript that has been read to its end."""
        self._lines.append(_line(self.chain, body_of(kind, content)))

    def commit(self, durable: bool) -> None:
        if not self._lines:
            return
        try:
            with self.path.open("ab") as file:
                file.truncate(self._offset)
                file.writelines(self._lines)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
        except OSError as error:
            raise RunError(f"the transcript cannot be written ({error.strerror}); mend that and start again") from error
        self._offset += sum(map(len, self._lines))
        self._lines = []


def _line(chain: Chain, body: bytes) -> bytes:
    return b'{"index":%d,"entry":%s,"link":"%s"}\n' % (chain.index, body, chain.extend(body).hex().encode())
