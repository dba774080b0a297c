"""Array types, and grouping by integer keys."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def encode(cells: Sequence[Any], code_of: dict[Any, int]) -> Ints:
    return np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))


def tally(keys: Ints, limit: int, weights: Ints | None = None) -> tuple[Ints, Ints, Ints]:
    """The distinct keys, all under `limit`, in order; each key's place among them; and their counts."""
    if limit > 8 * len(keys):
        distinct, places = np.unique(keys, return_inverse=True)
        return distinct, places, np.bincount(places, weights).astype(np.int64)
    counts = np.bincount(keys, weights)
    distinct = np.flatnonzero(counts != 0)
    place = np.empty(len(counts), np.int64)
    place[distinct] = np.arange(len(distinct))
    return distinct, place[keys], counts[distinct].astype(np.int64)


def run_starts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.diff(ordered, prepend=-1))
