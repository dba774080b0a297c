"""Which few links should one user change? Those that make them look more like someone else than like themselves."""

import numpy as np

from naisho.privacy.release.arrays import Ints
from naisho.privacy.release.graph.networks import Matrix, degrees, from_links, links, neighbours

DECOYS = 50


def advise(graph: Matrix, profiles: Matrix, node: int, own: int, count: int) -> list[int]:
    """Up to `count` nodes, the most useful first, whose link with `node` should be removed or added.

    `profiles` has a row for each account that the outsider knows, with its neighbours among the graph's nodes, and
    `own` is the user's row. One link always stays.
    """
    worth = 1 / np.log(2 + degrees(graph))
    norms = np.sqrt(np.maximum(profiles @ worth, 1e-9))
    friends, known = _mask(graph, neighbours(graph, node)), _mask(graph, neighbours(profiles, own))
    likeness = profiles @ (worth * friends) / norms
    likeness[own] = -1

    def plan(decoy: int) -> tuple[float, list[int]]:
        theirs, now = _mask(graph, neighbours(profiles, decoy)), friends.copy()
        changes: list[int] = []
        # How like the decoy the user is, and how like themselves; a little is added so that neither is 0.
        like, unlike = 0.1 + worth[now & theirs].sum(), 0.1 + worth[now & known].sum()
        options = np.setdiff1d(np.flatnonzero((now & known & ~theirs) | (theirs & ~now & ~known)), [node])
        while len(changes) < count and len(usable := options[~now[options] | (now.sum() > 1)]):
            gains = np.where(now[usable], unlike / (unlike - worth[usable]), 1 + worth[usable] / like)
            best = int(usable[gains.argmax()])
            like, unlike = (like, unlike - worth[best]) if now[best] else (like + worth[best], unlike)
            now[best], options = not now[best], options[options != best]
            changes.append(best)
        return like / norms[decoy] / unlike, changes

    decoys = [decoy for decoy in np.argsort(-likeness, kind="stable")[:DECOYS].tolist() if decoy != own]
    return max(map(plan, [decoy for decoy in decoys if degrees(profiles)[decoy]]), default=(0, []))[1]


def at_random(graph: Matrix, node: int, like: list[int], rng: np.random.Generator) -> list[int]:
    """As many removals and additions, in the same order, with nodes drawn at random."""
    friends = _mask(graph, neighbours(graph, node))
    pools = [rng.permutation(np.setdiff1d(np.flatnonzero(side), [node])).tolist() for side in (~friends, friends)]
    return [pools[int(friends[other])].pop() for other in like]


def following(graph: Matrix, node: int, changes: list[int]) -> Matrix:
    ends, others = links(graph), np.setxor1d(neighbours(graph, node), changes).astype(np.int64)
    own = np.column_stack([np.full(len(others), node), others])
    return from_links(graph.shape[0], np.r_[ends[(ends != node).all(axis=1)], own])


def _mask(graph: Matrix, nodes: Ints) -> np.ndarray:
    mask = np.zeros(graph.shape[0], bool)
    mask[nodes] = True
    return mask
