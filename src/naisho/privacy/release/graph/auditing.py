"""The audit of a graph: match it to a second network, defend it, and match it again."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from naisho.errors import InputError
from naisho.findings import Cell, Chart, Findings, Grid
from naisho.privacy.release.arrays import Floats, Ints
from naisho.privacy.release.audit import Audit, Rows, percent, require
from naisho.privacy.release.claims import (
    HEADLINE,
    LOWER_BOUND,
    Claims,
    Trial,
    defence_results,
    pooled,
    yield_chart,
    yield_grid,
)
from naisho.privacy.release.graph import advice
from naisho.privacy.release.graph.defences import degree_anonymous, perturbed, utility
from naisho.privacy.release.graph.learning import learned, train
from naisho.privacy.release.graph.matching import Judge, Matching, by_degree, propagate, published_score
from naisho.privacy.release.graph.networks import Matrix, Pair, degrees, from_links, links, region, sampled, seeded
from naisho.progress import Progress, quietly
from naisho.tables import read_graph

Loaded = tuple[str, list[Any], Matrix]

MAX_LINKS = 5_000_000
MAX_TRAINING_LINKS = 200_000
SCORE, LEARNED, CHANCE = "seed and propagate", "learned", "chance, by degree"
DEFENCES = {"k-degree": degree_anonymous, "perturb": perturbed}

_Defence = Callable[[Matrix], Matrix]


@dataclass(frozen=True, kw_only=True)
class GraphAudit(Audit):
    # The claims of each matcher on the graph as it is.
    claims: dict[str, Claims]
    # For each node that was ever a target: the learned matcher's mean confidence in the true match, or 0 if it missed.
    risk: dict[Any, float]


def audit_graph(
    graph: Any,
    other: Any = None,
    *,
    overlap: float = 0.7,
    shared: float = 1,
    known: float = 0.05,
    theta: float = 0.1,
    trials: int = 3,
    train_on: Any = None,
    defences: bool = False,
    k_degree: Sequence[int] = (),
    perturb: Sequence[float] = (),
    advise: Any = None,
    changes: int = 5,
    exact_names: bool = False,
    seed: int | None = None,
    progress: Progress = quietly,
) -> GraphAudit:
    """How many accounts of `graph` someone could name who holds the network `other` and knows a few (`known`) already.

    Graphs are files or networkx graphs, and an account has the same id in both. Without `other`, each trial samples one
    with `shared` of the accounts and `overlap` of their links. The learned matcher trains on samples of `train_on`, or
    else of the second network. Each value of `k_degree` and `perturb` is a defence to try, and `defences` tries a
    range of both. `advise` is a node that may make a few `changes`.
    """
    require(0 < overlap <= 1 and 0 < shared <= 1, "the overlap and the shared accounts are shares above 0, up to 1")
    require(0 < known <= 0.5, "the share of accounts that are known is above 0, up to 0.5")
    require(1 <= trials <= 1000 and 1 <= changes <= 100, "there are 1 to 1,000 trials, and 1 to 100 changes")
    require(theta > 0 and (seed is None or seed >= 0), "theta is above 0, and a seed is not negative")
    require(all(0 < share <= 1 for share in perturb), "the share of links to perturb is above 0, up to 1")
    title, names, first = _load(graph, exact_names)
    require(all(2 <= k <= len(names) for k in k_degree), f"k is from 2 to the number of nodes, {len(names):,}")
    place = {str(name): at for at, name in enumerate(names)}
    require(advise is None or str(advise) in place, f'{title} has no node "{advise}"')
    rng = np.random.default_rng(seed)
    if other is None:
        require(shared * len(names) >= 3.5, "at least 4 accounts must be shared")
        pairs = [sampled(first, overlap, shared, _seeds(known, shared * len(names)), rng) for _ in range(trials)]
    else:
        pairs = _supplied(first, place, _load(other, exact_names), known, trials, rng)
        overlap, shared = _overlaps(pairs[0])
        require(advise is None or pairs[0].truth[place[str(advise)]] >= 0, f'the second network has no node "{advise}"')
    ground = region(pairs[0].second if train_on is None else _load(train_on, exact_names)[2], MAX_TRAINING_LINKS, rng)
    lessons = [sampled(ground, overlap, shared, _seeds(known, shared * ground.shape[0]), rng) for _ in range(2)]
    if defences:
        k_degree, perturb = k_degree or [k for k in (5, 20, 50) if k <= len(names)], perturb or (0.1, 0.3, 0.5, 0.7)
    settings: list[tuple[str, Any]] = [("k-degree", k) for k in sorted(set(k_degree))]
    settings += [("perturb", share) for share in sorted(set(perturb))]
    steps, total = count(1), (1 + trials) * (1 + len(settings)) + (advise is not None) * trials
    outsider = _Outsider(pairs, lessons, theta, rng, lambda: progress(next(steps), total))

    judges, matchings = outsider.match(first, lambda graph: graph)
    claims = outsider.claims(matchings | {CHANCE: [by_degree(pair, rng) for pair in pairs]})
    risks, tables = _risks(names, pairs, matchings)
    grids, charts = [yield_grid(claims)], [yield_chart(claims)]
    if settings:
        grid, chart, defended = _defend(outsider, names, settings, claims)
        grids, charts, tables = [*grids, grid], [*charts, chart], tables | defended
    if advise is not None:
        grids.append(
            _advise(outsider, names, place[str(advise)], changes, other is None, judges[LEARNED], matchings[LEARNED])
        )
    figures: dict[str, Cell] = {
        "accounts": len(names),
        "links": first.nnz // 2,
        "second network": "sampled" if other is None else "supplied",
        "accounts in both, %": percent(shared),
        "their links in both, %": percent(overlap),
        "accounts known at the start": int((pairs[0].seeds >= 0).sum()),
        f"others named at {HEADLINE:.0%} accuracy, %": percent(max(claims[m].yield_at() for m in (SCORE, LEARNED))),
        "accuracy of a blind guess, %": round(100 / pairs[0].second.shape[0], 4),
    }
    notes = [LOWER_BOUND, "Directions, weights and attributes were not used. Publishing them can only add to the risk."]
    if settings and seed is not None:
        notes.append(
            "Whoever guesses the seed can undo the defences and the new ids. Publish only from a run without one."
        )
    findings = Findings(title=f"Audit of {title}", figures=figures, grids=grids, charts=charts, notes=notes)
    return GraphAudit(findings, tables, claims=claims, risk=risks)


@dataclass(frozen=True)
class _Outsider:
    pairs: list[Pair]
    # Pairs whose truth the learned matcher is told.
    lessons: list[Pair]
    theta: float
    rng: np.random.Generator
    step: Callable[[], None]

    def match(self, published: Matrix, defence: _Defence) -> tuple[dict[str, Judge], dict[str, list[Matching]]]:
        """The outsider knows the defence, and trains on graphs that have been through it."""
        model = train([lesson.publishing(defence(lesson.first)) for lesson in self.lessons], self.rng)
        judges = {SCORE: published_score(self.theta), LEARNED: learned(model)}
        matchings: dict[str, list[Matching]] = {name: [] for name in judges}
        self.step()
        for pair in self.pairs:
            for name, judge in judges.items():
                matchings[name].append(propagate(pair.publishing(published), judge))
            self.step()
        return judges, matchings

    def claims(self, matchings: dict[str, list[Matching]]) -> dict[str, Claims]:
        return {name: pooled(list(map(Matching.claims, some, self.pairs))) for name, some in matchings.items()}


def _load(source: Any, exact_names: bool) -> Loaded:
    """A title, the nodes in the order of their names, and the links. So the order of a file changes nothing."""
    is_file = isinstance(source, str | os.PathLike)
    require(is_file or hasattr(source, "edges"), "a graph is a file's name or a networkx graph")
    title = Path(source).name if is_file else "the graph"
    graph = read_graph(source, weighted=False, exact_names=exact_names) if is_file else source
    names = sorted(graph, key=str)
    place = {name: at for at, name in enumerate(names)}
    matrix = from_links(len(names), np.array([(place[u], place[v]) for u, v in graph.edges()], np.int64).reshape(-1, 2))
    require(len(names) >= 4 and matrix.nnz, f"{title} needs at least 4 nodes, and a link between two of them")
    require(matrix.nnz <= 2 * MAX_LINKS, f"{title} has more than the limit of {MAX_LINKS:,} links")
    return title, names, matrix


def _seeds(known: float, accounts: float) -> int:
    return max(2, round(known * accounts))


def _supplied(
    first: Matrix, place: dict[str, int], other: Loaded, known: float, trials: int, rng: np.random.Generator
) -> list[Pair]:
    title, names, second = other
    there = {str(name): at for at, name in enumerate(names)}
    truth = np.array([there.get(name, -1) for name in place])
    if (both := int((truth >= 0).sum())) < 4:
        raise InputError(f"{title} shares {both} ids with the graph; an account needs the same id in both")
    return [seeded(first, second, truth, _seeds(known, both), rng) for _ in range(trials)]


def _overlaps(pair: Pair) -> tuple[float, float]:
    """The two shares that `sampled` takes, as they are in this pair."""
    both = np.flatnonzero(pair.truth >= 0)
    first, second = pair.first[both][:, both], pair.second[pair.truth[both]][:, pair.truth[both]]
    return first.multiply(second).nnz / max(1, first.nnz), len(both) / len(pair.truth)


def _confidence(pair: Pair, matching: Matching) -> Floats:
    return np.where((matching.partners == pair.truth) & (pair.truth >= 0) & (pair.seeds < 0), matching.confidence, 0)


def _risks(
    names: list[Any], pairs: list[Pair], matchings: dict[str, list[Matching]]
) -> tuple[dict[Any, float], dict[str, Rows]]:
    targeted = np.bincount(np.concatenate([pair.targets for pair in pairs]), minlength=len(names))
    score, model = (np.array(list(map(_confidence, pairs, matchings[name]))) for name in (SCORE, LEARNED))
    risk = (model.sum(0) / np.maximum(targeted, 1)).round(4)
    columns = [x.tolist() for x in (degrees(pairs[0].first), risk, targeted, (model > 0).sum(0), (score > 0).sum(0))]
    rows: list[list[Cell]] = [
        ["node", "degree", "risk", "trials", "named by the learned matcher", "named by the score"]
    ]
    for at in np.argsort(-np.where(targeted, risk, -1), kind="stable").tolist():
        rows.append([str(names[at]), *(None if c is columns[1] and not targeted[at] else c[at] for c in columns)])
    return {names[at]: columns[1][at] for at in np.flatnonzero(targeted)}, {"nodes.csv": rows}


def _defend(
    outsider: _Outsider, names: list[Any], settings: list[tuple[str, Any]], claims: dict[str, Claims]
) -> tuple[Grid, Chart, dict[str, Rows]]:
    graph, rng = outsider.pairs[0].first, outsider.rng
    ids = rng.permutation(len(names))
    tables: dict[str, Rows] = {"ids.csv": [("node", "published id"), *zip(map(str, names), ids.tolist(), strict=True)]}

    def defend(kind: str, value: Any, some: Matrix) -> Matrix:
        return DEFENCES[kind](some, min(value, some.shape[0]), rng)

    trials = [Trial("none", None, claims[SCORE], claims[LEARNED], utility(graph, graph))]
    for kind, value in settings:
        changed = defend(kind, value, graph)
        claims = outsider.claims(outsider.match(changed, partial(defend, kind, value))[1])
        trials.append(Trial(kind, value, claims[SCORE], claims[LEARNED], utility(graph, changed)))
        tables[f"{kind}-{value}.csv"] = _renamed(changed, ids)
    return *defence_results(trials, "accounts named"), tables


def _renamed(graph: Matrix, ids: Ints) -> Rows:
    """Sorted by the new ids, so that the order shows neither the old ids nor which links are new."""
    graph = from_links(len(ids), ids[links(graph)])
    alone = [(node, None) for node in np.flatnonzero(degrees(graph) == 0).tolist()]
    return [("source", "target"), *sorted(links(graph).tolist()), *alone]


def _advise(
    outsider: _Outsider,
    names: list[Any],
    node: int,
    most: int,
    is_sampled: bool,
    judge: Judge,
    matchings: list[Matching],
) -> Grid:
    first = outsider.pairs[0]
    graph, profiles, own = first.first, first.first, node
    if not is_sampled:
        profiles, own = first.second[:, first.truth].multiply(first.truth >= 0).tocsr(), int(first.truth[node])
        profiles.eliminate_zeros()
    plan = advice.advise(graph, profiles, node, own, most)
    totals, targeted = np.zeros((len(plan) + 1, 2)), 0
    for pair, matching in zip(outsider.pairs, matchings, strict=True):
        if pair.truth[node] >= 0:
            targeted += 1
            pair = replace(pair, seeds=np.where(np.arange(len(names)) == node, -1, pair.seeds))
            for at, changes in enumerate([plan, advice.at_random(graph, node, plan, outsider.rng)]):
                for made in range(len(plan) + 1):
                    changed = pair.publishing(advice.following(graph, node, changes[:made]))
                    totals[made, at] += _confidence(pair, propagate(changed, judge, matching, rounds=1))[node]
        outsider.step()
    degree = max(1, int(degrees(graph)[node]))
    words = ["none", *(f"{'unlink' if graph[node, other] else 'link to'} {names[other]}" for other in plan)]
    rows: list[list[Cell]] = [
        [word, *(percent(total / targeted) if targeted else None for total in totals[made]), percent(made / degree)]
        for made, word in enumerate(words)
    ]
    header = ["next change", "risk, %", "risk after random changes, %", "own links changed, %"]
    return Grid(title=f"Advice for {names[node]}", header=header, rows=rows)
