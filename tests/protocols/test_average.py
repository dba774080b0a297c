import numpy as np
import pytest
from consortium import Consortium
from scipy.stats import kstest
from staging import advice_scenario, predictions, scenario, simulate, view

import naisho
from naisho.errors import InputError
from naisho.paillier import Shares
from naisho.protocols.online import average
from naisho.randomness import Random
from naisho.runtime import History


def forecasts(advice, outcomes, width, eta):
    """The textbook's forecaster, in floats."""
    losses = ((advice - outcomes[:, None]) / width) ** 2
    before = np.cumsum(losses, axis=0) - losses
    weights = np.exp(-eta * (before - before.min(axis=1, keepdims=True)))
    return (weights * advice).sum(axis=1) / weights.sum(axis=1)


def averaging(tmp_path, advice, outcomes, **params):
    columns = {f"e{at}": column.tolist() for at, column in enumerate(advice.T)} | {"outcome": outcomes.tolist()}
    return advice_scenario(
        tmp_path, columns, "weighted-average", params={"loss": "squared", "range": [-50, 50]} | params
    )


@pytest.mark.parametrize(
    ("experts", "rounds", "params"),
    [(1, 3, {}), (2, 12, {}), (3, 40, {"learning_rate": 900}), (15, 2, {}), (16, 12, {"committee": 3})],
)
def test_the_forecast_is_the_weighted_average(tmp_path, experts, rounds, params):
    rng = np.random.default_rng(experts)
    advice, outcomes = rng.uniform(-50, 50, (rounds, experts)).round(3), rng.uniform(-50, 50, rounds).round(3)
    advice[0], advice[1] = 50, -50
    result = simulate(averaging(tmp_path, advice, outcomes, **params))
    eta = params.get("learning_rate") or np.sqrt(8 * np.log(experts) / rounds)
    assert predictions(result) == pytest.approx(forecasts(advice, outcomes, 100, eta), abs=0.007)
    inputs = {f"e{at}": dict(enumerate(column, 1)) for at, column in enumerate(advice.T.tolist())}
    history = History(
        dict.fromkeys(inputs, "expert"), rounds, inputs | {"market": dict(enumerate(outcomes.tolist(), 1))}
    )
    twin = average.twin(average.Averaging.model_validate(result.plan.settings), history, Random())
    assert predictions(result) == list(twin["learner"].values())
    assert all(list(result.outputs[name]) == [rounds + 1] for name in inputs)


def test_the_learner_gets_only_noise_from_outside_the_committee(tmp_path):
    result = simulate(averaging(tmp_path, np.ones((40, 4)), np.ones(40), committee=2))
    sent = [
        step.value for step in view(result, "learner")[0] if step.effect == "received" and type(step.value) is Shares
    ]
    assert len(sent) == 120 and kstest([v / s.modulus for s in sent for v in s.integers], "uniform").pvalue > 0.001
    naisho.replay(result.path)


def test_a_live_round_goes_on_without_an_absent_expert(tmp_path):
    live = {"advice_deadline": 1, "outcome_deadline": 1}
    params = {"loss": "absolute", "range": [0, 10], "live": live, "reveal": {"to": "learner"}}
    with Consortium(
        tmp_path, scenario(tmp_path, "weighted-average", rounds=1, data={"experts": list("abc")}, params=params)
    ) as group:
        for host, value in {"a": 2, "c": 5, "runner": 4}.items():
            naisho.submit(group / host, 1, value)
        group.in_memory()
        assert group.outputs("learner") == {1: "3.5"}
        assert float(group.outputs("learner", "regret")[2]) == pytest.approx(-0.05)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"loss": "zero-one"}, "an average needs numbers"), ({"committee": 4}, "only 3 parties")],
)
def test_bad_settings_are_refused(tmp_path, params, message):
    with pytest.raises(InputError, match=message):
        naisho.check(averaging(tmp_path, np.ones((2, 2)), np.ones(2), **params))


def test_french_load_is_forecast_better_than_by_any_expert(tmp_path, public_data):
    table = public_data / "experts" / "france_load_experts.csv"
    params = {"loss": "squared", "range": [20_000, 110_000], "learning_rate": 30, "committee": 2}
    data = {"table": str(table), "outcome": "load", "experts": [f"nat{q}" for q in (0.05, 0.1, 0.5, 0.9, 0.95)]}
    result = simulate(scenario(tmp_path, "weighted-average", data=data, params=params))
    assert result.summary["rounds"] == 398
    assert result.result["regret"] < 0 and result.result["rms_error"] < 1400
