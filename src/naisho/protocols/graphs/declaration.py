"""What the graph protocols declare alike."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scipy.sparse import csr_array

from naisho.protocols.graphs import casting, office, relays
from naisho.protocols.graphs.network import NODE, SHUFFLER, SORTER, Network
from naisho.protocols.threshold import trustees
from naisho.protocols.threshold.trustees import TRUSTEE, Trustee
from naisho.runtime import Disclosure, History, Party, Protocol, Role
from naisho.v1 import axy_pb2, graphs_pb2, sharing_pb2, threshold_pb2

graph_protocol = partial(
    Protocol,
    schema=[graphs_pb2.DESCRIPTOR, threshold_pb2.DESCRIPTOR, sharing_pb2.DESCRIPTOR, axy_pb2.DESCRIPTOR],
    secret_traffic=True,
)

LINKS_TO_IT = {
    "weight-aware": "which nodes link to it, and how strongly",
    "link-aware": "which hosts have a link to it, and not how strong",
    "link-unaware": "nothing of the links to it",
}


def roles(
    node: tuple[Any, Any, Any], act: Callable[..., Any], conclude: Callable[..., Any], column: casting.Column | None
) -> dict[str, Role]:
    """`node` is its set-up, iteration and finish. The acting trustees `act` in each iteration, and `conclude`."""

    async def trustee(me: Party, network: Network, state: Trustee) -> Trustee:
        if me.name in state.pairs.members:
            await act(me, network, state)
        return state

    async def finish(me: Party, network: Network, state: Trustee) -> None:
        await trustees.leave_office(me, network, state)
        if me.name in state.pairs.members and me.round > network.iterations:
            await conclude(me, network, state)

    setup, play, take_result = node

    async def last(me: Party, network: Network, state: Any) -> None:
        # A run that was stopped early gives no result, which would be an earlier iteration's.
        if me.round > network.iterations:
            await take_result(me, network, state)

    return {
        NODE: Role(
            play, setup, last, casting.accept, pooled=True, input_once=True, read=partial(casting.own_files, column)
        ),
        TRUSTEE: Role(trustee, office.setup, finish, inherits=True, apart=True),
        **relays.ROLES,
    }


def disclosures(network: Network, node_learns: str, trustee_learns: str = "nothing") -> list[Disclosure]:
    model = "link-aware" if network.model == "weight-aware" and not network.tells_weights else network.model
    found = [Disclosure((NODE,), f"{node_learns}; {LINKS_TO_IT[model]}"), Disclosure((TRUSTEE,), trustee_learns)]
    if model == "link-unaware":
        found += [
            Disclosure((SHUFFLER,), "nothing"),
            Disclosure((SORTER,), "for each node, the number of links to it plus a random number of dummies"),
            Disclosure((SHUFFLER, SORTER), "every link, among the dummies", forbidden=True),
        ]
    totals = "" if model == "link-unaware" else ", which follow the number of links between hosts"
    known = "the nodes' names and hosts, the settings, how long each round took"
    public = Disclosure((), f"{known}, and the total messages and bytes{totals}")
    return [*found, *trustees.disclosures(network), public]


def links_of(network: Network, history: History) -> list[dict[str, float]]:
    return [history.inputs[name][0]["links"] for name in network.nodes]


def results_of(network: Network, outputs: Any) -> list[Any]:
    return [outputs[name][network.iterations + 1] for name in network.nodes]


def as_outputs(network: Network, results: list[Any]) -> dict[str, dict[int, Any]]:
    """Each node's result, as its output in the closing round."""
    return {name: {network.iterations + 1: value} for name, value in zip(network.nodes, results, strict=True)}


def matrix_of(network: Network, history: History) -> Any:
    rows, count = links_of(network, history), len(network.nodes)
    ends = [at for at, row in enumerate(rows) for _ in row], [network.places[name] for row in rows for name in row]
    return csr_array(([weight for row in rows for weight in row.values()], ends), (count, count), float)


def leaders(network: Network, scores: Any) -> dict[str, float]:
    ranked = sorted(zip(network.nodes, scores, strict=True), key=lambda pair: -pair[1])
    return {name: round(float(score), 6) for name, score in ranked[:5]}
