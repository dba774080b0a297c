"""From a file as someone saved it to a header and rows."""

import csv
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from naisho.errors import InputError
from naisho.tables.cells import name_key
from naisho.tables.table import Table

MAX_BYTES = 512 << 20
MAX_COLUMNS = 20_000
# On a tie the first wins: a comma is the likeliest to stand inside a value.
SEPARATORS = "\t;|,"
SAMPLE_ROWS = 50

_Row = tuple[int, list[str]]


def read_table(path: Path, expect: Sequence[str] = (), decimal: str | None = None) -> Table:
    """Read CSV, its kin or .xlsx. The header is the first row that names the `expect` columns."""
    try:
        rows = list(_filled(_sheet_rows(path) if path.suffix.lower() == ".xlsx" else _text_rows(path)))
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file") from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx') from None
    except (OSError, EOFError, csv.Error, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if not rows:
        raise InputError(f"{path.name} is empty")
    at = _header_position(rows[:SAMPLE_ROWS], expect)
    header, body = rows[at][1], rows[at + 1 :]
    if not body:
        raise InputError(f"{path.name} has a header and no rows")
    for line, cells in body:
        if len(cells) > len(header):
            raise InputError(f"{path.name}, row {line}: {len(cells)} cells under a header of {len(header)}")
        cells += [""] * (len(header) - len(cells))
    return Table(path.name, header, [cells for _, cells in body], [line for line, _ in body], decimal)


def _filled(rows: Iterable[_Row]) -> Iterator[_Row]:
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise csv.Error(f"row {line} has more than {MAX_COLUMNS:,} columns")
        if cells:
            yield line, cells


def _header_position(rows: list[_Row], expect: Sequence[str]) -> int:
    wanted = set(map(name_key, expect))
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    full = [at for at, (_, cells) in enumerate(rows) if len(cells) >= usual]
    named = [at for at, (_, cells) in enumerate(rows) if wanted and wanted <= set(map(name_key, cells))]
    return next((at for at in named if at in full), (named or full)[0])


def _text_rows(path: Path) -> Iterator[_Row]:
    _check_size(path.stat().st_size)
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(len(content))
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    sample = list(islice(filter(str.strip, text), SAMPLE_ROWS))
    text.seek(0)
    reader = csv.reader(text, delimiter=max(SEPARATORS, key=lambda s: _fit(sample, s)), skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def _fit(lines: list[str], separator: str) -> int:
    """How many of the lines split into the same number of cells, more than one."""
    widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=separator))
    usual, count = widths.most_common(1)[0] if widths else (1, 0)
    return count if usual > 1 else 0


def _sheet_rows(path: Path) -> Iterator[_Row]:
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
