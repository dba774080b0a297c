"""The graph audit finds what can be found, finds nothing where there is nothing, and its defences do what they say."""

import itertools
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naisho.errors import InputError
from naisho.privacy.release import audit_graph
from naisho.privacy.release.claims import Claims
from naisho.privacy.release.graph import defences, learning, matching, networks
from naisho.tables import read_graph

FRIENDS = nx.powerlaw_cluster_graph(300, 4, 0.5, seed=1)


def matrix(graph):
    return networks.from_links(len(graph), np.array(graph.edges, np.int64).reshape(-1, 2))


def test_yield_takes_tied_claims_together():
    claims = Claims(np.array([3.0, 2, 2, 1, 0]), np.array([True, True, False, True, False]), facts=10)
    assert [claims.yield_at(accuracy) for accuracy in (1, 0.75, 0.5)] == [0.1, 0.3, 0.3]
    assert (claims.threshold(1), claims.threshold(0.75)) == (3, 1)


def test_a_round_of_the_published_score_follows_its_definition(monkeypatch):
    monkeypatch.setattr(matching, "BLOCK", 50)
    pair = networks.sampled(matrix(FRIENDS), 0.9, 1, 60, np.random.default_rng(0))
    first, second = nx.Graph(pair.first), nx.Graph(pair.second)
    seeds = {u: v for u, v in enumerate(pair.seeds.tolist()) if v >= 0}

    def best(node, own, other, mapping):
        scores = dict.fromkeys(set(other) - set(mapping.values()), 0)
        for witness in set(own[node]) & set(mapping):
            for candidate in set(other[mapping[witness]]) & set(scores):
                scores[candidate] += other.degree[candidate] ** -0.5
        *_, runner_up, top = sorted(scores.values())
        return max(scores, key=scores.get) if top and top - runner_up >= 0.5 * np.std(list(scores.values())) else None

    expected = {u: best(u, first, second, seeds) for u in set(first) - set(seeds)}
    back = {v: u for u, v in seeds.items()}
    expected = {u: v for u, v in expected.items() if v is not None and best(v, second, first, back) == u}
    found = matching.propagate(pair, matching.published_score(0.5), rounds=1).partners
    assert len(expected) > 20
    assert {u: v for u, v in enumerate(found.tolist()) if v >= 0} == seeds | expected


def test_a_huge_hub_is_no_witness():
    star, same = matrix(nx.star_graph(3000)), np.arange(3001)
    pair, seen = networks.Pair(star, star, same, np.where(same < 2, same, -1)), []
    matching.propagate(pair, lambda evidence: seen.append(evidence) or matching.published_score(0.1)(evidence))
    assert seen[0].matched[0].tolist() == [1]


def test_the_learned_matcher_never_looks_at_the_truth():
    rng = np.random.default_rng(0)
    lesson, pair = (networks.sampled(matrix(FRIENDS), 0.7, 1, 20, rng) for _ in range(2))
    judge = learning.learned(learning.train([lesson], rng))
    blind = matching.propagate(replace(pair, truth=None), judge)
    assert blind.claims(pair).yield_at() > 0.6
    assert (pair.truth == np.arange(300)).sum() < 10


def test_a_sampled_network_has_the_overlap_that_was_asked_for():
    pair = networks.sampled(matrix(nx.gnm_random_graph(2000, 8000, seed=1)), 0.6, 0.8, 10, np.random.default_rng(0))
    first, second, truth = nx.Graph(pair.first), nx.Graph(pair.second), pair.truth
    both = first.subgraph(np.flatnonzero(truth >= 0).tolist())
    assert len(both) == 1600
    assert np.mean([second.has_edge(truth[u], truth[v]) for u, v in both.edges]) == pytest.approx(0.6, abs=0.03)


def test_a_model_from_another_graph_beats_the_score_which_beats_chance():
    audit = audit_graph(FRIENDS, known=0.1, train_on=nx.powerlaw_cluster_graph(400, 3, 0.3, seed=2), seed=1)
    score, learned, chance = (claims.yield_at() for claims in audit.claims.values())
    assert learned > score > 0.2 and chance < 0.02
    risks = [
        np.mean([r for node, r in audit.risk.items() if (FRIENDS.degree[node] > 6) == hub]) for hub in (True, False)
    ]
    assert 1 >= risks[0] > risks[1] > 0


def test_a_supplied_network_reveals_only_if_it_is_related():
    same = audit_graph(FRIENDS, nx.relabel_nodes(FRIENDS, str), trials=1, seed=1)
    assert same.claims["learned"].yield_at() > 0.95
    assert same.findings.figures["their links in both, %"] == 100
    shuffled = nx.relabel_nodes(FRIENDS, dict(enumerate(np.random.default_rng(0).permutation(300).tolist())))
    assert all(claims.yield_at() < 0.02 for claims in audit_graph(FRIENDS, shuffled, trials=1, seed=1).claims.values())


