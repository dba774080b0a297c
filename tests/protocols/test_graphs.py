import networkx as nx
import numpy as np
import pytest
from consortium import Consortium
from staging import command, graph_scenario, results, rows, scenario, simulate, wait_until

import naisho
from naisho.errors import InputError, RunError
from naisho.protocols.graphs import network
from naisho.runner import planning
from naisho.tables import read_graph

MODELS = [{"model": "weight-aware"}, {"model": "link-aware"}, {"model": "link-unaware", "max_degree": 9}]


def awkward(seed):
    """Self-loops, dangling and isolated nodes, several components, and a link of weight zero."""
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(14, 36, seed, directed=True)
    graph.add_edges_from([(0, 0), (20, 21), (21, 20), (3, 22)])
    graph.add_node(30)
    nx.set_edge_attributes(graph, {edge: round(rng.uniform(0.01, 9), 2) for edge in graph.edges}, "weight")
    graph.add_edge(22, 1, weight=0)
    return nx.relabel_nodes(graph, str)


def distance(found, expected):
    assert found.keys() == expected.keys()
    return sum(abs(found[node] - expected[node]) for node in expected)


def converged_pagerank(graph, **options):
    return nx.pagerank(graph, tol=1e-15, max_iter=10_000, **options)


def assert_hits(result, graph):
    for kind, expected in zip(("hub", "authority"), nx.hits(graph, tol=1e-14, max_iter=10_000), strict=True):
        assert distance({node: scores[kind] for node, scores in results(result).items()}, expected) < 1e-4


@pytest.mark.parametrize("hosts", [1, 3, None])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_pagerank_equals_networkx(tmp_path, model, hosts):
    graph = awkward(hosts or 0)
    result = simulate(graph_scenario(tmp_path, "pagerank", graph, hosts, damping=0.6, **model))
    assert distance(results(result), converged_pagerank(graph, alpha=0.6)) < 1e-6


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_personalised_pagerank_and_no_weights(tmp_path, model):
    graph, shares = awkward(4), {"3": 0.5, "22": 2, "30": 1e-3}
    path = graph_scenario(tmp_path, "pagerank", graph, 2, weighted=False, **model)
    (path.parent / "v.csv").write_text("".join(f"{node} {share}\n" for node, share in shares.items()))
    result = simulate(path, **{"data.personalization": str(path.parent / "v.csv")})
    assert distance(results(result), converged_pagerank(graph, personalization=shares, weight=None)) < 1e-6


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_hits_equals_networkx(tmp_path, model):
    assert_hits(result := simulate(graph_scenario(tmp_path, "hits", awkward(5), 3, iterations=60, **model)), awkward(5))
    naisho.replay(result.path, "21")


@pytest.mark.parametrize("protocol", ["pagerank", "hits"])
def test_a_graph_without_links(tmp_path, protocol):
    graph = nx.DiGraph([("a", "b", {"weight": 0})])
    found = results(simulate(graph_scenario(tmp_path, protocol, graph, None)))["a"]
    assert found == (pytest.approx(0.5) if protocol == "pagerank" else {"hub": 0, "authority": 0})


@pytest.mark.parametrize("key_bits", [256, 1024])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_labels_are_the_largest_of_the_formula(tmp_path, model, key_bits):
    graph, known = awkward(6), {"0": "red", "5": "green", "7": "blue", "9": "Red", "11": "pink", "22": "grey"}
    path = graph_scenario(tmp_path, "label-propagation", graph, 3, known, epsilon="off", iterations=12, **model)
    result = simulate(path, key_bits=key_bits)
    classes, matrix = result.plan.settings["classes"], nx.to_numpy_array(graph)
    f = y = np.array([[known.get(node, "").lower() == label.lower() for label in classes] for node in graph], float)
    for _ in range(12):
        f = 0.8 * matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9) @ f + 0.2 * y
    assert results(result) == {
        node: classes[row.argmax()] if row.any() else None for node, row in zip(graph, f, strict=True)
    }
    assert len(classes) == 5 and results(result)["30"] is None and result.result["equals_twin"]


