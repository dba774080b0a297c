"""Measures k, l and t of any table.

This is the anonymiser's referee, so it shares no code with it: it counts in plain Python, from the text of the cells.
"""

# ruff: noqa: E741
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from naisho.errors import InputError
from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.privacy.release.audit import Audit, Rows, percent
from naisho.tables import Table, as_table, label_key
from naisho.tables.reading import collector_at_rest

_Class = tuple[str, ...]


@dataclass(frozen=True)
class Disclosure:
    """What the classes give away about one sensitive column."""

    l: int
    t: float
    # Rows whose whole class has one value.
    certain: int


@dataclass(frozen=True)
class Measures:
    # For each row the size of its class, or 0 if the row is suppressed.
    row_sizes: list[int]
    class_sizes: list[int]
    sensitive: dict[str, Disclosure]

    @property
    def k(self) -> int:
        return min(self.class_sizes)

    def shortfalls(self, k: int | None, l: int | None, t: float | None) -> list[str]:
        found = [f"k is {self.k}, not {k}"] if k is not None and self.k < k else []
        for name, seen in self.sensitive.items():
            if l is not None and seen.l < l:
                found.append(f'l of "{name}" is {seen.l}, not {l}')
            if t is not None and seen.t > t + 1e-9:
                found.append(f't of "{name}" is {seen.t:.4g}, over {t}')
        return found

    def figures(self) -> dict[str, Cell]:
        rows = sum(self.class_sizes)
        figures: dict[str, Cell] = {
            "rows": rows,
            "classes": len(self.class_sizes),
            "k": self.k,
            "unique rows": self.class_sizes.count(1),
            "highest risk, %": percent(1 / self.k),
            "average risk, %": percent(len(self.class_sizes) / rows),
        }
        for name, seen in self.sensitive.items():
            figures |= {f"l of {name}": seen.l, f"t of {name}": round(seen.t, 4)}
            figures[f"rows with {name} given away"] = seen.certain
        return figures


@dataclass(frozen=True, kw_only=True)
class TableAudit(Audit):
    measures: Measures
    # Each requirement that the table does not meet.
    shortfalls: list[str]


@collector_at_rest()
def audit_table(
    table: Any,
    quasi: Sequence[str],
    sensitive: Sequence[str] = (),
    *,
    k: int | None = None,
    l: int | None = None,
    t: float | None = None,
    nominal: Sequence[str] = (),
    decimal: str | None = None,
) -> TableAudit:
    """Who stands out in a table to someone who knows the `quasi` columns, and whether it meets `k`, `l` and `t`."""
    quasi, sensitive, nominal = ([names] if isinstance(names, str) else names for names in (quasi, sensitive, nominal))
    check_request(quasi, sensitive, k, l, t)
    table = as_table(table, [*quasi, *sensitive], decimal)
    measures = measure(table, quasi, sensitive, nominal)
    shortfalls = measures.shortfalls(k, l, t)
    figures = measures.figures() | {"suppressed rows": measures.row_sizes.count(0)}
    if k is not None:
        figures[f"rows in classes under {k}"] = sum(size for size in measures.class_sizes if size < k)
    if (k, l, t) != (None, None, None):
        figures["meets the requirement"] = not shortfalls
    notes = [f"Not met: {shortfall}." for shortfall in shortfalls]
    examined = {table.find(name) for name in [*quasi, *sensitive]}
    if others := [name for at, name in enumerate(table.header) if at not in examined]:
        notes.append(f"Not examined: {', '.join(others)}. If an outsider can know one of these, the risk is higher.")
    findings = Findings(
        title=f"Audit of {table.name}",
        figures=figures,
        grids=[_without_each(table, quasi)] if len(quasi) > 1 else [],
        charts=[_by_size(measures.class_sizes)],
        notes=notes,
    )
    risks = [(line, size, 1 / size) for line, size in zip(table.lines, measures.row_sizes, strict=True) if size]
    rows: Rows = [("row", "class size", "risk"), *sorted(risks, key=lambda row: row[1])]
    return TableAudit(findings, {"rows.csv": rows}, measures=measures, shortfalls=shortfalls)


def check_request(
    quasi: Sequence[str], sensitive: Sequence[str], k: int | None, l: int | None, t: float | None
) -> None:
    if not quasi:
        raise InputError("name at least one quasi-identifier")
    if not sensitive and (l is not None or t is not None):
        raise InputError("l and t need a sensitive column")
    if not ((k is None or k >= 1) and (l is None or l >= 1) and (t is None or 0 <= t <= 1)):
        raise InputError("k and l are at least 1, and t is between 0 and 1")


