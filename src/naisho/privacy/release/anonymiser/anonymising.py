"""From a table and a requirement to a table that may be published, checked by code that had no part in making it."""

# ruff: noqa: E741
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from naisho import files
from naisho.errors import InputError, VerificationError, nearest
from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.privacy.release.anonymiser.columns import Column, quasi_column, sensitive_codes
from naisho.privacy.release.anonymiser.hierarchies import Hierarchies, hierarchies_in, tree_column
from naisho.privacy.release.anonymiser.lattice import optimal
from naisho.privacy.release.anonymiser.mondrian import mondrian
from naisho.privacy.release.anonymiser.recoding import Recoding
from naisho.privacy.release.anonymiser.requirement import Requirement, Sensitive
from naisho.privacy.release.anonymiser.roles import assign_roles
from naisho.privacy.release.arrays import Ints, encode
from naisho.privacy.release.audit import percent, require
from naisho.privacy.release.table_check import Measures, check_request, measure
from naisho.progress import Progress, quietly
from naisho.tables import Table, as_table, csv_text, read_table
from naisho.tables.reading import collector_at_rest

METHODS = ("mondrian", "optimal")
CURVE = (2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Anonymised:
    # `pandas.DataFrame(table.rows, columns=table.header)` makes a frame of it.
    table: Table
    findings: Findings
    measures: Measures
    # The mean normalised certainty penalty of a quasi-identifier's cell, from 0 to 1.
    loss: float
    suppressed: int
    # The level of each quasi-identifier, after the optimal search.
    levels: dict[str, int]


@collector_at_rest()
def anonymize(
    table: Any,
    k: int,
    quasi: Sequence[str],
    sensitive: Sequence[str] = (),
    *,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    drop_others: bool = False,
    l: int | None = None,
    t: float | None = None,
    method: str = "mondrian",
    hierarchies: Hierarchies | None = None,
    suppress: float = 0,
    nominal: Sequence[str] = (),
    decimal: str | None = None,
    curve: bool = False,
    out: Path | str | None = None,
    progress: Progress = quietly,
) -> Anonymised:
    """Generalise the `quasi` columns until every row is one of at least `k` alike, and write the new file `out`.

    Every column needs a role. `hierarchies` is a folder, or a file or rows for each column. `suppress` is the share of
    rows that the optimal search may leave out. `nominal` columns have no order, even if they hold numbers. `curve` adds
    the loss at other values of k to the findings.
    """
    lists = ([names] if isinstance(names, str) else list(names) for names in (quasi, sensitive, keep, drop, nominal))
    quasi, sensitive, keep, drop, nominal = lists
    check_request(quasi, sensitive, k, l, t)
    require(method in METHODS, f'there is no method "{method}"; {nearest(method, METHODS)}')
    require(0 <= suppress < 1, "the share of rows to suppress is at least 0 and under 1, such as 0.05")
    require(not suppress or method == "optimal", "Mondrian suppresses no rows; the method that does is optimal")
    if out is not None:
        _check_target(Path(out))
    table = as_table(table, [*quasi, *sensitive], decimal)
    roles = assign_roles(table, {"quasi": quasi, "sensitive": sensitive, "keep": keep, "drop": drop}, drop_others)
    unordered = {table.find(name) for name in nominal}
    columns = _columns(table, roles["quasi"], unordered, hierarchies, method)
    guarded = roles["sensitive"] if l is not None or t is not None else []
    requirement = Requirement(k, l, t, [Sensitive(*sensitive_codes(table, at, at in unordered)) for at in guarded])
    _check_possible(table, guarded, requirement)

    def recode(k: int, progress: Progress = quietly) -> Recoding:
        if method == "mondrian":
            return mondrian(columns, replace(requirement, k=k), progress)
        return optimal(columns, replace(requirement, k=k), int(suppress * len(table) + 1e-9), progress)

    recoding = recode(k, progress)
    published = _publish(table, roles, recoding)
    quasi, sensitive = ([table.header[at] for at in roles[role]] for role in ("quasi", "sensitive"))
    nominal = [table.header[at] for at in roles["sensitive"] if at in unordered]

    def verify(written: Table) -> Measures:
        measures = measure(written, quasi, sensitive, nominal)
        if shortfalls := measures.shortfalls(k, l, t):
            raise VerificationError(f"the result failed its check, and was not written: {'; '.join(shortfalls)}")
        return measures

    before = measure(table, quasi, sensitive, nominal)
    charts = [_curve(recode, k, len(table))] if curve else []
    after = verify(published) if out is None else _write(published, Path(out), verify)
    loss, suppressed = float(np.mean(recoding.losses)), len(table) - len(published)
    findings = Findings(
        title=f"{table.name}, anonymised by {'Mondrian' if method == 'mondrian' else 'the optimal search'}",
        figures={
            "k": after.k,
            "rows": len(published),
            "suppressed rows": suppressed,
            "information lost, %": percent(loss),
            "discernibility": sum(size * size for size in after.class_sizes) + suppressed * len(table),
        },
        grids=[_risks(before, after), _losses(columns, recoding)],
        charts=charts,
        notes=_notes(after, [table.header[at] for at in roles["keep"]]),
    )
    return Anonymised(published, findings, after, loss, suppressed, dict(zip(quasi, recoding.levels, strict=False)))


def _check_target(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} exists already; it was left as it is")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: there is no such folder")
    if out.suffix.lower() in (".xlsx", ".gz"):
        raise InputError(f"{out.name}: the result is plain CSV, so give it a name that ends in .csv")


