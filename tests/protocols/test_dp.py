"""The owner's service, and statistics and a classifier with no curator."""

import json
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from consortium import Consortium
from scipy import stats
from staging import command, rows, scenario, simulate, view, wait_until
from views import public_record

import naisho
from naisho.errors import InputError, NaishoError, RunError
from naisho.paillier import Shares
from naisho.privacy import Budget, Classifier, Curator
from naisho.privacy.declaration import Declaration
from naisho.privacy.model import Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.queries import Cells, Query
from naisho.privacy.rows import encode
from naisho.privacy.slices import Average, sliced_totals
from naisho.privacy.totals import Totals
from naisho.protocols import summing
from naisho.protocols.dp import service, statistics
from naisho.randomness import Random
from naisho.runner import operating, planning
from naisho.runner.scenario import BUNDLED
from naisho.runtime import History

CLINICS = BUNDLED / "dp-clinics"
NAMES = ("north", "south", "east", "west")
COUNT = {"statistic": "count", "epsilon": 1}
QUERIES = [
    {"statistic": "count", "where": ["age >= 60", "sex = f"]},
    {"statistic": "sum", "column": "bmi"},
    {"statistic": "mean", "column": "pressure", "by": ["smoker"]},
    {"statistic": "histogram", "column": "age", "bins": [18, 40, 90]},
    {"statistic": "histogram", "column": "age", "bins": 2},
]


def exact_answers(frame):
    return [
        [len(frame.query("age >= 60 and sex == 'F'"))],
        [frame.bmi.sum()],
        frame.groupby("smoker").pressure.mean().tolist(),
        np.histogram(frame.age, [18, 40, 90])[0].tolist(),
        np.histogram(frame.age, [18, 54, 90])[0].tolist(),
    ]


def clinics(*names):
    return pd.concat(pd.read_csv(CLINICS / f"{name}.csv") for name in names)


def values(outputs):
    return [[line["value"] for line in said["answer"]] for said in outputs["analyst"].values()]


def twin(name, overrides):
    draft = planning.draft(name, overrides)
    history = History(draft.cast.roles, draft.cast.rounds, draft.cast.inputs)
    return draft.protocol.twin(draft.cast.settings, history, Random(bytes(32)))


def members(parent, protocol, tables, params):
    """A scenario in which each member holds rows of the columns x and g."""
    columns = {"x": {"bounds": [0, 10]}, "g": {"categories": ["a", "b"]}}
    data = {"tables": {name: f"{name}.csv" for name in tables}}
    path = scenario(parent, protocol, data=data, params={"columns": columns} | params)
    for name, lines in tables.items():
        (path.parent / f"{name}.csv").write_text("x,g\n" + "".join(f"{x},{g}\n" for x, g in lines))
    return path


def received(result, party, kind=object):
    steps, _ = view(result, party)
    return [step for step in steps if step.effect == "received" and step.round and isinstance(step.value, kind)]


@pytest.mark.parametrize("name", ["dp-service", "dp-statistics", "dp-classifier"])
def test_a_bundled_scenario_replays_and_deploys(tmp_path, name):
    result = naisho.run(name, tmp_path / "run", transport="memory")
    assert result.summary["status"] == "complete"
    assert any("run again" in line for line in naisho.replay(result.path).checked)
    assert command("deploy", name, "--out", tmp_path / "deployed").returncode == 0
    for folder in (tmp_path / "deployed" / "parties").iterdir():
        holds_rows = b"columns" in (folder / "inputs.db").read_bytes()
        assert holds_rows == (folder.name not in ("analyst", "runner"))


@pytest.mark.parametrize(("name", "holders"), [("dp-service", NAMES[:1]), ("dp-statistics", NAMES)])
def test_a_huge_epsilon_gives_the_exact_answers_as_the_twin_does(tmp_path, name, holders):
    overrides = {"params.epsilon": 1e9, "data.queries": [query | {"epsilon": 1e8} for query in QUERIES]}
    result = naisho.run(name, tmp_path / "run", overrides, transport="memory")
    for outputs in (result.outputs, twin(name, overrides)):
        for answer, exact in zip(values(outputs), exact_answers(clinics(*holders)), strict=True):
            assert answer == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("name", ["dp-service", "dp-statistics"])
