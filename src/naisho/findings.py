"""What a privacy command, an audit or a sweep found: the figures, tables and curves that a report shows."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from naisho import files
from naisho.errors import InputError

FILE = "findings.json"

Cell = bool | int | float | str | None


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Series(_Part):
    name: str
    x: list[float]
    y: list[float]
    # A band around y.
    low: list[float] | None = None
    high: list[float] | None = None


class Chart(_Part):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False


class Grid(_Part):
    title: str
    header: list[str]
    rows: list[list[Cell]]


class Findings(_Part):
    format: Literal[1] = 1
    title: str
    figures: dict[str, Cell] = {}
    grids: list[Grid] = []
    charts: list[Chart] = []
    # Limits of what the figures show.
    notes: list[str] = []

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files.replace(folder / FILE, self.model_dump_json(indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{folder / FILE}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
