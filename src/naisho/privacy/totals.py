"""The Laplace mechanism: counts, sums, means, histograms and maxima.

Rounding in a sum of floats could make one row count for more than its bounds allow. So each number is put on a
public grid first, and totals, sensitivities and noise are all integers. An answer is then a function of the
noisy totals alone, whether a curator added the noise or several parties did.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from naisho.privacy.queries import MISS, Answer, Cells
from naisho.privacy.rows import Rows
from naisho.tables import exactly

# Steps of the grid up to the larger bound. Sums of 2³⁰ rows fit in 64 bits.
GRID_BITS = 32
# Noise of this scale fits too. A tiny ε gets a coarser grid, which its noise dwarfs.
MAX_SCALE_BITS = 52


@dataclass(frozen=True)
class Part:
    """A vector of totals, one for each cell, that gets noise of scale Δ/ε."""

    sensitivity: int
    epsilon: Fraction

    @property
    def scale(self) -> Fraction:
        return self.sensitivity / self.epsilon


class Totals:
    def __init__(self, cells: Cells) -> None:
        self._cells, self._statistic = cells, cells.query.statistic
        epsilon, (low, high) = exactly(cells.query.epsilon), cells.bounds
        spare = MAX_SCALE_BITS - math.ceil(4 * cells.declared.changes / epsilon).bit_length()
        self._step = math.ldexp(1, math.frexp(max(-low, high))[1] - min(GRID_BITS, spare))
        low, high = round(low / self._step), round(high / self._step)
        # A mean sums distances from the middle of the bounds, which halves what one row can add.
        self._origin = (low + high) // 2 if self._statistic == "mean" else 0
        self._low = low
        counts, sums = self._sensitivity(1, 1), self._sensitivity(low - self._origin, high - self._origin)
        match self._statistic:
            case "count" | "histogram":
                self.parts = [Part(counts, epsilon)]
            case "sum":
                self.parts = [Part(sums, epsilon)]
            case "mean":
                self.parts = [Part(sums, epsilon / 2 if counts else epsilon), Part(counts, epsilon / 2)]
            case _:
                self.parts = [Part((high - low) * min(cells.count, cells.declared.changes), epsilon)]

    def exact(self, rows: Rows) -> list[list[int]]:
        """The totals of each part. These are secret."""
        size = self._cells.count
        counts, totals = np.zeros(size, np.int64), np.full(size, self._low if self._statistic == "max" else 0, np.int64)
        for cell, values in self._cells.place(rows):
            counts += len(cell) if size == 1 else np.bincount(cell, minlength=size)
            if self._cells.column is None:
                continue
            steps = np.rint(values * (1 / self._step))
            if self._statistic == "max":
                np.maximum.at(totals, cell, steps.astype(np.int64))
            else:
                # These floats are whole, and a block's sum stays under 2⁵³, so nothing is rounded.
                totals += (steps.sum() if size == 1 else np.bincount(cell, steps, size)).astype(np.int64)
        if self._cells.column is None:
            return [counts.tolist()]
        return [(totals - self._origin * counts).tolist(), counts.tolist()][: len(self.parts)]

    def answer(self, noisy: Sequence[int], shape: Fraction = Fraction(1)) -> Answer:
        """From the totals of one part after another. They hold `shape` times the needed noise, by variance."""
        size = self._cells.count
        miss = MISS / max(1, sum(part.sensitivity > 0 for part in self.parts))
        margins = [math.ceil(part.scale * _reach(shape, miss) - Fraction(1, 2)) for part in self.parts]
        bars = [[(t, t - m, t + m) for t in noisy[at * size : (at + 1) * size]] for at, m in enumerate(margins)]
        if self._cells.column is None:
            return self._cells.answer(bars[0])
        if self._statistic == "mean":
            return self._cells.answer([self._mean(*both) for both in zip(*bars, strict=True)])
        if self._statistic == "max":
            return self._cells.answer([[self._clipped(steps) for steps in bar] for bar in bars[0]])
        return self._cells.answer([[steps * self._step for steps in bar] for bar in bars[0]])

    def _sensitivity(self, low: int, high: int) -> int:
        """The most that one person changes the cells' totals by, in all, if each row adds from low to high."""
        cells, largest = self._cells, max(-low, high)
        if cells.declared.neighbours == "add-remove":
            each = largest
        elif cells.takes_every_row:
            each = high - low
        elif cells.count == 1:
            each = max(high, 0) - min(low, 0)
        else:
            each = 2 * largest
        return each * cells.declared.rows_per_person

    def _mean(self, total: Sequence[int], count: Sequence[int]) -> Sequence[float]:
        value = self._clipped(self._origin + total[0] / max(count[0], 1))
        if count[1] < 1:
            return value, *self._cells.bounds
        corners = [self._clipped(self._origin + above / below) for above in total[1:] for below in count[1:]]
        return value, min(corners), max(corners)

    def _clipped(self, steps: float) -> float:
        low, high = self._cells.bounds
        return min(max(steps * self._step, low), high)


@cache
def _reach(shape: Fraction, miss: float) -> Fraction:
    """The t with P(|G − G′| > t) = miss for two gamma variables of scale 1. Shape 1 gives Laplace noise.

    It is rounded up, so that every machine works out the same error bar.
    """
    if shape == 1:
        reach = -math.log(miss)
    else:
        from scipy.special import gammaincc, gammaincinv

        other = gammaincinv(float(shape), (np.arange(2000) + 0.5) / 2000)
        low, reach = 0.0, 10 * math.sqrt(shape)
        while reach - low > 1e-4:
            middle = (low + reach) / 2
            low, reach = (middle, reach) if 2 * gammaincc(float(shape), middle + other).mean() > miss else (low, middle)
    return Fraction(math.ceil(reach * 100), 100)