def test_the_budget_ends_and_a_smaller_query_still_fits(tmp_path, name):
    # More rounds than lie between two checkpoints.
    queries = [COUNT | {"epsilon": epsilon} for epsilon in [0.1] * 18 + [0.3, 0.2, 0.001]]
    overrides = {"params.epsilon": 2, "data.queries": queries}
    result = naisho.run(name, tmp_path / "run", overrides, transport="memory")
    for outputs in (result.outputs, twin(name, overrides)):
        assert [number for number, said in outputs["analyst"].items() if "refused" in said] == [19, 21]
    assert result.result["epsilon_left"] == 0
    assert len(set(map(str, values({"analyst": dict(list(result.outputs["analyst"].items())[:18])})))) > 3
    naisho.replay(result.path)


def test_the_analyst_sees_only_its_answer_and_the_public_nothing_of_the_table(tmp_path):
    queries, results = [{"statistic": "sum", "column": "x", "epsilon": 1}] * 2, []
    for lines in ("", "3\nn/a\n1e99,too,long\n" * 500):
        data, params = {"table": "t.csv"}, {"epsilon": 1, "columns": {"x": {"bounds": [0, 10]}}}
        path = scenario(tmp_path, "dp-service", data=data, params=params)
        (path.parent / "t.csv").write_text("x\n" + lines)
        results.append(result := simulate(path, **{"data.queries": queries}))
        paid, figures, refused = (step.value for step in received(result, "analyst"))
        (line,) = result.outputs["analyst"][1]["answer"]
        assert figures == service.Figures(tuple(line.values()))
        assert (paid.refusal, refused.refusal) == ("", "the budget has ε = 0 left, and this needs 1")
        assert line["value"] not in (0, 1500)
    assert public_record(results[0]) == public_record(results[1])


def test_a_live_analyst_is_answered_across_a_crash_until_the_data_sets_budget_ends(tmp_path):
    home = shutil.copytree(CLINICS, tmp_path / "clinic")
    Curator.open(home / "north.toml").count(epsilon=3.5)
    with Consortium(tmp_path, "dp-service", {"data.queries": [], "data.table": ""}) as run:
        with pytest.raises(InputError, match="declares the table and its budget"):
            operating.submit_table(run / "owner", home / "north.csv")
        operating.submit_table(run / "owner", home / "north.toml")
        with pytest.raises(InputError, match='cannot be asked: no column "name"'):
            naisho.submit(run / "analyst", 1, {"statistic": "sum", "column": "name", "epsilon": 1})
        run.start()
        naisho.submit(run / "analyst", 1, COUNT)
        first = wait_until(lambda: run.outputs("analyst", "answer"))[1]
        run.kill("owner")
        run.start("owner")
        naisho.submit(run / "analyst", 2, COUNT)
        naisho.submit(run / "analyst", 3, COUNT | {"epsilon": 0.5})
        wait_until(lambda: 3 in run.outputs("analyst", "answer"))
        naisho.stop(run / "analyst")
        run.finish()
        assert run.outputs("analyst", "answer")[1] == first
        assert json.loads(first)["answer"][0]["value"] == pytest.approx(500, abs=30)
        assert "data set has less than ε = 1 left" in run.outputs("analyst", "refusal")[2]
    naisho.replay(tmp_path)
    assert [charge.epsilon for charge in Budget(home / "north.csv.budget", 5).charges()] == [3.5, 1, 0.5]


@pytest.mark.parametrize("protocol", ["dp-statistics", "dp-classifier"])
def test_members_submit_their_own_declarations_and_each_pays_from_its_own_budget(tmp_path, protocol):
    home, names = shutil.copytree(CLINICS, tmp_path / "clinics"), ["north", "south"]
    (home / "south.toml").write_text((home / "north.toml").read_text().replace("north", "south"))
    columns = {"age": {"bounds": [18, 90]}, "ill": {"categories": ["no", "yes"]}}
    params = {"epsilon": 1, "columns": columns} | ({"target": "ill"} if protocol == "dp-classifier" else {})
    with Consortium(tmp_path, scenario(tmp_path, protocol, rounds=1, data={"members": names}, params=params)) as run:
        for name in names:
            operating.submit_table(run / name, home / f"{name}.toml")
        if protocol == "dp-statistics":
            naisho.submit(run / "analyst", 1, COUNT)
        run.in_memory()
    if protocol == "dp-statistics":
        assert json.loads(run.outputs("analyst", "answer")[1])["answer"][0]["value"] == pytest.approx(900, abs=30)
    else:
        assert Classifier.of_run(run / "south").coefficients[0][0] > 0
    naisho.replay(tmp_path)
    assert [Curator.open(home / f"{name}.toml").budget.left for name in names] == [4, 4]