@given(st.integers(4, 40), st.floats(0.02, 1), st.integers(2, 40), st.integers(0, 99))
def test_k_degree_anonymity_is_reached_by_adding_links(nodes, density, k, seed):
    graph, k = nx.gnp_random_graph(nodes, density, seed=seed), min(k, nodes)
    result = nx.Graph(defences.degree_anonymous(matrix(graph), k, np.random.default_rng(seed)))
    assert min(Counter(degree for _, degree in result.degree).values()) >= k
    assert all(result.has_edge(*link) for link in graph.edges) and not nx.number_of_selfloops(result)


@given(st.lists(st.sampled_from([1, 1, 1, 1, 2, 2, 5, 9]), min_size=3, max_size=12), st.integers(2, 3))
def test_the_planned_degrees_are_the_cheapest(degrees, k):
    degrees.sort(reverse=True)
    cuts = (c for n in range(6) for c in itertools.combinations(range(1, len(degrees)), n))
    runs = (list(itertools.pairwise([0, *cut, len(degrees)])) for cut in cuts)
    least = min(sum(degrees[a] * (b - a) for a, b in run) for run in runs if all(b - a >= k for a, b in run))
    planned = defences.anonymous_degrees(np.array(degrees), k)
    assert planned.sum() == least and min(Counter(planned.tolist()).values()) >= k and (planned >= degrees).all()


def test_defences_are_written_under_new_ids_with_their_true_cost(tmp_path):
    audit = audit_graph(FRIENDS, k_degree=[10], perturb=[0.5], trials=1, seed=1)
    audit.save(tmp_path / "audit")
    back = {str(new): int(old) for old, new in audit.tables["ids.csv"][1:]}
    assert sum(int(new) == old for new, old in back.items()) < 10
    plain, anonymous, perturbed = audit.findings.grids[1].rows
    for row, name in ((anonymous, "k-degree-10.csv"), (perturbed, "perturb-0.5.csv")):
        graph = nx.relabel_nodes(read_graph(tmp_path / "audit" / name), back)
        tops = [set(sorted(g, key=nx.pagerank(g, tol=1e-9).get)[-30:]) for g in (graph, FRIENDS)]
        changed = nx.symmetric_difference(graph, FRIENDS).size() / FRIENDS.size()
        assert row[4:] == pytest.approx([100 * changed, nx.transitivity(graph), len(tops[0] & tops[1]) / 0.3], rel=0.01)
    assert graph.size() == FRIENDS.size() and perturbed[4] == pytest.approx(100, abs=0.2)
    assert perturbed[3] < plain[3] / 2


@pytest.mark.parametrize("other", [None, FRIENDS.subgraph(range(290))], ids=["sampled", "supplied"])
def test_advice_hides_a_user_better_than_random_changes(other):
    rows = audit_graph(FRIENDS, other, advise=250, changes=6, trials=4, seed=1).findings.grids[-1].rows
    assert rows[0][1] > 80 and rows[-1][1] < 20
    assert sum(row[1] for row in rows) < sum(row[2] for row in rows)
    for word, *_ in rows[1:]:
        assert FRIENDS.has_edge(250, int(word.split()[-1])) == word.startswith("unlink")


@pytest.mark.parametrize("graph", [nx.star_graph(3), nx.complete_graph(5), nx.Graph({0: [1], 2: [], 3: []})], ids=str)
def test_the_smallest_graphs_are_audited(graph):
    audit = audit_graph(graph, k_degree=[2], perturb=[1], advise=3, seed=1)
    assert len(audit.tables["nodes.csv"]) == 1 + len(graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overlap": 70}, "shares above 0, up to 1"),
        ({"k_degree": [301]}, "number of nodes, 300"),
        ({"advise": "nobody"}, 'has no node "nobody"'),
        ({"other": nx.path_graph("abcd")}, "shares 0 ids"),
        ({"other": nx.empty_graph(9)}, "needs at least 4 nodes, and a link"),
    ],
)
def test_a_bad_request_is_named(options, message):
    with pytest.raises(InputError, match=message):
        audit_graph(FRIENDS, **options)


def test_a_model_from_e_mail_matches_co_authors(public_data):
    graphs = public_data / "graphs"
    claims = audit_graph(graphs / "ca-HepTh.txt", train_on=graphs / "email-Eu-core.txt", trials=1, seed=1).claims
    assert claims["learned"].yield_at() > 2 * claims["seed and propagate"].yield_at() > 0
