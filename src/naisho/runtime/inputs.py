"""A host's private inputs: one for each party and round, which never changes once it is there."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.runtime.codec import Codec
from naisho.v1.value_pb2 import Value


class Inputs:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._database = sqlite3.connect(path, timeout=30)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS inputs (party TEXT, round INTEGER, value BLOB, PRIMARY KEY (party, round))"
        )

    def add(self, values: Mapping[str, Mapping[int, Any]]) -> int:
        """Store all of the values or none. Returns how many were new; a repeat must be the same."""
        codec, added = Codec(), 0
        with self._database:
            for party, by_round in values.items():
                for number, value in by_round.items():
                    encoded = codec.encode_value(value)
                    row = (party, number, encoded.SerializeToString())
                    if self._database.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?)", row).rowcount:
                        added += 1
                    elif (stored := self.get(party, number)) == Value():
                        raise InputError(f"round {number} has gone on without {party}; its deadline has passed")
                    elif stored != encoded:
                        raise InputError(f"{party} already has another input for round {number}, which stands")
        return added

    def get(self, party: str, number: int) -> Value | None:
        query = "SELECT value FROM inputs WHERE party = ? AND round = ?"
        row = self._database.execute(query, (party, number)).fetchone()
        return None if row is None else Value.FromString(row[0])

    def close_round(self, party: str, number: int) -> Value | None:
        """The input if it has just come; else None as a value, after which no other is accepted."""
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?)", (party, number, b""))
        return self.get(party, number)

    def last_round(self, party: str) -> int | None:
        last: int | None = self._database.execute("SELECT max(round) FROM inputs WHERE party = ?", (party,)).fetchone()[
            0
        ]
        return last

    def close(self) -> None:
        self._database.close()
