"""Generated advice is what its name says, and expected regret is the mean of the realised."""

import numpy as np
import pytest

import naisho
from naisho.errors import InputError
from naisho.protocols.online.generating import advice_and_outcomes


def mistakes(kind, experts=4, rounds=8000, seed=1):
    advice, outcomes = advice_and_outcomes(kind, experts, rounds, seed, gap=0.2, switches=3)
    return np.array(list(advice.values())) != outcomes


def test_stochastic_advice_has_one_good_expert_and_follows_from_its_seed():
    assert np.sort(mistakes("stochastic").mean(axis=1)) == pytest.approx([0.3, 0.5, 0.5, 0.5], abs=0.02)
    assert (mistakes("stochastic", rounds=50) == mistakes("stochastic")[:, :50]).all()
    assert (mistakes("stochastic", seed=2) != mistakes("stochastic")).any()


def test_switching_advice_has_another_good_expert_in_each_spell():
    rates = mistakes("switching").reshape(4, 4, -1).mean(axis=2)
    assert sorted(rates.argmin(axis=0)) == [0, 1, 2, 3] and rates.min(axis=0) == pytest.approx([0.3] * 4, abs=0.04)


def test_adversarial_advice_makes_the_leader_wrong_in_every_round():
    wrong = mistakes("adversarial")
    assert wrong[(wrong.cumsum(axis=1) - wrong).argmin(axis=0), range(8000)].all() and wrong.mean(axis=1).min() < 0.65


@pytest.mark.parametrize("protocol", ["exponential-weights", "exp3"])
def test_expected_regret_is_the_mean_of_realised_regret(tmp_path, protocol):
    overrides = {"protocol": protocol, "data.seed": 1, "data.gap": 0.4, "rounds": 80}
    trials = naisho.sweep("synthetic", tmp_path, None, overrides, seeds=250, mode="twin", jobs=1).rows
    realised, expected = (np.array([row[name] for row in trials]) for name in ("regret", "expected_regret"))
    assert abs(realised.mean() - expected.mean()) < 3 * realised.std() / 250**0.5 < 0.1 * expected.mean()


@pytest.mark.parametrize(
    ("scenario", "overrides", "cause"),
    [
        ("synthetic", {"rounds": "all"}, "needs a number of rounds"),
        ("synthetic", {"rounds": 10**9}, "at most 50,000,000"),
        ("synthetic", {"data.experts": ["a"]}, "is a number with data.generate"),
        ("synthetic", {"params.loss": "squared"}, "the labels are 0 and 1"),
        ("synthetic", {"data.generate": "random"}, "'stochastic'"),
        ("stocks", {"data.experts": 3}, "otherwise a list of names"),
        ("stocks", {"data.gap": 0.3}, "data.gap is for data.generate"),
    ],
)
def test_bad_input(scenario, overrides, cause):
    with pytest.raises(InputError, match=cause):
        naisho.check(scenario, overrides)
