"""Label propagation: F ← αPF + (1 − α)Y, with a column for each class. Each node learns only its own class.

1. With `epsilon`, each node answers by randomised response over the classes and "no label". That is its Y.
2. Each node normalises its own row, and pulls its neighbours' scores. Classes share ciphertexts.
3. The trustees find each row's largest class on shares, and only its node learns which it is.

The result itself says something: a node with one neighbour reads that neighbour's label from it. So the
scenario must choose `epsilon`, which hides a label and whether there is one, or turn it off.

    naisho run infection
"""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import gmpy2
from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import Shares
from naisho.protocols import sharing
from naisho.protocols.graphs import casting, declaration, office, pool
from naisho.protocols.graphs.network import KEPT_BITS, Network
from naisho.protocols.graphs.pool import Pool
from naisho.protocols.graphs.routes import constant, in_step, keep_step
from naisho.protocols.graphs.samples import SAMPLES
from naisho.protocols.threshold import trustees
from naisho.protocols.threshold.trustees import Trustee
from naisho.randomness import Random, derive
from naisho.runtime import Cast, Disclosure, History, Model, Party, Request, Score
from naisho.tables import MISSING, Table, label_key

WEIGHT_BITS = 24
# Scores are compared to this many fraction bits. A class leads only by more than 2^−MARGIN_BITS, so a tie goes
# to the first class whatever the trustees' rounding did.
COMPARED_BITS, MARGIN_BITS = 61, 42
MAX_CLASSES = 1000
Epsilon = Annotated[float, Field(gt=0, le=100)] | Literal["off"]
LABEL = casting.Column("label", Table.texts)


class Data(casting.Data):
    # A table of id and label. A node that it leaves out, or leaves blank, has none.
    labels: str | None = None
    # For experiments: only this share of the labels is used, drawn by `seed`. The rest judge the result.
    known: float = Field(1, ge=0, le=1)
    seed: int = 0


class Choices(Model):
    alpha: float = Field(0.8, gt=0, lt=1)
    iterations: int = Field(30, ge=1, le=10_000)
    # Default: those in the labels, which then become public.
    classes: tuple[str | int, ...] = ()


class Params(Choices, casting.Params):
    epsilon: Epsilon | None = None


class Labelling(Choices, Network):
    epsilon: Epsilon
    passes = ("pull",)

    @property
    def step_bits(self) -> int:
        return WEIGHT_BITS

    @property
    def takes_table(self) -> bool:
        return True

    @property
    def scores(self) -> int:
        return len(self.classes)

    @cached_property
    def codes(self) -> dict[str, int]:
        """A class's number, from 1. No label is 0."""
        return {label_key(label): code for code, label in enumerate(("", *self.classes))}

    def code(self, label: Any) -> int:
        key = label_key("" if label is None else label)
        return self.codes[key if key in self.codes or key not in MISSING else ""]

    def accept_rest(self, value: dict[str, Any]) -> dict[str, Any]:
        try:
            return {key: (None, *self.classes)[self.code(value.get(key))] for key in ("label", "truth")}
        except KeyError:
            raise InputError("has a label that is not among params.classes") from None

    def answer(self, label: Any, random: Random) -> int:
        """Randomised response: the true answer is e^ε times as likely as each other."""
        if self.epsilon == "off":
            return self.code(label)
        precise = gmpy2.context(precision=256, round=gmpy2.RoundDown)
        odds = int(precise.floor(precise.mul_2exp(precise.exp(self.epsilon), 64)))
        return random.choose([odds if code == self.code(label) else 1 << 64 for code in range(self.scores + 1)])

    def row(self, links: dict[str, float]) -> dict[str, int]:
        return pool.normalised(links, self.alpha * 2**WEIGHT_BITS)

    @property
    def own_weight(self) -> int:
        return int((1 - self.alpha) * 2**WEIGHT_BITS)

    def words(self, answers: tuple[int, ...], value: int) -> list[tuple[int, ...]]:
        """The plaintexts of value × Y, by ciphertext and then by node."""
        codes = range(1, self.scores + 1)
        known = {answer: self.schedule.packed([value * (code == answer) for code in codes]) for answer in set(answers)}
        return list(zip(*(known[answer] for answer in answers), strict=True))


async def setup(me: Party, labelling: Labelling) -> Pool:
    inputs, pairs = await pool.assemble(me)
    answers = tuple(labelling.answer(own["label"], me.random) for own in inputs)
    outward, _ = await pool.connect(me, labelling, pairs, [labelling.row(own["links"]) for own in inputs])
    key = await trustees.learn_key(me, labelling)
    return Pool(outward, answers, tuple(constant(key, word) for word in labelling.words(answers, 1 << KEPT_BITS)))


async def node(me: Party, labelling: Labelling, state: Pool) -> Pool:
    own = labelling.words(state.own, labelling.own_weight << labelling.fraction_bits(me.round) - WEIGHT_BITS)
    scores = []
    for f, y in zip(state.scores, own, strict=True):
        async with in_step(me):
            scores.append(await state.pull(me, f, WEIGHT_BITS) + Shares(f.key.n, y))
    due = labelling.rescales_after(me.round)
    return replace(state, scores=await office.rescaled(me, labelling, scores) if due else tuple(scores))