def test_a_tie_goes_to_the_first_class(tmp_path):
    graph = nx.disjoint_union_all([nx.path_graph(5)] * 20)
    known = {str(5 * path + end): label for path in range(20) for end, label in ((0, "b"), (4, "a"))}
    found = results(simulate(graph_scenario(tmp_path, "label-propagation", graph, 2, known, epsilon="off")))
    assert [found[str(node)] for node in graph] == list("bbaaa") * 20


def test_epsilon_hides_a_label_and_whether_there_is_one(tmp_path):
    """With no links, a node's result is its own randomised answer."""
    graph = nx.Graph([(node, node) for node in range(900)])
    known = {str(node): "ab"[node % 3] for node in graph if node % 3 < 2}
    found = results(simulate(graph_scenario(tmp_path, "label-propagation", graph, 1, known, epsilon=1, iterations=1)))
    for truth in ("a", "b", None):
        answers = [found[node] for node in found if known.get(node) == truth]
        for answer in ("a", "b", None):
            chance = (np.e if answer == truth else 1) / (np.e + 2)
            assert answers.count(answer) / 300 == pytest.approx(chance, abs=0.09)


def test_a_score_that_outgrows_its_plan_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(network.Network, "rescales_after", lambda self, number: False)
    with pytest.raises(RunError, match="outgrown the plan"):
        simulate(graph_scenario(tmp_path, "pagerank", awkward(0), 2))


@pytest.mark.parametrize(
    ("protocol", "weight", "params", "message"),
    [
        ("pagerank", -1, {}, r"edges.csv, (line|row) 2.*negative"),
        ("pagerank", 1, {"model": "link-unaware"}, "needs params.max_degree"),
        ("pagerank", 1, {"model": "link-unaware", "max_degree": 1}, 'node "a" has 2 links, and params.max_degree is 1'),
        ("pagerank", 1, {"trustees": ["a", "x", "y"]}, "name of a trustee and of another party"),
        ("hits", 1e7, {}, "set params.max_weight"),
        ("hits", 1e-9, {}, "set params.max_weight"),
        ("label-propagation", 1, {}, "params.epsilon must be chosen"),
        ("label-propagation", 1, {"epsilon": 1, "classes": ["sick"]}, 'node "a" has a label that is not among'),
    ],
)
def test_bad_input_is_refused_before_the_run(tmp_path, protocol, weight, params, message):
    graph = nx.DiGraph([("a", "b", {"weight": weight}), ("a", "c", {"weight": 1})])
    with pytest.raises(InputError, match=message):
        naisho.check(
            graph_scenario(tmp_path, protocol, graph, 2, {"a": "well"} if "label" in protocol else None, **params)
        )


def test_a_key_too_short_for_one_iteration_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs a larger key_bits"):
        naisho.check(graph_scenario(tmp_path, "hits", awkward(0), 2), {"key_bits": 256})


def test_the_bundled_infection_over_grpc(tmp_path):
    done = command("run", "infection", "--out", tmp_path, "--set", "key_bits=512", "--set", "insecure=true")
    assert done.returncode == 0, done.stderr
    found = {row["party"]: row["value"] for row in rows(tmp_path / "outputs.csv")}
    assert list(found) == [str(node) for node in range(1, 289)] and {"healthy", "infected"} <= set(found.values())
    assert "all 291 parties" in naisho.replay(tmp_path).checked[1]


def test_deployed_each_organisation_brings_its_own_links_and_a_host_may_crash(tmp_path):
    graph, hosts = awkward(7), {"east": ["[0-6]"], "west": ["[7-9]", "??"]}
    path = scenario(tmp_path, "pagerank", hosts=hosts, data={"nodes": list(graph), "directed": True})
    with Consortium(tmp_path, path) as group:
        (tmp_path / "own.txt").write_text("0 nobody 1\n")
        assert '"nobody", which is no node' in command("submit", group / "east", "--table", tmp_path / "own.txt").stderr
        for host in hosts:
            own = graph.edges(group.agreement.plan.hosts[host], data="weight")
            (tmp_path / "own.txt").write_text("".join("{} {} {}\n".format(*link) for link in own))
            assert command("submit", group / host, "--table", tmp_path / "own.txt").returncode == 0
        group.start()
        wait_until(lambda: (group / "east" / "bookmark.json").exists())
        group.kill("east")
        assert naisho.prune(group / "east") > 0
        group.start("east")
        group.finish()
        found = {row["party"]: float(row["value"]) for host in hosts for row in rows(group / host / "output.csv")}
        assert distance(found, converged_pagerank(graph)) < 1e-6
        assert "pruned" in naisho.replay(tmp_path).unchecked[0]


