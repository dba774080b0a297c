"""Queries and answers, and the cell of the answer that each row falls in."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from naisho.errors import InputError, nearest
from naisho.findings import Cell, Findings, Grid
from naisho.privacy.declaration import Checked, Declaration, Epsilon
from naisho.privacy.rows import Rows, count_rows
from naisho.tables import label_key
from naisho.tables.cells import number

MAX_CELLS = 100_000
MAX_QUANTILES = 250
DEFAULT_BINS = 10
# Rows that stay in the processor's cache together.
BLOCK = 1 << 15
# The chance that noise takes an answer outside its error bar.
MISS = 0.05

_COMPARISONS: dict[str, Callable[[Any, float], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_FILTER = re.compile(rf"(.+?)({'|'.join(_COMPARISONS)})(.+)")

_Texts = Annotated[
    tuple[Annotated[str, Field(max_length=2000)], ...],
    BeforeValidator(lambda texts: [texts] if isinstance(texts, str) else texts),
    Field(max_length=100),
]


class Query(Checked):
    statistic: Literal["count", "sum", "mean", "max", "quantile", "histogram"]
    epsilon: Epsilon
    column: str | None = None
    # Conditions that all have to hold, such as "age >= 40" and "region = north|east".
    where: _Texts = ()
    by: _Texts = ()
    q: float | None = Field(default=None, ge=0, le=1)
    # For a histogram of numbers: how many bins of equal width, or their edges.
    bins: Annotated[int, Field(ge=1, le=MAX_CELLS)] | tuple[float, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.column is None) != (self.statistic == "count"):
            raise ValueError("a count takes no column" if self.column else f"a {self.statistic} needs a column")
        if (self.q is None) == (self.statistic == "quantile"):
            raise ValueError("a quantile needs q, such as 0.5 for the median, and nothing else takes it")
        if self.bins is not None and self.statistic != "histogram":
            raise ValueError("only a histogram has bins")
        if isinstance(self.bins, tuple) and (len(self.bins) < 2 or any(a >= b for a, b in pairwise(self.bins))):
            raise ValueError("the edges of the bins are two or more numbers that rise")
        return self

    def __str__(self) -> str:
        return (
            (self.statistic if self.q is None else f"{self.q:g} quantile")
            + (f" of {self.column}" if self.column else "")
            + (f" where {' and '.join(self.where)}" if self.where else "")
            + (f" by {', '.join(self.by)}" if self.by else "")
        )


@dataclass(frozen=True)
class Estimate:
    """A noisy value. With a chance of 95% or more, the exact one is between `low` and `high`."""

    group: tuple[str, ...]
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Answer:
    query: str
    epsilon: float
    # The names of the parts of each estimate's group.
    by: tuple[str, ...]
    estimates: tuple[Estimate, ...]

    def __getitem__(self, group: object) -> Estimate:
        """The estimate for a category, or for a tuple of them."""
        wanted = tuple(map(label_key, group if isinstance(group, tuple) else (group,)))
        for estimate in self.estimates:
            if tuple(map(label_key, estimate.group)) == wanted:
                return estimate
        raise KeyError(group)

    @property
    def value(self) -> float:
        return self._only.value

    @property
    def low(self) -> float:
        return self._only.low

    @property
    def high(self) -> float:
        return self._only.high

    def table(self) -> list[dict[str, Any]]:
        """A record for each estimate, as `pandas.DataFrame` takes them."""
        by = [f"{name} (group)" if name in ("value", "low", "high") else name for name in self.by]
        return [
            dict(zip(by, e.group, strict=True)) | {"value": e.value, "low": e.low, "high": e.high}
            for e in self.estimates
        ]

    def plain(self) -> dict[str, Any]:
        return {"query": self.query, "epsilon": self.epsilon, "answer": self.table()}

    def findings(self, left: float) -> Findings:
        lines: list[list[Cell]] = [[*e.group, e.value, e.low, e.high] for e in self.estimates]
        return Findings(
            title=self.query,
            figures={"ε": self.epsilon, "ε left": left},
            grids=[Grid(title="Answer, with its 95% error bar", header=[*self.by, "value", "low", "high"], rows=lines)],
        )

    @property
    def _only(self) -> Estimate:
        if self.by:
            raise InputError("this answer has a value for each group; take answer[category] or answer.estimates")
        return self.estimates[0]


class Cells:
    """A query that fits a declaration. Its cells, and so the shape of its answer, follow from those two alone."""

    def __init__(self, query: Query, declared: Declaration) -> None:
        self.query, self.declared = query, declared
        self._filters = [_filter(text, declared) for text in query.where]
        self._by = [declared.find(name) for name in query.by]
        self._labels = [declared.categories(name) for name in self._by]
        self._edges: tuple[float, ...] = ()
        # The column of numbers that is summed or ranked.
        self.column = None if query.column is None else declared.find(query.column)
        if self.column is not None and query.statistic == "histogram":
            self._add_bins(self.column)
            self.column = None
        self.bounds = (1.0, 1.0) if self.column is None else declared.bounds(self.column)
        self.count = math.prod(map(len, self._labels))
        if len(set(self._by)) < len(self._by):
            raise InputError("the query groups by one column twice")
        if self.count > (limit := MAX_QUANTILES if query.statistic == "quantile" else MAX_CELLS):
            raise InputError(f"the answer would have {self.count:,} cells, and the limit is {limit:,}")

    @property
    def takes_every_row(self) -> bool:
        filled = self.column is None or self.declared.columns[self.column].fill is not None
        return filled and not self._filters and not self._by

    def place(self, rows: Rows) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]:
        """The cell of each row that counts, and its number if the query has a column of them; a block at a time."""
        for start in range(0, count_rows(rows), BLOCK):
            block = {name: values[start : start + BLOCK] for name, values in rows.items()}
            values = np.empty(count_rows(block)) if self.column is None else block[self.column]
            cell, kept = np.zeros(len(values), np.intp), np.ones(len(values), bool)
            for holds in self._filters:
                kept &= holds(block)
            for name, labels in zip(self._by, self._labels, strict=True):
                codes = self._bin(block[name]) if self._edges and name == self._by[-1] else block[name]
                kept &= codes >= 0
                cell *= len(labels)
                cell += codes
            if self.column is not None:
                kept &= ~np.isnan(values)
            yield (cell, values) if kept.all() else (cell[kept], values[kept])

    def answer(self, figures: Sequence[Sequence[float]]) -> Answer:
        """From the value, low and high of each cell."""
        estimates = (Estimate(group, *three) for group, three in zip(product(*self._labels), figures, strict=True))
        return Answer(str(self.query), self.query.epsilon, tuple(self._by), tuple(estimates))

    def _bin(self, values: NDArray[np.float64]) -> NDArray[Any]:
        first, *inner, last = self._edges
        if len(inner) > 100:
            codes = np.searchsorted(inner, values, side="right")
        else:
            # With few edges, a pass for each is quicker than a search that branches.
            codes = sum(((values >= edge).view(np.int8) for edge in inner), np.zeros(len(values), np.int8))
        return np.where((first <= values) & (values <= last), codes, -1)

    def _add_bins(self, name: str) -> None:
        bins = self.query.bins
        self._by.append(name)
        if bins is None and self.declared.columns[name].categories:
            self._labels.append(self.declared.categories(name))
            return
        low, high = self.declared.bounds(name)
        if not isinstance(bins, tuple):
            # Rounded, so that 0.3 falls in the bin that is labelled as starting at 0.3.
            inner = np.linspace(low, high, (bins or DEFAULT_BINS) + 1)[1:-1].tolist()
            digits = 8 - math.floor(math.log10(high - low))
            bins = (low, *(round(edge, digits) + 0.0 for edge in inner), high)
        self._edges = bins
        self._labels.append(tuple(f"[{a:.15g}, {b:.15g}{']' if b == bins[-1] else ')'}" for a, b in pairwise(bins)))


def _filter(text: str, declared: Declaration) -> Callable[[Rows], Any]:
    """A test of each row, which a missing cell never passes."""
    if not (match := _FILTER.fullmatch(text)):
        raise InputError(f'"{text}" is not a condition; write it like "age >= 40" or "region = north|east"')
    name, sign, operand = declared.find(match[1].strip()), match[2], match[3].strip()
    if (categories := declared.columns[name].categories) is None:
        if (limit := number(operand, ".")) is None:
            raise InputError(f'in "{text}", "{operand}" is not a number; give each condition by itself')
        return lambda rows: _COMPARISONS[sign](rows[name], limit) & ~np.isnan(rows[name])
    if sign not in ("=", "==", "!="):
        raise InputError(f'"{name}" has categories, which compare only by = and !=')
    codes = {label_key(category): code for code, category in enumerate(categories)}
    # The last entry is for −1, the code of a missing cell.
    passes = np.array([sign == "!="] * len(categories) + [False])
    for label in [operand] if label_key(operand) in codes else operand.split("|"):
        if (code := codes.get(label_key(label), codes.get(label_key(label.strip(" \"'"))))) is None:
            raise InputError(f'"{name}" has no category "{label.strip()}"; {nearest(label, categories)}')
        passes[code] = sign != "!="
    return lambda rows: passes[rows[name]]
