"""What privacy costs a classifier: its test error against ε, on a table that is not secret."""

from collections.abc import Callable, Sequence

import numpy as np

from naisho.errors import InputError
from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.privacy.declaration import DataSet
from naisho.privacy.model import Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.rows import read_rows
from naisho.randomness import Random, derive

FOLDS = 10
METHODS = ("objective", "output")


def error_curve(
    data: DataSet,
    target: str,
    features: Sequence[str],
    loss: str,
    levels: Sequence[float | str],
    progress: Callable[[int, int], None],
) -> Findings:
    """Ten-fold cross-validation with the default Λ. The folds and the noise are the same on every call."""
    epsilons = sorted({Recipe.parse({"epsilon": level}).epsilon for level in levels or [""]})
    random = Random(derive(b"", "not private"))
    recipes = [Recipe.parse({"epsilon": e, "loss": loss, "perturbation": m}) for m in METHODS for e in epsilons]
    tasks = [Task(data, target, features, recipe) for recipe in recipes]
    rows, target = read_rows(data.table, data, data.decimal), tasks[0].target
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(rows[target] >= 0))
    if len(labelled) < FOLDS:
        raise InputError(f'{data.table.name} has fewer than {FOLDS} rows with a declared category of "{target}"')
    errors = np.empty((len(tasks), FOLDS))
    for fold in range(FOLDS):
        parts = np.delete(labelled, np.s_[fold::FOLDS]), labelled[fold::FOLDS]
        training, test = ({name: values[part] for name, values in rows.items()} for part in parts)
        errors[:, fold] = [task.train(training, random).error(test) for task in tasks]
        progress(fold + 1, FOLDS)
    grid = errors.reshape(len(METHODS), len(epsilons), FOLDS)
    means, (lows, highs) = grid.mean(axis=2).round(4).tolist(), np.quantile(grid, [0.1, 0.9], axis=2).tolist()
    series = [
        Series(name=f"{method} perturbation", x=epsilons, y=means[at], low=lows[at], high=highs[at])
        for at, method in enumerate(METHODS)
    ]
    lines: list[list[Cell]] = [list(line) for line in zip(epsilons, *means, strict=True)]
    guessing = round(float(1 - np.bincount(rows[target][labelled]).max() / len(labelled)), 4)
    return Findings(
        title=f"Error of a private classifier of {target}",
        figures={
            "rows": len(labelled),
            "loss": loss,
            "neighbours": data.definition,
            "error of the commonest class": guessing,
        },
        grids=[Grid(title="Test error", header=["ε", *METHODS], rows=lines)],
        charts=[Chart(title="Error against ε", x_label="ε", y_label="test error", series=series, log_x=True)],
        notes=[
            "These figures are exact, and so NOT PRIVATE. Nothing was charged. Use a table that is public or made up."
        ],
    )
