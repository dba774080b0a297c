"""Pajek's .net files. networkx's own reader needs a line for every vertex, which Pajek does not."""

import re

from naisho.errors import InputError
from naisho.tables.cells import number
from naisho.tables.links import NEGATIVE, Link, Links

MAX_VERTICES = 5_000_000

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SECTIONS = ("*network", "*vertices", "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(name: str, text: str, weighted: bool) -> Links:
    nodes: dict[str, dict[str, str]] = {}
    arcs: list[Link] = []
    edges: list[Link] = []
    section, matrix_row = "", 0
    for line, content in enumerate(text.splitlines(), start=1):
        words = [quoted or bare for quoted, bare in _WORD.findall(content)]
        if not words or words[0].startswith(("%", "#")):
            continue
        try:
            if words[0].startswith("*"):
                section, matrix_row = words[0].lower(), 0
                if section in ("*partition", "*vector"):
                    break
                if section not in _SECTIONS:
                    raise ValueError(f'"{words[0][:40]}" is not a section of a Pajek network')
                if section == "*vertices":
                    nodes = {str(vertex): {} for vertex in range(1, _count(words) + 1)}
                continue
            if section == "*matrix":
                matrix_row += 1
                found = [(str(matrix_row), str(at), w) for at, w in enumerate(words, start=1) if number(w, ".") != 0]
            elif section.endswith("list"):
                found = [(words[0], other, "1") for other in words[1:]]
            elif section == "*vertices":
                nodes[_vertex(words[0], nodes)].update(zip(["label"], words[1:], strict=False))
                continue
            elif len(words) < 2:
                raise ValueError("a link needs two vertices")
            else:
                found = [(words[0], words[1], words[2] if words[2:] and not words[2].isalpha() else "1")]
            (edges if section.startswith("*edges") else arcs).extend(
                (_vertex(source, nodes), _vertex(target, nodes), _weight(weight) if weighted else 1.0)
                for source, target, weight in found
            )
        except ValueError as error:
            raise InputError(f"{name}, line {line}: {error}") from None
    return Links(nodes, arcs, bool(arcs), edges)


def _count(words: list[str]) -> int:
    if len(words) < 2 or not words[1].isdecimal() or int(words[1][:20]) > MAX_VERTICES:
        raise ValueError(f"*Vertices needs their number, which is at most {MAX_VERTICES:,}")
    return int(words[1])


def _vertex(word: str, nodes: dict[str, dict[str, str]]) -> str:
    if word not in nodes:
        raise ValueError(f'"{word[:40]}" is not one of the {len(nodes):,} vertices')
    return word


def _weight(word: str) -> float:
    weight = number(word, ".")
    if weight is None or weight < 0:
        raise ValueError(f'"{word[:40]}" {"is not a number" if weight is None else NEGATIVE}')
    return weight
