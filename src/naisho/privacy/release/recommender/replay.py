"""Replay a log through the recommender under one policy, with an outsider watching."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from naisho.privacy.release.arrays import Bools, Floats, Ints
from naisho.privacy.release.claims import Claims
from naisho.privacy.release.model import Model
from naisho.privacy.release.recommender.lists import Policy, publish, updates
from naisho.privacy.release.recommender.purchases import Purchases
from naisho.privacy.release.recommender.watching import COUNT, LISTED, SHARE, suspicions

SCORE, LEARNED, CHANCE = "published score", "learned", "chance, by popularity"
# Suspicions that are weighed in one update: this many for each purchase that the outsider saw in it, and more.
SUSPICIONS = 60
FEWEST_SUSPICIONS = 1500
FOLDS = 3


@dataclass(frozen=True)
class Setting:
    """What stays the same under every policy."""

    purchases: Purchases
    # The first purchase that is replayed.
    start: int
    # The purchases of the users whom the outsider watches in every update, without being told when they buy.
    watched: Bools
    # The purchases that the outsider learns of anyway, as from a public review.
    public: Bools
    # For each user, the group that is judged by one model.
    folds: Ints

    @property
    def hidden(self) -> Ints:
        return self.start + np.flatnonzero((self.watched & ~self.public)[self.start :])


@dataclass(frozen=True)
class Outcome:
    claims: dict[str, Claims]
    # Whom each claim is about.
    users: Ints
    # The share of purchases that stood on the list of their buyer's previous item.
    hit_rate: float
    updates: int


def replay(setting: Setting, policy: Policy, rng: np.random.Generator, step: Callable[[], None]) -> Outcome:
    purchases, size = setting.purchases, setting.purchases.catalogue
    bounds, previous = updates(purchases, setting.start, policy), purchases.earlier(1)
    seen, history = np.flatnonzero(setting.watched & setting.public), purchases.history()

    def known(start: int, end: int) -> Any:
        some = seen[slice(*np.searchsorted(seen, [start, end]))]
        entries = np.ones(len(some), np.float32), (purchases.users[some], purchases.items[some])
        return sparse.csr_array(entries, shape=(len(purchases.names), size))

    found, hits, so_far = [], 0, known(0, setting.start)
    for (start, end), (before, after) in zip(
        pairwise(bounds), pairwise(publish(purchases, bounds, policy, rng)), strict=True
    ):
        bought, last = purchases.items[start:end], previous[start:end]
        hits += int((before[last] == bought[:, None])[last >= 0].sum())
        recent = known(start, end)
        so_far = so_far + recent
        users, items, features = suspicions(before, after, so_far, recent, FEWEST_SUSPICIONS + SUSPICIONS * recent.nnz)
        if len(users):
            # A claim to a purchase from before this update is true, but not what is counted. It is left out.
            places = history[users, items]
            fair = (places == 0) | (places > start)
            found.append((users[fair], features[fair], ((places > start) & (places <= end))[fair]))
        step()
    nothing = np.empty(0, np.int64), np.empty((0, 3)), np.empty(0, bool)
    users, features, right = map(np.concatenate, zip(*found, strict=True)) if found else nothing
    claims = _judge(features, right, setting.folds[users], len(setting.hidden), rng)
    step()
    return Outcome(claims, users, hits / max(1, int((previous[setting.start :] >= 0).sum())), len(bounds) - 1)


def _judge(features: Floats, right: Bools, folds: Ints, facts: int, rng: np.random.Generator) -> dict[str, Claims]:
    """No user is judged by a model that was trained on them. The published score gets the best of three scalings."""
    chances = np.zeros(len(right))
    for fold in range(FOLDS):
        own = folds == fold
        chances[own] = Model(features[~own], right[~own], rng)(features[own])
    count, share = features[:, COUNT].astype(float), features[:, SHARE].astype(float)
    forms = [Claims(score, right, facts) for score in (count + share / 2, share + count / 1e6, count * share)]
    return {
        SCORE: max(forms, key=lambda form: (form.yield_at(), form.yield_at(0.5))),
        LEARNED: Claims(chances, right, facts),
        CHANCE: Claims(features[:, LISTED] + rng.random(len(right)), right, facts),
    }
