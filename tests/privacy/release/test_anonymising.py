"""What the anonymiser writes meets its promise, is true to the input, and gives no row away by its place."""

# ruff: noqa: E741
import csv
import itertools
import random
from collections import Counter, defaultdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from naisho.errors import InputError, VerificationError
from naisho.privacy.release import anonymize, audit_table
from naisho.privacy.release.anonymiser import anonymising

TREES = {
    "age": [[age, f"{age // 2}/2", f"{age // 4}/4", "*"] for age in range(8)],
    "job": [[job, "vowel" if job in "ae" else "consonant", "*"] for job in "abcde"],
    "sex": [["f", "*"], ["m", "*"]],
}
QUASI = list(TREES)


def people(seed, count=60):
    rng = random.Random(seed)
    ages = [int(8 * rng.random() ** 2) for _ in range(count)]
    return {
        "row": [f"r{n}" for n in range(count)],
        "age": ages,
        "job": rng.choices("abcde", [8, 5, 3, 1, 1], k=count),
        "sex": rng.choices("fm", k=count),
        "pay": [1, 5, 20, *(rng.choice([1, 5, 20, 30 + age]) for age in ages[3:])],
    }


def distance(some, everyone, ordered):
    if not ordered:
        return sum(abs(some.count(v) / len(some) - everyone.count(v) / len(everyone)) for v in set(everyone)) / 2
    rank = sorted(set(everyone)).index
    return wasserstein_distance(list(map(rank, some)), list(map(rank, everyone))) / max(1, len(set(everyone)) - 1)


def covers(label, column, value):
    if label.startswith("["):
        low, high = map(int, label[1:-1].split(", "))
        return low <= value <= high
    path = next(path for path in TREES[column] if path[0] == value)
    return label in map(str, path) or str(value) in label.strip("{}").split(", ")


REQUIREMENTS = (
    st.integers(1, 12),
    st.sampled_from([None, 2, 3]),
    st.sampled_from([None, 0, 0.1, 0.25, 0.4]),
    st.booleans(),
)


@given(st.integers(0, 999), *REQUIREMENTS, st.sampled_from([{}, {"hierarchies": TREES}]))
def test_mondrian_meets_the_requirement_and_tells_the_truth(seed, k, l, t, ordered, options):
    table, nominal = people(seed), [] if ordered else ["pay"]
    result = anonymize(table, k, QUASI, "pay", keep="row", l=l, t=t, nominal=nominal, **options)
    assert sorted(row[0] for row in result.table.rows) == sorted(table["row"])
    classes = defaultdict(list)
    for name, *labels, pay in result.table.rows:
        at = int(name[1:])
        assert int(pay) == table["pay"][at]
        assert all(covers(label, column, table[column][at]) for label, column in zip(labels, QUASI, strict=True))
        classes[tuple(labels)].append(int(pay))
    for pays in classes.values():
        assert len(pays) >= k and len(set(pays)) >= (l or 1)
        assert t is None or distance(pays, table["pay"], ordered) <= t + 1e-9


def brute_force(table, k, l, t, ordered, limit):
    paths = {column: {path[0]: path for path in tree if path[0] in table[column]} for column, tree in TREES.items()}
    losses = []
    for levels in itertools.product(*(range(len(tree[0])) for tree in TREES.values())):
        labels = [[paths[c][value][level] for value in table[c]] for c, level in zip(QUASI, levels, strict=True)]
        under = [Counter(path[level] for path in paths[c].values()) for c, level in zip(QUASI, levels, strict=True)]
        classes = defaultdict(list)
        for key, pay in zip(zip(*labels, strict=True), table["pay"], strict=True):
            classes[key].append(pay)
        kept = {key: pays for key, pays in classes.items() if len(pays) >= k and len(set(pays)) >= (l or 1)}
        while t is not None and kept:
            shown = list(itertools.chain(*kept.values()))
            close = {key: pays for key, pays in kept.items() if distance(pays, shown, ordered) <= t + 1e-12}
            if len(close) == len(kept):
                break
            kept = close
        if (suppressed := len(table["pay"]) - sum(map(len, kept.values()))) <= limit:
            cells = (
                len(pays) * (counts[label] - 1) / max(1, counts.total() - 1)
                for key, pays in kept.items()
                for label, counts in zip(key, under, strict=True)
            )
            losses.append((sum(cells) / len(QUASI) + suppressed) / len(table["pay"]))
    return min(losses)


