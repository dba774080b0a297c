"""Common neighbours equal networkx's on the union, and neither owner sees more than the counts."""

import shutil

import networkx as nx
import numpy as np
import pytest
from consortium import Consortium
from manual import PROJECT
from staging import rows, scenario, simulate, view
from views import readable

import naisho
from naisho.errors import InputError
from naisho.paillier import Plain

EXAMPLE = PROJECT / "examples" / "link-prediction"


def staged(parent, nodes, pairs, alice, bob, change=("", "")):
    files = {"alice": "alice.csv", "bob": "bob.csv"}
    path = scenario(parent, "neighbours.py", data={"nodes": "nodes.csv", "pairs": "pairs.csv", "graphs": files})
    shutil.copy(EXAMPLE / "neighbours.proto", path.parent)
    (path.parent / "neighbours.py").write_text((EXAMPLE / "neighbours.py").read_text().replace(*change))
    (path.parent / "nodes.csv").write_text("id\n" + "".join(f"{node}\n" for node in nodes))
    for name, links in {"pairs": pairs, "alice": alice, "bob": bob}.items():
        (path.parent / f"{name}.csv").write_text("source,target\n" + "".join(f"{u},{v}\n" for u, v in links))
    return path


def test_the_protocol_and_its_twin_count_as_networkx_does(tmp_path):
    graph, random = nx.karate_club_graph(), np.random.default_rng(0)
    owners = dict(zip(graph.edges, random.integers(3, size=78), strict=True))
    alice, bob = ([link for link, owner in owners.items() if owner != left_out] + [(0, 0)] for left_out in (0, 1))
    pairs = [(0, 33), (0, 1), (32, 33), (11, 26), *(random.choice(34, 2, replace=False).tolist() for _ in range(20))]
    path, counts = (
        staged(tmp_path, graph, pairs, alice, bob),
        [len(nx.common_neighbors(graph, *pair)) for pair in pairs],
    )
    result = simulate(path)
    assert list(result.outputs["alice"].values()) == list(result.outputs["bob"].values()) == counts
    [twin] = naisho.sweep(path, tmp_path / "twin", seeds=1, mode="twin").rows
    assert twin["its_common_neighbours"] == max(counts) and twin.items() >= result.result.items()


@pytest.mark.parametrize("viewer", ["alice", "bob"])
@pytest.mark.parametrize("leaky", [False, True])
def test_an_owner_cannot_tell_apart_two_graphs_that_give_the_same_count(tmp_path, viewer, leaky):
    # Bob's bound follows his degree; or Alice tells him hers.
    leaks = {
        "alice": ("bound=size", "bound=1 + int(b_u.sum())"),
        "bob": ("Told(key.decrypt(hidden))", "Told(key.decrypt(hidden) + 100 * int(a_u.sum()))"),
    }
    own, views = [("u", "x"), ("v", "y")], []
    for other in ([("v", "x")], [("u", "z"), ("v", "z"), ("u", "w")]):
        graphs = (own, other) if viewer == "alice" else (other, own)
        result = simulate(staged(tmp_path, "uvwxyz", [("u", "v")], *graphs, leaks[viewer] if leaky else ("", "")))
        assert leaky or result.outputs[viewer] == {1: 1}
        views.append((readable(*view(result, viewer)), result.summary["bytes"]))
    assert (views[0] != views[1]) == leaky


def test_alice_cannot_check_a_guess_at_bobs_links_against_his_ciphertext(tmp_path):
    steps, [key] = view(simulate(staged(tmp_path, "uvw", [("u", "v")], [("u", "w")], [("v", "w")])), "alice")
    sent, received = (next(step.value for step in steps if step.effect == effect) for effect in ("sent", "received"))
    guess = Plain([0, 0, 1, 0, 0, 0, 1, 1, 0], bound=1) @ sent.bits
    assert key.decrypt(guess) == key.decrypt(received.count) == 1
    assert key.public.ring.store(guess.residues) != key.public.ring.store(received.count.residues)


def test_owners_submit_their_own_graphs(tmp_path):
    with Consortium(tmp_path, EXAMPLE / "scenario.toml", {"data.graphs": {}}) as group:
        for owner, file in (("alice", "mail.csv"), ("bob", "chat.csv")):
            naisho.submit_table(group / owner, EXAMPLE / file)
        group.in_memory()
    assert [row["value"] for row in rows(group / "bob" / "output.csv")] == ["3", "0", "2", "0"]


def test_a_node_that_is_not_public_is_named(tmp_path):
    with pytest.raises(InputError, match=r'bob\.csv has the node "q"'):
        naisho.check(staged(tmp_path, "uv", [("u", "v")], [("u", "v")], [("u", "q")]))
