"""A related-items recommender: each item's list holds the items whose sets of buyers are nearest by cosine."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from naisho.privacy.release.arrays import Ints, run_starts
from naisho.privacy.release.recommender.purchases import Purchases

# Private counts pair a purchase with only this many of its user's previous ones. Taking one purchase away then removes
# at most 2 × REACH pairs, and brings at most REACH others within reach.
REACH = 10
PAIR_SENSITIVITY = 3 * REACH
# The share of ε that goes to the items' own counts, which one purchase changes by 1.
ITEM_BUDGET = 0.1
# Noise adds up over the releases, so private lists have no more than these.
PRIVATE_RELEASES = 12

_INDEX_BITS = 16
_INDEX_MASK = (1 << _INDEX_BITS) - 1
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Policy:
    length: int
    # In seconds.
    interval: float
    # The fewest common buyers that put an item on a list.
    support: int
    # For all releases together. It is None if counts are exact, and infinite for bounded counts without noise.
    epsilon: float | None = None


def updates(purchases: Purchases, start: int, policy: Policy) -> list[int]:
    """How many purchases each publication of the lists has seen. The first has seen those before `start`."""
    seconds = purchases.seconds[start:]
    if policy.epsilon is None:
        periods = seconds // policy.interval
    else:
        width = max(policy.interval, (seconds[-1] - seconds[0] + 1) / PRIVATE_RELEASES)
        periods = (seconds - seconds[0]) // width
    return [*(start + run_starts((periods - periods[0]).astype(np.int64))).tolist(), len(purchases.users)]


def publish(purchases: Purchases, bounds: list[int], policy: Policy, rng: np.random.Generator) -> Iterator[Ints]:
    """The lists after each update, a row for each item, filled up with -1."""
    return _exact(purchases, bounds, policy) if policy.epsilon is None else _private(purchases, bounds, policy, rng)


def _exact(purchases: Purchases, bounds: list[int], policy: Policy) -> Iterator[Ints]:
    size = purchases.catalogue
    counts, buyers = np.zeros((size, size), np.float32), np.zeros(size, np.float32)
    history = purchases.history()
    keys = np.zeros((size, min(policy.length, size)), np.int64)
    for start, end in pairwise([0, *bounds]):
        active = history[np.unique(purchases.users[start:end])]
        now = active.copy()
        now.data = (now.data <= end).astype(np.float32)
        new = active.copy()
        new.data = ((new.data > start) & (new.data <= end)).astype(np.float32)
        new.eliminate_zeros()
        bought = np.unique(purchases.items[start:end])
        old = now - new
        # Only the rows and columns of the items that were bought change.
        counts[bought] += (new[:, bought].T @ now + old[:, bought].T @ new).toarray()
        counts[:, bought] = counts[bought].T
        counts[bought, bought] = 0
        buyers += np.bincount(purchases.items[start:end], minlength=size)
        scale = 1 / np.sqrt(np.maximum(buyers, 1))
        # In every other row only the columns of those items have changed.
        fresh = _keys(counts[bought].T, scale[bought], bought, policy.support)
        changed = np.zeros(size + 1, bool)
        changed[bought] = True
        floor = keys[:, -1].copy()
        keys = _greatest(np.hstack([np.where(changed[_items(keys)], 0, keys), fresh]), keys.shape[1])
        # Every item off a list was below its last entry, so a list whose last entry has not fallen is complete.
        stale = np.flatnonzero(changed[:-1] | (keys[:, -1] < floor))
        keys[stale] = _rank(counts, scale, stale, policy)
        yield _items(keys)


def _private(purchases: Purchases, bounds: list[int], policy: Policy, rng: np.random.Generator) -> Iterator[Ints]:
    """Each pair is counted in one update only, that of its later purchase, so ε covers all the updates together.

    The noise is numpy's. It has the right distribution for measuring, and these lists are never published.
    """
    assert policy.epsilon is not None
    size, earlier = purchases.catalogue, np.stack([purchases.earlier(back + 1) for back in range(REACH)])
    counts, buyers = np.zeros((size, size), np.float32), np.zeros(size)
    pair_noise = PAIR_SENSITIVITY / ((1 - ITEM_BUDGET) * policy.epsilon)
    item_noise = 1 / (ITEM_BUDGET * policy.epsilon)
    for releases, (start, end) in enumerate(pairwise([0, *bounds]), start=1):
        sooner, later = np.broadcast_arrays(earlier[:, start:end], purchases.items[start:end])
        gained = rng.standard_exponential((size, size), np.float32) * np.float32(pair_noise)
        # The difference of two exponentials is Laplace noise.
        gained = np.triu(gained - gained.T, 1)
        np.add.at(gained, (np.minimum(sooner, later)[sooner >= 0], np.maximum(sooner, later)[sooner >= 0]), 1)
        counts += gained + gained.T
        buyers += np.bincount(purchases.items[start:end], minlength=size) + rng.laplace(0, item_noise, size)
        # An item with fewer buyers than the noise would otherwise head every list.
        scale = 1 / np.sqrt(np.maximum(buyers, 1) + 10 * pair_noise * np.sqrt(releases)).astype(np.float32)
        yield _items(_rank(counts, scale, np.arange(size), policy))


def _rank(counts: np.ndarray, scale: np.ndarray, rows: Ints, policy: Policy) -> Ints:
    length, items = min(policy.length, len(scale)), np.arange(len(scale))
    blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
    return np.concatenate([_greatest(_keys(counts[block], scale, items, policy.support), length) for block in blocks])


def _keys(counts: np.ndarray, scale: np.ndarray, items: Ints, support: int) -> Ints:
    """Integers that sort as the similarities do, and then by item. 0 stands for too little support."""
    keys = (counts * scale).view(np.int32).astype(np.int64)
    keys <<= _INDEX_BITS
    keys |= _INDEX_MASK - items
    keys *= counts >= support
    return np.asarray(keys)


def _greatest(keys: Ints, count: int) -> Ints:
    return np.sort(np.partition(keys, -count, axis=1)[:, -count:], axis=1)[:, ::-1]


def _items(keys: Ints) -> Ints:
    return np.where(keys > 0, _INDEX_MASK - (keys & _INDEX_MASK), -1)
