"""A graph written as one link to a row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from naisho.errors import InputError
from naisho.tables.cells import name_key
from naisho.tables.links import NEGATIVE, WEIGHT_NAMES, Links
from naisho.tables.reading import SAMPLE_ROWS, Row, numbered, read_rows, under_header, words_above_numbers
from naisho.tables.table import Table

END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("source", "destination"),
    ("source id", "target id"),
    ("fromnodeid", "tonodeid"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    *((f"{stem}{gap}1", f"{stem}{gap}2") for stem in ("id", "node", "user") for gap in ("", " ")),
)
# Source, target, weight and time. Anything wider is a matrix or a list of neighbours.
MAX_UNNAMED_COLUMNS = 4

# networkx.write_edgelist ends each line with a dictionary.
_DICTIONARY = re.compile(r"\{(?:'[^\r\n]*)?\}(?=[ \t]*\r?$)", re.MULTILINE)
_WEIGHT_ENTRY = re.compile(r"'weight': (?:np\.\w+\()?([^,})]+)")


def read_edge_list(path: Path, text: str | None, weighted: bool, columns: Sequence[str], decimal: str | None) -> Links:
    opening = (text or "")[:1000]
    if text and "{" in opening:
        text = _DICTIONARY.sub(lambda found: "".join(_WEIGHT_ENTRY.findall(found[0])[:1]), text)
    if text and opening.startswith("```"):
        text = re.sub(r"(?m)^```\w*", "", text)
    rows = read_rows(path, text, listing=True)
    # Matrix Market's first row is the size of the matrix.
    market = opening.startswith("%%MatrixMarket")
    table, (source, target, *weight) = _named(path, rows, columns, decimal) or _unnamed(path, rows[market:], decimal)
    sources, targets = table.texts(source), table.texts(target)
    if "" in sources:
        raise table.error(sources.index(""), source, "is not a node")
    if weight and "" in targets:
        for row, (end, cell) in enumerate(zip(targets, table.texts(weight[0]), strict=True)):
            if cell and not end:
                raise table.error(row, target, "is not a node, and the row has a weight")
    weights = _weights(table, weight[0]) if weight and weighted else [1.0] * len(table)
    ends = dict.fromkeys(chain.from_iterable(zip(sources, targets, strict=True)))
    links = [link for link in zip(sources, targets, weights, strict=True) if link[1]]
    directed = bool(re.search(r"^(# Directed|% asym|%%MatrixMarket.* general)", opening, re.MULTILINE))
    return Links({node: {} for node in ends if node}, links, directed)


def _named(path: Path, rows: list[Row], columns: Sequence[str], decimal: str | None) -> tuple[Table, list[int]] | None:
    """The table under a header that names the two ends, and the columns of source, target and any weight."""
    for at, (_, cells) in enumerate(rows[:SAMPLE_ROWS]):
        keys = set(map(name_key, cells))
        for names in [columns] if columns else END_NAMES:
            if keys >= set(map(name_key, names[:2])):
                table = under_header(path, cells, rows[at + 1 :], decimal)
                return table, [table.find(name) for name in [*names, *(n for n in WEIGHT_NAMES if n in keys)][:3]]
    if columns:
        raise InputError(f'{path.name} has no header with the columns "{columns[0]}" and "{columns[1]}"')
    return None


def _unnamed(path: Path, rows: list[Row], decimal: str | None) -> tuple[Table, list[int]]:
    above = words_above_numbers(rows, 3)
    body = rows[above:]
    table = under_header(path, numbered(["source", "target"], body) if body else [], body, decimal)
    advice = 'put the header "source,target" or "source,target,weight" above the links'
    if len(table.header) > MAX_UNNAMED_COLUMNS:
        raise InputError(f"{path.name} has {len(table.header)} columns, and is not a list of links; if it is, {advice}")
    if not any(table.texts(1)):
        raise InputError(f"{path.name} has no row with two nodes")
    if above and len(rows[above - 1][1]) >= len(table.header):
        # A header of the owner's own words: only a column that is called a weight is one.
        header = list(map(name_key, rows[above - 1][1]))[: len(table.header)]
        return table, [0, 1, *(header.index(name) for name in WEIGHT_NAMES if name in header[2:])]
    first = set(table.rows[0][:2])
    if len(table.header) == 2 and not any(node[:1].isdigit() for node in first):
        others = [node for row in table.rows[1:] for node in row]
        if first.isdisjoint(others) and len(set(others)) < len(others):
            raise InputError(f"{path.name}, row {table.lines[0]} may be a header or a link; {advice}")
    return table, [0, 1, 2][: len(table.header)]


def _weights(table: Table, column: int) -> list[float]:
    """A link without a weight has weight 1. Ids have no say in what the decimal mark is."""
    cells = [[text or "1"] for text in table.texts(column)]
    table = replace(table, header=[table.header[column]], rows=cells)
    weights = table.numbers(0)
    if min(weights) < 0:
        raise table.error(next(row for row, weight in enumerate(weights) if weight < 0), 0, NEGATIVE)
    return weights
