"""Mean regret over seeds stays under each bound: in the twins at full length, and in real runs."""

import numpy as np
import pytest
from staging import advice_scenario, predictions, rows, scenario, simulate, view

from naisho.protocols.online import trading
from naisho.randomness import Random, derive
from naisho.runner import planning
from naisho.runner.record import PublicRecord
from naisho.runtime import History

PROTOCOLS = ["oblivious-roulette", "oblivious-race", "exponential-weights", "exp3"]


def twin_regret(path, seeds=8):
    draft = planning.draft(path)
    protocol, cast, scores = draft.protocol, draft.cast, []
    history = History(cast.roles, cast.rounds, cast.inputs)
    for seed in range(seeds):
        outputs = protocol.twin(cast.settings, history, Random(derive(b"", seed)))
        scores.append(protocol.score(cast.settings, History(cast.roles, cast.rounds, cast.inputs, outputs)).result)
    return np.mean([score["regret"] for score in scores]), scores[0]["regret_bound"]


def limit(protocol, bound):
    """With this learning rate, exponential weights has half of the bound that the talk gives."""
    return bound if protocol == "exp3" else bound / 2


@pytest.mark.parametrize("protocol", ["exponential-weights", "exp3"])
@pytest.mark.parametrize(
    ("data", "params"),
    [
        ({"prices": "nikkei225_2010_2019.csv"}, {}),
        ({"prices": "eustockmarkets.csv", "price": "DAX"}, {}),
        ({"prices": "nyse_o.csv.gz", "price": "a"}, {}),
        ({"table": "france_load_experts.csv", "outcome": "load"}, {"loss": "absolute", "range": [0, 150000]}),
        ({"table": "trump_approval_daily.csv", "outcome": "five_thirty_eight"}, {"loss": "squared", "range": [30, 60]}),
    ],
    ids=["nikkei", "dax", "nyse", "france", "approval"],
)
def test_twins_on_public_data(tmp_path, public_data, protocol, data, params):
    data = {key: str(public_data / "experts" / v) if key in ("prices", "table") else v for key, v in data.items()}
    regret, bound = twin_regret(scenario(tmp_path, protocol, data=data, params=params), seeds=5)
    assert regret < limit(protocol, bound)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_real_runs_on_public_data(tmp_path, public_data, protocol):
    data = {"table": str(public_data / "experts" / "trump_approval_daily.csv"), "outcome": "five_thirty_eight"}
    path = scenario(tmp_path, protocol, rounds=150, data=data, params={"loss": "absolute", "range": [30, 60]})
    results = [simulate(path, seed, out=str(seed)).result for seed in range(3)]
    assert np.mean([result["regret"] for result in results]) < limit(protocol, results[0]["regret_bound"])


def follow_the_leader_regret(columns):
    advice, outcomes = np.array([columns["zero"], columns["one"]]).T, np.array(columns["outcome"])
    losses = np.abs(advice - outcomes[:, None])
    leaders = (np.cumsum(losses, axis=0) - losses).argmin(axis=1)
    return losses[np.arange(len(losses)), leaders].sum() - losses.sum(axis=0).min()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_sequence_that_defeats_follow_the_leader(tmp_path, protocol):
    columns = {"zero": [0] * 300, "one": [1] * 300, "outcome": [1, 0] * 150}
    path = advice_scenario(tmp_path, columns, protocol)
    results = [simulate(path, seed, out=str(seed)).result for seed in range(6)]
    bound = results[0]["regret_bound"]
    assert np.mean([result["regret"] for result in results]) < bound < follow_the_leader_regret(columns)
    assert twin_regret(path, seeds=100)[0] < limit(protocol, bound)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_learner_finds_the_good_expert(tmp_path, protocol):
    # Drawing blindly would have a regret of 667 here, over either bound.
    columns = {"bad": [0] * 1000, "good": [1] * 1000, "worse": [0] * 1000, "outcome": [1] * 1000}
    path = advice_scenario(tmp_path, columns, protocol)
    result = simulate(path)
    assert result.result["regret"] < result.result["regret_bound"] < 667
    assert result.result["regret"] == pytest.approx(twin_regret(path)[0], rel=0.4, abs=10)
    assert np.mean(predictions(result)[-200:]) > 0.9


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_regret_by_secure_minimum_is_the_true_regret(tmp_path, protocol):
    rng = np.random.default_rng(5)
    columns = {name: rng.random(7).round(3).tolist() for name in ("a", "b", "c", "d", "e", "outcome")}
    params = {"loss": "squared", "reveal": {"figures": ["regret"], "to": "everyone", "every": 3}}
    result = simulate(advice_scenario(tmp_path, columns, protocol, params=params))
    true = [float(row["regret"]) for row in rows(result.path / "rounds.csv")]
    published = {r.number: r.figures["regret"] for r in PublicRecord(result.path).rounds if "regret" in r.figures}
    assert published == {3: true[2], 6: true[5], 8: true[6]}


def test_exp3_hears_one_expert_and_its_traffic_does_not_show_which(tmp_path):
    columns = {name: [1] * 50 for name in "abc"} | {"outcome": [1, 0] * 25}
    result = simulate(advice_scenario(tmp_path, columns, "exp3"))
    heard = [step for step in view(result, "learner")[0] if step.scope == "/advice" and step.effect == "received"]
    assert [step.round for step in heard if step.value.code] == list(range(1, 51))
    links = [row for row in rows(result.path / "traffic.csv") if row["sender"] in "abc"]
    assert len({(row["messages"], row["bytes"]) for row in links}) == 1


def test_trading_rules_never_see_the_future():
    prices = np.random.default_rng(0).uniform(90, 110, 60).round(2).tolist()
    advice, outcomes = trading.advice_and_outcomes(prices)
    assert outcomes == ["up" if later > earlier else "down" for earlier, later in zip(prices, prices[1:], strict=False)]  # noqa: RUF007
    assert len({tuple(column) for column in advice.values()}) == 8
    for day in range(1, 60):
        for tomorrow in (1.0, 999.0):
            changed, _ = trading.advice_and_outcomes([*prices[:day], tomorrow])
            assert changed == {name: column[:day] for name, column in advice.items()}