@given(st.integers(0, 999), *REQUIREMENTS, st.sampled_from([0, 3, 15]))
def test_the_optimal_search_equals_brute_force(seed, k, l, t, ordered, limit):
    table, nominal = people(seed), [] if ordered else ["pay"]
    options = {"method": "optimal", "hierarchies": TREES, "suppress": limit / 60, "nominal": nominal}
    result = anonymize(table, k, QUASI, "pay", drop="row", l=l, t=t, **options)
    assert result.loss == pytest.approx(brute_force(table, k, l, t, ordered, limit))
    assert result.suppressed == 60 - len(result.table) <= limit


@pytest.mark.parametrize("method", ["mondrian", "optimal"])
def test_the_file_is_the_same_whatever_the_order_of_the_rows(tmp_path, method):
    frame = pd.DataFrame(people(1, 300))
    for name, rows in (("a.csv", frame), ("b.csv", frame.sample(frac=1, random_state=1))):
        anonymize(rows, 4, QUASI, "pay", keep="row", method=method, out=tmp_path / name)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_ranges_dates_blanks_and_formulas_are_written_as_data(tmp_path):
    table = {
        "born": ["31.01.1990", "01.02.1990", "02.01.2001", "30.12.2000"],
        "zip": ["01234", "01240", "09000", None],
        "town": [None, None, "=A1", "=A1"],
    }
    anonymize(table, 2, list(table), out=tmp_path / "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[2:4] == [
        ["[30.12.2000, 02.01.2001]", "{09000, (blank)}", "'=A1"],
        ["[31.01.1990, 01.02.1990]", "[01234, 01240]", "(blank)"],
    ]


def test_the_loss_is_the_mean_share_of_each_columns_spread():
    result = anonymize({"x": [0, 1, 7, 10], "y": list("abcc")}, 2, ["x", "y"])
    assert result.loss == pytest.approx((0.1 + 0.3 + 0.5 + 0) / 4)


def test_spellings_of_one_value_are_not_diversity():
    result = anonymize({"x": [1, 1, 2, 2], "ill": ["Flu", "flu ", "cold", "gout"]}, 2, "x", "ill", l=2)
    assert set(result.table.texts(0)) == {"[1, 2]"}


def test_a_quasi_identifier_gets_its_usual_spelling_unless_it_is_a_code():
    table = {"x": ["male", "MALE", "male", "f", "f"]}
    assert anonymize(table, 2, "x").table.texts(0) == ["f", "f", "male", "male", "male"]
    assert "{MALE, male}" in anonymize(table, 2, "x", nominal="x").table.texts(0)


def test_hierarchies_are_read_as_arx_names_and_writes_them(tmp_path):
    (tmp_path / "study_hierarchy_Job.csv").write_text("A;vowel;*\ne;vowel;*\nb;other;*\n;other;*\n")
    result = anonymize({"job": ["a", "e", "b", None]}, 2, "job", method="optimal", hierarchies=tmp_path)
    assert (result.levels, result.table.texts(0)) == ({"job": 1}, ["other", "other", "vowel", "vowel"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": []}, "has columns with no role: row;"),
        ({"keep": "age"}, '"age" is given two roles'),
        ({"sensitive": "pai"}, 'did you mean "pay"'),
        ({"k": 61}, "has 60 rows, so k cannot be 61"),
        ({"l": 40}, '"pay" has .* different values, so l cannot be 40'),
        ({"t": float("nan")}, "t is between 0 and 1"),
        ({"suppress": 0.1}, "Mondrian suppresses no rows"),
        ({"method": "optimal", "suppress": 5}, "such as 0.05"),
        ({"hierarchies": {"sex": [["f", "*"]]}}, 'column "sex": "m" is not in the hierarchy'),
        ({"hierarchies": {"sex": [["f", "x", "y"], ["m", "x", "z"]]}}, '"x" is under both "y" and "z"'),
        ({"hierarchies": {"sex": [["f", "x", "*"], ["m", "*", ""]]}}, '"m" has fewer levels'),
        ({"hierarchies": {"pay": [[1, "*"]]}}, "is not a quasi-identifier"),
    ],
)
def test_a_bad_request_is_named_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        anonymize(
            people(0), **{"k": 2, "quasi": QUASI, "sensitive": "pay", "drop": "row"} | options, out=tmp_path / "o.csv"
        )
    assert not any(tmp_path.iterdir())


