"""A sweep's trials are the runs and twins that they claim to be, however and in how many goes they are played."""

import os
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from staging import COMMAND, advice_scenario, command, rows, scenario, wait_until

import naisho
from naisho.errors import InputError, RunError
from naisho.findings import Findings
from naisho.runner.scenario import bundled
from naisho.runner.sweeping import parse_axis

SMALL = {"key_bits": 256, "insecure": True, "rounds": 12}
GRID = {"data.experts": [2, 3], "protocol": ["exp3", "oblivious-roulette"]}


def twins(out, vary=GRID, **more):
    return naisho.sweep("synthetic", out, vary, SMALL, **{"mode": "twin", "seeds": 3, "jobs": 1} | more)


def test_a_trial_is_the_seeded_run_and_a_twin_is_labelled(tmp_path):
    done = twins(tmp_path / "sweep", mode="both", seeds=2)
    table = pd.read_csv(done.path / "results.csv")
    assert list(table.columns[:4]) == ["data.experts", "protocol", "mode", "seed"]
    assert table.groupby(["data.experts", "protocol", "mode", "seed"]).size().tolist() == [1] * 16
    assert (table["messages"].isna() == (table["mode"] == "plaintext twin")).all()
    run = naisho.run(
        "synthetic", tmp_path / "run", SMALL | {"data.experts": 3, "data.seed": 2}, seed=2, transport="memory"
    )
    row = done.rows[-3]
    assert (row["protocol"], row["mode"], row["seed"]) == ("oblivious-roulette", "protocol", 2)
    assert row.items() >= (run.result | {"bytes": run.summary["bytes"]}).items()
    assert all(sum("plaintext twin" in line.name for line in chart.series) for chart in done.findings.charts[:2])


def test_bands_are_students_intervals(tmp_path):
    done = twins(tmp_path, seeds=6)
    regrets = [row["regret"] for row in done.rows[:6]]
    low, high = stats.ttest_1samp(regrets, 0).confidence_interval()
    assert low < high
    mean = next(row for row in rows(tmp_path / "means.csv") if row["figure"] == "regret")
    last = next(row for row in rows(tmp_path / "curves.csv") if (row["figure"], row["round"]) == ("regret", "12"))
    line = Findings.load(tmp_path).charts[0].series[0]
    for found in ([mean["low"], mean["high"]], [last["low"], last["high"]], [line.low[0], line.high[0]]):
        assert list(map(float, found)) == pytest.approx([low, high])


def test_each_seed_draws_its_own_advice_unless_the_scenario_fixes_it(tmp_path):
    losses = [
        {row["best_expert_loss"] for row in twins(tmp_path / str(n), v, seeds=8).rows}
        for n, v in enumerate(({}, {"data.seed": [5]}))
    ]
    assert len(losses[0]) > len(losses[1]) == 1


