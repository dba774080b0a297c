"""A classifier on declared columns: trained from a table, stored as JSON, and applied to new rows."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from pydantic_core import from_json

from naisho import files
from naisho.errors import InputError
from naisho.privacy import perturbation, sampling
from naisho.privacy.declaration import Checked, Column, Declaration, Epsilon, read_text
from naisho.privacy.perturbation import Recipe
from naisho.privacy.rows import Rows, count_rows, encode
from naisho.privacy.solver import Design, Vector
from naisho.randomness import Random
from naisho.tables import exactly, read_private_columns

# Where the number of rows is private, this share of ε pays for an estimate of it.
COUNTING_SHARE = exactly(0.02)
MAX_WEIGHTS = 200_000


class Features(Checked):
    """A number becomes one feature, from −1 to 1 across its bounds, and a category one of 0 or 1. Missing is 0."""

    columns: dict[str, Column] = Field(min_length=1)

    @property
    def names(self) -> list[str]:
        labels = ((name, label) for name, column in self.columns.items() for label in column.categories or [None])
        return [name if label is None else f"{name} = {label}" for name, label in labels]

    @property
    def norm(self) -> float:
        return math.sqrt(len(self.columns))

    def matrix(self, rows: Rows) -> Any:
        from scipy.sparse import csr_array

        shape, start = (count_rows(rows), len(self.columns)), 0
        values, places = np.empty(shape), np.empty(shape, np.int32)
        for at, (name, column) in enumerate(self.columns.items()):
            if column.bounds:
                low, high = column.bounds
                values[:, at], places[:, at] = np.nan_to_num(2 * (rows[name] - low) / (high - low) - 1), start
            else:
                values[:, at], places[:, at] = rows[name] >= 0, start + np.maximum(rows[name], 0, dtype=np.int32)
            start += len(column.categories or [name])
        return csr_array((values.ravel(), places.ravel(), np.arange(0, values.size + 1, shape[1])), (shape[0], start))


class Classifier(Features):
    """A released model. It holds nothing that is not either declared or paid for."""

    format: Literal[1] = 1
    target: str
    classes: tuple[str, ...] = Field(min_length=2)
    loss: Literal["logistic", "huber"]
    perturbation: Literal["objective", "output"]
    epsilon: Epsilon
    neighbours: str
    regularisation: float
    # For two classes, one row that scores the second; otherwise a row for each. Their columns are `names`.
    coefficients: tuple[tuple[float, ...], ...]
    intercepts: tuple[float, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        problems = 1 if len(self.classes) == 2 else len(self.classes)
        if list(map(len, self.coefficients)) != [len(self.names)] * problems or len(self.intercepts) != problems:
            raise ValueError("the coefficients do not fit the columns and classes")
        return self

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls._from_json(read_text(Path(path)), Path(path))

    @classmethod
    def of_run(cls, folder: str | PathLike[str]) -> Self:
        """The result of the protocol dp-classifier, from a member's folder or from a run's on this machine."""
        for path in (Path(folder, "output.csv"), *sorted(Path(folder).glob("parties/*/output.csv"))):
            outputs = read_private_columns(path, ["name", "value"]) if path.is_file() else {"name": []}
            if "model" in outputs["name"]:
                return cls._from_json(outputs["value"][outputs["name"].index("model")], path)
        raise InputError(f"{folder} holds no model; give the folder of a member of dp-classifier, once it has finished")

    @classmethod
    def _from_json(cls, text: str, path: Path) -> Self:
        try:
            content = from_json(text)
        except ValueError as error:
            raise InputError(f"{path} is not a model in JSON: {error}") from None
        return cls.parse(content, path.name)

    def save(self, path: str | PathLike[str]) -> None:
        files.create(Path(path), self.model_dump_json(indent=1, exclude_none=True).encode())

    def predict(self, table: Mapping[str, Any], decimal: str | None = None) -> list[str]:
        return [self.classes[at] for at in self.predict_proba(table, decimal).argmax(axis=1)]

    def predict_proba(self, table: Mapping[str, Any], decimal: str | None = None) -> Vector:
        """A column for each class."""
        return self.probabilities(encode(table, Declaration(columns=self.columns), decimal))

    def probabilities(self, rows: Rows) -> Vector:
        scores = self.matrix(rows) @ np.array(self.coefficients).T + self.intercepts
        return perturbation.probabilities(scores, self.loss)

    def error(self, rows: Rows) -> float | None:
        """The share of mistakes among the rows that have a label. It is exact, and so not private."""
        known = rows[self.target] >= 0
        mistakes = self.probabilities(rows).argmax(axis=1) != rows[self.target]
        return float(mistakes[known].mean()) if known.any() else None


class Task:
    """A target and features that fit a declaration."""

    def __init__(self, declared: Declaration, target: str, features: Sequence[str], recipe: Recipe) -> None:
        self.declared, self.recipe, self.target = declared, recipe, declared.find(target)
        self.classes = declared.categories(self.target)
        others = [name for name in declared.columns if name not in (self.target, declared.person)]
        names = [declared.find(name) for name in features] or others
        if not names or self.target in names:
            raise InputError("a classifier needs at least one feature, and the target cannot be one")
        if len(self.classes) < 2:
            raise InputError(f'"{self.target}" needs two or more categories to be a target')
        self.features = Features(columns={name: declared.columns[name] for name in names})
        self.dimension = len(self.features.names) + 1
        self.problems = 1 if len(self.classes) == 2 else len(self.classes)
        if (weights := self.problems * self.dimension) > MAX_WEIGHTS:
            raise InputError(f"the model would have {weights:,} weights, and the limit is {MAX_WEIGHTS:,}")
        self._counting = COUNTING_SHARE * exactly(recipe.epsilon) * (declared.neighbours != "replace")
        # What is left for the weights.
        self.fitting = recipe.model_copy(update={"epsilon": float(exactly(recipe.epsilon) - self._counting)})

    def size(self, rows: Rows, random: Random) -> int:
        """The number of rows if it is public, and otherwise a private estimate."""
        noise = sampling.laplace(random, self.declared.changes / self._counting) if self._counting else 0
        return max(1, count_rows(rows) + noise)

    def design(self, rows: Rows) -> Design:
        return perturbation.bounded(self.features.matrix(rows), self.features.norm, intercept=True)

    def train(self, rows: Rows, random: Random) -> Classifier:
        """The caller has charged for it."""
        labels, size, changes = rows[self.target], self.size(rows, random), self.declared.changes
        fitted = perturbation.train(self.fitting, self.design(rows), labels, len(self.classes), size, changes, random)
        return self.classifier(*fitted)

    def classifier(self, weights: Vector, regularisation: float) -> Classifier:
        coefficients, intercepts = perturbation.unscaled(weights, self.features.norm, intercept=True)
        return Classifier(
            columns=self.features.columns,
            target=self.target,
            classes=self.classes,
            loss=self.recipe.loss,
            perturbation=self.recipe.perturbation,
            epsilon=self.recipe.epsilon,
            neighbours=self.declared.definition,
            regularisation=regularisation,
            coefficients=tuple(map(tuple, coefficients.tolist())),
            intercepts=tuple(intercepts.tolist()),
        )
