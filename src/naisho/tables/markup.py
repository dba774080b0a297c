"""GML and GraphML, through networkx's parsers."""

import re
from typing import Any

from naisho.errors import InputError
from naisho.tables.cells import number
from naisho.tables.links import NEGATIVE, WEIGHT_NAMES, Links

# The parsers forget where a link stood, so a refused weight is looked up again.
_WEIGHT = {
    ".gml": r'\bedge\s*\[[^\]]*?\b(?i:{name})\s+"?([^\s"\]]+)',
    ".graphml": r"<edge\b(?:(?!</edge>).){{0,2000}}?>\s*(-[^<\s]+)\s*</data>",
}


def read_markup(name: str, text: str, suffix: str, weighted: bool) -> Links:
    import networkx as nx

    try:
        if suffix == ".gml":
            # Only a multigraph may repeat a link.
            multiple = re.sub(r"\bmultigraph[ \t]+[01]\b", "", text, count=1)
            graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", multiple, count=1), label=None)
        else:
            graph = nx.parse_graphml(text, force_multigraph=True)
    except (nx.NetworkXError, SyntaxError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} cannot be read as {suffix[1:].upper()}: {str(error)[:200]}") from None
    links = [(str(u), str(v), graph.graph.get("edge_default", {}) | data) for u, v, data in graph.edges(data=True)]
    keys = {str(key).lower(): key for _, _, data in links for key in data}
    key = next((keys[name] for name in WEIGHT_NAMES if name in keys and weighted), None)

    def weight(source: str, target: str, data: dict[Any, Any]) -> float:
        value = number(str(data.get(key, 1)), ".")
        if value is not None and value >= 0:
            return value
        found = re.finditer(_WEIGHT[suffix].format(name=key), text, re.DOTALL)
        place = next((match.end(1) for match in found if number(match[1], ".") == value), None)
        line = "" if place is None else ", line " + str(text.count("\n", 0, place) + 1)
        problem = "is not a number" if value is None else NEGATIVE
        raise InputError(f'{name}{line}: "{str(data[key])[:40]}" on the link from {source} to {target} {problem}')

    nodes = {str(node): graph.graph.get("node_default", {}) | data for node, data in graph.nodes(data=True)}
    weights = [(u, v, weight(u, v, data)) for u, v, data in links]
    return Links(nodes, weights, True) if graph.is_directed() else Links(nodes, [], False, weights)