@pytest.fixture
def coalition(tmp_path):
    """What the analyst and the third member can work out in each of 100 cells, over 30 rounds of the same query."""

    def work_out(first, second, colluders):
        query = {"statistic": "histogram", "column": "x", "bins": 100, "epsilon": 0.5}
        tables = {"ann": first, "ben": second, "cho": [(5, "a")]}
        params = {"epsilon": 15} | ({"colluders": colluders} if colluders else {})
        result = simulate(members(tmp_path, "dp-statistics", tables, params), **{"data.queries": [query] * 30})
        sent = {name: [] for name in tables}
        for step in received(result, "analyst", Shares):
            sent[step.peer] += step.value.integers
        # The third member's own seed gives its slice, as it would to that member.
        own = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(statistics, "sliced_totals", lambda *a: own.append(sliced_totals(*a)) or own[-1])
            view(result, "cho")
        return result, sent, np.array(values(result.outputs)) - own

    return work_out


def test_a_coalition_is_left_with_the_curators_noise_on_the_others_totals(coalition):
    lines = [(0, "a")] * 40
    result, sent, rest = coalition(lines, [], colluders=1)
    noise = (rest - ([40] + [0] * 99)).ravel()
    cuts = np.arange(-5, 5)
    expected = np.diff([0, *stats.dlaplace(0.5).cdf(cuts), 1]) * noise.size
    assert stats.chisquare(np.bincount(np.searchsorted(cuts, noise)), expected).pvalue > 0.01
    for shares in sent.values():
        assert stats.kstest([share / statistics.MODULUS for share in shares], "uniform").pvalue > 0.001
        # A mask that served twice would leave a small difference.
        assert min(abs(a - b) for a, b in zip(shares, shares[100:], strict=False)) > 2**64
    assert {type(step.value).__name__ for step in received(result, "cho")} == {"Question"}
    moved, _, same = coalition([], lines, colluders=1)
    assert (same == rest).all()
    assert public_record(moved) == public_record(result)


def test_by_default_one_honest_member_gives_the_whole_noise(coalition):
    _, _, rest = coalition([], [], colluders=None)
    assert rest.var() == pytest.approx(2 * stats.dlaplace(0.5).var(), rel=0.25)


def test_the_view_would_show_a_sum_without_masks(coalition, monkeypatch):
    monkeypatch.setattr(summing, "masked", lambda me, pairs, own, n: Shares(n, tuple(value % n for value in own)))
    _, sent, _ = coalition([], [], colluders=1)
    assert stats.kstest([share / statistics.MODULUS for share in sent["ann"]], "uniform").pvalue < 1e-9


@pytest.mark.parametrize("name", ["dp-service", "dp-statistics"])
def test_a_sweep_does_not_spend_a_data_sets_budget(tmp_path, name):
    home = shutil.copytree(BUNDLED / "dp-clinics", tmp_path / "home")
    key = "data.table" if name == "dp-service" else "data.tables.north"
    done = command("sweep", name, "--set", f"{key}={home / 'north.toml'}", "--out", tmp_path / "sweep")
    assert done.returncode == 2 and "every trial of a sweep would spend the budget of" in done.stderr
    assert Curator.open(home / "north.toml").budget.charges() == []


def test_one_members_spent_budget_refuses_for_all(tmp_path):
    home = shutil.copytree(CLINICS, tmp_path / "clinic")
    Curator.open(home / "north.toml").count(epsilon=4.5)
    overrides = {"data.tables.north": str(home / "north.toml")}
    queries = {"data.queries": [COUNT, COUNT | {"epsilon": 0.5}]}
    said = naisho.run("dp-statistics", tmp_path / "run", overrides | queries, transport="memory").outputs["analyst"]
    assert "north's data set" in said[1]["refused"]
    assert said[2]["answer"][0]["value"] == pytest.approx(1500, abs=60)
    with pytest.raises(RunError, match="north's data set"):
        naisho.run("dp-classifier", tmp_path / "fit", overrides, transport="memory")


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("dp-statistics", {"params.colluders": 4}, "fewer than the 4 members"),
        ("dp-statistics", {"params.colluders": 0}, "colluders"),
        (
            "dp-statistics",
            {"data.queries": [COUNT | {"statistic": "max", "column": "age"}]},
            "query 1 .* needs a curator",
        ),
        ("dp-statistics", {"hosts": {"both": ["analyst", "north", "east"]}}, "may not host"),
        ("dp-classifier", {"hosts": {"both": ["north", "east"]}}, "may not host"),
        ("dp-classifier", {"params.target": "age"}, "needs a column with categories"),
        ("dp-service", {"hosts": {"both": ["analyst", "owner"]}}, "may not host"),
        ("dp-service", {"data.table": "dp-clinics/north.toml", "params.neighbours": "replace"}, "counts ε for one row"),
    ],
)
def test_a_scenario_that_would_break_the_guarantee_is_refused(name, overrides, message):
    with pytest.raises(NaishoError, match=message):
        naisho.check(name, overrides)


