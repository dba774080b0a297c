"""An outsider's claims, judged against the truth: how much is found (yield), and how often rightly (accuracy)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naisho.findings import Cell, Chart, Grid, Series
from naisho.privacy.release.arrays import Bools, Floats, Ints
from naisho.privacy.release.audit import percent

ACCURACIES = (0.5, 0.8, 0.9, 0.95)
# The accuracy at which risk is stated.
HEADLINE = 0.9
CHART_POINTS = 60
LOWER_BOUND = "These are lower bounds: a better method or more outside knowledge may find more."


@dataclass(frozen=True)
class Claims:
    confidence: Floats
    right: Bools
    # How many facts there were to find.
    facts: int

    @cached_property
    def _steps(self) -> tuple[Floats, Ints, Floats]:
        """For each threshold from the highest down: the threshold, the right claims, and the accuracy."""
        order = np.argsort(-self.confidence)
        falling = self.confidence[order]
        # Claims of equal confidence are made together or not at all.
        ends = np.flatnonzero(np.diff(falling, append=-np.inf))
        found = np.cumsum(self.right[order], dtype=np.int64)[ends]
        return falling[ends], found, found / (ends + 1)

    def threshold(self, accuracy: float = HEADLINE) -> float:
        thresholds, _, accuracies = self._steps
        return float(thresholds[accuracies >= accuracy].min(initial=np.inf))

    def yield_at(self, accuracy: float = HEADLINE) -> float:
        _, found, accuracies = self._steps
        return float(found[accuracies >= accuracy].max(initial=0) / max(1, self.facts))

    def series(self, name: str) -> Series:
        _, found, accuracies = self._steps
        marks = np.linspace(1, found.max(initial=1), CHART_POINTS)
        shown = np.unique(np.searchsorted(found, marks[marks <= found.max(initial=0)]))
        return Series(
            name=name, x=[percent(n / self.facts) for n in found[shown]], y=[percent(a) for a in accuracies[shown]]
        )


def pooled(parts: Sequence[Claims]) -> Claims:
    confidence, right = np.concatenate([p.confidence for p in parts]), np.concatenate([p.right for p in parts])
    return Claims(confidence, right, sum(part.facts for part in parts))


def yield_grid(claims: dict[str, Claims]) -> Grid:
    rows: list[list[Cell]] = [[name, *(percent(c.yield_at(a)) for a in ACCURACIES)] for name, c in claims.items()]
    return Grid(title="Yield in %, at an accuracy of", header=["method", *(f"{a:.0%}" for a in ACCURACIES)], rows=rows)


def yield_chart(claims: dict[str, Claims]) -> Chart:
    series = [line for name, some in claims.items() if (line := some.series(name)).x]
    return Chart(title="Accuracy against yield", x_label="yield, %", y_label="accuracy, %", series=series)


@dataclass(frozen=True)
class Trial:
    """One audit, under a defence or none."""

    defence: str
    setting: Cell
    score: Claims
    learned: Claims
    # By name. The first is the one to plot.
    utility: dict[str, float]


def defence_results(trials: Sequence[Trial], found: str) -> tuple[Grid, Chart]:
    """The first trial has no defence, and every curve starts from it."""
    header = ["defence", "setting", "score's yield, %", "learned yield, %", *trials[0].utility]
    yields = [[percent(trial.score.yield_at()), percent(trial.learned.yield_at())] for trial in trials]
    rows: list[list[Cell]] = [
        [t.defence, t.setting, *y, *t.utility.values()] for t, y in zip(trials, yields, strict=True)
    ]
    series = []
    for defence in dict.fromkeys(trial.defence for trial in trials[1:]):
        own = [at for at, trial in enumerate(trials) if not at or trial.defence == defence]
        series.append(
            Series(name=defence, x=[trials[at].utility[header[4]] for at in own], y=[max(yields[at]) for at in own])
        )
    at_accuracy = f"at {HEADLINE:.0%} accuracy"
    chart = Chart(title="Risk against utility", x_label=header[4], y_label=f"{found} {at_accuracy}, %", series=series)
    return Grid(title=f"Defences, {at_accuracy}", header=header, rows=rows), chart
