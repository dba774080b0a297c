"""Columns as small integers, and how a set of their values is written down."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from naisho import tables
from naisho.errors import InputError
from naisho.privacy.release.arrays import Floats, Ints, encode
from naisho.tables import Table, label_key
from naisho.tables.cells import name_key

# An empty cell would be dropped by many programs that group rows.
BLANK = "(blank)"
# Among numbers, these cannot be meant as values either.
MISSING = tables.MISSING | {"-", ".", "none", "unknown"}


@dataclass(frozen=True)
class Level:
    """One level of a hierarchy."""

    # For each value of the column, its node. Nodes are numbered in the order of the values.
    nodes: Ints
    labels: list[str]

    @property
    def loss(self) -> Floats:
        """For each value, the share of the other values that it can no longer be told from."""
        return (np.bincount(self.nodes)[self.nodes] - 1) / max(1, len(self.nodes) - 1)


@dataclass(frozen=True)
class Column:
    """A quasi-identifier. It is ordered if it has positions, a tree if it has levels, and otherwise a set."""

    name: str
    codes: Ints
    values: list[str]
    # From 0 to 1, for the values that are numbers or dates. Marks of a missing value follow them.
    positions: Floats | None = None
    levels: Sequence[Level] = ()

    def loss(self, low: Ints, high: Ints, distinct: Ints) -> Floats:
        """The normalised certainty penalty of sets with these least and greatest codes, and numbers of values."""
        if self.levels:
            return np.stack([level.loss for level in self.levels])[self.meeting(low, high), low]
        if self.positions is None:
            return (distinct - 1) / max(1, len(self.values) - 1)
        last = len(self.positions) - 1
        span = self.positions[np.minimum(high, last)] - self.positions[np.minimum(low, last)]
        return np.where((high > last) & (low < high), 1.0, span)

    def meeting(self, low: Ints, high: Ints) -> Ints:
        """The lowest level at which two values are one."""
        return np.sum([level.nodes[low] != level.nodes[high] for level in self.levels], axis=0)  # type: ignore[no-any-return]

    def label(self, codes: Sequence[int]) -> str:
        """For codes in rising order."""
        for level in self.levels:
            if level.nodes[codes[0]] == level.nodes[codes[-1]]:
                return level.labels[level.nodes[codes[0]]] or BLANK
        parts = [self.values[code] or BLANK for code in codes]
        if self.positions is None:
            if len(codes) == len(self.values) > 1:
                return "*"
        elif (ranked := sum(code < len(self.positions) for code in codes)) > 1:
            parts[:ranked] = [f"[{parts[0]}, {parts[ranked - 1]}]"]
        return parts[0] if len(parts) == 1 else "{" + ", ".join(parts) + "}"


def quasi_column(table: Table, at: int, nominal: bool) -> Column:
    """Codes never depend on the order of the rows, so neither does the result."""
    texts = table.texts(at)
    values = sorted(set(texts))
    known = [value for value in values if value.lower() not in MISSING]
    numbers = None if nominal or not known else _numbers(table, at, texts, known)
    if numbers is None:
        spelling = dict(zip(values, values, strict=True)) if nominal else usual_spellings(texts)
        code_of = {value: code for code, value in enumerate(sorted(set(spelling.values())))}
        return Column(table.header[at], encode(texts, {v: code_of[spelling[v]] for v in values}), list(code_of))
    # "7" and "7.0" are one value, with one spelling.
    distinct, first, codes = np.unique(numbers, return_index=True, return_inverse=True)
    missing = [value for value in values if value.lower() in MISSING]
    code_of = dict(zip(known, codes.tolist(), strict=True)) | {v: len(distinct) + n for n, v in enumerate(missing)}
    positions = (distinct / 2 - distinct[0] / 2) / ((distinct[-1] / 2 - distinct[0] / 2) or 1)
    return Column(table.header[at], encode(texts, code_of), [known[n] for n in first] + missing, positions)


def usual_spellings(texts: Sequence[str]) -> dict[str, str]:
    """For each text, the commonest of those that differ from it only in letter case, spacing or Unicode form."""
    keys = {text: name_key(text) for text in set(texts)}
    counts = Counter(texts if len(set(keys.values())) < len(keys) else ())
    usual = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
    return {text: usual[key] for text, key in keys.items()}


def sensitive_codes(table: Table, at: int, nominal: bool) -> tuple[Ints, bool]:
    """The codes, and whether their order means something. Spellings of one label share a code."""
    values = table.texts(at) if nominal else table.values(at)
    ordered = isinstance(values[0], float)
    key_of = {value: value if ordered else label_key(value) for value in set(values)}
    code_of = {key: code for code, key in enumerate(sorted(set(key_of.values())))}
    return encode(values, {value: code_of[key] for value, key in key_of.items()}), ordered


def _numbers(table: Table, at: int, texts: list[str], known: list[str]) -> list[float] | None:
    """The values as numbers or dates, if they all are."""
    if not all(any(map(str.isdigit, value)) for value in known):
        return None
    row_of = dict(zip(texts, range(len(texts)), strict=True))
    rows = [row_of[value] for value in known]
    some = replace(table, rows=[table.rows[row] for row in rows], lines=[table.lines[row] for row in rows])
    if isinstance((values := some.values(at))[0], float):
        return values
    try:
        # The first value is tried alone, since parsing what is not a date is slow.
        replace(some, rows=some.rows[:1]).oldest_first(at)
        return some.moments(at)
    except InputError:
        return None
