"""Columns for differential privacy, in which no row can cause an error or change how another is read."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

from naisho.errors import InputError
from naisho.tables.cells import name_key
from naisho.tables.reading import MAX_BYTES, SAMPLE_ROWS, SEPARATORS, is_sheet, read_text, reading, sheet_rows
from naisho.tables.table import Table

BLOCK = 1024


def read_private_columns(path: Path, names: Sequence[str]) -> dict[str, list[str]]:
    """Only the header decides the separator, bytes that are not UTF-8 are replaced, and a row that is too long is
    a row of blanks. Other columns are not kept, and a text that repeats is kept once.
    """
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        with reading(path):
            header, rows = _header_and_rows(path, names)
            getters = {name: itemgetter(Table(path.name, header, [], []).find(name)) for name in names}
            columns: dict[str, list[str]] = {name: [] for name in names}
            strip, first = cache(str.strip), getters[names[0]]
            while block := list(islice(rows, BLOCK)):
                if set(map(len, block)) != {len(header)} or not all(map(str.strip, map(first, block))):
                    block = [_fitted(cells, len(header)) for cells in block if "".join(cells).strip()]
                for name, getter in getters.items():
                    columns[name] += map(strip, map(getter, block))
            return columns
    finally:
        csv.field_size_limit(limit)


def _header_and_rows(path: Path, names: Sequence[str]) -> tuple[list[str], Iterator[list[str]]]:
    lacking = list(names)
    for cells, rows in _openings(path):
        keys = set(map(name_key, cells))
        lacking = min(lacking, [name for name in names if name_key(name) not in keys], key=len)
        if not lacking:
            return list(map(str.strip, cells)), rows
    raise InputError(f"{path.name} has no header that names " + ", ".join(f'"{name}"' for name in lacking))


def _openings(path: Path) -> Iterator[tuple[list[str], Iterator[list[str]]]]:
    """Each way to read one of the first lines as the header, with the rows that then follow it."""
    if is_sheet(path):
        rows = (cells for _, cells in sheet_rows(path))
        yield from ((cells, rows) for cells in islice(rows, SAMPLE_ROWS))
        return
    lines = io.StringIO(read_text(path, "replace"), newline="")
    for line in islice(lines, SAMPLE_ROWS):
        # A header of one cell has no separator, and no text holds ASCII's unit separator.
        splits = {s: next(csv.reader([line], delimiter=s, skipinitialspace=True)) for s in "\x1f" + SEPARATORS}
        for separator in sorted(splits, key=lambda s: -len(splits[s])):
            yield splits[separator], csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fitted(cells: list[str], width: int) -> list[str]:
    return [""] * width if "".join(cells[width:]).strip() else cells + [""] * (width - len(cells))
