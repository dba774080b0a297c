"""Mondrian (LeFevre, DeWitt and Ramakrishnan, 2006): cut the rows in two for as long as both halves are safe.

All groups at one depth are cut together, so the work is a few array operations for each depth and column. A column
offers the allowed cuts that are nearest the middle, and the column whose cut saves the most information is tried first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from naisho.privacy.release.anonymiser.columns import Column
from naisho.privacy.release.anonymiser.recoding import Recoding
from naisho.privacy.release.anonymiser.requirement import Requirement
from naisho.privacy.release.arrays import Bools, Floats, Ints, run_starts, tally
from naisho.progress import Progress

# How many cuts of each column are tried, when l or t may refuse one.
TRIES = 4


@dataclass(frozen=True)
class _Offers:
    """One column's cuts. A row goes to the right if its place is beyond its group's cut."""

    places: Ints
    # By try and group. A cut that does not exist has a gain of -inf.
    cuts: Ints
    gains: Floats


def mondrian(columns: Sequence[Column], requirement: Requirement, progress: Progress) -> Recoding:
    """The whole table must meet the requirement."""
    total = len(columns[0].codes)
    rows, groups, classes = np.arange(total), np.zeros(total, np.int64), np.empty(total, np.int64)
    overall, finished = requirement.distributions(), 0
    while len(rows):
        offers = [_offers(column, column.codes[rows], groups, requirement) for column in columns]
        cut, right = _choose(offers, groups, requirement.on(rows), overall)
        _, halves, sizes = tally(2 * groups + right, 2 * len(cut))
        going = cut[groups] & (sizes[halves] >= 2 * requirement.k)
        done, places, _ = tally(halves[~going], len(sizes))
        classes[rows[~going]] = finished + places
        finished += len(done)
        rows, groups = rows[going], tally(halves[going], len(sizes))[1]
        progress(total - len(rows), total)
    labels, losses = zip(*(_describe(column, classes, finished) for column in columns), strict=True)
    return Recoding(classes, list(labels), list(losses))


def _offers(column: Column, codes: Ints, groups: Ints, requirement: Requirement) -> _Offers:
    width, count = len(column.values), int(groups.max()) + 1
    keys, places, counts = tally(groups * width + codes, count * width)
    owners, values = keys // width, keys % width
    if column.positions is None and not column.levels:
        # Values without an order are lined up from the commonest to the rarest.
        order = np.argsort(owners * (len(codes) + 1) - counts, kind="stable")
        values, counts, places = values[order], counts[order], np.argsort(order)[places]
    first = run_starts(owners)
    last = np.append(first[1:], len(keys)) - 1
    running = np.cumsum(counts)
    before = (running - counts)[first]
    sizes, left = running[last] - before, running - before[owners]
    at = np.flatnonzero((left >= requirement.k) & (sizes[owners] - left >= requirement.k))
    if column.levels:
        # Only between the children of the node that holds the whole group.
        top = column.meeting(values[first], values[last])
        at = at[column.meeting(values[at], values[at + 1]) == top[owners[at]]]
    at = at[np.argsort(owners[at] * (len(codes) + 1) + np.abs(2 * left[at] - sizes[owners[at]]), kind="stable")]
    tries = np.arange(len(at)) - np.searchsorted(owners[at], owners[at])
    cuts = np.zeros((TRIES if requirement.sensitive else 1, count), np.int64)
    at, tries = at[tries < len(cuts)], tries[tries < len(cuts)]
    group = owners[at]

    def loss(start: Ints, end: Ints) -> Floats:
        return column.loss(values[start], values[end], end - start + 1)

    gains = np.full(cuts.shape, -np.inf)
    share = left[at] / sizes[group]
    cuts[tries, group] = at
    after = share * loss(first[group], at) + (1 - share) * loss(at + 1, last[group])
    gains[tries, group] = loss(first[group], last[group]) - after
    return _Offers(places, cuts, gains)


def _choose(
    offers: list[_Offers], groups: Ints, requirement: Requirement, overall: list[Floats]
) -> tuple[Bools, Bools]:
    """Which groups are cut, and which rows go to the right."""
    places = np.stack([offer.places for offer in offers])
    cuts, gains = np.stack([offer.cuts for offer in offers], 1), np.stack([offer.gains for offer in offers], 1)
    every = np.arange(cuts.shape[2])
    cut, right = np.zeros(len(every), bool), np.zeros(len(groups), bool)
    for cuts_now, gains_now in zip(cuts, gains, strict=True):
        for best in np.argsort(-gains_now, axis=0, kind="stable"):
            trying = ~cut & np.isfinite(gains_now[best, every])
            if not trying.any():
                break
            rows = np.flatnonzero(trying[groups])
            owners = groups[rows]
            sides = places[best[owners], rows] > cuts_now[best, every][owners]
            if requirement.sensitive:
                halves, within = 2 * (np.cumsum(trying) - 1)[owners] + sides, requirement.on(rows)
                safe = within.large_and_diverse(halves) & within.close(halves, overall)
                trying[trying] = safe[::2] & safe[1::2]
            right[rows] = sides & trying[owners]
            cut |= trying
    return cut, right


def _describe(column: Column, classes: Ints, count: int) -> tuple[list[str], float]:
    width = len(column.values)
    keys = tally(classes * width + column.codes, count * width)[0]
    values, bounds = keys % width, np.append(run_starts(keys // width), len(keys))
    losses = column.loss(values[bounds[:-1]], values[bounds[1:] - 1], np.diff(bounds))
    codes = values.tolist()
    sets = [tuple(codes[start:end]) for start, end in pairwise(bounds.tolist())]
    labels = {codes: column.label(codes) for codes in set(sets)}
    return [labels[codes] for codes in sets], float(losses[classes].mean())
