"""Node "a" has the same links in both graphs, and so does the count of all links. The rest differs."""

import json
from concurrent.futures import Future
from contextlib import closing
from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import SimpleNamespace

import networkx as nx
import pytest
from consortium import Consortium
from scipy.stats import kstest
from staging import graph_scenario, simulate, view, wait_until

import naisho
from naisho.errors import RunError
from naisho.paillier import Ciphertext, Packed, Shares
from naisho.protocols.graphs import office, routes
from naisho.randomness import Random
from naisho.runtime.conductor import Conductor
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.stage import Stage
from naisho.runtime.transports.service import Service

SHARED = [("a", "b", 2), ("c", "a", 3)]
GRAPHS = [
    [*SHARED, ("b", "c", 1), ("b", "d", 5), ("b", "e", 1), ("d", "e", 1)],
    [*SHARED, ("c", "b", 9), ("e", "d", 1), ("d", "c", 4), ("e", "b", 2)],
]
MODELS = [{"model": "weight-aware"}, {"model": "link-aware"}, {"model": "link-unaware", "max_degree": 3}]
SHORT = {
    "pagerank": {"tolerance": 0.1},
    "hits": {"iterations": 4},
    "label-propagation": {"iterations": 6, "epsilon": 1},
}


def described(tmp_path, links, protocol="pagerank", hosts=None, **params):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(links)
    labels = {"a": "x", "e": "y"} if "label" in protocol else None
    return graph_scenario(tmp_path, protocol, graph, hosts, labels, **SHORT[protocol], **params)


def received(result, party):
    return [step for step in view(result, party)[0] if step.effect == "received"]