def test_an_interrupted_sweep_goes_on_and_can_be_extended(tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        twins(tmp_path / "broken", progress=interrupt)
    assert [twins(tmp_path / "broken", seeds=seeds).played for seeds in (3, 3, 4)] == [7, 0, 4]
    assert twins(tmp_path / "broken", seeds=4).rows == twins(tmp_path / "whole", seeds=4).rows


def test_trials_of_other_data_are_never_mixed_in_or_overwritten(tmp_path):
    path = advice_scenario(tmp_path, {"a": [0, 1], "b": [1, 1], "outcome": [1, 0]})
    naisho.sweep(path, tmp_path / "out", mode="twin", jobs=1)
    before = (tmp_path / "out" / "results.csv").read_bytes()
    (path.parent / "advice.csv").write_text("a,b,outcome\n0,1,1\n1,1,1\n")
    with pytest.raises(InputError, match="10 trials that are not of this sweep"):
        naisho.sweep(path, tmp_path / "out", mode="twin", jobs=1)
    assert (tmp_path / "out" / "results.csv").read_bytes() == before
    with pytest.raises(InputError, match="exists already"):
        twins(path.parent)


def test_processes_and_a_dask_cluster_give_the_same_rows(tmp_path):
    from distributed import LocalCluster

    def played(name, **how):
        return [row | {"seconds": 0} for row in twins(tmp_path / name, mode="both", seeds=2, **how).rows]

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        assert played("dask", jobs=None, dask=cluster.scheduler_address) == played("one") == played("two", jobs=2)


def test_a_users_protocol_with_a_level_to_compare_with_and_text_that_stays_text(tmp_path):
    path = scenario(tmp_path, "noisy.py")
    (path.parent / "noisy.py").write_text("""
from naisho.runtime import Cast, Model, Protocol, Role, Score
class Params(Model):
    epsilon: float | str
PROTOCOL = Protocol(
    summary="", version=1, roles={"one": Role(None)}, schema=[], data=Model, params=Params, settings=Params,
    cast=lambda request: Cast({"one": "one"}, request.params, {"one": {1: 1}}), disclosures=lambda settings: [],
    twin=lambda s, history, random: {"one": {1: 0 if s.epsilon == "off" else 1 / s.epsilon}},
    score=lambda s, history: Score({"error": history.outputs["one"][1], "who": "=1+1"}),
)""")
    done = naisho.sweep(path, tmp_path / "out", {"params.epsilon": [4, 0.5, "off"]}, mode="twin", seeds=2, jobs=1)
    [chart] = done.findings.charts
    assert [(line.x, line.y) for line in chart.series] == [([0.5, 4], [2, 0.25]), ([0.5, 4], [0, 0])]
    assert rows(done.path / "results.csv")[0]["who"] == "'=1+1"
    with pytest.raises(RunError, match="ZeroDivisionError") as failure:
        naisho.sweep(path, tmp_path / "failed", {"params.epsilon": [1, 0]}, mode="twin", seeds=2, jobs=1)
    assert "params.epsilon = 0, seed = 1" in failure.value.__notes__[0]
    assert len(list((tmp_path / "failed" / "trials").iterdir())) == 2


@pytest.mark.parametrize(
    ("text", "values"),
    [("k=1,2.5", [1, 2.5]), ("k=0.5, off", [0.5, "off"]), ("k=[0,1],[0,2]", [[0, 1], [0, 2]]), ('k="a,b"', ["a,b"])],
)
def test_the_values_of_an_axis(text, values):
    assert parse_axis(text) == ("k", values)


@pytest.mark.parametrize(
    ("vary", "more", "cause"),
    [
        ({"data.expert": [2]}, {}, 'did you mean "experts"'),
        ({"data.experts": [2, 0]}, {}, "1 to 20,000 experts"),
        ({"data.experts": [2, 2]}, {}, "none twice"),
        ({"rounds": [5]}, {}, "both set and varied"),
        ({}, {"seeds": 10**9}, "the limit is 100,000"),
        ({}, {"seeds": 0}, "at least one seed"),
        ({}, {"mode": "twins"}, "the mode is"),
    ],
)
def test_bad_input_is_refused_before_anything_is_played(tmp_path, vary, more, cause):
    with pytest.raises(InputError, match=cause):
        twins(tmp_path / "out", vary, **more)
    assert not (tmp_path / "out").exists()


def test_the_command_compares_the_information_models_on_real_prices(tmp_path):
    arguments = ["--vary", "protocol=exponential-weights,exp3,oblivious-roulette", "--set", "rounds=all", "--jobs", 1]
    assert command("sweep", "stocks", *arguments, "--mode", "twin", "--seeds", 3, "--out", tmp_path).returncode == 0
    table = pd.read_csv(tmp_path / "results.csv").groupby("protocol")
    full, partial, private = table["expected_regret"].mean()[["exponential-weights", "exp3", "oblivious-roulette"]]
    assert full == private < partial and np.all(table["expected_regret"].max() < table["regret_bound"].min())
    assert (tmp_path / "plots" / "expected-regret-in-each-round.png").read_bytes().startswith(b"\x89PNG")
    assert "plaintext twin" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", bundled())
def test_every_bundled_scenario_can_be_swept_by_its_twin(tmp_path, name):
    [row] = naisho.sweep(name, tmp_path, seeds=1, mode="twin").rows
    assert row["mode"] == "plaintext twin" and len(row) > 2


def test_ctrl_c_keeps_the_finished_trials_and_leaves_no_worker(tmp_path):
    arguments = ["sweep", "synthetic", "--mode", "twin", "--seeds", "5000", "--jobs", "2", "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        wait_until(lambda: len(list(tmp_path.glob("trials/*.json"))) > 300)
        os.killpg(process.pid, signal.SIGINT)
        # Workers hold the same pipe, so it ends only when they have.
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and said.splitlines()[-1].startswith("interrupted; any finished trials are kept")
    assert "Traceback" not in said and "Warning" not in said
