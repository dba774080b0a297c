"""A released model applied to a table of the user's own, whose faults may be named."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from naisho.errors import one_line
from naisho.privacy.declaration import Column, Declaration
from naisho.privacy.model import Classifier
from naisho.privacy.rows import encode, missing
from naisho.tables import read_table


def annotate(model: Classifier, path: Path, decimal: str | None) -> tuple[Iterable[list[Any]], list[str]]:
    """The table with a prediction and probabilities beside each row, and remarks for the user."""
    table, columns = read_table(path, list(model.columns)), dict(model.columns)
    if labelled := bool(table.matches(model.target)):
        columns[model.target] = Column(categories=model.classes)
    places = {name: table.find(name) for name in columns}
    rows = encode({name: table.texts(at) for name, at in places.items()}, Declaration(columns=columns), decimal)
    remarks = []
    for name, at in places.items():
        if unread := [row for row in np.flatnonzero(missing(rows[name])).tolist() if table.rows[row][at]]:
            problem = f"is not understood, and counts as missing ({len(unread):,} such in this column)"
            remarks.append(one_line(table.error(unread[0], at, problem)))
    if labelled and (error := model.error(rows)) is not None:
        remarks.append(f"The error on this table is {error:.4f}. That figure is exact, and so not private.")
    chances = model.probabilities(rows)
    header = [*table.header, f"predicted {model.target}", *(f"P({label})" for label in model.classes)]
    lines = zip(table.rows, chances.argmax(axis=1).tolist(), chances.round(4).tolist(), strict=True)
    return chain([header], ([*cells, model.classes[best], *shares] for cells, best, shares in lines)), remarks
