"""What becomes of each column. None is published because it was forgotten."""

from collections.abc import Mapping, Sequence

from naisho.errors import InputError
from naisho.tables import Table
from naisho.tables.reading import SEPARATORS


def assign_roles(table: Table, names: Mapping[str, Sequence[str]], drop_others: bool) -> dict[str, list[int]]:
    """From the names of each role's columns to their places."""
    role_of: dict[int, str] = {}
    for role, columns in names.items():
        for name in columns:
            if (other := role_of.setdefault(table.find(name), role)) != role:
                raise InputError(f'"{name}" is given two roles, {other} and {role}')
    forgotten = [name or f"column {at + 1}" for at, name in enumerate(table.header) if at not in role_of]
    if forgotten and not drop_others:
        raise InputError(
            f"{table.name} has columns with no role: {', '.join(forgotten[:30])}; name each in --quasi, --sensitive, "
            "--keep or --drop, or say --drop-others"
        )
    _check_no_row_is_swallowed(table, [at for at, role in role_of.items() if role != "drop"])
    return {role: [at for at in role_of if role_of[at] == role] for role in names}


def _check_no_row_is_swallowed(table: Table, published: list[int]) -> None:
    """A stray quote makes one cell of the rows that follow, and they would be published whole."""
    gaps = max(1, len(table.header) - 1)
    for row in [0, *(row for row in range(1, len(table)) if table.lines[row] - table.lines[row - 1] > 1)]:
        for at in published:
            if any(line.count(mark) == gaps for line in table.rows[row][at].splitlines()[1:] for mark in SEPARATORS):
                raise table.error(row, at, "runs on over whole rows; is a closing quote missing?")
