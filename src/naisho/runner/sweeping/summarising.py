"""From trials to tidy tables, and to means with their confidence bands."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product, zip_longest
from typing import Any

import numpy as np

from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.runner.sweeping.trials import Outcome
from naisho.runtime.outputs import cell
from naisho.tables import csv_text

CONFIDENCE = 0.95
# More lines than this cannot be told apart in one chart, so they are dealt out over several.
MAX_SERIES = 10
MAX_CHARTS = 60
TWIN = "plaintext twin"


@dataclass(frozen=True)
class Group:
    """The trials that differ only in their seed, which is 1 for the first."""

    values: dict[str, Cell]
    twin: bool
    outcomes: list[Outcome]

    @property
    def keys(self) -> dict[str, Cell]:
        return self.values | {"mode": TWIN if self.twin else "protocol"}

    @cached_property
    def means(self) -> dict[str, tuple[int, float, float | None, float | None]]:
        """For each figure that is a number: how many trials have it, their mean, and its confidence interval."""
        samples = defaultdict(list)
        for outcome in self.outcomes:
            for name, value in outcome.figures.items():
                if isinstance(value, int | float) and abs(value) < 1e150:
                    samples[name].append(value)
        return {name: (len(values), *interval(values)) for name, values in samples.items()}

    @cached_property
    def curves(self) -> dict[str, Series]:
        rounds, every = self.outcomes[0].rounds, self.outcomes
        names = [name for name in every[0].curves if all(name in o.curves and o.rounds == rounds for o in every)]
        return {name: _series(name, rounds, *interval([o.curves[name] for o in every])) for name in names}

    def label(self, besides: str | None = None) -> str:
        named = [
            str(value) if isinstance(value, str) and key in ("protocol", "data.generate") else f"{key} = {value}"
            for key, value in self.values.items()
            if key != besides
        ]
        return ", ".join(named + [TWIN] * self.twin) or "protocol"


def interval(samples: Sequence[Any]) -> tuple[Any, Any, Any]:
    """The mean over the first axis, and the ends of Student's interval for it. One sample has none."""
    from scipy.special import stdtrit

    values = np.array(samples, float)
    mean, count = values.mean(axis=0), len(values)
    if count < 2:
        return mean.tolist(), None, None
    half = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * (values - values[0]).std(axis=0, ddof=1) / np.sqrt(count)
    return mean.tolist(), (mean - half).tolist(), (mean + half).tolist()


def rows(groups: Sequence[Group]) -> list[dict[str, Cell]]:
    names = dict.fromkeys(name for group in groups for outcome in group.outcomes for name in outcome.figures)
    taken = {*groups[0].keys, "seed"}
    return [
        group.keys | {"seed": seed} | {f"result.{n}" if n in taken else n: outcome.figures.get(n) for n in names}
        for group in groups
        for seed, outcome in enumerate(group.outcomes, 1)
    ]


def tables(groups: Sequence[Group]) -> dict[str, str]:
    trials, keys = rows(groups), list(groups[0].keys)
    means = [(*group.keys.values(), name, *mean) for group in groups for name, mean in group.means.items()]
    curves = [
        (*group.keys.values(), name, *point)
        for group in groups
        for name, line in group.curves.items()
        for point in zip_longest(map(int, line.x), line.y, line.low or (), line.high or ())
    ]
    return {
        "results.csv": csv_text([trials[0], *(row.values() for row in trials)]),
        "means.csv": csv_text([(*keys, "figure", "trials", "mean", "low", "high"), *means]),
        "curves.csv": csv_text([(*keys, "figure", "round", "mean", "low", "high"), *curves]),
    }


def findings(name: str, groups: Sequence[Group], overrides: Mapping[str, Any]) -> Findings:
    figures, seeds = list(dict.fromkeys(figure for group in groups for figure in group.means)), len(groups[0].outcomes)
    drawn = sorted(figures, key=lambda name: "regret" not in name)
    charts = [*_by_value(groups, drawn), *_by_round(groups, drawn)]
    notes = ["Every trial is seeded, so none was private."]
    if seeds > 1:
        notes.append(f"Bands and ± are {CONFIDENCE:.0%} confidence intervals for the mean over seeds (Student's t).")
    if any(group.twin for group in groups):
        notes.append(f"A {TWIN} computes the protocol's result in the clear, with no parties and no encryption.")
    if len(charts) > MAX_CHARTS:
        notes.append(f"Only {MAX_CHARTS} of {len(charts):,} charts are drawn; means.csv and curves.csv hold them all.")
    table: list[list[Cell]] = [
        [*map(str, group.keys.values()), *(_shown(group, figure) for figure in figures)] for group in groups
    ]
    return Findings(
        title=f"Sweep of {name}",
        figures={"trials": seeds * len(groups), "seeds": seeds} | {key: cell(v) for key, v in overrides.items()},
        grids=[Grid(title="Means over seeds", header=[*groups[0].keys, *map(_words, figures)], rows=table)],
        charts=charts[:MAX_CHARTS],
        notes=notes,
    )


