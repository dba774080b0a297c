"""What every audit hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from naisho import files
from naisho.errors import InputError
from naisho.findings import Cell, Findings
from naisho.tables import csv_text

Rows = Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Audit:
    findings: Findings
    # By file name, each with its header first.
    tables: dict[str, Rows] = field(default_factory=dict)

    def save(self, folder: Path | str) -> None:
        """Write a new folder. It says who is exposed, so only its owner may read it."""
        folder = Path(folder)
        files.refuse_existing(folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, rows in self.tables.items():
            files.create(folder / name, csv_text(rows).encode(), private=True)
        self.findings.save(folder)


def percent(share: float) -> float:
    return round(100 * float(share), 2)


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)
