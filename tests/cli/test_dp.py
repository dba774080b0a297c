"""`naisho dp` as an owner uses it, and the examples of its page."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from manual import PROJECT, blocks, run
from staging import command, rows
from typer.testing import CliRunner

from naisho.cli import app
from naisho.errors import InputError
from naisho.findings import Findings
from naisho.privacy import Classifier, Curator, empirical

PAGE = "docs/differential-privacy.md"
CLINICS = PROJECT / "scenarios" / "dp-clinics"


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    folder = shutil.copytree(CLINICS, tmp_path / "clinic")
    (folder / "open.toml").write_text((folder / "north.toml").read_text().replace("epsilon = 5", "epsilon = 1e9"))
    monkeypatch.chdir(folder)
    return folder


def dp(line, *more):
    return CliRunner().invoke(app, ["dp", *line.split(), *more], catch_exceptions=False)


def test_the_commands_of_the_page(tmp_path):
    assert blocks(PAGE, "toml")[0] in (CLINICS / "north.toml").read_text()
    run(tmp_path, "sh", "-ec", "".join(blocks(PAGE, "sh")))
    folder = tmp_path / "dp-clinics"
    assert Curator.open(folder / "north.toml").budget.left == 1
    assert Classifier.load(folder / "joint.json").names == Classifier.load(folder / "model.json").names
    objective, _ = Findings.load(folder / "curve").charts[0].series
    assert objective.x == [0.1, 1, 10] and objective.y[2] < objective.y[0] - 0.05


def test_the_code_of_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = blocks(PAGE, "python")
    exec(first + second, {})


def test_a_query_does_not_load_scikit_learn(clinic):
    code = "import sys, naisho.privacy as p; p.Curator.open('north.toml').count(epsilon=1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "opendp" in loaded and not {"sklearn", "scipy", "pandas", "grpc"} & set(loaded)


@pytest.mark.parametrize(
    ("line", "exact"),
    [
        ("count open.toml --by sex,smoker", lambda f: f.groupby(["sex", "smoker"]).size()),
        ("sum open.toml BMI --where age<40 --where ill=yes", lambda f: [f.query("age<40 and ill=='yes'").bmi.sum()]),
        ("mean open.toml age --by ill", lambda f: f.groupby("ill").age.mean()),
        ("max open.toml bmi", lambda f: [f.bmi.max()]),
        ("quantile open.toml age --q 0.25", lambda f: [f.age.quantile(0.25)]),
        ("histogram open.toml age --bins 2", lambda f: [sum(f.age < 54), sum(f.age >= 54)]),
        ("histogram open.toml age --bins 30,40", lambda f: [sum(f.age.between(30, 40))]),
    ],
)
def test_each_query_tends_to_the_exact_answer(clinic, line, exact):
    said = json.loads(dp(f"{line} --epsilon 1e8 --json --out saved").stdout)
    values = [part["value"] for part in said["answer"]]
    assert values == pytest.approx(list(exact(pd.read_csv("north.csv"))), abs=1e-3)
    assert (said["epsilon"], said["left"]) == (1e8, 9e8)
    assert [line[-3] for line in Findings.load(clinic / "saved").grids[0].rows] == values


def test_two_declarations_of_one_table_share_its_budget_until_it_is_spent(clinic):
    (clinic / "elsewhere").mkdir()
    (clinic / "elsewhere" / "north.csv").symlink_to(clinic / "north.csv")
    shutil.copy("north.toml", "elsewhere")
    dp("train elsewhere/north.toml ill --epsilon 4.5 --out model.json")
    refused = command("dp", "count", "north.toml", "--epsilon", 1)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr == "error: the budget has ε = 0.5 left, and this needs 1\n"
    assert "classifier of ill" in dp("budget north.toml").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train north.toml ill --epsilon 1 --out south.csv", "exists already"),
        ("train north.toml ill --epsilon 1 --out m --features ill", "the target cannot be one"),
        ("train north.toml ill --epsilon 1 --out m --loss hinge", "'logistic' or 'huber'"),
        ("train north.toml ill --epsilon 1 --out m --regularisation 0", "regularisation"),
        ("count north.csv --epsilon 1", "is not valid TOML"),
        ("count nothing.toml --epsilon 1", "cannot be read"),
        ("count north.toml --epsilon -1", "epsilon"),
        ("histogram north.toml age --bins many --epsilon 1", "bins"),
        ("predict north.toml south.csv", "not a model"),
        ("model . --out m", "holds no model"),
    ],
)
def test_bad_input_is_explained_before_anything_is_spent(clinic, line, message):
    with pytest.raises(InputError, match=message):
        dp(line)
    assert Curator.open("north.toml").budget.left == 5
    assert (clinic / "south.csv").read_bytes() == (CLINICS / "south.csv").read_bytes()


def test_a_faulty_cell_is_silent_in_a_query_and_named_for_the_owner(clinic):
    with (clinic / "north.csv").open("a") as file:
        file.write("=secret,F,no,99,120,no\n")
    assert "secret" not in dp("mean north.toml age --epsilon 1").output
    report = [line.split() for line in dp("check north.toml").stdout.splitlines()]
    assert ["age", "0", "0", "1", '"=secret"'] in report and ["bmi", "1", "0", "0"] in report
    dp("train north.toml ill --epsilon 1 --out model.json")
    assert 'row 502, column "age": "=secret" is not understood' in dp("predict model.json north.csv --out p.csv").stderr
    assert rows(clinic / "p.csv")[-1]["age"] == "'=secret"


@pytest.mark.parametrize("options", ["", "--loss huber --perturbation output", "--regularisation 1e-3,10"])
def test_a_saved_model_predicts_another_clinics_patients(clinic, options):
    dp(f"train open.toml ill --epsilon 1000 --out model.json {options}")
    result = dp("predict model.json south.csv --out p.csv")
    frame = pd.read_csv("p.csv")
    error = (frame["predicted ill"] != frame.ill).mean()
    assert error < 0.32 < min(frame.ill.value_counts(normalize=True))
    assert f"{error:.4f}" in result.stderr
    assert Classifier.load("model.json").predict(frame) == frame["predicted ill"].tolist()


def test_the_audit_exits_with_a_failure_if_a_mechanism_exceeds_its_epsilon(monkeypatch):
    count = empirical.MECHANISMS["count in slices"]
    for factor, status in ((1, 0), (4, 1)):
        monkeypatch.setattr(empirical, "MECHANISMS", {"it": lambda e, random, f=factor: count(f * e, random)})
        assert dp("audit --trials 400").exit_code == status
