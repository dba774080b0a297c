"""A host's output.csv, which grows by a row for each output of its parties."""

import json
import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from naisho.paillier import Shares
from naisho.tables import csv_text


class Outputs:
    """Rows are written at a known offset, so a restart that makes them again writes the same bytes."""

    def __init__(self, path: Path, offset: int) -> None:
        self._path = path
        self._written = offset
        self._pending = bytearray(b"" if offset else csv_text([("round", "party", "name", "value")]).encode())

    @property
    def offset(self) -> int:
        return self._written + len(self._pending)

    @property
    def pending(self) -> bool:
        return bool(self._pending)

    def add(self, number: int, party: str, name: str, value: Any) -> None:
        self._pending += csv_text([(number, party, name, cell(value))]).encode()

    def flush(self) -> None:
        if self._pending:
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(self._written)
                file.write(self._pending)
            self._written, self._pending = self.offset, bytearray()


def cell(value: Any) -> Any:
    """An output as one cell of a table: a number or text as it is, anything else as JSON."""
    plain = _plain(value)
    return json.dumps(plain, ensure_ascii=False) if isinstance(plain, list | dict) else plain


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case Shares():
            # Hexadecimal text: spreadsheets round long numbers, and Python caps their decimal digits.
            shares = [hex(share) for share in value.integers]
            return {"shares": shares, "modulus": hex(value.modulus), "precision": value.precision}
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case bytes():
            return value.hex()
        case None | int() | float() | str():
            return value
    if is_dataclass(value) and not type(value).__module__.startswith("naisho.paillier"):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return repr(value)
