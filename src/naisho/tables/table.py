"""A table of text, whose columns are read as numbers or dates with errors that name the cell."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any, TypeVar

from naisho.errors import InputError, nearest
from naisho.tables import cells

T = TypeVar("T")

# A column with one of these names puts the rows in order.
DATE_COLUMNS = ("date", "datetime", "timestamp", "time", "day", "round")


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: list[list[str]]
    # Where each row stands in the file.
    lines: list[int]
    # The decimal mark, if the user has declared it.
    decimal: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def matches(self, name: str) -> list[int]:
        """The columns with exactly this name or, failing that, with it in another letter case."""
        exact = [at for at, title in enumerate(self.header) if title == name]
        key = cells.name_key(name)
        return exact or [at for at, title in enumerate(self.header) if cells.name_key(title) == key]

    def find(self, name: str) -> int:
        found = self.matches(name)
        if not found:
            raise InputError(f'{self.name} has no column "{name}"; {nearest(name, filter(None, self.header))}')
        if len(found) > 1:
            raise InputError(f'{self.name} has {len(found)} columns called "{name}"')
        return found[0]

    def error(self, row: int, column: int, problem: str) -> InputError:
        text = self.rows[row][column]
        what = f'"{text[:40]}"' if text else "an empty cell"
        return InputError(f'{self.name}, row {self.lines[row]}, column "{self.header[column]}": {what} {problem}')

    def texts(self, column: int) -> list[str]:
        return list(map(itemgetter(column), self.rows))

    def numbers(self, column: int) -> list[float]:
        return self._read(column, cells.number)

    def numerals(self, column: int) -> list[str]:
        """The same numbers as text with every digit, which a float may not hold."""
        return self._read(column, cells.numeral)

    def _read(self, column: int, read: Callable[[str, str], T | None]) -> list[T]:
        texts = self.texts(column)
        mark = self.decimal or self._mark(column, texts)
        values = {text: read(text, mark) for text in set(texts)}
        numbers = []
        for row, text in enumerate(texts):
            if (value := values[text]) is None:
                raise self.error(row, column, "is not a number")
            numbers.append(value)
        return numbers

    def values(self, column: int) -> list[Any]:
        """Numbers if the whole column is numeric, and otherwise text."""
        texts = self.texts(column)
        if any(cells.number(text, ".") is None and cells.number(text, ",") is None for text in set(texts)):
            return texts
        return self.numbers(column)

    def converted(self, column: int, values: Sequence[Any], convert: Callable[[Any], T]) -> list[T]:
        """`values` are that column's. An InputError of `convert` completes a sentence about the cell."""
        known: dict[Any, T] = {}
        for row, value in enumerate(values):
            if value not in known:
                try:
                    known[value] = convert(value)
                except InputError as problem:
                    raise self.error(row, column, str(problem)) from None
        return [known[value] for value in values]

    def date_columns(self, besides: Collection[int]) -> list[int]:
        return [at for name in DATE_COLUMNS for at in self.matches(name) if at not in besides]

    def in_time_order(self, date_columns: Sequence[int]) -> Table:
        return self.oldest_first(date_columns[0]) if date_columns else self

    def moments(self, column: int) -> list[float]:
        """A column of dates as seconds since 1970. Counts, such as Unix times, stay as they are."""
        readings = self._readings(column)
        ordered = [reading for reading in readings if _falls(reading) or _falls(reading[::-1])] or readings
        if ordered[0] != ordered[-1]:
            raise self._day_or_month(column, readings)
        return ordered[0]

    def oldest_first(self, column: int) -> Table:
        """The rows in the order of a column of dates. Rows of one date keep their direction."""
        texts, whole = self.texts(column), self._readings(column)
        # A file is nearly always in order one way or the other, which tells day from month.
        ordered = [reading for reading in whole if _falls(reading) or _falls(reading[::-1])]
        if not ordered and all(map(cells.is_count, texts)) and max(whole[0]) < 1000:
            # These may be days of the month or hours, which start again and must not be sorted.
            row = next(row for row in range(1, len(self)) if whole[0][row] < whole[0][row - 1])
            raise self.error(row, column, "is out of order")
        orders = [_order(reading) for reading in ordered or whole]
        if orders[0] != orders[-1]:
            raise self._day_or_month(column, whole)
        return replace(self, rows=[self.rows[r] for r in orders[0]], lines=[self.lines[r] for r in orders[0]])

    def _readings(self, column: int) -> list[list[float]]:
        """The column's moments with the day first and with the month first, where every cell has one."""
        texts = self.texts(column)
        known = [{text: cells.moment(text, day_first) for text in set(texts)} for day_first in (True, False)]
        readings = [[moments[text] for text in texts] for moments in known]
        whole = [[m for m in reading if m is not None] for reading in readings if None not in reading]
        if not whole:
            raise self.error(max(reading.index(None) for reading in readings), column, "is not a date")
        return whole

    def _day_or_month(self, column: int, readings: list[list[float]]) -> InputError:
        row = next(row for row in range(len(self)) if readings[0][row] != readings[1][row])
        return self.error(row, column, "may have the day or the month first; write dates as 2024-03-01")

    def _mark(self, column: int, texts: list[str]) -> str:
        marks = cells.decimal_marks(texts)
        if len(marks) == 1:
            return marks.pop()
        if marks or not any("." in text or "," in text for text in texts):
            return "."
        if len(self._marks) == 1:
            return next(iter(self._marks))
        for row, text in enumerate(texts):
            if ("," in text or self._marks) and cells.number(text, ".") != cells.number(text, ","):
                hint = 'declare the decimal mark as "." or ","'
                raise self.error(row, column, f"may have a decimal mark or a thousands separator; {hint}")
        return "."

    @cached_property
    def _marks(self) -> set[str]:
        return cells.decimal_marks(chain.from_iterable(self.rows))


def _falls(moments: list[float]) -> bool:
    return all(later <= earlier for earlier, later in pairwise(moments))


def _order(moments: list[float]) -> list[int]:
    rows = range(len(moments))
    return sorted(reversed(rows) if moments[0] > moments[-1] else rows, key=moments.__getitem__)