def test_a_stray_quote_does_not_publish_the_rows_after_it(tmp_path):
    (tmp_path / "t.csv").write_text('name,age,ill\nAnn,30,flu\nBo,31,"cold\nCy,32,gout\n')
    with pytest.raises(InputError, match="is a closing quote missing"):
        anonymize(tmp_path / "t.csv", 2, "age", "ill", drop="name")


def test_a_faulty_algorithm_is_caught_before_anything_is_written(tmp_path, monkeypatch):
    real = anonymising.mondrian
    monkeypatch.setattr(anonymising, "mondrian", lambda c, r, p: real(c, anonymising.replace(r, k=2), p))
    with pytest.raises(VerificationError, match="k is 2, not 5"):
        anonymize(people(0), 5, QUASI, drop_others=True, out=tmp_path / "o.csv")
    assert not any(tmp_path.iterdir())


@given(st.integers(0, 999), st.booleans())
def test_the_checker_agrees_with_pandas_and_scipy(seed, ordered):
    table = people(seed)
    classes = [list(pays) for _, pays in pd.DataFrame(table).groupby(["job", "sex"])["pay"]]
    measures = audit_table(table, ["job", "sex"], "pay", nominal=[] if ordered else "pay").measures
    seen = measures.sensitive["pay"]
    assert sorted(measures.class_sizes) == sorted(map(len, classes))
    assert seen.l == min(len(set(pays)) for pays in classes)
    assert seen.t == pytest.approx(max(distance(pays, table["pay"], ordered) for pays in classes))
    assert seen.certain == sum(len(pays) for pays in classes if len(set(pays)) == 1)


def test_a_suppressed_row_is_no_class_and_a_blank_is_a_value():
    table = {"a": list("112233*"), "b": list("xxyyzz*")}
    figures = audit_table(table, ["a", "b"], k=2).findings.figures
    assert (figures["k"], figures["suppressed rows"], figures["meets the requirement"]) == (2, 1, True)
    table["b"][0] = ""
    audit = audit_table(table, ["a", "b"], k=2)
    assert audit.shortfalls == ["k is 1, not 2"]
    assert audit.tables["rows.csv"][1:4] == [(1, 1, 1), (2, 1, 1), (3, 2, 0.5)]
    assert [row[:3] for row in audit.findings.grids[0].rows] == [["a", 1, 2], ["b", 2, 0]]


def test_adult(public_data, tmp_path):
    quasi = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "native-country"]
    source, trees = public_data / "tabular" / "adult.csv.gz", public_data / "tabular" / "adult_hierarchies"
    anonymize(source, 10, quasi, "income", drop_others=True, out=tmp_path / "o.csv")
    sizes = pd.read_csv(tmp_path / "o.csv").groupby(quasi).size()
    # anonypy 0.2.1 reaches 935,504.
    assert (sizes.min(), sizes.sum()) == (10, 48_842) and (sizes**2).sum() <= 935_504
    with pytest.raises(InputError, match=r'column "workclass": "\?" is not in workclass.csv'):
        anonymize(source, 10, quasi, drop_others=True, hierarchies=trees)
