"""The ways in which people spell a name, a label, a number or a date."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from fractions import Fraction

from dateutil import parser

# How programs and people write an empty cell, as `label_key` gives it.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?"})

TOTALS = {"total", "totals", "grand total", "sum", "合計"}
_DECORATION = str.maketrans({"−": "-"} | dict.fromkeys("$€£¥"))
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}'’ ]\d{{3}})+)(\{mark}\d*)?([eE][+-]?\d+)?",
    )
    for mark, group in ((".", ","), (",", "."))
}
# The usual case, which needs no cleaning.
_PLAIN = {mark: re.compile(rf"-?[0-9]{{1,300}}(\{mark}[0-9]+)?").fullmatch for mark in ".,"}
_NUMERIC_DATE = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)\b(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})\s*[年.]\s*(\d{1,2})\s*[月.]\s*(\d{1,2})日?")


def name_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def label_key(value: object) -> str:
    """The same for "Up" and "UP", and for 1, "1.0" and "TRUE"."""
    text = name_key(str(value))
    if re.fullmatch(r"[+−-]?\d+([.,]0{1,2})?", text):
        return str(int(re.split("[.,]", text.replace("−", "-"))[0][:100]))
    return {"true": "1", "false": "0"}.get(text, text)


def number(text: str, mark: str) -> float | None:
    """The finite number that the text is, with that decimal mark; or None."""
    return None if (plain := numeral(text, mark)) is None else float(plain)


def numeral(text: str, mark: str) -> str | None:
    """That number as Python writes it, with every digit."""
    if _PLAIN[mark](text):
        return text.replace(",", ".")
    text = unicodedata.normalize("NFKC", text).translate(_DECORATION).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if not _NUMBERS[mark].fullmatch(text):
        return None
    plain = re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", ".")
    try:
        return plain if math.isfinite(float(plain)) else None
    except ValueError:
        return None


def exactly(number: float) -> Fraction:
    """The decimal that the user wrote, so that ten charges of 0.1 make 1."""
    return Fraction(str(number))


def is_total(row: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
    """Whether a last row is a spreadsheet's: it says "Total", and one of its numbers is the sum of its column."""
    if TOTALS.isdisjoint(name_key(text).rstrip(":") for text in row):
        return False
    return any(
        math.isclose(total, sum(number(cells[column], mark) or 0 for cells in above), rel_tol=1e-6)
        for column, text in enumerate(row)
        for mark in ".,"
        if (total := number(text, mark))
    )


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks under which some cell is a number while it is none under the other."""
    marks: set[str] = set()
    for text in set(texts):
        if text.isdigit() or ("." in marks and _PLAIN["."](text)):
            continue
        fitting = [mark for mark in ".," if number(text, mark) is not None]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks


def is_count(text: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d{1,2})?", text))


def moment(text: str, day_first: bool) -> float | None:
    """A number that rises with time, for a date or for a count such as a round's number; or None."""
    if is_count(text):
        return float(text)
    text = _YEAR_FIRST.sub(r"\1-\2-\3", text)
    try:
        if match := _NUMERIC_DATE.fullmatch(text):
            first, second, year, clock = match.groups()
            day, month = (first, second) if day_first else (second, first)
            date = datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if len(year) == 4 else "%y %m %d")
            text = f"{date:%Y-%m-%d}{clock}"
        try:
            parsed = datetime.fromisoformat(text)
        except ValueError:
            # Two defaults show whether the text has a year: "Mon" or "3 March" cannot be put in order.
            parsed = parser.parse(text, default=datetime(2000, 1, 1))
            if parsed != parser.parse(text, default=datetime(2004, 1, 1)):
                return None
    except (ValueError, OverflowError):
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
