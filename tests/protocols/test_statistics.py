import random
from fractions import Fraction
from math import floor

import numpy as np
import pytest
from consortium import Consortium
from staging import command, scenario, simulate, sums_scenario

import naisho
from naisho.errors import InputError, RunError

BOUND = 10**9


def expected(statistic, x, y):
    if statistic == "ratio":
        return floor(Fraction(x, y) * 100 + Fraction(1, 2)) / 100
    return {"sum": x, "product": x * y, "comparison": x > y}[statistic]


@pytest.mark.parametrize("members", [2, 3, 16])
@pytest.mark.parametrize("statistic", ["sum", "product", "comparison", "ratio"])
def test_results_equal_plain_arithmetic(tmp_path, statistic, members):
    rng, ratio = random.Random(members), statistic == "ratio"
    extremes = [(BOUND, BOUND), (-BOUND, BOUND), (BOUND, 50), (-BOUND, 50), (0, 77), (-1, 200), (1, 200), (201, 200)]
    extremes += [] if ratio else [(BOUND, -BOUND), (-BOUND, -BOUND), (0, 0)]
    tables = [
        extremes + [(rng.randint(-BOUND, BOUND), rng.randint(50 if ratio else -BOUND, BOUND)) for _ in range(4)]
        for _ in range(members)
    ]
    params = {"min_denominator": 100, "digits": 2} if ratio else {}
    result = simulate(sums_scenario(tmp_path, statistic, tables, **params))
    totals = np.array(tables, object).sum(axis=0)
    for outputs in result.outputs.values():
        assert outputs[1] == [expected(statistic, x, y) for x, y in totals]
    assert len(result.outputs) == members and result.result["equals_twin"]


@pytest.mark.parametrize(
    ("statistic", "params", "answer"),
    [
        ("sum", {}, [-0.25]),
        ("product", {}, [-0.875]),
        ("comparison", {"bound": 10**30}, [False]),
        ("ratio", {"min_denominator": 1, "digits": 0, "bound": 10**30}, [0]),
    ],
)
def test_fixed_point_and_very_wide_values(tmp_path, statistic, params, answer):
    path = sums_scenario(tmp_path, statistic, [[(1.25, 1.5)], [(-1.5, 2)]], decimals=2, **params)
    result = simulate(path)
    assert result.result[statistic] == answer
    naisho.replay(result.path)


@pytest.mark.parametrize(
    ("statistic", "row", "params", "message"),
    [
        ("ratio", (1, 500), {"min_denominator": 999, "digits": 3}, "a ratio to 3 places could give both sums away"),
        ("ratio", (1, 500), {"min_denominator": 999, "decimals": 6}, "could give both sums away"),
        ("ratio", (1, 500), {}, "needs params.min_denominator"),
        ("sum", (101, 0), {"bound": 100}, r'm0.csv, row 2, column "x": "101" is beyond params.bound'),
        ("sum", (0.5, 0), {}, "is not a whole number; params.decimals"),
        ("sum", ("many", 0), {}, "is not a number"),
        ("sum", (1, 0), {"length": 2}, "has 1 rows, and params.length is 2"),
        ("product", (1, 1), {"bound": 10**30, "decimals": 9}, "could wrap"),
        ("ratio", (1, 1), {"min_denominator": 1000, "length": 100_000}, "MiB for each party"),
    ],
)
def test_bad_input_is_refused_before_the_run(tmp_path, statistic, row, params, message):
    with pytest.raises(InputError, match=message):
        naisho.check(sums_scenario(tmp_path, statistic, [[row], [row]], **params))


@pytest.mark.parametrize("short", [49, 0, -(10**9)])
def test_a_denominator_under_its_bound_ends_the_run(tmp_path, short):
    path = sums_scenario(tmp_path, "ratio", [[(1, 50), (1, 50)], [(1, 50), (1, short)]], min_denominator=100, digits=1)
    with pytest.raises(RunError, match="the denominator of row 2 is under its declared lower bound"):
        simulate(path)


def test_pooled_statistics_equal_numpy(tmp_path):
    rng = np.random.default_rng(0)
    parts = [(rng.normal(size=(n, 3)) @ rng.normal(size=(3, 3)) + [1e7, -5, 0]).round(6) for n in (40, 1, 25)]
    path = scenario(
        tmp_path, "pooled-statistics", data={"tables": {n: f"{n}.csv" for n in "pqr"}}, params={"columns": list("abc")}
    )
    for name, part in zip("pqr", parts, strict=True):
        lines = ["Export of our rows", "A;B;C", "1;;2", "NA;1;2", *(";".join(map(str, row)) for row in part.tolist())]
        (path.parent / f"{name}.csv").write_text("\r\n".join(lines).replace(".", ","))
    found, pooled = simulate(path).result, np.vstack(parts)
    assert found["rows"] == 66
    assert [found[f"mean {c}"] for c in "abc"] == pytest.approx(pooled.mean(axis=0), rel=1e-12)
    assert [found[f"variance {c}"] for c in "abc"] == pytest.approx(pooled.var(axis=0, ddof=1), rel=1e-8)
    correlations = [found[f"correlation {pair}"] for pair in ("a, b", "a, c", "b, c")]
    assert correlations == pytest.approx(np.corrcoef(pooled.T)[np.triu_indices(3, 1)], rel=1e-8)


def test_deployed_each_member_brings_its_own_table(tmp_path):
    params = {"statistic": "ratio", "x": "cases", "y": "people", "by": "town", "groups": ["Nara", "Uji"]}
    path = scenario(tmp_path, "sums", data={"members": ["a", "b"]}, params=params | {"min_denominator": 1000})
    tables = {
        "a": "town,cases,people\nNara,10,700\nuji,1,900\nNARA,5,100\n",
        "b": "Cases\tPeople\tTown\n7\t200\tNara\n2\t600\tUji\n",
    }
    with Consortium(tmp_path, path) as group:
        (tmp_path / "typo.csv").write_text("town,cases,people\nNarra,1,2\n")
        assert (
            '"Narra" is not among params.groups'
            in command("submit", group / "a", "--table", tmp_path / "typo.csv").stderr
        )
        for name, text in tables.items():
            (tmp_path / "own.csv").write_text(text)
            assert command("submit", group / name, "--table", tmp_path / "own.csv").returncode == 0
        group.start()
        group.finish()
        assert group.outputs("b", "ratio") == {1: '{"Nara": 0.022, "Uji": 0.002}'}
        assert "0.022" not in "".join(path.read_text() for path in (group / "runner" / "public").iterdir())
        naisho.replay(tmp_path)


def test_a_table_keeps_every_digit_and_its_total_row_is_not_counted(tmp_path):
    path = sums_scenario(tmp_path, "sum", [[(0, 0)], [(-(2**53), 0)]], bound=10**18)
    path.write_text(path.read_text().replace(', "length" = 1', ""))
    (path.parent / "m0.csv").write_text(f"branch,x\nNara,{2**53}\nUji,1\nTotal,{2**53 + 1}\n")
    assert simulate(path).result["sum"] == 1