def form(value):
    """All of a message but what looks random. A ciphertext that has no randomiser is read."""
    if isinstance(value, Ciphertext):
        integers = value.key.ring.store(value.residues)
        return len(value), value.limit, len(set(integers)), [c // value.key.n for c in integers if c % value.key.n == 1]
    if isinstance(value, routes.Linked):
        return value
    if isinstance(value, Shares | bytes | tuple):
        return len(value)
    return [form(getattr(value, field.name)) for field in fields(value)] if is_dataclass(value) else None


def assert_a_node_and_a_trustee_learn_nothing(tmp_path, protocol, model):
    runs = [simulate(described(tmp_path, links, protocol, **model)) for links in GRAPHS]
    for party in ("a", "trustee-1", "trustee-2", *(["shuffler"] if "max_degree" in model else [])):
        one, other = ([(s.round, s.scope, s.peer, form(s.value)) for s in received(run, party)] for run in runs)
        assert one == other
    # No ciphertext is seen twice, in one message or in two, so none can be followed through a party.
    parties = ["a", "trustee-2", *(["shuffler", "sorter"] if "max_degree" in model else [])]
    sent = [s.value for party in parties for s in received(runs[0], party) if isinstance(s.value, Ciphertext)]
    integers = [c for value in sent for c in value.key.ring.store(value.residues)]
    assert len(set(integers)) == len(integers) > 10


@pytest.mark.parametrize("protocol", SHORT)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_a_node_and_a_trustee_learn_nothing(tmp_path, protocol, model):
    assert_a_node_and_a_trustee_learn_nothing(tmp_path, protocol, model)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_that_check_catches_missing_sealing(tmp_path, monkeypatch, model):
    monkeypatch.setattr(Ciphertext, "seal", lambda self: self)
    with pytest.raises(AssertionError):
        assert_a_node_and_a_trustee_learn_nothing(tmp_path, "pagerank", model)


@pytest.mark.parametrize(("model", "told"), list(zip(MODELS, [True, False, None], strict=True)))
def test_a_node_hears_of_a_link_and_its_weight_only_as_the_model_says(tmp_path, model, told):
    steps = received(simulate(described(tmp_path, GRAPHS[0], **model)), "a")
    assert [bool(s.value.weights) for s in steps if isinstance(s.value, routes.Linked)] == [told] * (told is not None)
    assert {step.peer for step in steps} & set("bcde") == (set() if told is None else {"c"})


def assert_what_a_trustee_opens_is_masked(tmp_path, monkeypatch):
    """The first trustee's share is what it decrypted less its own mask."""
    result, tables, shares = (
        simulate(described(tmp_path, GRAPHS[0], hosts=2), **{"params.tolerance": 1e-9}),
        [],
        office.shares,
    )

    async def spy(me, network, state):
        tables.append((network.schedule.width, await shares(me, network, state)))
        return tables[-1][1]

    monkeypatch.setattr(office, "shares", spy)
    view(result, "trustee-1")
    ratios = [share / 2 ** (width - 5) for width, table in tables for [share] in table]
    assert len(ratios) > 50 and kstest(ratios, "uniform").pvalue > 0.001


def test_what_a_trustee_opens_is_masked(tmp_path, monkeypatch):
    assert_what_a_trustee_opens_is_masked(tmp_path, monkeypatch)


def test_that_check_catches_a_missing_mask(tmp_path, monkeypatch):
    bits = Random.bits
    monkeypatch.setattr(Random, "bits", lambda random, count: 0 if count == 510 - 5 else bits(random, count))
    with pytest.raises(AssertionError):
        assert_what_a_trustee_opens_is_masked(tmp_path, monkeypatch)


def assert_the_sorter_cannot_tell_a_source(tmp_path):
    """In a ring, node i links to i + 1, so the addresses in their first order would follow their positions."""
    links = [(str(node), str((node + 1) % 100), 1) for node in range(100)]
    result = simulate(described(tmp_path, links, hosts=2, model="link-unaware", max_degree=1))
    steps, [key] = view(result, "sorter")
    [addresses] = [key.decrypt(step.value) for step in steps if isinstance(step.value, Packed)]
    assert sorted(addresses) == list(range(100))
    assert kstest([(address - at) % 100 / 100 for at, address in enumerate(addresses)], "uniform").pvalue > 0.001


def test_the_sorter_cannot_tell_a_source(tmp_path):
    assert_the_sorter_cannot_tell_a_source(tmp_path)


def test_that_check_catches_a_missing_shuffle(tmp_path, monkeypatch):
    monkeypatch.setattr(Random, "permutation", lambda random, count: list(range(count)))
    with pytest.raises(AssertionError):
        assert_the_sorter_cannot_tell_a_source(tmp_path)


def assert_the_runner_learns_no_degree(tmp_path, monkeypatch, model):
    statuses, accept, public = [], Conductor.accept, []
    monkeypatch.setattr(Conductor, "accept", lambda self, *told: statuses.append(told) or accept(self, *told))
    for at, links in enumerate(GRAPHS):
        with Consortium(tmp_path / str(at), described(tmp_path, links, **model)) as group:
            group.in_memory()
            naisho.replay(group.root)
            entries = [json.loads(line)["entry"] for line in (group / "runner/public/transcript.jsonl").open()]
            plan = entries[0]["start"]["agreement"]["plan"] | {"run": ""}
            public.append((json.dumps(plan), [entry["round"]["messages"] for entry in entries[2:-2]]))
    assert public[0] == public[1] and 0 < min(public[0][1]) < 100
    theirs = [status for host, status in statuses if host in "abcde"]
    counts = {count for status in theirs for report in status.reports for count in (report.messages, report.bytes)}
    assert len(counts) > 100 and kstest([count / 2**64 for count in counts], "uniform").pvalue > 1e-6
    for host in "abcde":
        moves = [status.moves for name, status in statuses if name == host]
        assert max(moves) <= len(moves)
    assert not any(" for " in status.waiting for status in theirs)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_the_runner_learns_no_degree(tmp_path, monkeypatch, model):
    assert_the_runner_learns_no_degree(tmp_path, monkeypatch, model)


def test_that_check_catches_plain_counts(tmp_path, monkeypatch):
    monkeypatch.setattr("naisho.runtime.discretion.Discretion.veil", lambda self, status: None)
    with pytest.raises(AssertionError):
        assert_the_runner_learns_no_degree(tmp_path, monkeypatch, MODELS[1])


def test_a_failure_names_no_neighbour_to_the_runner(tmp_path):
    with Consortium(tmp_path, described(tmp_path, SHARED)) as group:
        (group / "c" / "output.csv").mkdir()
        # c fails at once, and tries only briefly to tell the runner.
        group.start(*(host for host in group.hosts if host != "c"))
        wait_until(lambda: "runner waits for" in group.log("runner"))
        group.start("c")
        assert group.processes["c"].wait(120) and group.processes["runner"].wait(120)
        assert "Is a directory" in group.log("c")
        assert "c failed in round" in group.log("runner") and "directory" not in group.log("runner")


@pytest.mark.parametrize("protocol", SHORT)
def test_a_host_that_lags_holds_up_near_and_far_alike(tmp_path, monkeypatch, protocol):
    """On the path a – b – c – d – e, a stops before it sends anything in round 2."""
    links, stages, play = [(*pair, 1) for u, v in pairwise("abcde") for pair in ((u, v), (v, u))], {}, Stage.play

    def lagging(stage, now, granted, closing):
        stages.update(dict.fromkeys(stage.drivers, stage))
        play(stage, now, min(granted, 1) if "a" in stage.drivers else granted, closing)

    monkeypatch.setattr(Stage, "play", lagging)
    with pytest.raises(RunError, match="deadlock"):
        simulate(described(tmp_path, links, protocol))
    assert [stages[name].round for name in "bcde"] == [2] * 4
    # Nor does the trustee who keeps them in step see a difference.
    assert {sender for _, sender, *_ in stages["trustee-1"].mailroom._inbox[2]} - {"trustee-2"} == set("bcde")


def test_a_host_does_not_give_up_on_its_neighbour(tmp_path):
    """Its link to that neighbour has been down for longer than the patience, and the runner's is up."""
    with Consortium(tmp_path, described(tmp_path, SHARED)) as group, closing(Host(Folder(group / "a"))) as host:
        service = Service(host, "")
        service._pump = lambda **options: None
        service._outcome = Future()
        service.links = {"b": SimpleNamespace(down_since=-1e9, trouble="down")}
        service._tick(heartbeat=False)
        service.links["runner"] = service.links["b"]
        with pytest.raises(RunError, match="could not reach runner"):
            service._tick(heartbeat=False)