@pytest.mark.parametrize(
    ("file", "directed"), [("polblogs.gml", None), ("lesmis.gml", None), ("highschool_friendship_edges.csv", True)]
)
def test_pagerank_and_hits_on_real_graphs(tmp_path, public_data, file, directed):
    data = {"edges": str(public_data / "graphs" / file)} | ({"directed": True} if directed else {})
    graph, keys = read_graph(data["edges"], directed), {"key_bits": 512, "hosts": 2, "data": data}
    assert distance(results(simulate(scenario(tmp_path, "pagerank", **keys))), converged_pagerank(graph)) < 1e-6
    assert_hits(simulate(scenario(tmp_path, "hits", params={"weighted": "lesmis" in file}, **keys)), graph)


@pytest.mark.parametrize(
    ("name", "worst"), [("football", 0.4), ("polbooks", 0.3), ("primary_school", 0.3), ("cora", 0.3)]
)
def test_labels_on_real_graphs(tmp_path, public_data, name, worst):
    edges, nodes = (str(public_data / "graphs" / f"{name}_{kind}.csv") for kind in ("edges", "nodes"))
    data = {"edges": edges, "labels": nodes, "known": 0.3}
    result = simulate(
        scenario(tmp_path, "label-propagation", key_bits=512, hosts=2, data=data, params={"epsilon": "off"})
    )
    assert result.result["equals_twin"] and result.result["error_rate"] < worst


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("id,label\nAnn,sick\n2.0,NA\n", {"ann": "sick", "2": None}),
        ("ID;Age;Label\nann;40;sick\n", {"ann": "sick", "2": None}),
        ("id,age,diagnosis\nann,40,sick\n", 'needs a header with "id" and "label"'),
        ("name,diagnosis\nann,sick\n", 'if this row is a header, write it as "id,label"'),
        ("id\n2\n", "gives no node a label"),
        ("ann sick\nann well\n", "is listed with another label above"),
    ],
)
def test_labels_as_people_save_them(tmp_path, text, outcome):
    path = graph_scenario(tmp_path, "label-propagation", nx.Graph([("ann", "2")]), 1, {"ann": ""}, epsilon="off")
    (path.parent / "labels.csv").write_text(text)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            naisho.check(path)
    else:
        assert {name: given[0]["label"] for name, given in planning.draft(path).cast.inputs.items()} == outcome


def test_an_owner_cannot_store_what_would_be_misread(tmp_path):
    params = {"epsilon": "off", "classes": ["sick", "well"], "iterations": 2}
    with Consortium(
        tmp_path, scenario(tmp_path, "label-propagation", data={"nodes": ["1", "2"]}, params=params)
    ) as group:
        files = {
            "none": "source,target\n",
            "typo": "1,2\n02,1\n",
            "link": "1,2\n",
            "blank": "id,label\n",
            "sick": "2,sick\n",
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match='"02", which is no node'):
            naisho.submit_table(group / "1", tmp_path / "typo", tmp_path / "blank")
        with pytest.raises(InputError, match='unknown key "lable"'):
            naisho.submit(group / "1", 0, {"links": {}, "lable": "sick"})
        with pytest.raises(InputError, match="is for round 0"):
            naisho.submit(group / "1", 1, {"links": {}})
        naisho.submit_table(group / "1", tmp_path / "link", tmp_path / "blank")
        naisho.submit_table(group / "2", tmp_path / "none", tmp_path / "sick")
        group.in_memory()
        assert group.outputs("1", "class") == {3: "sick"}
