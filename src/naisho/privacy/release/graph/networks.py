"""Graphs as sparse matrices, and the second network that an outsider might hold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from naisho.privacy.release.arrays import Ints

# A symmetric scipy.sparse.csr_array of ones, with an empty diagonal.
Matrix = Any


def from_links(nodes: int, ends: Ints) -> Matrix:
    u, v = ends[ends[:, 0] != ends[:, 1]].astype(np.int32).T
    matrix = sparse.csr_array((np.ones(2 * len(u), np.float32), (np.r_[u, v], np.r_[v, u])), shape=(nodes, nodes))
    matrix.data[:] = 1
    return matrix


def links(graph: Matrix) -> Ints:
    return np.asarray(np.transpose(sparse.triu(graph).nonzero()), np.int64)


def degrees(graph: Matrix) -> Ints:
    return np.asarray(np.diff(graph.indptr), np.int64)


def neighbours(graph: Matrix, node: int) -> Ints:
    return np.asarray(graph.indices[graph.indptr[node] : graph.indptr[node + 1]])


def region(graph: Matrix, most_links: int, rng: np.random.Generator) -> Matrix:
    """The graph itself if it is small, and otherwise the part that is nearest to a random link."""
    if graph.nnz <= 2 * most_links:
        return graph
    order = breadth_first_order(graph, rng.choice(graph.indices), return_predecessors=False)
    order = np.r_[order, np.setdiff1d(np.arange(graph.shape[0]), order)]
    reached = np.cumsum(np.diff(sparse.tril(graph[order][:, order], format="csr").indptr))
    part = order[: np.searchsorted(reached, most_links) + 1]
    return graph[part][:, part]


@dataclass(frozen=True)
class Pair:
    """The published graph and the second network. A matcher may use everything here but `truth`."""

    first: Matrix
    second: Matrix
    # For each node of the first, its node in the second, or -1.
    truth: Ints
    # The same, for the nodes that the outsider knows from the start.
    seeds: Ints

    @property
    def targets(self) -> Ints:
        return np.flatnonzero((self.truth >= 0) & (self.seeds < 0))

    def publishing(self, first: Matrix) -> Self:
        return replace(self, first=first)


def seeded(first: Matrix, second: Matrix, truth: Ints, seeds: int, rng: np.random.Generator) -> Pair:
    """Well-connected accounts are the likelier seeds. The second network is renumbered, so no order gives a hint."""
    order = rng.permutation(second.shape[0])
    second, truth = second[order][:, order], np.where(truth >= 0, np.argsort(order)[truth], -1)
    shared = np.flatnonzero(truth >= 0)
    waits = rng.exponential(size=len(shared)) / (degrees(first)[shared] + 1e-9)
    chosen = shared[np.argsort(waits)[: min(seeds, len(shared) // 2)]]
    known = np.full(len(truth), -1)
    known[chosen] = truth[chosen]
    return Pair(first, second, truth, known)


def sampled(graph: Matrix, overlap: float, shared: float, seeds: int, rng: np.random.Generator) -> Pair:
    """A second network of the same size, with `shared` of the accounts and `overlap` of the links among those.

    Each other link moves one end a step on, to a friend's friend if there is a new one, and otherwise to anyone. The
    accounts that are not shared become strangers, whose links go to anyone.
    """
    nodes, ends = graph.shape[0], rng.permuted(links(graph), axis=1)
    truth = np.where(rng.permutation(nodes) < round(shared * nodes), np.arange(nodes), -1)
    ends = np.where(truth[ends[:, 1:]] < 0, ends[:, ::-1], ends)
    moved = np.flatnonzero((rng.random(len(ends)) >= overlap) | (truth[ends[:, 0]] < 0))
    if len(moved):
        u, v = ends[moved].T
        onward = graph.indices[graph.indptr[v] + rng.integers(degrees(graph)[v])]
        new = (truth[u] >= 0) & (onward != u) & (graph[u, onward] == 0)
        ends[moved, 1] = np.where(new, onward, rng.choice(graph.indices, len(moved)))
    return seeded(graph, from_links(nodes, ends), truth, seeds, rng)
