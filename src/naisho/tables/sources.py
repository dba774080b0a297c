"""A table from whatever a Python caller has."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.tables.reading import collector_at_rest, read_table
from naisho.tables.table import Table


def as_table(source: Any, expect: Sequence[str] = (), decimal: str | None = None) -> Table:
    """From a file's name, a `Table`, a pandas frame or a dictionary of columns. A missing value becomes a blank."""
    if decimal not in (None, ".", ","):
        raise InputError('the decimal mark is "." or ","')
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(Path(source), expect, decimal)
    if not hasattr(source, "items"):
        raise InputError("a table is a file's name, a pandas frame or a dictionary of columns")
    columns = [_texts(values) for _, values in source.items()]
    if len({len(column) for column in columns}) != 1 or not columns[0]:
        raise InputError("the table needs at least one row, and columns of one length")
    with collector_at_rest():
        rows = list(map(list, zip(*columns, strict=True)))
    return Table("the table", list(map(str, source)), rows, list(range(1, len(rows) + 1)), decimal or ".")


def _texts(values: Any) -> list[str]:
    if hasattr(values, "isna"):
        values = values.astype(object).where(~values.isna(), None).tolist()
    return ["" if value is None or value != value else str(value).strip() for value in values]
