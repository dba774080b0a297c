"""Columns for differential privacy, in which no row can cause an error or change how another is read."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.tables.cells import TOTALS, name_key
from naisho.tables.reading import MAX_BYTES, SAMPLE_ROWS, SEPARATORS, is_sheet, read_text, reading, sheet_rows
from naisho.tables.table import Table

BLOCK = 1024
_CASES = (str.lower, str.upper, str.title, str.capitalize)


def read_private_columns(path: Path, names: Sequence[str], categories: Collection[str] = ()) -> dict[str, list[str]]:
    """Only the header decides the separator, bytes that are not UTF-8 are replaced, and a row that is too long is
    a row of blanks. One that begins with "Total" is no row, unless that is among the `categories`. Other columns
    are not kept, and a text that repeats is kept once.
    """
    # "Sum" is also a surname. A table that was pasted from Markdown ends with a fence.
    words = TOTALS - {"sum", *map(name_key, categories)}
    totals = {case(word) + colon for word in words for case in _CASES for colon in ("", ":")} | {"```"}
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
                if not totals.isdisjoint(map(itemgetter(0), block)):
                    block = [cells for cells in block if cells[0] not in totals]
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
    text = read_text(path, "replace")
    lines, quoted = io.StringIO(text, newline=""), '"' in text
    for line in islice(lines, SAMPLE_ROWS):
        # A header of one cell has no separator, and no text holds ASCII's unit separator.
        splits = {s: next(_reader([line], s)) for s in "\x1f" + SEPARATORS}
        for separator in sorted(splits, key=lambda s: -len(splits[s])):
            yield splits[separator], _rows(lines, separator) if quoted else _reader(lines, separator)


def _rows(rest: Iterable[str], separator: str) -> Iterator[list[str]]:
    """A quoted cell may hold line breaks. If its quotation marks do not pair up, its row is that line alone."""
    lines, done = list(rest), 0
    while done < len(lines):
        start, reader = done, _reader(map(lines.__getitem__, range(done, len(lines))), separator, strict=True)
        try:
            for cells in reader:
                done = start + reader.line_num
                yield cells
        except csv.Error:
            yield next(_reader([lines[done]], separator))
            done += 1


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fitted(cells: list[str], width: int) -> list[str]:
    return [""] * width if "".join(cells[width:]).strip() else cells + [""] * (width - len(cells))
