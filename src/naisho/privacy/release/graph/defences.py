"""Changes to a graph before it is published, and what they cost."""

import numpy as np
from scipy import sparse

from naisho.privacy.release.arrays import Floats, Ints
from naisho.privacy.release.audit import percent
from naisho.privacy.release.graph.networks import Matrix, degrees, from_links, links, neighbours


def perturbed(graph: Matrix, share: float, rng: np.random.Generator) -> Matrix:
    """Remove a random `share` of the links, and add as many between random pairs that had none."""
    nodes, ends = graph.shape[0], rng.permutation(links(graph))
    count = min(round(share * len(ends)), nodes * (nodes - 1) // 2 - len(ends))
    new = np.empty(0, np.int64)
    while len(new) < count:
        u, v = np.sort(rng.integers(nodes, size=(2, 2 * count + nodes)), axis=0)
        new = np.union1d(new, (u * nodes + v)[(u != v) & (graph[u, v] == 0)])
    return from_links(nodes, np.r_[ends[count:], np.column_stack(np.divmod(rng.permutation(new)[:count], nodes))])


def degree_anonymous(graph: Matrix, k: int, rng: np.random.Generator) -> Matrix:
    """Add links until every degree is shared by at least k nodes (Liu and Terzi, 2008).

    The cheapest anonymous degrees cannot always be reached. The links that are left over then go to nodes that can best
    afford one, and the degrees are planned again. Each turn adds a link, and a complete graph is anonymous.
    """
    nodes = graph.shape[0]
    while True:
        degree = degrees(graph)
        order = np.argsort(-degree + rng.random(nodes))
        wanted = np.zeros(nodes, np.int64)
        wanted[order] = anonymous_degrees(degree[order], k) - degree[order]
        if not wanted.any():
            return graph
        graph = from_links(nodes, np.r_[links(graph), _new_links(graph, wanted, k, rng)])


def anonymous_degrees(falling: Ints, k: int) -> Ints:
    """The least raising of a falling sequence that makes runs of at least k, by dynamic programming."""
    # A run of 3k equal degrees can spare k at each end, so the rest of a longer one plays no part.
    core = np.flatnonzero(np.r_[np.ones(min(3 * k, len(falling)), bool), falling[3 * k :] != falling[: -3 * k]])
    values = falling[core]
    sums, cost = np.r_[0, np.cumsum(values)], np.r_[0, np.full(len(values), np.inf)]
    start = np.zeros(len(values) + 1, np.int64)
    for end in range(k, len(values) + 1):
        starts = np.arange(max(0, end - 2 * k + 1), end - k + 1)
        costs = cost[starts] + values[starts] * (end - starts) - (sums[end] - sums[starts])
        cost[end], start[end] = costs.min(), starts[costs.argmin()]
    raised, end = falling.copy(), len(values)
    while end:
        raised[core[start[end] : end]], end = values[start[end]], start[end]
    return raised


def _new_links(graph: Matrix, wanted: Ints, k: int, rng: np.random.Generator) -> Ints:
    degree = degrees(graph) + wanted
    added: dict[int, list[int]] = {}
    for node in np.argsort(-wanted)[: np.count_nonzero(wanted)].tolist():
        if not (need := wanted[node]):
            continue
        # First those who want a link too; then those who leave a large class of degrees for another; then low degrees.
        sizes = np.bincount(degree, minlength=degree.max() + 2)
        spare = (sizes[degree] > k) & (sizes[degree + 1] >= k)
        rank = np.where(wanted > 0, -wanted, np.where(spare, 0, 1 + degree)) + rng.random(len(degree))
        rank[[node, *neighbours(graph, node), *added.get(node, [])]] = np.inf
        chosen = np.argpartition(rank, need - 1)[:need]
        chosen = chosen[np.isfinite(rank[chosen])]
        degree[chosen] += wanted[chosen] == 0
        wanted[chosen], wanted[node] = np.maximum(wanted[chosen] - 1, 0), 0
        for other in chosen.tolist():
            added.setdefault(other, []).append(node)
            added.setdefault(node, []).append(other)
    return np.array([(node, other) for node, others in added.items() for other in others])


def utility(graph: Matrix, changed: Matrix) -> dict[str, float]:
    """Links removed and links added both count as changed."""
    tops = [np.argsort(-_pagerank(some), kind="stable")[: max(1, graph.shape[0] // 10)] for some in (graph, changed)]
    kept = len(np.intersect1d(tops[0], tops[1])) / len(tops[0])
    return {
        "links changed, %": percent((graph != changed).nnz / graph.nnz),
        "clustering": round(_clustering(changed), 4),
        "top tenth by PageRank kept, %": percent(kept),
    }


def _clustering(graph: Matrix) -> float:
    """The share of paths of two links that a third closes."""
    degree = degrees(graph)
    order = np.argsort(degree)
    upward = sparse.triu(graph[order][:, order], format="csr").astype(np.int64)
    return 6 * int((upward @ upward).multiply(upward).sum()) / max(1, int(degree @ (degree - 1)))


def _pagerank(graph: Matrix) -> Floats:
    """Up to a factor, with a damping of 0.85."""
    rank, degree = np.ones(graph.shape[0]), np.maximum(degrees(graph), 1)
    for _ in range(60):
        rank = 0.15 + 0.85 * (graph @ (rank / degree))
    return rank
