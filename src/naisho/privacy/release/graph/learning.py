"""A matcher that learns what a true match looks like, from pairs of networks whose truth it is told."""

from collections.abc import Sequence

import numpy as np

from naisho.privacy.release.arrays import Bools, Floats, Ints
from naisho.privacy.release.graph.matching import Evidence, Judge, leaders, propagate, scaled
from naisho.privacy.release.graph.networks import Matrix, Pair, degrees
from naisho.privacy.release.model import Model

CANDIDATES = 3
# A doubtful match is still better evidence for its neighbours than none, and it is judged again.
ACCEPT = 0.2
# Where `_describe` puts the lead over the best rival, as a share of the pair's own similarity.
LEAD = 0


def learned(model: Model) -> Judge:
    def judge(evidence: Evidence) -> tuple[Ints, Ints, Floats]:
        nodes, others, features = _describe(evidence)
        return _one_to_one(nodes, others, model(features))

    return judge


def train(pairs: Sequence[Pair], rng: np.random.Generator) -> Model:
    """Learn from the states that matching goes through: on the first pair by the lead alone, then by the last model."""
    examples: list[tuple[Floats, Bools]] = []
    models: list[Model] = []

    def judge(evidence: Evidence) -> tuple[Ints, Ints, Floats]:
        nodes, others, features = _describe(evidence)
        examples.append((features, evidence.pair.truth[nodes] == others))
        return _one_to_one(nodes, others, models[-1](features) if models else 2 * features[:, LEAD])

    for pair in pairs:
        propagate(pair, judge)
        features, right = zip(*examples, strict=True)
        models.append(Model(np.concatenate(features), np.concatenate(right), rng))
    return models[-1]


def _one_to_one(nodes: Ints, others: Ints, chances: Floats) -> tuple[Ints, Ints, Floats]:
    order = np.flatnonzero(chances >= ACCEPT)
    order = order[np.argsort(-chances[order], kind="stable")]
    for side in (nodes, others):
        order = order[np.sort(np.unique(side[order], return_index=True)[1])]
    return nodes[order], others[order], chances[order]


def _describe(evidence: Evidence) -> tuple[Ints, Ints, Floats]:
    """The likeliest pairs, each with features that say nothing of which graph or account it belongs to."""
    pair, (nodes, others), (left, right) = evidence.pair, evidence.nodes, evidence.witnesses
    first, second = degrees(pair.first), degrees(pair.second)
    # A witness with few neighbours says more.
    worth = 1 / np.log(2 + np.sqrt(first[evidence.matched[0]] * second[evidence.matched[1]]))
    own, their = first[nodes], second[others]
    own_mass, their_mass = left @ worth, right @ worth
    own_norm, their_norm = (
        (np.maximum(mass, 1e-9) * np.maximum(d, 1)) ** -0.25 for mass, d in ((own_mass, own), (their_mass, their))
    )
    weighted, plain = scaled(left, own_norm), scaled(right, their_norm)
    weighted.data *= worth[weighted.indices].astype(np.float32)
    ahead, ahead_values, _ = leaders(weighted, plain, CANDIDATES + 1)
    u, place = np.nonzero(ahead[:, :CANDIDATES] >= 0)
    v, similarity = ahead[u, place], ahead_values[u, place]
    asked, at = np.unique(v, return_inverse=True)
    back, back_values, _ = leaders(plain[asked], weighted, 2)
    rival = ahead_values[u, (place == 0).astype(int)]
    back_rival = back_values[at, (back[at, 0] == u).astype(int)]
    lead = 1 - np.maximum(rival, back_rival) / similarity
    near = lead > -0.5
    u, v, similarity, rival, back_rival, lead = (x[near] for x in (u, v, similarity, rival, back_rival, lead))
    common = left[u].multiply(right[v]).sum(axis=1)
    mass = similarity / (own_norm[u] * their_norm[v])
    own_seen, their_seen = degrees(left)[u], degrees(right)[v]
    features = [
        lead,
        1 - rival / similarity,
        1 - back_rival / similarity,
        1 - ahead_values[u, CANDIDATES] / similarity,
        similarity,
        common,
        mass,
        mass / common,
        mass / own_mass[u],
        mass / their_mass[v],
        own_seen - common,
        their_seen - common,
        own[u],
        their[v],
        own[u] / their[v],
        own_seen / own[u],
        their_seen / their[v],
        (own[u] - own_seen + 1) / (their[v] - their_seen + 1),
        _surroundings(pair.first)[nodes[u]] - _surroundings(pair.second)[others[v]],
    ]
    return nodes[u], others[v], np.column_stack(features)


def _surroundings(graph: Matrix) -> Floats:
    """The mean logarithm of the neighbours' degrees."""
    return np.asarray(graph @ np.log1p(degrees(graph)) / np.maximum(degrees(graph), 1))
