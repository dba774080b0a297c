"""From a file as someone saved it to a header and rows."""

import csv
import gc
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from naisho.errors import InputError
from naisho.tables.cells import is_total, name_key
from naisho.tables.table import Table

MAX_BYTES = 512 << 20
MAX_COLUMNS = 20_000
# On a tie the first wins: a comma is the likeliest to stand inside a value.
SEPARATORS = "\t;|,"
SAMPLE_ROWS = 50

_COMMENT = re.compile(r"^[ \t]*[#%][^\r\n]*", re.MULTILINE)
_TRAILING_COMMENT = re.compile(r" #(?![^ \r\n])[^\r\n]*")

Row = tuple[int, list[str]]


class NoRowsError(InputError):
    """A table that is only its header."""


def read_table(
    path: Path,
    expect: Sequence[str] = (),
    decimal: str | None = None,
    header: bool | None = True,
) -> Table:
    """Read CSV, its kin or .xlsx. The header is the first row that names the `expect` columns.

    With `header=False` every row is data, and the columns are called `expect` and then by their numbers.
    With `header=None` the file is a list as SNAP writes them: it may have comments, and spaces between its cells.
    If no row names the `expect` columns they are the first ones, and words above a column of numbers are left out.
    """
    with reading(path):
        rows = read_rows(path, None if is_sheet(path) else read_text(path), listing=header is None)
        if header or (header is None and _naming(rows[:SAMPLE_ROWS], expect)):
            at = _header_position(rows[:SAMPLE_ROWS], expect)
            return under_header(path, rows[at][1], rows[at + 1 :], decimal)
        body = rows if header is False else rows[words_above_numbers(rows, len(expect)) :]
        return under_header(path, numbered(expect, body), body, decimal)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Explains why a file cannot be read."""
    try:
        with collector_at_rest():
            yield
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file") from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx') from None
    except (OSError, EOFError, csv.Error, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def collector_at_rest() -> Iterator[None]:
    """While millions of rows are made, looking for cycles among them would take most of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def is_sheet(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def read_text(path: Path, errors: str = "strict") -> str:
    _check_size(path.stat().st_size)
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(len(content))
    return content.decode("utf-8-sig", errors)


def read_rows(path: Path, text: str | None, listing: bool) -> list[Row]:
    """The rows that hold something, from the file's text or else from its first sheet."""
    rows = _filled(sheet_rows(path) if text is None else _text_rows(text, listing))
    if not rows:
        raise InputError(f"{path.name} is empty")
    return rows


def under_header(path: Path, header: list[str], body: list[Row], decimal: str | None) -> Table:
    if not body:
        raise NoRowsError(f"{path.name} has a header and no rows")
    width = len(header)
    for line, cells in body:
        if len(cells) != width:
            if len(cells) > width:
                raise InputError(f"{path.name}, row {line}: {len(cells)} cells under a header of {width}")
            cells += [""] * (width - len(cells))
    rows, lines = [cells for _, cells in body], [line for line, _ in body]
    if is_total(rows[-1], rows[:-1]):
        del rows[-1], lines[-1]
    return Table(path.name, header, rows, lines, decimal)


def numbered(names: Sequence[str], rows: list[Row]) -> list[str]:
    """A header for rows that have none."""
    return [*names, *map(str, range(len(names) + 1, max(len(cells) for _, cells in rows) + 1))]


def words_above_numbers(rows: list[Row], columns: int) -> int:
    """How many rows, such as a title and a header, stand above a column that holds nothing else but numbers."""
    numeric = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?").fullmatch
    for column in range(columns):
        is_number = (column < len(cells) and bool(numeric(cells[column])) for _, cells in rows)
        first = next((at for at, found in enumerate(islice(is_number, 5)) if found), None)
        if first is not None and (first == column == 0 or all(is_number)):
            return first
    return 0


def _filled(rows: Iterable[Row]) -> list[Row]:
    filled = []
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise csv.Error(f"row {line} has more than {MAX_COLUMNS:,} columns")
        if cells:
            filled.append((line, cells))
    return filled


def _naming(rows: list[Row], expect: Sequence[str]) -> list[int]:
    wanted = set(map(name_key, expect))
    return [at for at, (_, cells) in enumerate(rows) if wanted and wanted <= set(map(name_key, cells))]


def _header_position(rows: list[Row], expect: Sequence[str]) -> int:
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    full = [at for at, (_, cells) in enumerate(rows) if len(cells) >= usual]
    named = _naming(rows, expect)
    return next((at for at in named if at in full), (named or full)[0])


def _text_rows(text: str, listing: bool) -> Iterator[Row]:
    if listing and ("#" in text or "%" in text):
        text = _COMMENT.sub("", text)
    lines = io.StringIO(text, newline="")
    sample = list(islice(filter(str.strip, lines), SAMPLE_ROWS))
    lines.seek(0)
    separator = max(SEPARATORS, key=lambda s: _fit(sample, s))
    if listing and 2 * _fit(sample, separator) <= len(sample) and _fit(sample, " ") >= _fit(sample, separator):
        separator, lines = " ", io.StringIO(_TRAILING_COMMENT.sub("", text.replace("\t", " ")), newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def _fit(lines: list[str], separator: str) -> int:
    """How many of the lines split into the same number of cells, more than one."""
    widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=separator))
    usual, count = widths.most_common(1)[0] if widths else (1, 0)
    return count if usual > 1 else 0


def sheet_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
    try:
        book = load_workbook(path, read_only=True, data_only=True)
    except (KeyError, ValueError, SyntaxError):
        raise csv.Error("it is not a workbook") from None
    for line, values in enumerate(book.worksheets[0].iter_rows(values_only=True), start=1):
        yield line, ["" if value is None else str(value) for value in values]
    book.close()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise csv.Error(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
