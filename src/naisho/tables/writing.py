"""CSV that a spreadsheet opens as data, and never as formulas."""

import csv
import io
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\.?\d[\d.,]*([eE][+-]?\d+)?")


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(
        [_inert(v) if isinstance(v, str) else v for v in row] for row in rows
    )
    return text.getvalue()


@lru_cache(maxsize=1 << 16)
def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