def _by_value(groups: Sequence[Group], figures: list[str]) -> Iterator[Chart]:
    """Each figure that changes with the first key that takes several numbers. NAME_bound is drawn with NAME."""
    numbers = {key: sorted({v for g in groups if _is_number(v := g.values[key])}) for key in groups[0].values}  # type: ignore[type-var]
    if (axis := next((key for key, values in numbers.items() if len(values) > 1), None)) is None:
        return
    span: list[Any] = numbers[axis]
    for figure in figures:
        found = _lines(groups, figure, axis, span)
        if (figure.endswith("_bound") and figure.removesuffix("_bound") in figures) or all(
            len({*s.y}) == 1 for s in found
        ):
            continue
        bounds = {line.name: line for line in _lines(groups, f"{figure}_bound", axis, span)}
        for title, lines in _pages(f"{_words(figure)} by {axis}", found):
            lines += [bounds[s.name].model_copy(update={"name": f"{s.name}: bound"}) for s in lines if s.name in bounds]
            log_x = span[0] > 0 and span[-1] >= 16 * span[0] and span[len(span) // 2] < span[-1] / 2.5
            yield Chart(title=title, x_label=axis, y_label=_words(figure), series=lines, log_x=log_x)


def _lines(groups: Sequence[Group], figure: str, axis: str, span: list[float]) -> list[Series]:
    points: dict[str, list[Any]] = defaultdict(list)
    for group in groups:
        if figure in group.means and _is_number(x := group.values[axis]):
            points[group.label(besides=axis)].append((x, *group.means[figure][1:]))
        elif figure in group.means:
            # A value such as "off" is a level to compare with.
            points[group.label()] += [(end, *group.means[figure][1:]) for end in (span[0], span[-1])]
    return [_series(name, *zip(*sorted(line), strict=True)) for name, line in points.items()]


def _by_round(groups: Sequence[Group], figures: list[str]) -> Iterator[Chart]:
    """Each figure that is known for every round. A large grid gets charts for each value of its first key."""
    key, facets = next(iter(groups[0].values)) if len(groups) > MAX_SERIES else None, defaultdict(list)
    for group in groups:
        facets[f", at {key} = {group.values[key]}" if key else ""].append(group)
    for figure, (where, members) in product(figures, facets.items()):
        found = [g.curves[figure].model_copy(update={"name": g.label(key)}) for g in members if figure in g.curves]
        for title, lines in _pages(f"{_words(figure)} in each round{where}", found):
            yield Chart(title=title, x_label="round", y_label=_words(figure), series=lines)


def _series(name: str, x: Sequence[float], y: Sequence[float], low: Any, high: Any) -> Series:
    banded = low is not None and None not in low
    return Series(
        name=name, x=list(x), y=list(y), low=list(low) if banded else None, high=list(high) if banded else None
    )


def _pages(title: str, lines: list[Series]) -> Iterator[tuple[str, list[Series]]]:
    for page, start in enumerate(range(0, len(lines), MAX_SERIES), 1):
        yield (
            title.capitalize()[0] + title[1:] + f" ({page})" * (len(lines) > MAX_SERIES),
            lines[start : start + MAX_SERIES],
        )


def _shown(group: Group, figure: str) -> str | None:
    if figure not in group.means:
        return None
    _, mean, _, high = group.means[figure]
    shown = f"{mean:,.4g}" if abs(mean) < 1000 else f"{mean:,.0f}"
    return shown + (f" ± {float(f'{high - mean:.2g}'):,.10g}" if high is not None and high > mean else "")


def _is_number(value: Cell) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _words(name: str) -> str:
    return name.replace("_", " ")
