"""The trusted curator: it holds a table, and lets out only what its budget has paid for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from naisho.privacy import noise
from naisho.privacy.budget import Budget
from naisho.privacy.declaration import DataSet, Declaration
from naisho.privacy.model import Classifier, Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.quantiles import Ranks
from naisho.privacy.queries import Answer, Cells, Query
from naisho.privacy.rows import Rows, encode, read_rows
from naisho.privacy.totals import Totals
from naisho.randomness import Random

Texts = str | Sequence[str]


def release(cells: Cells, rows: Rows) -> Answer:
    """A noisy answer. The caller has charged for it."""
    if cells.query.statistic == "quantile":
        return Ranks(cells).answer(rows)
    totals = Totals(cells)
    return totals.answer(noisy_totals(totals, rows))


def noisy_totals(totals: Totals, rows: Rows) -> list[int]:
    parts = zip(totals.exact(rows), totals.parts, strict=True)
    return [total for exact, part in parts for total in noise.laplace(exact, part.scale)]


class Curator:
    """Answers queries on a data frame, or on any mapping from column names to sequences.

    `columns` and the further keywords are those of a declaration file. Each query takes conditions in `where`,
    and the columns to group by in `by`.
    """

    def __init__(self, table: Mapping[str, Any], columns: Mapping[str, Any], budget: Budget, **neighbours: Any) -> None:
        self.declared, self.budget = Declaration.parse({"columns": columns, **neighbours}), budget
        rows = encode(table, self.declared)
        self._load: Callable[[], Rows] = lambda: rows

    @classmethod
    def open(cls, declaration: str | PathLike[str]) -> Self:
        """The curator of the table and budget that a TOML file declares."""
        curator, data = cls.__new__(cls), DataSet.load(Path(declaration))
        curator.declared, curator.budget = data, Budget(data.budget, data.epsilon)
        curator._load = lambda: read_rows(data.table, data, data.decimal)
        return curator

    def count(self, *, epsilon: float, where: Texts = (), by: Texts = ()) -> Answer:
        return self.ask(statistic="count", epsilon=epsilon, where=where, by=by)

    def sum(self, column: str, *, epsilon: float, where: Texts = (), by: Texts = ()) -> Answer:
        return self.ask(statistic="sum", column=column, epsilon=epsilon, where=where, by=by)

    def mean(self, column: str, *, epsilon: float, where: Texts = (), by: Texts = ()) -> Answer:
        return self.ask(statistic="mean", column=column, epsilon=epsilon, where=where, by=by)

    def max(self, column: str, *, epsilon: float, where: Texts = (), by: Texts = ()) -> Answer:
        """Its noise is as wide as the bounds, divided by ε. A high quantile is nearly always more useful."""
        return self.ask(statistic="max", column=column, epsilon=epsilon, where=where, by=by)

    def quantile(self, column: str, q: float, *, epsilon: float, where: Texts = (), by: Texts = ()) -> Answer:
        return self.ask(statistic="quantile", column=column, q=q, epsilon=epsilon, where=where, by=by)

    def histogram(
        self,
        column: str,
        bins: int | Sequence[float] | None = None,
        *,
        epsilon: float,
        where: Texts = (),
        by: Texts = (),
    ) -> Answer:
        return self.ask(statistic="histogram", column=column, bins=bins, epsilon=epsilon, where=where, by=by)

    def ask(self, **query: Any) -> Answer:
        cells = Cells(Query.parse(query), self.declared)
        return release(cells, self._paid_rows(cells.query.epsilon, str(cells.query)))

    def train(self, target: str, *, epsilon: float, features: Sequence[str] = (), **recipe: Any) -> Classifier:
        """A classifier, from all other columns by default. It takes `loss`, `perturbation` and `regularisation`."""
        task = Task(self.declared, target, features, Recipe.parse({"epsilon": epsilon, **recipe}))
        return task.train(self._paid_rows(epsilon, f"classifier of {task.target}"), Random())

    def _paid_rows(self, epsilon: float, purpose: str) -> Rows:
        # A table that cannot be read costs nothing.
        rows = self._rows
        self.budget.charge(epsilon, purpose, self.declared.definition)
        return rows

    @cached_property
    def _rows(self) -> Rows:
        return self._load()