async def finish(me: Party, labelling: Labelling, state: Pool) -> None:
    for name, code in zip(me.members, await office.results(me, labelling, state.scores), strict=True):
        me.require(0 <= code <= labelling.scores, "a trustee", "a share of no class")
        await me.output((None, *labelling.classes)[code], "class", name)


async def trustee(me: Party, labelling: Labelling, state: Trustee) -> None:
    await keep_step(me, labelling.schedule.words)
    await office.rescale_if_due(me, labelling, state)


async def conclude(me: Party, labelling: Labelling, state: Trustee) -> None:
    table = await office.shares(me, labelling, state)
    rows = office.scaled(table, COMPARED_BITS, 1 << labelling.fraction_bits(labelling.iterations))
    circle = await sharing.join(me.scope("classes"), state.pairs.members)
    codes = await sharing.largest(me.scope("classes"), circle, rows, 64, 1 << COMPARED_BITS - MARGIN_BITS)
    await office.deliver(me, state, codes)


def cast(request: Request) -> Cast:
    if request.params.epsilon is None:
        raise InputError('params.epsilon must be chosen: a number, or "off" if a result may show a neighbour\'s label')
    data, params, graph = request.data, request.params, casting.load(request)
    if data.labels:
        given = LABEL.read(request.folder / data.labels, graph, data.decimal)
    elif data.edges and data.edges not in SAMPLES:
        raise InputError("the scenario needs data.labels: a table of id and label")
    else:
        given = dict(graph.nodes(data="label"))
    missing = MISSING - set(map(label_key, params.classes))
    given = {name: label for name, label in given.items() if label and label_key(label) not in missing}
    if data.labels and not given:
        raise InputError(f"{Path(data.labels).name} gives no node a label")
    spellings = {label_key(label): label for label in sorted(given.values(), reverse=True)}
    classes = params.classes or tuple(spellings[key] for key in sorted(spellings))
    if not 0 < len(classes) <= MAX_CLASSES or len({"", *map(label_key, classes)}) <= len(classes):
        raise InputError(f"params.classes, or else the labels, must name from 1 to {MAX_CLASSES:,} different classes")
    labelling = casting.network(Labelling, request, graph, classes=classes)
    sharing.refuse_too_many(64 * len(graph) * len(classes), labelling.threshold + 1, "use fewer nodes or classes")
    names = [name for name in labelling.nodes if name in given]
    order = Random(derive(b"", "known labels", data.seed)).permutation(len(names))
    withheld = {names[at]: given.pop(names[at]) for at in order[round(data.known * len(names)) :]}
    return casting.cast(request, labelling, graph, {"label": given, "truth": withheld})


def twin(labelling: Labelling, history: History, random: Random) -> dict[str, dict[int, Any]]:
    """The same integers, never rounded. All of a node's scores are one number, so that this is quick."""
    rows = [labelling.row(links) for links in declaration.links_of(labelling, history)]
    bits = WEIGHT_BITS * labelling.iterations
    answers = {name: labelling.answer(history.inputs[name][0]["label"], random) for name in labelling.nodes}
    f = y = {name: gmpy2.mpz(1) << (bits + 1) * (answer - 1) if answer else 0 for name, answer in answers.items()}
    for shift in range(0, bits, WEIGHT_BITS):
        f = {
            name: sum(weight * f[other] for other, weight in row.items()) + (labelling.own_weight * y[name] << shift)
            for name, row in zip(labelling.nodes, rows, strict=True)
        }
    results = []
    for scores in f.values():
        leader, best = None, 0
        for at, label in enumerate(labelling.classes):
            if (value := scores >> (bits + 1) * at & (2 << bits) - 1) - best << MARGIN_BITS > 1 << bits:
                leader, best = label, value
        results.append(leader)
    return declaration.as_outputs(labelling, results)


def score(labelling: Labelling, history: History) -> Score:
    found = declaration.results_of(labelling, history.outputs)
    truths = [history.inputs[name][0]["truth"] for name in labelling.nodes]
    result: dict[str, Any] = {"nodes_reached": len(found) - found.count(None)}
    if wrong := [label != truth for label, truth in zip(found, truths, strict=True) if truth is not None]:
        result |= {"labels_withheld": len(wrong), "error_rate": sum(wrong) / len(wrong)}
    if labelling.epsilon == "off":
        result["equals_twin"] = found == declaration.results_of(labelling, twin(labelling, history, Random()))
    return Score(result)


def disclosures(labelling: Labelling) -> list[Disclosure]:
    if labelling.epsilon == "off":
        return declaration.disclosures(labelling, "its own class, which can GIVE AWAY A NEIGHBOUR'S LABEL")
    hidden = f"each other node's label, and whether it has one, is hidden with ε = {labelling.epsilon:g}"
    return declaration.disclosures(labelling, f"its own class, in which {hidden}")


PROTOCOL = declaration.graph_protocol(
    summary="Label prediction on a graph that nobody holds: each node learns its own class",
    version=1,
    roles=declaration.roles((setup, node, finish), trustee, conclude, LABEL),
    data=Data,
    params=Params,
    settings=Labelling,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
)
