"""An empirical audit: run each mechanism on two neighbouring inputs, and try to tell which one it had.

If some test fires with probability p on one input and p′ on the other, then ε ≥ ln(p / p′). A quarter of the trials
choose the test, and the rest bound p from below and p′ from above. That can expose a mechanism, and never proves one.
Each also runs with a quarter of its noise, to show that the audit would notice.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from naisho.findings import Cell, Findings, Grid
from naisho.privacy import perturbation
from naisho.privacy.curator import noisy_totals
from naisho.privacy.declaration import Declaration
from naisho.privacy.model import Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.quantiles import Ranks
from naisho.privacy.queries import Cells, Query
from naisho.privacy.rows import Rows, encode
from naisho.privacy.slices import Average, sliced_totals
from naisho.privacy.totals import Totals
from naisho.randomness import Random, derive

CLAIM = 1.0
# The chance that a bound is above the true ε.
FALSE_ALARM = 1e-4
HONEST = 3

# Given ε and a generator: a trial on each of the two inputs, whose result tends to be larger on the second.
Trials = Sequence[Callable[[], float]]
Mechanism = Callable[[float, Random], Trials]
_Table = list[tuple[float, str]]


def least_epsilon(mechanism: Mechanism, epsilon: float, trials: int, random: Random) -> float:
    """A lower bound on the privacy that the mechanism loses when it is told to spend `epsilon`."""
    first, second = (np.array([trial() for _ in range(trials)]) for trial in mechanism(epsilon, random))
    pilot, tests = trials // 4, []
    for low, high in ((first, second), (-second, -first)):
        cuts = np.unique(np.quantile(high[:pilot], np.linspace(0.05, 0.95, 19), method="nearest"))
        tests += [(_bound(low[:pilot], high[:pilot], cut), low, high, cut) for cut in cuts]
    _, low, high, cut = max(tests, key=lambda test: test[0])
    return max(0.0, _bound(low[pilot:], high[pilot:], cut))


def audit(trials: int, seed: int, progress: Callable[[int, int], None]) -> Findings:
    lines: list[list[Cell]] = []
    for name, mechanism in MECHANISMS.items():
        random = Random(derive(b"", "audit", seed, name))
        real, weakened = (least_epsilon(mechanism, CLAIM * factor, trials, random) for factor in (1, 4))
        lines.append([name, round(real, 2), round(weakened, 2), real <= CLAIM, weakened > CLAIM])
        progress(len(lines), len(MECHANISMS))
    header = ["mechanism", "as it is", "with 1/4 of the noise", "within ε", "caught"]
    return Findings(
        title="Empirical audit",
        figures={"claimed ε": CLAIM, "trials on each input": trials, "all within ε": all(line[3] for line in lines)},
        grids=[Grid(title="Lower bounds on ε", header=header, rows=lines)],
        notes=[
            f"Each bound holds with a chance of {1 - FALSE_ALARM:.2%}. An audit can find a fault, and proves nothing."
        ],
    )


def _bound(low: NDArray[Any], high: NDArray[Any], cut: float) -> float:
    """From Clopper and Pearson's limits on the two chances of reaching the cut."""
    count, rare, often = len(low), int(np.sum(low >= cut)), int(np.sum(high >= cut))
    if often == 0 or rare == count:
        return -np.inf
    least = betaincinv(often, count - often + 1, FALSE_ALARM / 2)
    return float(np.log(least / betaincinv(rare + 1, count - rare, 1 - FALSE_ALARM / 2)))


def _declared(tables: Sequence[_Table], bounds: tuple[float, float], **keys: Any) -> tuple[Declaration, list[Rows]]:
    declared = Declaration.parse({"columns": {"x": {"bounds": bounds}, "g": {"categories": ["a", "b"]}}, **keys})
    return declared, [encode({"x": [x for x, _ in rows], "g": [g for _, g in rows]}, declared) for rows in tables]


