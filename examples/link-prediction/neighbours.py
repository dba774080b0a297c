"""Link prediction: how many neighbours do u and v have in common, in the union of two private graphs?

Alice and Bob each have an undirected graph on the same public nodes. A round scores one public pair. Write a_u for
the bit "Alice links u to w", and b_u for Bob's. The union has that link if b_u + (1 − b_u) a_u is 1, so w counts

    b_u b_v  +  (1 − b_u) b_v · a_u  +  b_u (1 − b_v) · a_v  +  (1 − b_u)(1 − b_v) · a_u a_v.

1. Alice sends a_u, a_v and a_u a_v for every w, encrypted.
2. The sum over w is linear in those, so Bob works it out under her key, and returns one ciphertext.
3. Alice decrypts the count, and tells Bob.

    naisho run examples/link-prediction/scenario.toml
"""

import neighbours_pb2 as pb
import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import Ciphertext, Plain, PublicKey
from naisho.runtime import Cast, Cost, Disclosure, Model, Protocol, Role, Score, message
from naisho.tables import read_graph, read_table


@message(pb.Links)
class Links:
    key: PublicKey
    bits: Ciphertext


@message(pb.Hidden)
class Hidden:
    count: Ciphertext


@message(pb.Told)
class Told:
    count: int


class Settings(Model):
    nodes: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]


async def own_bits(me, settings):
    """For u, then v: a bit for each node."""
    return [np.isin(settings.nodes, neighbours).astype(int) for neighbours in await me.input()]


async def make_key(me, settings):
    return me.generate_key()


async def alice(me, settings, key):
    a_u, a_v = await own_bits(me, settings)
    await me.send("bob", Links(key.public, key.encrypt(np.concatenate([a_u, a_v, a_u * a_v]), bound=1)))
    hidden = (await me.receive("bob", Hidden)).count
    me.require(hidden.is_integer_under(key.public) and hidden.scalar, "bob", "something other than a count")
    await me.send("bob", told := Told(key.decrypt(hidden)))
    await me.output(told.count, "common_neighbours")
    return key


async def bob(me, settings):
    b_u, b_v = await own_bits(me, settings)
    bits, size = (await me.receive("alice", Links)).bits, len(settings.nodes)
    me.require(len(bits) == 3 * size and bits.limit == 1, "alice", "other than three bits for each node")
    factors = np.concatenate([(1 - b_u) * b_v, b_u * (1 - b_v), (1 - b_u) * (1 - b_v)])
    await me.send("alice", Hidden(Plain(factors, bound=1) @ bits + Plain(b_u @ b_v, bound=size)))
    await me.output((await me.receive("alice", Told)).count, "common_neighbours")


class Data(Model):
    # Public: a table with the column "id", and one with "source" and "target".
    nodes: str
    pairs: str
    # Private. Without them, each owner gives its own graph to `naisho submit --table`.
    graphs: dict[str, str] = Field(default_factory=dict)


def accept(settings, value):
    known = set(settings.nodes)
    match value:
        case [list(of_u), list(of_v)] if all(isinstance(name, str) and name in known for name in of_u + of_v):
            return value
    raise InputError("is not two lists of nodes: the neighbours of u, and those of v")


def read(settings, parties, files, decimal=None):
    """An owner's input for each round: the neighbours of u, and those of v."""
    if len(files) != 1:
        raise InputError("an owner has one graph")
    graph = read_graph(files[0], directed=False, weighted=False, exact_names=True)
    if strangers := set(graph).difference(settings.nodes):
        raise InputError(f'{files[0].name} has the node "{min(strangers)}", which is not among data.nodes')
    rounds = ([sorted(set(graph.adj.get(end, ())) - set(pair)) for end in pair] for pair in settings.pairs)
    return {parties[0]: dict(enumerate(rounds, 1))}


def cast(request):
    data, inputs = request.data, {}
    nodes, pairs = read_table(request.folder / data.nodes, ["id"]), read_table(request.folder / data.pairs, ["source"])
    names = dict.fromkeys(nodes.texts(nodes.find("id")))
    for column in (ends := [pairs.find("source"), pairs.find("target")]):
        for row, name in enumerate(pairs.texts(column)):
            if name not in names:
                raise pairs.error(row, column, "is not among data.nodes")
    settings = Settings(nodes=tuple(names), pairs=tuple(zip(*map(pairs.texts, ends), strict=True))[: request.rounds])
    if set(data.graphs) not in (set(), {"alice", "bob"}):
        raise InputError("data.graphs has a file for alice and one for bob")
    for owner, file in data.graphs.items():
        inputs |= read(settings, [owner], [request.folder / file])
    return Cast({"alice": "alice", "bob": "bob"}, settings, inputs, len(settings.pairs))


def twin(settings, history, random):
    counts = {}
    for number in range(1, history.rounds + 1):
        (a_u, a_v), (b_u, b_v) = history.inputs["alice"][number], history.inputs["bob"][number]
        counts[number] = len({*a_u, *b_u} & {*a_v, *b_v})
    return {"alice": counts, "bob": counts}


def score(settings, history):
    pairs, counts = [" and ".join(pair) for pair in settings.pairs], list(history.outputs["alice"].values())
    best = counts.index(max(counts))
    return Score(
        {"likeliest_link": pairs[best], "its_common_neighbours": counts[best]}, {"pair": pairs, "count": counts}
    )


PROTOCOL = Protocol(
    summary="Common neighbours in the union of two private graphs",
    version=1,
    roles={"alice": Role(alice, make_key, accept=accept, read=read), "bob": Role(bob, accept=accept, read=read)},
    schema=[pb.DESCRIPTOR],
    data=Data,
    settings=Settings,
    cast=cast,
    disclosures=lambda settings: (
        [
            Disclosure((owner,), "each pair's count; many counts about the same nodes can imply the other's links")
            for owner in ("alice", "bob")
        ]
        + [Disclosure((), "the nodes and the pairs")]
    ),
    twin=twin,
    score=score,
    cost=lambda settings, plan: Cost(3, 3 * len(settings.nodes) + 1, 750 * len(settings.nodes)),
)
