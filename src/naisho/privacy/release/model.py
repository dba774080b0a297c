"""The classifier behind the learned audits."""

import numpy as np

from naisho.privacy.release.arrays import Bools, Floats

MAX_EXAMPLES = 60_000


class Model:
    """Gradient-boosted trees, which give the chance that a claim is right."""

    def __init__(self, features: Floats, right: Bools, rng: np.random.Generator) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        self._trees, self._rate = None, float(right.mean()) if len(right) else 0.0
        if 0 < self._rate < 1:
            # Each kind of example is thinned on its own, and weighted to make up for it.
            chance = np.minimum(1, MAX_EXAMPLES / 2 / np.bincount(right))[right.astype(int)]
            taken = rng.random(len(right)) < chance
            self._trees = HistGradientBoostingClassifier(
                max_iter=60,
                learning_rate=0.15,
                max_leaf_nodes=20,
                max_bins=63,
                l2_regularization=5,
                early_stopping=False,
                random_state=0,
            ).fit(features[taken], right[taken], None if taken.all() else 1 / chance[taken])

    def __call__(self, features: Floats) -> Floats:
        if self._trees is None or not len(features):
            return np.full(len(features), self._rate)
        return np.asarray(self._trees.predict_proba(features)[:, 1])