def _check_possible(table: Table, guarded: list[int], requirement: Requirement) -> None:
    if requirement.k > len(table):
        raise InputError(f"{table.name} has {len(table):,} rows, so k cannot be {requirement.k:,}")
    for at, column in zip(guarded, requirement.sensitive, strict=True):
        if (requirement.l or 1) > (distinct := int(column.codes.max()) + 1):
            raise InputError(f'"{table.header[at]}" has {distinct:,} different values, so l cannot be {requirement.l}')


def _columns(
    table: Table, quasi: list[int], unordered: set[int], hierarchies: Hierarchies | None, method: str
) -> list[Column]:
    if hierarchies is not None and not isinstance(hierarchies, Mapping):
        hierarchies = hierarchies_in(Path(hierarchies), [table.header[at] for at in quasi])
    trees = {table.find(name): hierarchy for name, hierarchy in (hierarchies or {}).items()}
    if strays := set(trees) - set(quasi):
        raise InputError(f'"{table.header[strays.pop()]}" has a hierarchy, and is not a quasi-identifier')
    return [
        tree_column(table, at, trees.get(at))
        if at in trees or method == "optimal"
        else quasi_column(table, at, at in unordered)
        for at in quasi
    ]


def _publish(table: Table, roles: dict[str, list[int]], recoding: Recoding) -> Table:
    """The rows are sorted by what is published, so their order says nothing more."""
    rows = np.flatnonzero(recoding.classes >= 0)
    classes = recoding.classes[rows]
    cells = {at: np.array(table.texts(at), object)[rows] for at in roles["sensitive"] + roles["keep"]}
    cells |= {at: np.array(labels, object)[classes] for at, labels in zip(roles["quasi"], recoding.labels, strict=True)}
    keys = list(zip(*recoding.labels, strict=True))
    ranks = [_ranks(cells[at].tolist()) for at in roles["sensitive"] + roles["keep"]]
    order = np.lexsort([*ranks, _ranks(keys)[classes]])
    published = np.column_stack([cells[at] for at in sorted(cells)])[order].tolist()
    header = [table.header[at] for at in sorted(cells)]
    return Table(table.name, header, published, list(range(2, len(rows) + 2)), table.decimal)


def _ranks(values: Sequence[Any]) -> Ints:
    return encode(values, {value: rank for rank, value in enumerate(sorted(set(values)))})


def _write(table: Table, out: Path, verify: Callable[[Table], Measures]) -> Measures:
    content = csv_text([table.header, *table.rows]).encode()
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as folder:
        (draft := Path(folder) / out.name).write_bytes(content)
        written = read_table(draft, table.header, table.decimal)
    # A name that a spreadsheet would take for a formula was written with a quote before it.
    measures = verify(replace(written, header=table.header))
    files.create(out, content)
    return measures


def _risks(before: Measures, after: Measures) -> Grid:
    later = after.figures()
    rows: list[list[Cell]] = [[name, value, later[name]] for name, value in before.figures().items()]
    return Grid(title="Risk", header=["measure", "before", "after"], rows=rows)


def _losses(columns: Sequence[Column], recoding: Recoding) -> Grid:
    kinds = ["hierarchy" if c.levels else "set" if c.positions is None else "range" for c in columns]
    for at, level in enumerate(recoding.levels):
        kinds[at] = f"level {level} of {len(columns[at].levels) - 1}"
    rows: list[list[Cell]] = [
        [column.name, kind, percent(loss)] for column, kind, loss in zip(columns, kinds, recoding.losses, strict=True)
    ]
    return Grid(title="Information lost", header=["column", "written as", "lost, %"], rows=rows)


def _curve(recode: Callable[[int], Recoding], k: int, rows: int) -> Chart:
    sizes = sorted(size for size in {k, *CURVE} if size <= rows)
    losses = [percent(float(np.mean(recode(size).losses))) for size in sizes]
    series = Series(name="k = " + ", ".join(map(str, sizes)), x=losses, y=[percent(1 / size) for size in sizes])
    return Chart(
        title="Risk against loss", x_label="information lost, %", y_label="highest risk allowed, %", series=[series]
    )


def _notes(after: Measures, kept: list[str]) -> list[str]:
    notes = [
        f"{seen.certain:,} rows are in classes with one value of {name}, which gives it away. l = 2 prevents that."
        for name, seen in after.sensitive.items()
        if seen.certain
    ]
    if kept:
        notes.append(f"Published unchanged: {', '.join(kept)}. Whoever knows one of these may still find a person.")
    return [*notes, "The guarantee is for one release, with one row for each person."]
