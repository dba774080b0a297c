"""Differential privacy, anonymisation and release audits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from naisho.privacy.budget import Budget, BudgetSpentError
    from naisho.privacy.curator import Curator
    from naisho.privacy.estimators import HuberSVM, LogisticRegression
    from naisho.privacy.model import Classifier
    from naisho.privacy.queries import Answer, Estimate

__all__ = [
    "Answer",
    "Budget",
    "BudgetSpentError",
    "Classifier",
    "Curator",
    "Estimate",
    "HuberSVM",
    "LogisticRegression",
]

_MODULES = {
    "Answer": "queries",
    "Budget": "budget",
    "BudgetSpentError": "budget",
    "Classifier": "model",
    "Curator": "curator",
    "Estimate": "queries",
    "HuberSVM": "estimators",
    "LogisticRegression": "estimators",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a party or a query does not pay for scikit-learn.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
