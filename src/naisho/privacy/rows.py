"""From a table to arrays, by rules that look at one cell at a time and never fail.

A guess from a whole column, or an error about a cell, would let one person's row show in everyone's answer.
So a number is clipped to its bounds, and any other cell is missing: NaN in a column of numbers, and −1 in a
column of categories.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from naisho.errors import InputError
from naisho.findings import Cell, Findings, Grid
from naisho.privacy.declaration import Column, DataSet, Declaration
from naisho.tables import label_key, read_private_columns
from naisho.tables.cells import number

Rows = dict[str, NDArray[Any]]

_TRUTH = {"true": 1.0, "false": 0.0}


def count_rows(rows: Rows) -> int:
    return len(next(iter(rows.values())))


def missing(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isnan(values) if values.dtype.kind == "f" else values < 0


def read_rows(path: Path, declared: Declaration, decimal: str | None = None) -> Rows:
    return encode(_cells(path, declared), declared, decimal)


def encode(table: Mapping[str, Any], declared: Declaration, decimal: str | None = None) -> Rows:
    """The declared columns of a data frame, or of any mapping from names to sequences."""
    for name in _needed(declared):
        if name not in table:
            raise InputError(f'the table has no column "{name}"')
    if len({len(table[name]) for name in _needed(declared)}) > 1:
        raise InputError("the table's columns differ in length")
    rows = {name: _encoded(table[name], column, decimal) for name, column in declared.columns.items()}
    if declared.person is None:
        return rows
    kept = _within_cap(table[declared.person], declared.rows_per_person)
    return {name: values[kept] for name, values in rows.items()}


def inspect(data: DataSet) -> Findings:
    """For the owner's eyes: how many cells the rules change, which no query will tell."""
    cells = _cells(data.table, data)
    lines: list[list[Cell]] = []
    for name, column in data.columns.items():
        texts = cells[name]
        if column.bounds:
            values = _numbers(texts, column.bounds, data.decimal)
            clipped = int(np.sum((values < column.bounds[0]) | (values > column.bounds[1])))
        else:
            values, clipped = _encoded(texts, column, None), None
        unread = Counter(texts[row] for row in np.flatnonzero(missing(values)))
        blank = unread.pop("", 0)
        examples = ", ".join(f'"{text[:20]}"' for text, _ in unread.most_common(3))
        lines.append([name, clipped, blank, unread.total(), examples])
    figures: dict[str, Cell] = {"rows": len(texts), "neighbours": data.definition}
    if data.person:
        figures["rows beyond the cap"] = int(np.sum(~_within_cap(cells[data.person], data.rows_per_person)))
    return Findings(
        title=data.table.name,
        figures=figures,
        grids=[Grid(title="Cells", header=["column", "clipped", "blank", "not understood", "such as"], rows=lines)],
        notes=["These figures are exact, and so NOT PRIVATE. Nothing was charged."],
    )


def _cells(path: Path, declared: Declaration) -> dict[str, list[str]]:
    categories = [str(category) for column in declared.columns.values() for category in column.categories or ()]
    return read_private_columns(path, _needed(declared), categories)


def _needed(declared: Declaration) -> list[str]:
    return [*declared.columns, *filter(None, [declared.person])]


def _encoded(cells: Any, column: Column, decimal: str | None) -> NDArray[Any]:
    if column.bounds is None:
        codes = {label_key(category): code for code, category in enumerate(column.categories or ())}
        return _each(cells, lambda text: codes.get(label_key(text), -1), np.int16)
    values = np.clip(_numbers(cells, column.bounds, decimal), *column.bounds)
    if column.fill is not None:
        values[np.isnan(values)] = column.fill
    return values


def _numbers(cells: Any, bounds: tuple[float, float], decimal: str | None) -> NDArray[np.float64]:
    if isinstance(dtype := getattr(cells, "dtype", None), np.dtype) and dtype.kind in "fiub":
        return np.asarray(cells, np.float64)
    low, high = bounds

    def read(text: str) -> float:
        if decimal != ",":
            try:
                if low <= (plain := float(text)) <= high or math.isinf(plain):
                    return plain
            except ValueError:
                pass
        # With no declared mark, "1,234" is whichever reading lies within the bounds.
        readings = [value for mark in decimal or ".," if (value := number(text, mark)) is not None]
        fitting = [value for value in readings if low <= value <= high] or readings
        return fitting[0] if fitting else _TRUTH.get(text.lower(), math.nan)

    return _each(cells, read, np.float64)


def _each(cells: Any, read: Callable[[str], Any], kind: type) -> NDArray[Any]:
    return np.fromiter(map(cache(read), _texts(cells)), kind, len(cells))


def _texts(cells: Any) -> Iterable[str]:
    return map(str, cells.tolist() if hasattr(cells, "tolist") else cells)


def _within_cap(people: Any, cap: int) -> NDArray[np.bool_]:
    seen: Counter[str] = Counter()

    def admit(person: str) -> bool:
        seen[person] += 1
        return seen[person] <= cap

    return np.fromiter(map(admit, map(cache(label_key), _texts(people))), np.bool_, len(people))
