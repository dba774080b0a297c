"""From a graph file in any of the usual formats to a networkx graph."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from naisho.errors import InputError
from naisho.tables.edge_lists import read_edge_list
from naisho.tables.links import Links
from naisho.tables.markup import read_markup
from naisho.tables.pajek import read_pajek
from naisho.tables.reading import is_sheet, read_text, reading

if TYPE_CHECKING:
    import networkx as nx


def read_graph(
    path: Path | str,
    directed: bool | None = None,
    *,
    weighted: bool = True,
    columns: Sequence[str] = (),
    decimal: str | None = None,
    exact_names: bool = False,
) -> nx.Graph:
    """Read an edge list, GML, GraphML or Pajek file, gzipped or not, as a `Graph` or a `DiGraph`.

    Nodes are text, in order of first appearance, and every link has a float "weight", which is 1 if the file gives none
    or `weighted` is false. `directed=None` takes the file's word, and an edge list that says nothing is undirected.
    `columns` names an edge list's source, target and, if there are three, weight. An edge list with two names that
    differ only in letter case may mean one node or two, and is refused unless `exact_names` says two.

    As in networkx: self-loops, isolated nodes and all components are kept; a repeated link is one link with the last
    weight; an undirected edge listed both ways is one edge; and an undirected file read as directed has both arcs.
    GML and Pajek nodes are called by their labels if each has its own, and their numbers are then the attribute "id".
    """
    import networkx as nx

    path = Path(path)
    if len(columns) not in (0, 2, 3):
        raise InputError("the columns of an edge list are a source, a target and perhaps a weight")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with reading(path):
        if suffix == ".gml":
            links = _by_label(read_markup(path.name, read_text(path), suffix, weighted))
        elif suffix in (".graphml", ".xml"):
            links = read_markup(path.name, read_text(path), ".graphml", weighted)
        elif suffix in (".net", ".paj", ".pajek"):
            links = _by_label(read_pajek(path.name, read_text(path), weighted))
        else:
            links = read_edge_list(path, None if is_sheet(path) else read_text(path), weighted, columns, decimal)
            if not exact_names:
                _refuse_two_spellings(path.name, links)
        if not links.nodes:
            raise InputError(f"{path.name} has no nodes")
        graph = nx.DiGraph() if (links.directed if directed is None else directed) else nx.Graph()
        graph.add_nodes_from(links.nodes.items())
        graph.add_weighted_edges_from(links.arcs + links.edges)
        if graph.is_directed():
            graph.add_weighted_edges_from((target, source, weight) for source, target, weight in links.edges)
    return graph


def _refuse_two_spellings(file: str, links: Links) -> None:
    first: dict[str, str] = {}
    for name in links.nodes:
        if (other := first.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f'{file} has both "{other[:40]}" and "{name[:40]}". If they are one node, spell them alike; '
                "if they are two, set exact_names (for an audit, --exact-names)"
            )


def _by_label(links: Links) -> Links:
    names = {node: str(data.get("label", "")) for node, data in links.nodes.items()}
    if len(set(names.values()) - {""}) < len(names):
        return links
    arcs, edges = ([(names[u], names[v], weight) for u, v, weight in some] for some in (links.arcs, links.edges))
    return Links({names[node]: data | {"id": node} for node, data in links.nodes.items()}, arcs, links.directed, edges)
