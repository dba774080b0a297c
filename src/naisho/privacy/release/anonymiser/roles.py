"""What becomes of each column. None is published because it was forgotten."""

from collections.abc import Mapping, Sequence

from naisho.errors import InputError
from naisho.tables import Table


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
    return {role: [at for at in role_of if role_of[at] == role] for role in names}
