"""Answers are right, their error bars hold, and no person moves a total by more than its sensitivity."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naisho.errors import InputError
from naisho.privacy import Budget, Curator
from naisho.privacy.curator import release
from naisho.privacy.declaration import Declaration
from naisho.privacy.quantiles import PARTS, Ranks
from naisho.privacy.queries import Cells, Query
from naisho.privacy.rows import encode
from naisho.privacy.totals import Totals

COLUMNS = {"x": {"bounds": [-20, 100]}, "g": {"categories": ["a", "b", "never"]}, "h": {"categories": [0, 1]}}
EXACT = 1e8


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(1)
    x = np.where(rng.random(2000) < 0.05, np.nan, rng.normal(50, 35, 2000).round(1))
    return pd.DataFrame({"x": x, "g": rng.choice(["a", "b", "undeclared"], 2000), "h": rng.random(2000) < 0.3})


@pytest.fixture
def curator(frame, tmp_path):
    return Curator(frame, COLUMNS, Budget(tmp_path / "budget", 1e9))


def cells(query, columns=COLUMNS, **neighbours):
    return Cells(Query.parse({"epsilon": 1} | query), Declaration.parse({"columns": columns, **neighbours}))


@pytest.mark.parametrize("statistic", ["sum", "mean", "max"])
def test_a_huge_epsilon_gives_what_pandas_does(curator, frame, statistic):
    clipped = frame.assign(x=frame.x.clip(-20, 100))
    ask = getattr(curator, statistic)
    assert ask("x", epsilon=EXACT).value == pytest.approx(clipped.x.agg(statistic), abs=1e-3)
    answer = ask("X", epsilon=EXACT, where=["x < 60.5", "x != 10"], by=["g", "h"])
    expected = clipped.query("x < 60.5 and x != 10 and g != 'undeclared'").groupby(["g", "h"]).x.agg(statistic)
    assert len(expected) == 4
    for group, value in expected.items():
        assert answer[group].value == pytest.approx(value, abs=1e-3)


def test_counts_and_histograms_are_those_of_numpy(curator, frame):
    assert curator.count(epsilon=EXACT).value == 2000
    assert curator.count(epsilon=EXACT, where="g = A | b").value == frame.g.isin(["a", "b"]).sum()
    assert curator.count(epsilon=EXACT, where=["g != a", "h == true"]).value == (frame.h & (frame.g == "b")).sum()
    known = frame.x.dropna().clip(-20, 100)
    for bins, edges in ((None, np.linspace(-20, 100, 11)), ([0, 10.5, 50], [0, 10.5, 50])):
        answer = curator.histogram("x", bins, epsilon=EXACT)
        assert [e.value for e in answer.estimates] == np.histogram(known, edges)[0].tolist()
    assert [e.group for e in answer.estimates] == [("[0, 10.5)",), ("[10.5, 50]",)]
    table = pd.DataFrame(curator.histogram("g", epsilon=EXACT).table())
    assert dict(zip(table.g, table.value, strict=True)) == {g: (frame.g == g).sum() for g in ("a", "b", "never")}


@pytest.mark.parametrize("q", [0.1, 0.5, 0.95])
def test_a_quantile_has_the_wanted_rank_even_among_ties(curator, frame, q):
    known = frame.x.dropna().clip(-20, 100)
    assert known.quantile(q, "lower") <= curator.quantile("x", q, epsilon=EXACT).value <= known.quantile(q, "higher")


@pytest.mark.parametrize("neighbours", ["add-remove", "replace"])
@pytest.mark.parametrize("statistic", ["count", "sum", "mean", "max"])
def test_error_bars_hold_the_exact_answer_and_are_not_idly_wide(statistic, neighbours):
    groups, x = 3000, np.arange(30) * 2.0
    columns = {"x": {"bounds": [0, 100]}, "g": {"categories": list(range(groups))}}
    query = {"statistic": statistic, "by": "g", "epsilon": 50 if statistic == "max" else 0.7}
    asked = cells(query | ({} if statistic == "count" else {"column": "x"}), columns, neighbours=neighbours)
    rows = encode({"x": np.tile(x, groups), "g": np.repeat(np.arange(groups), 30)}, asked.declared)
    exact = len(x) if statistic == "count" else getattr(x, statistic)()
    covered = np.mean([e.low <= exact <= e.high for e in release(asked, rows).estimates])
    # A mean's bar joins two, and so is wider than it has to be.
    assert 0.93 < covered < (0.9999 if statistic == "mean" else 0.98)


def test_a_quantiles_error_bar_holds_the_exact_one():
    columns = {"x": {"bounds": [0, 101]}, "g": {"categories": list(range(100))}}
    asked = cells({"statistic": "quantile", "column": "x", "q": 0.3, "by": "g"}, columns)
    x = np.random.default_rng(2).uniform(0, 100, 1000)
    rows = encode({"x": np.tile(x, 100), "g": np.repeat(np.arange(100), 1000)}, asked.declared)
    estimates, exact = release(asked, rows).estimates, np.quantile(x, 0.3, method="inverted_cdf")
    assert sum(e.low <= exact <= e.high for e in estimates) >= 95
    assert np.median([e.high - e.low for e in estimates]) < 15
    assert np.median([abs(e.value - exact) for e in estimates]) < 1


NUMBERS = st.one_of(st.floats(), st.sampled_from([-20, 0, 5, 30, 100, "", "n/a", "1,5", "1e999"]))
ROWS = st.tuples(NUMBERS, st.sampled_from(["a", "b", "?"]))
BOUNDS = st.sampled_from([(-20, 100), (0, 100), (30, 100), (-100, -30), (0.1, 0.7)])


@pytest.mark.parametrize("statistic", ["count", "sum", "mean", "max", "histogram", "quantile"])
@settings(max_examples=150)
@given(data=st.data(), bounds=BOUNDS, cap=st.integers(1, 3), replace=st.booleans(), fill=st.booleans())
def test_no_person_moves_the_totals_further_than_the_noise_is_sized_for(statistic, data, bounds, cap, replace, fill):
    columns = {"x": {"bounds": bounds, "fill": bounds[0] if fill else None}, "g": {"categories": ["a", "b"]}}
    query = {"statistic": statistic} | ({} if statistic == "count" else {"column": "x"})
    query |= data.draw(st.sampled_from([{}, {"by": "g"}, {"where": "g = a"}, {"where": "x > 4", "by": "g"}]))
    query |= {"q": data.draw(st.sampled_from([0, 0.1, 0.5, 1]))} if statistic == "quantile" else {}
    asked = cells(query, columns, neighbours="replace" if replace else "add-remove", rows_per_person=cap)
    others, person = data.draw(st.lists(ROWS, max_size=4)), st.lists(ROWS, min_size=cap, max_size=cap)
    tables = others + data.draw(person), others + (data.draw(person) if replace else [])
    one, other = (encode({"x": [x for x, _ in t], "g": [g for _, g in t]}, asked.declared) for t in tables)
    if statistic == "quantile":
        ranks, shift = Ranks(asked), data.draw(st.integers(-3 * PARTS, 3 * PARTS))
        pairs = zip(ranks.tally(one), ranks.tally(other), strict=True)
        assert sum(np.abs(ranks.scores(a, shift) - ranks.scores(b, shift)).max() for a, b in pairs) <= ranks.sensitivity
        return
    totals = Totals(asked)
    assert sum(part.epsilon for part in totals.parts if part.sensitivity) <= 1
    for part, a, b in zip(totals.parts, totals.exact(one), totals.exact(other), strict=True):
        assert np.abs(np.subtract(a, b)).sum() <= part.sensitivity


def test_a_mean_over_a_public_number_of_rows_has_the_noise_of_the_talk(tmp_path):
    columns, budget = {"x": {"bounds": [20, 100], "fill": 50}}, Budget(tmp_path / "budget", 2)
    curator = Curator({"x": [60] * 400}, columns, budget, neighbours="replace")
    answer = curator.mean("x", epsilon=0.5)
    assert (answer.high - answer.low) / 2 == pytest.approx((100 - 20) / 400 / 0.5 * math.log(20), rel=0.01)
    assert curator.count(epsilon=1e-6).table() == [{"value": 400, "low": 400, "high": 400}]


@pytest.mark.parametrize("epsilon", [1e-6, 1e9])
@pytest.mark.parametrize("x", [[], [math.nan], [None, "?", math.inf], [1e308, -1e308, 10**400]], ids=str)
def test_the_shape_of_an_answer_does_not_depend_on_the_rows(x, epsilon):
    queries = [{"statistic": s, "column": "x"} for s in ("sum", "mean", "max")] + [{"statistic": "count"}]
    for query in [
        *queries,
        {"statistic": "quantile", "column": "x", "q": 0.5},
        {"statistic": "histogram", "column": "h"},
    ]:
        asked = cells(query | {"by": "g", "epsilon": epsilon}, rows_per_person=1000)
        answer = release(asked, encode({"x": x, "g": ["a"] * len(x), "h": x}, asked.declared))
        assert [e.group[0] for e in answer.estimates[:: asked.count // 3]] == ["a", "b", "never"]
        assert all(-math.inf < e.low <= e.value <= e.high < math.inf for e in answer.estimates)


def test_a_persons_rows_beyond_the_cap_are_left_out(tmp_path):
    table = {"id": ["ann", "ben", "ANN", "ann", "ann"], "x": [1, 2, 4, 8, 16]}
    curator = Curator(table, {"x": COLUMNS["x"]}, Budget(tmp_path / "budget", 1e9), person="id", rows_per_person=2)
    assert curator.sum("x", epsilon=EXACT).value == pytest.approx(7, abs=1e-3)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"statistic": "mean", "column": "g"}, "needs a column with bounds"),
        ({"statistic": "mean", "column": "salary"}, 'no column "salary" is declared'),
        ({"statistic": "mean"}, "needs a column"),
        ({"statistic": "count", "by": "x"}, "needs a column with categories"),
        ({"statistic": "count", "by": ["g", "G"]}, "one column twice"),
        ({"statistic": "count", "where": "g = nevr"}, 'did you mean "never"'),
        ({"statistic": "count", "where": "g > a"}, "only by = and !="),
        ({"statistic": "count", "where": "x > 1 and x < 5"}, "each condition by itself"),
        ({"statistic": "count", "where": "x"}, "is not a condition"),
        ({"statistic": "count", "epsilon": 0}, "epsilon: should be greater"),
        ({"statistic": "count", "epsilon": math.nan}, "epsilon: should be a finite number"),
        ({"statistic": "quantile", "column": "x", "q": 50}, "q: should be less"),
        ({"statistic": "histogram", "column": "x", "bins": [3, 1]}, "numbers that rise"),
        ({"statistic": "histogram", "column": "x", "bins": 100_000, "by": "g"}, "the limit is 100,000"),
    ],
)
def test_a_bad_query_is_explained_and_costs_nothing(curator, query, message):
    with pytest.raises(InputError, match=message):
        curator.ask(**{"epsilon": 1} | query)
    assert curator.budget.charges() == []


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({}, "either bounds"),
        ({"bounds": [5, 5]}, "low below high"),
        ({"bounds": [0, math.inf]}, "finite"),
        ({"bounds": [1e9, 1e9 + 1]}, "first six digits"),
        ({"bound": [0, 1]}, 'did you mean "bounds"'),
        ({"bounds": [0, 1], "fill": 2}, "within the column's bounds"),
        ({"categories": ["Up", "UP"]}, "named twice"),
    ],
)
def test_bounds_and_categories_are_required(tmp_path, column, message):
    with pytest.raises(InputError, match=message):
        Curator({"x": [1]}, {"x": column}, Budget(tmp_path / "budget", 1))