def test_at_a_huge_epsilon_the_model_is_the_weighted_average_of_the_members_own(tmp_path):
    overrides = {"params.epsilon": 1e9, "params.regularisation": 0.01}
    result = naisho.run("dp-classifier", tmp_path / "run", overrides)
    model, columns = Classifier.of_run(result.path), result.plan.settings["columns"]
    curators = [Curator(clinics(name), columns, Budget(tmp_path / name, 1e9)) for name in NAMES]
    own = [curator.train("ill", epsilon=1e9, regularisation=0.01).coefficients for curator in curators]
    expected = np.average(own, axis=0, weights=[len(clinics(name)) for name in NAMES])
    np.testing.assert_allclose(model.coefficients, expected, atol=1e-5)
    np.testing.assert_allclose(twin("dp-classifier", overrides)["west"][1]["coefficients"], expected, atol=1e-5)
    assert all(Classifier.of_run(result.path / "parties" / name) == model for name in NAMES)
    assert len(rows(result.path / "outputs.csv")) == 4


def test_the_first_member_sees_uniform_shares_and_the_model_has_the_honest_members_noise(tmp_path):
    # No row has a label, so each fit is 0 and the model is the noise.
    tables = {name: [(1, "")] * size for name, size in (("ann", 5), ("ben", 15), ("cho", 20))}
    columns = {"x": {"categories": list(range(3000))}, "g": {"categories": ["a", "b"]}}
    params = {"target": "g", "epsilon": 2, "regularisation": 0.1, "neighbours": "replace", "colluders": 1}
    result = simulate(members(tmp_path, "dp-classifier", tables, params | {"columns": columns}))
    shares = [share for step in received(result, "ann", Shares) for share in step.value.integers]
    assert len(shares) == 2 * (1 + 3001)
    assert stats.kstest([share / statistics.MODULUS for share in shares], "uniform").pvalue > 0.001
    norm = np.linalg.norm(result.outputs["ben"][1]["coefficients"]) * np.hypot(1, 0.4)
    assert norm == pytest.approx(3000 * 2 / (40 * 0.1 * 2) * np.sqrt(3 / 2), rel=0.05)


def made_up(count, rng):
    x = rng.uniform(-1, 1, (count, 8))
    y = rng.random(count) < stats.logistic.cdf(x @ [4, -3, 3, 2, -2, 1, 0, 0])
    return {f"x{at}": x[:, at] for at in range(8)} | {"y": y}


@pytest.mark.parametrize("colluders", [1, 9])
def test_ten_parties_together_beat_one_alone(colluders):
    rng, random, honest = np.random.default_rng(0), Random(bytes(32)), 10 - colluders
    columns = {f"x{at}": {"bounds": [-1, 1]} for at in range(8)} | {"y": {"categories": [0, 1]}}
    declared = Declaration.parse({"columns": columns, "neighbours": "replace"})
    tables, test = [encode(made_up(400, rng), declared) for _ in range(10)], encode(made_up(5000, rng), declared)

    totals = Totals(Cells(Query(statistic="mean", column="x0", epsilon=0.1), declared))

    def mean_error(parts, honest):
        noisy = np.sum([sliced_totals(totals, part, honest, random) for part in parts], axis=0).tolist()
        answer = totals.answer(noisy, Fraction(len(parts), honest))
        return abs(answer.value - np.mean([part["x0"] for part in parts]))

    alone, together = (np.mean([mean_error(*how) for _ in range(100)]) for how in ((tables[:1], 1), (tables, honest)))
    assert together < alone / 2

    average = Average(Task(declared, "y", (), Recipe(epsilon=0.5, perturbation="output")), 4000, 10, honest)
    models = [average.classifier(np.sum([average.share(t, 400, random) for t in tables], axis=0)) for _ in range(20)]
    # Alone, a party has the better method of the two.
    own = [Task(declared, "y", (), Recipe(epsilon=0.5)).train(part, random) for part in tables * 2]
    alone, together = (np.mean([model.error(test) for model in group]) for group in (own, models))
    assert together < alone - 0.03
