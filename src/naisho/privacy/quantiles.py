"""Quantiles by the exponential mechanism, among round numbers between the bounds.

A candidate's score is how many rows it is from having the wanted rank. An error bar in the column's own unit
depends on the data, so it is paid for: half of ε picks the value, and a quarter each picks a candidate at a
rank so far below, and so far above, that the noise is unlikely to carry it across the true quantile.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from naisho.privacy import noise
from naisho.privacy.queries import MISS, Answer, Cells
from naisho.privacy.rows import Rows
from naisho.tables import exactly

# Scores are integers, in this many parts of a row.
PARTS = 1_000_000


class Ranks:
    def __init__(self, cells: Cells) -> None:
        self._cells, (low, high) = cells, cells.bounds
        self._q = round(exactly(cells.query.q or 0) * PARTS)
        # A power of ten that gives from 1,000 to 10,000 candidates.
        self._step = Fraction(10) ** (math.ceil(math.log10(high - low)) - 4)
        self._first = round(low / float(self._step))
        self._candidates = round(high / float(self._step)) - self._first + 1
        # A row that comes or goes moves its cell's scores by max(q, 1 − q); one that changes within a cell, by 1.
        within_one = cells.count == 1 and cells.declared.neighbours == "replace"
        moves = cells.declared.changes * max(self._q, PARTS - self._q)
        self.sensitivity = cells.declared.rows_per_person * PARTS if within_one else moves

    def tally(self, rows: Rows) -> NDArray[np.int64]:
        """For each cell, how many of its rows are nearest to each candidate."""
        counts = np.zeros(self._cells.count * self._candidates, np.int64)
        for cell, values in self._cells.place(rows):
            nearest = np.rint(values / float(self._step)).astype(np.int64) - self._first
            np.add.at(counts, cell * self._candidates + nearest, 1)
        return counts.reshape(self._cells.count, self._candidates)

    def scores(self, counts: NDArray[np.int64], shift: int = 0) -> NDArray[np.int64]:
        """Each candidate's distance from rank q·n + shift. One of them is always at 0."""
        up_to = np.cumsum(counts)
        rank = self._q * int(up_to[-1]) + shift
        too_high, too_low = (up_to - counts) * PARTS - rank, rank - up_to * PARTS
        too_high[0] = too_low[-1] = 0
        distances: NDArray[np.int64] = np.maximum(np.maximum(too_high, too_low), 0)
        return distances

    def pick(self, counts: NDArray[np.int64], side: int) -> int:
        """A candidate for the quantile (side 0), or for the low (−1) or high (1) end of its error bar."""
        scale = 2 * self.sensitivity / (exactly(self._cells.query.epsilon) / (4 if side else 2))
        shift = side * math.ceil(scale * math.log(self._candidates / (MISS / 2)))
        return noise.lowest(self.scores(counts, shift), scale)

    def answer(self, rows: Rows) -> Answer:
        figures = []
        for counts in self.tally(rows):
            low, value, high = (self.pick(counts, side) for side in (-1, 0, 1))
            # Half a step more, since each row stands for its nearest candidate.
            ends = min(low, value) - Fraction(1, 2), max(high, value) + Fraction(1, 2)
            figures.append([self._number(at) for at in (value, *ends)])
        return self._cells.answer(figures)

    def _number(self, candidate: int | Fraction) -> float:
        low, high = self._cells.bounds
        return min(max(float((self._first + candidate) * self._step), low), high)
