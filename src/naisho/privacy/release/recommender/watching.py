"""What an outsider makes of one change in the lists (Calandrino, Kilzer, Narayanan, Felten and Shmatikov, 2011)."""

from typing import Any

import numpy as np
from scipy import sparse

from naisho.privacy.release.arrays import Floats, Ints

# Where `suspicions` puts the number of the user's known items whose lists the item entered or rose in; that number as a
# share of the known items; and the number of lists that hold the item, which stands in for its popularity.
COUNT, SHARE, LISTED = 0, 1, 2


def suspicions(before: Ints, after: Ints, known: Any, recent: Any, most: int) -> tuple[Ints, Ints, Floats]:
    """Up to `most` pairs of a user and an item that the user may just have bought, with their features.

    `known` and `recent` are sparse, users by items: the purchases that the outsider knows, and those of this update.
    """
    size, length = after.shape
    moved = np.flatnonzero((before != after).any(axis=1))
    gain, fresh = _movements(before[moved], after[moved], moved, size)
    loss, _ = _movements(after[moved], before[moved], moved, size)
    rose, fell = gain.sign(), loss.sign()
    # An item's own list is drawn towards whatever else its new buyer has.
    count, drawn = known @ rose, known @ rose.T
    sizes = np.maximum(np.diff(known.indptr), 1)
    both = count + drawn
    both = (both - both.multiply(known)).tocoo()
    chosen = np.argsort(-both.data / np.sqrt(sizes[both.row]), kind="stable")[:most]
    users, items = both.row[chosen].astype(np.int64), both.col[chosen].astype(np.int64)
    if not len(users):
        return users, items, np.empty((0, 0))

    def at(matrix: Any) -> Floats:
        matrix.sort_indices()
        return np.asarray(matrix[users, items], float)

    listed = np.bincount(after[after >= 0], minlength=size)
    rises, falls, churn = rose.sum(axis=0), fell.sum(axis=0), rose.sum(axis=1)
    up, down, back = at(count), at(known @ fell), at(drawn)
    # How far the user's known items explain the rises, beyond what as many items at random would.
    surprise = (up + back - (rises + churn)[items] * sizes[users] / size) / np.sqrt(
        1 + (rises + churn)[items] * sizes[users] / size
    )
    best = np.zeros(size)
    np.maximum.at(best, items, surprise)
    features = [
        up,
        up / sizes[users],
        listed[items],
        at(known @ fresh),
        at(known @ gain) / length,
        down,
        back,
        at(known @ fell.T),
        up / np.maximum(rises[items], 1),
        down / np.maximum(falls[items], 1),
        back / np.maximum(churn[items], 1),
        rises[items],
        falls[items],
        churn[items],
        (falls[items] - down) / np.maximum(listed[items], 1),
        at(recent @ rose),
        at(recent @ rose.T),
        sizes[users],
        np.diff(recent.indptr)[users],
        np.diff(recent.indptr)[users] / max(1, recent.nnz),
        np.full(len(users), len(moved) / size),
        surprise,
        surprise - best[items],
        (known @ (churn > 0))[users] / sizes[users],
    ]
    return users, items, np.column_stack(features).astype(np.float32)


def _movements(old: Ints, new: Ints, lists: Ints, size: int) -> tuple[Any, Any]:
    """Lists by items: how many places each item rose, counting from just off the list; and 1 where it entered."""
    rows, places = np.nonzero(new >= 0)
    items, length = new[rows, places], new.shape[1]
    old_rows, old_places = np.nonzero(old >= 0)
    heights = sparse.csr_array((length - old_places, (old_rows, old[old_rows, old_places])), shape=(len(lists), size))
    was = heights[rows, items] if len(rows) else places
    gain = length - places - was

    def matrix(values: Ints) -> Any:
        up = values > 0
        return sparse.csr_array((values[up].astype(np.float32), (lists[rows[up]], items[up])), shape=(size, size))

    return matrix(gain), matrix((was == 0).astype(np.int64))
