"""Which classes are k-anonymous, l-diverse and t-close, for many classes at once."""

# ruff: noqa: E741
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from naisho.privacy.release.arrays import Bools, Floats, Ints, run_starts, tally

ROUNDING = 1e-12


@dataclass(frozen=True)
class Sensitive:
    codes: Ints
    ordered: bool


@dataclass(frozen=True)
class Requirement:
    """Classes are numbered from 0 without gaps. Each row stands for `weights` rows, if there are weights."""

    k: int
    l: int | None
    t: float | None
    # Empty if neither l nor t is asked for.
    sensitive: Sequence[Sensitive]

    def on(self, rows: Ints | Bools) -> Self:
        return replace(self, sensitive=[Sensitive(column.codes[rows], column.ordered) for column in self.sensitive])

    def distributions(self, weights: Ints | None = None) -> list[Floats]:
        counts = [np.bincount(column.codes, weights) for column in self.sensitive]
        return [count / count.sum() for count in counts]

    def large_and_diverse(self, classes: Ints, weights: Ints | None = None) -> Bools:
        good: Bools = np.bincount(classes, weights) >= self.k
        for column in self.sensitive if self.l else ():
            good &= np.bincount(_cells(classes, column, None)[0]) >= (self.l or 1)
        return good

    def close(self, classes: Ints, distributions: list[Floats], weights: Ints | None = None) -> Bools:
        sizes = np.bincount(classes, weights)
        good = np.ones(len(sizes), bool)
        if self.t is None:
            return good
        for column, overall in zip(self.sensitive, distributions, strict=True):
            owners, values, counts = _cells(classes, column, weights)
            if column.ordered:
                distances = _area_between(owners, values, counts, sizes, overall)
            else:
                distances = np.bincount(owners, np.maximum(counts / sizes[owners] - overall[values], 0)).astype(float)
            good &= distances <= self.t + ROUNDING
        return good


def _cells(classes: Ints, column: Sensitive, weights: Ints | None) -> tuple[Ints, Ints, Ints]:
    """Each pair of a class and a value in it, in order, with its count."""
    width = int(column.codes.max()) + 1
    keys, _, counts = tally(classes * width + column.codes, (int(classes.max()) + 1) * width, weights)
    return keys // width, keys % width, counts


def _area_between(owners: Ints, values: Ints, counts: Ints, sizes: Ints, overall: Floats) -> Floats:
    """Between each class's cumulative distribution, which is a step for each of its cells, and the table's."""
    present = overall > 0
    curve = np.cumsum(overall[present])
    integral = np.concatenate([[0], np.cumsum(curve)])
    starts, left = run_starts(owners), (np.cumsum(present) - 1)[values]
    right = np.roll(left, -1)
    right[starts - 1] = len(curve)
    running = np.cumsum(counts)
    height = (running - (running - counts)[starts][owners]) / sizes[owners]
    cross = np.clip(np.searchsorted(curve, height), left, right)
    under = height * (cross - left) - (integral[cross] - integral[left])
    over = integral[right] - integral[cross] - height * (right - cross)
    return np.asarray((np.bincount(owners, under + over) + integral[left[starts]]) / max(1, len(curve) - 1))