def _totals(query: dict[str, Any], *tables: _Table, honest: int = 0, **keys: Any) -> Mechanism:
    """It looks at the noisy totals, which tell at least as much as the answer that is made of them."""

    def mechanism(epsilon: float, random: Random) -> Trials:
        declared, inputs = _declared(tables, (20, 100), **keys)
        totals = Totals(Cells(Query(epsilon=epsilon, **query), declared))
        start, end = (np.ravel(totals.exact(rows)) for rows in inputs)
        moved, others = start != end, _declared([[]] * (honest - 1), (20, 100))[1]

        def trial(rows: Rows) -> float:
            if honest:
                noisy = np.sum([sliced_totals(totals, part, honest, random) for part in (rows, *others)], axis=0)
            else:
                noisy = np.array(noisy_totals(totals, rows))
            return float(np.clip((noisy - start)[moved] / (end - start)[moved], 0, 1).sum())

        return [partial(trial, rows) for rows in inputs]

    return mechanism


def _quantile(epsilon: float, random: Random) -> Trials:
    """The second row raises the score of every candidate below the first, and lowers that of all above."""
    declared, inputs = _declared([[(30, "a")], [(30, "a"), (101, "a")]], (0, 101))
    # The value is picked with half of a query's ε.
    ranks = Ranks(Cells(Query(statistic="quantile", column="x", q=0.5, epsilon=2 * epsilon), declared))
    return [partial(ranks.pick, ranks.tally(rows)[0], 0) for rows in inputs]


def _classifier(loss: Any, method: Any) -> Mechanism:
    """One row changes its label. A strong pull towards 0 keeps its margin where the loss is steep."""

    def mechanism(epsilon: float, random: Random) -> Trials:
        recipe = Recipe(epsilon=epsilon, loss=loss, perturbation=method, regularisation=(20,))
        design = perturbation.bounded(np.ones((1, 1)), 1, intercept=False)

        def trial(label: int) -> float:
            return float(perturbation.train(recipe, design, np.array([label]), 2, 1, 2, random)[0][0, 0])

        return [partial(trial, label) for label in (0, 1)]

    return mechanism


def _tuning(epsilon: float, random: Random) -> Trials:
    return [partial(perturbation.choose, mistakes, epsilon, 2, random) for mistakes in ([0, 2], [1, 1])]


def _average(epsilon: float, random: Random) -> Trials:
    declared, (other, *inputs) = _declared([[(0, "")], [(1, "a")], [(1, "b")]], (-1, 1), neighbours="replace")
    task = Task(declared, "g", (), Recipe(epsilon=epsilon, loss="huber", perturbation="output", regularisation=(20,)))
    average = Average(task, 2, 2, 2)

    def trial(rows: Rows) -> float:
        weight, intercept = np.sum([average.share(part, 1, random) for part in (rows, other)], axis=0)
        return float(weight + perturbation.INTERCEPT * intercept)

    return [partial(trial, rows) for rows in inputs]


_TOP, _BOTTOM, _OTHER = (100, "a"), (20, "a"), (100, "b")
_SUM, _MEAN = {"statistic": "sum", "column": "x"}, {"statistic": "mean", "column": "x"}

MECHANISMS: dict[str, Mechanism] = {
    "count": _totals({"statistic": "count"}, [], [_TOP]),
    "histogram, replaced": _totals({"statistic": "histogram", "column": "g"}, [_TOP], [_OTHER], neighbours="replace"),
    "sum, three rows a person": _totals(_SUM, [], [_TOP] * 3, rows_per_person=3),
    "filtered sum, replaced": _totals(_SUM | {"where": "g = a"}, [_OTHER], [_TOP], neighbours="replace"),
    "mean": _totals(_MEAN, [], [_TOP]),
    "grouped mean, replaced": _totals(_MEAN | {"by": "g"}, [_BOTTOM], [_OTHER], neighbours="replace"),
    "max": _totals({"statistic": "max", "column": "x"}, [], [_TOP]),
    "quantile": _quantile,
    "logistic, output": _classifier("logistic", "output"),
    "logistic, objective": _classifier("logistic", "objective"),
    "Huber, output": _classifier("huber", "output"),
    "Huber, objective": _classifier("huber", "objective"),
    "tuning's choice": _tuning,
    "count in slices": _totals({"statistic": "count"}, [], [_TOP], honest=HONEST),
    "mean in slices": _totals(_MEAN, [], [_TOP], honest=HONEST),
    "classifier in slices": _average,
}
