"""The private classifiers as scikit-learn estimators. One row is replaced between neighbours, so n is public."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from naisho.errors import InputError
from naisho.privacy import perturbation
from naisho.privacy.budget import Budget
from naisho.privacy.declaration import Neighbours
from naisho.privacy.solver import Vector
from naisho.randomness import Random

_NEIGHBOURS = Neighbours(neighbours="replace")


class _PrivateClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _loss: ClassVar[str]

    def __init__(
        self,
        epsilon: float = 1.0,
        *,
        data_norm: float | None = None,
        classes: Sequence[Any] | None = None,
        perturbation: str = "objective",
        regularisation: float | Sequence[float] | None = None,
        fit_intercept: bool = True,
        budget: Budget | None = None,
        random_state: int | None = None,
    ) -> None:
        """
        epsilon: what each call of `fit` spends.
        data_norm: the most that a row's Euclidean norm can be. Longer rows are shortened. Required.
        classes: every label. A row with another, or with a value that is not finite, is left out. Required.
        perturbation: "objective" or "output".
        regularisation: Λ, or a list to choose from in private. By default it follows from n, d and ε.
        budget: is charged before each fit.
        random_state: makes a fit repeatable, and so not private against anyone who can guess it.
        """
        self.epsilon = epsilon
        self.data_norm = data_norm
        self.classes = classes
        self.perturbation = perturbation
        self.regularisation = regularisation
        self.fit_intercept = fit_intercept
        self.budget = budget
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        recipe = perturbation.Recipe.parse(
            {"loss": self._loss} | {key: getattr(self, key) for key in ("epsilon", "perturbation", "regularisation")}
        )
        if self.data_norm is None or not 1e-50 < self.data_norm < 1e50:
            raise InputError("declare data_norm, the most that a row's norm can be; it is never read from the data")
        classes = np.unique([] if self.classes is None else list(self.classes))
        if len(classes) < 2:
            raise InputError("declare classes, two or more labels; they are never read from the data")
        X, y = self._matrix(X, reset=True), column_or_1d(np.asarray(y, object) if isinstance(y, list) else y, warn=True)
        check_consistent_length(X, y)
        if y.dtype != object and (y.dtype.kind in "US") != (classes.dtype.kind in "US"):
            raise InputError("y and classes are both text or both numbers")
        labels = _codes(y, classes)
        if self.budget is not None:
            self.budget.charge(recipe.epsilon, type(self).__name__, _NEIGHBOURS.definition)
        design = perturbation.bounded(X, self.data_norm, self.fit_intercept)
        weights, self.regularisation_ = perturbation.train(
            recipe, design, labels, len(classes), len(labels), _NEIGHBOURS.changes, self._random(X, labels)
        )
        self.coef_, self.intercept_ = perturbation.unscaled(weights, self.data_norm, self.fit_intercept)
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> Vector:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        chosen = perturbation.predicted(self._scores(X))
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Vector:
        return perturbation.probabilities(self._scores(X), self._loss)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.classifier_tags.poor_score = True
        tags.non_deterministic = self.random_state is None
        return tags

    def _scores(self, X: Any) -> Vector:
        """Rows are shortened as in `fit`. One that is not finite gets the intercept alone."""
        check_is_fitted(self)
        norm = self.data_norm or 1
        design = perturbation.bounded(self._matrix(X, reset=False), norm, intercept=False)
        return np.column_stack([design.times(row * norm) for row in self.coef_]) + self.intercept_

    def _matrix(self, X: Any, reset: bool) -> Any:
        try:
            X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        except ValueError:
            if not reset:
                raise
            # scikit-learn's messages quote the data.
            raise InputError("X is a matrix of numbers, with at least one row and one column") from None
        if not sparse.issparse(X):
            return X
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
        return X

    def _random(self, X: Any, labels: NDArray[Any]) -> Random:
        if self.random_state is None:
            return Random()
        # Two releases with the same noise would give away their difference, so it depends on all that they do.
        settings = self._loss, self.epsilon, self.data_norm, self.perturbation, self.regularisation, self.fit_intercept
        digest = blake2b(repr((self.random_state, settings, self.classes, X.shape)).encode(), digest_size=32)
        for array in (labels, *((X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,))):
            digest.update(np.ascontiguousarray(array).data)
        return Random(digest.digest())


def _codes(y: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.intp]:
    if y.dtype == object:
        known = {label: code for code, label in enumerate(classes.tolist())}
        return np.array([known.get(label, -1) for label in y.tolist()])
    at = np.minimum(np.searchsorted(classes, y), len(classes) - 1)
    return np.where(classes[at] == y, at, -1)


class LogisticRegression(_PrivateClassifier):
    """ε-differentially private logistic regression. Several classes share ε, each against the rest."""

    _loss = "logistic"


class HuberSVM(_PrivateClassifier):
    """An ε-differentially private linear SVM, whose hinge is smoothed between margins of 0.5 and 1.5."""

    _loss = "huber"
