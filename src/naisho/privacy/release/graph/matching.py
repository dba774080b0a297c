"""Seed and propagate (Narayanan and Shmatikov, 2009): matched neighbours are the evidence for further matches."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from naisho.privacy.release.arrays import Floats, Ints, run_starts
from naisho.privacy.release.claims import Claims
from naisho.privacy.release.graph.networks import Matrix, Pair, degrees

MAX_ROUNDS = 40
# Terms of a sparse product that are held at once.
BLOCK = 2_000_000
# Where a round that judges every node again has more terms than this, only one in four does so.
CHEAP_ROUND = 5_000_000
# A hub that would vouch for more pairs than this says almost nothing, and is no witness.
WIDEST_WITNESS = 4_000_000


@dataclass(frozen=True)
class Matching:
    # For each node of the first graph, its node in the second, or -1.
    partners: Ints
    confidence: Floats

    def claims(self, pair: Pair) -> Claims:
        made = (self.partners >= 0) & (pair.seeds < 0)
        return Claims(self.confidence[made], (self.partners == pair.truth)[made], len(pair.targets))


@dataclass(frozen=True)
class Evidence:
    """The nodes in question on each side, and for each the matched pairs of which it neighbours one half."""

    pair: Pair
    matched: tuple[Ints, Ints]
    nodes: tuple[Ints, Ints]
    witnesses: tuple[Matrix, Matrix]


# Gives nodes of the first graph, a partner for each, and the confidence. No node is named twice.
Judge = Callable[[Evidence], tuple[Ints, Ints, Floats]]


def propagate(pair: Pair, judge: Judge, start: Matching | None = None, rounds: int = MAX_ROUNDS) -> Matching:
    """Match until almost nothing changes. Earlier matches are judged again, so that a mistake need not last."""
    partners, confidence = (start.partners if start else pair.seeds), np.zeros(len(pair.seeds))
    settled = False
    for turn in range(rounds):
        matched = np.flatnonzero(partners >= 0)
        terms = degrees(pair.first)[matched] * degrees(pair.second)[partners[matched]]
        matched, cheap = matched[terms <= WIDEST_WITNESS], terms.sum() <= CHEAP_ROUND
        again = cheap or settled or turn % 4 == 0 or turn == rounds - 1
        fixed = pair.seeds if again else partners
        free = np.flatnonzero(fixed < 0), np.setdiff1d(np.arange(pair.second.shape[0]), fixed)
        witnesses = pair.first[free[0]][:, matched], pair.second[free[1]][:, partners[matched]]
        nodes, found, sure = judge(Evidence(pair, (matched, partners[matched]), free, witnesses))
        earlier, partners = partners, fixed.copy()
        partners[nodes], confidence[nodes] = found, sure
        if again and settled:
            break
        settled = (partners >= 0).sum() <= 1.002 * (earlier >= 0).sum()
    return Matching(partners, confidence)


def leaders(left: Matrix, right: Matrix, count: int) -> tuple[Ints, Floats, Floats]:
    """For each row of left @ right.T, its `count` largest entries as columns and values, and its standard deviation."""
    rows, width, across = left.shape[0], right.shape[0], right.T.tocsr()
    columns, values, deviations = np.full((rows, count), -1), np.zeros((rows, count)), np.zeros(rows)
    work = np.cumsum(left.astype(bool) @ degrees(across))
    for first, last in pairwise([*run_starts(work // BLOCK).tolist(), rows]):
        block = left[first:last] @ across
        filled = np.flatnonzero(degrees(block))
        if not len(filled):
            continue
        data, starts, sizes, at = block.data, block.indptr[filled], degrees(block)[filled], first + filled
        means = np.add.reduceat(data, starts) / width
        deviations[at] = np.sqrt(np.maximum(np.add.reduceat(data * data, starts) / width - means**2, 0))
        for place in range(count):
            best = np.maximum.reduceat(data, starts)
            tops = np.flatnonzero(data == np.repeat(best, sizes))
            tops = tops[np.searchsorted(tops, starts)]
            columns[at, place], values[at, place] = np.where(best > 0, block.indices[tops], -1), best
            data[tops] = 0
    return columns, values, deviations


def scaled(matrix: Matrix, rows: Floats) -> Matrix:
    data = matrix.data * np.repeat(rows, degrees(matrix)).astype(np.float32)
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def published_score(theta: float) -> Judge:
    """Each witness adds 1/√degree to a candidate. The best must lead by `theta` deviations, from both sides."""

    def best(left: Matrix, right: Matrix, right_degrees: Ints) -> tuple[Ints, Floats]:
        columns, values, deviations = leaders(left, scaled(right, np.maximum(right_degrees, 1) ** -0.5), 2)
        return columns[:, 0], (values[:, 0] - values[:, 1]) / np.maximum(deviations, 1e-6)

    def judge(evidence: Evidence) -> tuple[Ints, Ints, Floats]:
        (nodes, others), (left, right), pair = evidence.nodes, evidence.witnesses, evidence.pair
        chosen, lead = best(left, right, degrees(pair.second)[others])
        rows = np.flatnonzero((chosen >= 0) & (lead >= theta))
        asked, places = np.unique(chosen[rows], return_inverse=True)
        back, back_lead = best(right[asked], left, degrees(pair.first)[nodes])
        agreed = (back[places] == rows) & (back_lead[places] >= theta)
        return nodes[rows[agreed]], others[chosen[rows[agreed]]], np.minimum(lead[rows], back_lead[places])[agreed]

    return judge


def by_degree(pair: Pair, rng: np.random.Generator) -> Matching:
    """What chance gives someone who knows only degrees: pair the nodes in order of degree, and break ties at random."""
    first, second = (np.argsort(-degrees(graph) + rng.random(graph.shape[0])) for graph in (pair.first, pair.second))
    partners = np.full(len(first), -1)
    partners[first[: len(second)]] = second[: len(first)]
    return Matching(partners, degrees(pair.first).astype(float))
