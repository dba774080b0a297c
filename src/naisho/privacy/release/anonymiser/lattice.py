"""The full-domain generalisation that loses least, with a limit on the rows that are suppressed.

A node of the lattice is a level for each column. Its loss without suppression is a sum over the columns, and
suppression only adds to it. So the nodes are visited in the order of that sum, until it reaches the best loss found. If
a node has too many rows in small or uniform classes then so has every node below it, which rules out most nodes unseen.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from naisho.errors import InputError
from naisho.privacy.release.anonymiser.columns import BLANK, Column
from naisho.privacy.release.anonymiser.recoding import Recoding
from naisho.privacy.release.anonymiser.requirement import Requirement
from naisho.privacy.release.arrays import Bools, Ints, tally
from naisho.progress import Progress

MAX_NODES = 5_000_000

_Node = tuple[int, ...]


def optimal(columns: Sequence[Column], requirement: Requirement, limit: int, progress: Progress) -> Recoding:
    """The whole table must meet the requirement, and `limit` be less than its number of rows."""
    shape = [len(column.levels) for column in columns]
    if math.prod(shape) > MAX_NODES or len(shape) > 32:
        raise InputError(
            f"the optimal search takes up to 32 columns and {MAX_NODES:,} combinations of levels; use Mondrian"
        )
    search = _Search(columns, requirement, limit)
    bounds = reduce(np.add.outer, [np.array([loss @ search.weights for loss in losses]) for losses in search.losses])
    best, least = tuple(height - 1 for height in shape), math.inf
    for done, flat in enumerate(np.argsort(bounds, axis=None, kind="stable").tolist()):
        if bounds.flat[flat] >= least:
            break
        if search.ruled_out.flat[flat]:
            continue
        node = tuple(map(int, np.unravel_index(flat, shape)))
        if (kept := search.kept(node)) is None:
            search.rule_out_above(node)
        elif search.weights[~kept].sum() <= limit and (loss := sum(search.loss(node, kept))) < least:
            best, least = node, loss
        progress(done, bounds.size)
    return search.recoding(best)


class _Search:
    """Works on the distinct rows, each with its count."""

    def __init__(self, columns: Sequence[Column], requirement: Requirement, limit: int) -> None:
        self.columns, self.limit = columns, limit
        parts = [column.codes for column in columns] + [column.codes for column in requirement.sensitive]
        self.places = _classes([(codes, int(codes.max()) + 1) for codes in parts])
        self.weights = np.bincount(self.places)
        examples = np.unique(self.places, return_index=True)[1]
        self.requirement = requirement.on(examples)
        self.nodes = [[level.nodes[column.codes[examples]] for level in column.levels] for column in columns]
        self.losses = [[level.loss[column.codes[examples]] for level in column.levels] for column in columns]
        self.ruled_out = np.zeros([len(column.levels) for column in columns], bool)
        self.feasible = np.zeros_like(self.ruled_out)

    def classes(self, node: _Node) -> Ints:
        levels = zip(self.nodes, self.columns, node, strict=True)
        return _classes([(nodes[at], len(column.levels[at].labels)) for nodes, column, at in levels])

    def kept(self, node: _Node, exactly: bool = True) -> Bools | None:
        """The rows that stay, or None if neither this node nor any below it can keep enough."""
        classes, requirement, weights = self.classes(node), self.requirement, self.weights
        kept: Bools = requirement.large_and_diverse(classes, weights)[classes]
        # Merging classes that are all close gives close classes, but that fails once rows may be suppressed.
        if requirement.t is not None and not self.limit:
            kept &= requirement.close(classes, requirement.distributions(weights), weights)[classes]
        if weights[~kept].sum() > self.limit:
            self.ruled_out[tuple(slice(at + 1) for at in node)] = True
            return None
        self.feasible[tuple(slice(at, None) for at in node)] = True
        # A reader sees only the published rows, so t is measured against them, and each suppression moves that mark.
        while exactly and requirement.t is not None and weights[~kept].sum() <= self.limit:
            rest, left = requirement.on(kept), tally(classes[kept], len(classes))[1]
            close = rest.close(left, rest.distributions(weights[kept]), weights[kept])[left]
            if close.all():
                break
            kept[kept] = close
        return kept

    def rule_out_above(self, node: _Node) -> None:
        """Climb from a node that fails to one that only just does."""
        stuck: set[int] = set()
        while free := [at for at in range(len(node)) if at not in stuck and node[at] + 1 < self.ruled_out.shape[at]]:
            for at in free:
                above = (*node[:at], node[at] + 1, *node[at + 1 :])
                if self.ruled_out[above] or (not self.feasible[above] and self.kept(above, exactly=False) is None):
                    node = above
                else:
                    stuck.add(at)

    def loss(self, node: _Node, kept: Bools) -> list[float]:
        return [float(np.where(kept, loss[at], 1) @ self.weights) for loss, at in zip(self.losses, node, strict=True)]

    def recoding(self, node: _Node) -> Recoding:
        kept = self.kept(node)
        assert kept is not None
        classes = self.classes(node)
        examples = np.unique(classes, return_index=True)[1]
        labels = [
            [column.levels[at].labels[n] or BLANK for n in nodes[at][examples].tolist()]
            for column, nodes, at in zip(self.columns, self.nodes, node, strict=True)
        ]
        losses = [loss / len(self.places) for loss in self.loss(node, kept)]
        return Recoding(np.where(kept, classes, -1)[self.places], labels, losses, list(node))


def _classes(parts: Sequence[tuple[Ints, int]]) -> Ints:
    """A number for each distinct combination of codes, given with their limits."""
    keys, limit = parts[0]
    for codes, width in parts[1:]:
        if limit * width >= 1 << 62:
            distinct, keys, _ = tally(keys, limit)
            limit = len(distinct)
        if width > 1:
            keys, limit = keys * width + codes, limit * width
    return tally(keys, limit)[1]
