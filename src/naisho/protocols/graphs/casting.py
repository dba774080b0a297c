"""From a scenario's [data], or an owner's own files, to the nodes and their inputs.

A node's input is {"links": {name: weight}}, with what its protocol adds.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal, TypeVar

from naisho.errors import InputError, nearest
from naisho.protocols.graphs import costs
from naisho.protocols.graphs.network import LIGHTEST, NODE, SHUFFLER, SORTER, Network, Shape
from naisho.protocols.graphs.samples import SAMPLES
from naisho.protocols.threshold import trustees
from naisho.runtime import Cast, Model, Request
from naisho.tables import NoRowsError, Table, label_key, read_graph, read_table

N = TypeVar("N", bound=Network)

MAX_NODES = 200_000
# What the relays carry in one message.
MAX_PAIRS = 300_000


class Data(Model):
    edges: str | None = None
    directed: bool | None = None
    # The source, target and weight columns of an edge list.
    columns: tuple[str, ...] = ()
    # Further nodes, which may have no link: their names, or a table with a column "id". With no `edges`, all nodes.
    nodes: tuple[str, ...] | str = ()
    decimal: Literal[".", ","] | None = None
    # "Ann" and "ann" in an edge list are two nodes, and not a slip.
    exact_names: bool = False


class Params(Shape, trustees.TrustParams):
    pass


@dataclass(frozen=True)
class Column:
    """What a second table gives each node: a label, or a share of the teleport."""

    name: str
    cells: Callable[[Table, int], Sequence[Any]]

    def read(self, path: Path, graph: Any, decimal: str | None) -> dict[str, Any]:
        """A node that is listed only here is added to the graph."""
        table, spellings = read_table(path, ["id", self.name], decimal, header=None), _spellings(graph)
        if table.header[2:3] == ["3"]:
            raise InputError(
                f'{table.name} has more than two columns, so it needs a header with "id" and "{self.name}"'
            )
        at, column = table.find("id"), table.find(self.name)
        names = [name if name in graph else spellings.get(label_key(name), name) for name in table.texts(at)]
        if len(graph) and not any(name in graph for name in names):
            raise InputError(f'no id in {table.name}, such as "{names[0][:40]}", is a node of the graph')
        if (
            len(graph)
            and names[0] not in graph
            and table.lines[0] == 1
            and table.texts(column).count(table.rows[0][column]) == 1
        ):
            raise table.error(0, at, f'is no node; if this row is a header, write it as "id,{self.name}"')
        values: dict[str, Any] = {}
        for row, (name, value) in enumerate(zip(names, self.cells(table, column), strict=True)):
            if not name or values.setdefault(name, value) != value:
                raise table.error(row, at, f"is listed with another {self.name} above" if name else "is no id")
        graph.add_nodes_from(values)
        return values


def _spellings(graph: Any) -> dict[str, str]:
    """Nodes by another way to write them, such as "2.0" for "2"; or by number, where GML or Pajek gave them labels."""
    keys = Counter(map(label_key, graph))
    numbered = {label_key(number): name for name, number in graph.nodes(data="id") if number}
    return numbered | {label_key(name): name for name in graph if keys[label_key(name)] == 1}


def load(request: Request) -> Any:
    import networkx as nx

    data = request.data
    if data.edges in SAMPLES:
        graph = SAMPLES[data.edges]()
        graph = graph.to_directed() if data.directed else graph
    elif data.edges:
        graph = read_graph(
            request.folder / data.edges,
            data.directed,
            weighted=request.params.weighted,
            columns=data.columns,
            decimal=data.decimal,
            exact_names=data.exact_names,
        )
    elif data.nodes:
        graph = nx.DiGraph() if data.directed else nx.Graph()
    else:
        raise InputError("the scenario needs data.edges; or data.nodes alone, and each owner then brings its links")
    if isinstance(data.nodes, str):
        table = read_table(request.folder / data.nodes, ["id"], header=None)
        graph.add_nodes_from(filter(None, table.texts(table.find("id"))))
    else:
        graph.add_nodes_from(data.nodes)
    return graph


def network(kind: type[N], request: Request, graph: Any, **more: Any) -> N:
    params, count = request.params, len(graph)
    if count > MAX_NODES:
        raise InputError(f"the graph has {count:,} nodes, above the limit of {MAX_NODES:,}")
    if (params.model == "link-unaware") != (params.max_degree is not None):
        raise InputError("the link-unaware model, and no other, needs params.max_degree: a public bound on out-links")
    if count * (params.max_degree or 0) > MAX_PAIRS:
        raise InputError(f"nodes × params.max_degree is above {MAX_PAIRS:,}; a graph like this needs another model")
    # The names are public, and their order in an edge list would show the links.
    nodes = sorted(graph, key=lambda name: (len(name), name) if name.isdecimal() else (float("inf"), name))
    given = {name: value for name, value in params if name in kind.model_fields} | trustees.agreed(request) | more
    settings = kind(**given, nodes=tuple(nodes), directed=graph.is_directed(), key_bits=request.key_bits)
    if not settings.schedule.every:
        raise InputError(f"an iteration adds {settings.step_bits} bits to a score, which needs a larger key_bits")
    return settings


def cast(request: Request, settings: Network, graph: Any, extras: Mapping[str, Mapping[str, Any]]) -> Cast:
    """`extras` holds, for each further key of an input, its value by node."""
    relays = {SHUFFLER: SHUFFLER, SORTER: SORTER} if settings.model == "link-unaware" else {}
    if taken := [name for name in relays if name in graph]:
        raise InputError(f'a node may not be called "{taken[0]}", as a relay is')
    roles = trustees.roles(request, dict.fromkeys(settings.nodes, NODE) | relays)
    if not request.data.edges:
        return Cast(roles, settings, {}, settings.iterations)
    given = inputs(settings, graph, settings.nodes, extras)
    return Cast(roles, settings, given, settings.iterations, cost=partial(costs.cost, settings, given))


def inputs(
    settings: Network, graph: Any, names: Sequence[str], extras: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[int, Any]]:
    found = {}
    for name in names:
        links = {other: link["weight"] for other, link in graph.adj[name].items()} if name in graph else {}
        try:
            value = {"links": links} | {key: by_node[name] for key, by_node in extras.items() if name in by_node}
            found[name] = {0: accept(settings, value)}
        except InputError as problem:
            raise InputError(f'node "{name}" {problem}') from None
    return found


def accept(settings: Network, value: Any) -> dict[str, Any]:
    """The error completes a sentence about the node."""
    if not isinstance(value, dict) or not isinstance(value.get("links"), dict):
        raise InputError('is not of the form {"links": {NAME: WEIGHT}}')
    raw, links = settings.weighted and settings.uses_raw_weights, {}
    low, high = (LIGHTEST * settings.max_weight, settings.max_weight) if raw else (0, 1e100)
    for name, weight in value["links"].items():
        if name not in settings.places:
            raise InputError(f'has a link to "{name}", which is no node')
        if not isinstance(weight, Real) or not (low <= float(weight) <= high or weight == 0):
            advice = "; set params.max_weight to suit" if raw else ""
            raise InputError(f'has a link to "{name}" whose weight is not from {low:.3g} to {high:g}{advice}')
        if weight or not settings.weighted:
            links[name] = float(weight) if settings.weighted else 1.0
    if len(links) > (settings.max_degree or len(links)):
        raise InputError(f"has {len(links)} links, and params.max_degree is {settings.max_degree}")
    accepted = {"links": links} | settings.accept_rest(value)
    for key in value.keys() - accepted.keys():
        raise InputError(f'has the unknown key "{key}"; {nearest(key, accepted)}')
    return accepted


def own_files(
    column: Column | None, settings: Network, parties: Sequence[str], files: Sequence[Path], decimal: str | None
) -> dict[str, dict[int, Any]]:
    """An owner's links and then, if the protocol has one, its second table. Other nodes' rows are not used."""
    if len(files) != 1 + (needed := bool(column and settings.takes_table)):
        what = f", and then one of its nodes' id and {column.name}" if needed and column else ""
        raise InputError(f"give one file of this host's links{what}")
    import networkx as nx

    graph, extras = nx.Graph(), {}
    # A node may well have no link, or no label.
    with suppress(NoRowsError):
        graph = read_graph(files[0], settings.directed, weighted=settings.weighted, decimal=decimal, exact_names=True)
        if not any(name in graph for name in parties):
            raise InputError(f"{files[0].name} names no node of this host, such as {parties[0]}")
    graph.add_nodes_from(settings.nodes)
    with suppress(NoRowsError):
        extras = {column.name: column.read(files[1], graph, decimal)} if column and needed else {}
    for name in graph.nodes - settings.nodes:
        raise InputError(f'these files name "{name}", which is no node; {nearest(name, settings.nodes)}')
    return inputs(settings, graph, parties, extras)