def measure(table: Table, quasi: Sequence[str], sensitive: Sequence[str], nominal: Sequence[str]) -> Measures:
    classes = _classes(table, quasi)
    sizes = _sizes(classes)
    unordered = {table.find(name) for name in nominal}
    row_sizes = [sizes[key] for key in classes]
    if 0 in row_sizes:
        shown = [at for at, size in enumerate(row_sizes) if size]
        classes = [classes[at] for at in shown]
        rows, lines = [table.rows[at] for at in shown], [table.lines[at] for at in shown]
        table = Table(table.name, table.header, rows, lines, table.decimal)
    columns = map(table.find, sensitive)
    found = {
        table.header[at]: _disclosure(classes, table.texts(at) if at in unordered else table.values(at))
        for at in columns
    }
    return Measures(row_sizes, list(sizes.values()), found)


def _classes(table: Table, quasi: Sequence[str]) -> list[_Class]:
    return list(zip(*(table.texts(table.find(name)) for name in quasi), strict=True))


def _sizes(classes: list[_Class]) -> Counter[_Class]:
    """A blank is a value like any other. A row with "*" in every quasi-identifier is suppressed, unless all are."""
    sizes = Counter(classes)
    if len(sizes) > 1:
        sizes.pop(("*",) * len(classes[0]), None)
    return sizes


def _disclosure(classes: list[_Class], values: list[Any]) -> Disclosure:
    ordered = isinstance(values[0], float)
    if not ordered:
        # "Flu" and "flu" are one diagnosis.
        keys = {text: label_key(text) for text in set(values)}
        values = [keys[text] for text in values]
    within: defaultdict[_Class, dict[Any, int]] = defaultdict(dict)
    for (key, value), count in Counter(zip(classes, values, strict=True)).items():
        within[key][value] = count
    distance = (_ordered_distance if ordered else _equal_distance)(Counter(values))
    return Disclosure(
        min(map(len, within.values())),
        max(distance(dict(counts)) for counts in {tuple(counts.items()) for counts in within.values()}),
        sum(sum(counts.values()) for counts in within.values() if len(counts) == 1),
    )


def _equal_distance(overall: Counter[Any]) -> Callable[[dict[Any, int]], float]:
    """The earth mover's distance when all values are equally far apart: the mass that has to move."""
    rows = overall.total()

    def distance(counts: dict[Any, int]) -> float:
        size = sum(counts.values())
        return sum(max(0, count * rows - overall[value] * size) for value, count in counts.items()) / (rows * size)

    return distance


def _ordered_distance(overall: Counter[Any]) -> Callable[[dict[Any, int]], float]:
    """The same with values a step apart in their order: the area between the two cumulative distributions."""
    rows, rank = overall.total(), {value: at for at, value in enumerate(sorted(overall))}
    below = list(accumulate(overall[value] for value in rank))
    area = [0, *accumulate(below)]

    def distance(counts: dict[Any, int]) -> float:
        size, total, start, seen = sum(counts.values()), 0, 0, 0
        for end, count in [*sorted((rank[value], count) for value, count in counts.items()), (len(rank), 0)]:
            # From start to end the class's curve is flat, and the table's crosses it at most once.
            cross = bisect_left(below, seen * rows / size, start, end)
            total += seen * rows * (2 * cross - start - end) + size * (area[start] + area[end] - 2 * area[cross])
            start, seen = end, seen + count
        return total / (rows * size * max(1, len(rank) - 1))

    return distance


def _without_each(table: Table, quasi: Sequence[str]) -> Grid:
    sizes = _sizes(_classes(table, quasi))
    rows: list[list[Cell]] = []
    for at, name in enumerate(quasi):
        merged: Counter[_Class] = Counter()
        for key, size in sizes.items():
            merged[key[:at] + key[at + 1 :]] += size
        rows.append([name, min(merged.values()), list(merged.values()).count(1), percent(len(merged) / sizes.total())])
    return Grid(
        title="If one column were left out", header=["column", "k", "unique rows", "average risk, %"], rows=rows
    )


def _by_size(class_sizes: list[int]) -> Chart:
    sizes, classes = zip(*sorted(Counter(class_sizes).items()), strict=True)
    rows = list(accumulate(size * count for size, count in zip(sizes, classes, strict=True)))
    series = Series(name="rows", x=list(sizes), y=[percent(count / rows[-1]) for count in rows])
    return Chart(
        title="Rows by the size of their class",
        x_label="class size",
        y_label="% of rows in a class no larger",
        series=[series],
        log_x=True,
    )
