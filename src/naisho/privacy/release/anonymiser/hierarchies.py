"""Generalisation hierarchies in ARX's format: a row for each value, from the value itself to its most general form."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from naisho.errors import InputError
from naisho.privacy.release.anonymiser.columns import Column, Level, usual_spellings
from naisho.privacy.release.arrays import encode
from naisho.tables import Table, label_key, read_table
from naisho.tables.cells import name_key

Hierarchy = Path | str | Sequence[Sequence[Any]]
Hierarchies = Path | str | Mapping[str, Hierarchy]


def hierarchies_in(folder: Path, names: Sequence[str]) -> dict[str, Hierarchy]:
    """The files that are called COLUMN.csv or, as ARX's are, SOMETHING_hierarchy_COLUMN.csv."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    tables = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx")]
    files = {name_key(path.stem).rpartition("hierarchy ")[2]: path for path in tables}
    found: dict[str, Hierarchy] = {name: files[name_key(name)] for name in names if name_key(name) in files}
    if not found:
        raise InputError(f"{folder} has no hierarchy for any quasi-identifier, such as {names[0]}.csv")
    return found


def tree_column(table: Table, at: int, hierarchy: Hierarchy | None) -> Column:
    """Without a hierarchy, a value is either itself or "*"."""
    texts = table.texts(at)
    values = sorted(set(texts))
    name, paths = _paths([[value] for value in values] if hierarchy is None else hierarchy, table.header[at])
    exact, loose = ({key(path[0]): path for path in paths} for key in (str, label_key))
    path_of = {}
    for value in values:
        if (path := exact.get(value) or loose.get(label_key(value))) is None:
            raise table.error(texts.index(value), at, f"is not in {name}; add a row for it there")
        path_of[value] = path
    # From the root down, so that the values under each node lie together.
    used = sorted(set(path_of.values()), key=lambda path: path[::-1])
    _check_tree(name, used)
    levels = []
    for labels in [*zip(*used, strict=True), *[("*",) * len(used)] * (len({path[-1] for path in used}) > 1)]:
        node_of = {label: node for node, label in enumerate(dict.fromkeys(labels))}
        levels.append(Level(encode(labels, node_of), list(node_of)))
    code_of = dict(zip(used, range(len(used)), strict=True))
    codes = encode(texts, {value: code_of[path] for value, path in path_of.items()})
    return Column(table.header[at], codes, levels[0].labels, levels=levels)


def _paths(hierarchy: Hierarchy, column: str) -> tuple[str, list[tuple[str, ...]]]:
    if isinstance(hierarchy, str | os.PathLike):
        table = read_table(Path(hierarchy), header=False)
        name, paths = table.name, list(map(tuple, table.rows))
    else:
        name, paths = f'the hierarchy of "{column}"', [tuple(map(str, path)) for path in hierarchy]
    if len({len(path) for path in paths}) != 1 or not paths[0]:
        raise InputError(f"{name} needs rows of one length")
    values, *levels = zip(*paths, strict=True)
    paths = list(zip(values, *(map(usual_spellings(labels).__getitem__, labels) for labels in levels), strict=True))
    _check_tree(name, [(path[0], " > ".join(path[1:])) for path in paths])
    return name, paths


def _check_tree(name: str, paths: Sequence[tuple[str, ...]]) -> None:
    parents: dict[tuple[int, str], str] = {}
    for path in paths:
        if path[0] and len(path) > 1 and not path[-1] and any(other[-1] for other in paths):
            raise InputError(f'{name}: the row of "{path[0]}" has fewer levels than the others')
        for level, parent in enumerate(path[1:]):
            if (other := parents.setdefault((level, path[level]), parent)) != parent:
                raise InputError(f'{name} is not a tree: "{path[level]}" is under both "{other}" and "{parent}"')
