"""The learner draws expert i with probability w_i / Σw, in real runs of the roles."""

from collections import Counter
from contextlib import closing
from math import exp, log, sqrt

import numpy as np
import pytest
from consortium import Consortium
from scipy.stats import chisquare
from staging import advice_scenario, predictions, rows, scenario, simulate, view

from naisho.protocols.online import race, roulette
from naisho.protocols.online.game import HALVING_BITS, ONE, WEIGHT_BITS, Game, weight
from naisho.protocols.online.scale import Scale
from naisho.randomness import derive
from naisho.runtime.folder import Folder
from naisho.runtime.inputs import Inputs
from naisho.runtime.reenactment import Reenactment

PRIVATE = ["oblivious-roulette", "oblivious-race"]


def play(tmp_path, losses, rounds, protocol):
    """Expert i first loses losses[i] times. Then each gives its own name and all lose, so the odds stay."""
    names, lead = [f"e{i}" for i in range(len(losses))], max(losses)
    columns = {
        n: [n] * lost + ["hit"] * (lead - lost) + [n] * (rounds - lead) for n, lost in zip(names, losses, strict=True)
    }
    columns["outcome"] = ["hit"] * rounds
    result = simulate(advice_scenario(tmp_path, columns, protocol, params={"labels": [*names, "hit"]}))
    w = np.exp(-sqrt(8 * log(len(losses)) / rounds) * np.array(losses))
    return result, predictions(result)[lead:], dict(zip(names, w / w.sum(), strict=True))


def fit(drawn, chances):
    counts = Counter(drawn)
    assert set(counts) <= set(chances)
    return chisquare([counts[name] for name in chances], [len(drawn) * p for p in chances.values()]).pvalue


@pytest.mark.parametrize("protocol", [*PRIVATE, "exponential-weights"])
@pytest.mark.parametrize(
    "losses", [(0, 3, 7, 12), (30, 0, 28, 32), (0, 0, 0, 0, 0), (9, 0)], ids=["graded", "dominant", "equal", "two"]
)
def test_the_draw_follows_the_weights(tmp_path, losses, protocol):
    _, drawn, chances = play(tmp_path, losses, 800, protocol)
    assert fit(drawn, chances) > 0.001


@pytest.mark.parametrize("protocol", PRIVATE)
def test_a_biased_draw_fails_that_test(tmp_path, monkeypatch, protocol):
    monkeypatch.setattr(race, "score", lambda game, loss, *rest, fair=race.score: fair(game, loss // 2, *rest))
    monkeypatch.setattr(roulette, "weight", lambda halvings: weight(halvings * 3 // 2))
    _, drawn, chances = play(tmp_path, (0, 3, 7, 12), 800, protocol)
    assert fit(drawn, chances) < 0.001


@pytest.mark.parametrize("protocol", [*PRIVATE, "exponential-weights", "exp3"])
def test_a_single_expert_is_always_followed(tmp_path, protocol):
    advice = [0, 1, 1, 0, 1, 0, 0]
    result = simulate(advice_scenario(tmp_path, {"only": advice, "outcome": [1] * 7}, protocol))
    assert predictions(result) == advice
    assert result.result["regret"] == result.result["regret_bound"] == 0


@pytest.mark.parametrize("protocol", PRIVATE)
def test_the_draw_stays_exact_when_a_leader_stops_losing(tmp_path, protocol):
    """With no horizon the learning rate falls, so weights rise again, and the scale must follow them up."""
    losses, rounds, names = np.array([60, 66, 75]), 900, ["a", "b", "c"]
    # After its losses an expert is always right to within a hair, and the hair tells whose advice it is.
    advice = {
        n: [1.0] * lost + [i * 1e-9] * (rounds - lost) for i, (n, lost) in enumerate(zip(names, losses, strict=True))
    }
    params = {"loss": "absolute", "live": {"advice_deadline": 1, "outcome_deadline": 1}}
    with Consortium(
        tmp_path, scenario(tmp_path, protocol, data={"experts": names}, params=params), {"key_bits": 256}
    ) as group:
        for host, values in (advice | {"runner": [0.0] * rounds}).items():
            with closing(Inputs(group / host / "inputs.db")) as inputs:
                inputs.add({group.agreement.plan.hosts[host][0]: dict(enumerate(values, 1))})
        for host in group.hosts:
            (group / host / "seed").write_bytes(derive(b"", host))
        group.in_memory(stop_at=rounds)
    drawn = Counter(round(float(value) * 1e9) for number, value in group.outputs("learner").items() if number > 75)
    w = np.exp(-np.sqrt(8 * log(3) / np.arange(76, rounds + 1))[:, None] * losses)
    assert chisquare([drawn[i] for i in range(3)], (w / w.sum(axis=1, keepdims=True)).sum(axis=0)).pvalue > 0.001
    if protocol == "oblivious-roulette":
        steps = Reenactment(Folder(group / "a")).steps()
        scales = [step.value.halvings for step in steps if isinstance(step.value, Scale)]
        assert scales[75:] == np.floor(-np.log2(w.max(axis=1))).tolist()
        assert scales[-1] < scales[75] - 15


def test_between_vetoes_the_scale_stays_just_above_the_largest_weight(tmp_path):
    result, *_ = play(tmp_path, (0, 5, 9), 700, "oblivious-roulette")
    eta, steps = sqrt(8 * log(3) / 700), view(result, "e0")[0]
    told = {step.round: step.value.halvings for step in steps if isinstance(step.value, Scale)}
    assert list(told) == list(range(4, 701, 4))
    ratios = [exp(-eta * max(0, number - 10)) * 2 ** told.get(number // 4 * 4, 0) for number in range(1, 701)]
    assert 2**-1.5 < min(ratios) < 0.4
    assert max(ratios) == 1


@pytest.mark.parametrize("protocol", PRIVATE)
def test_experts_hear_the_forecast_if_it_is_shared(tmp_path, protocol):
    columns = {"a": [0] * 20, "b": [1] * 20, "outcome": [0, 1] * 10}
    result = simulate(advice_scenario(tmp_path, columns, protocol, params={"share_forecast": True}))
    assert [result.outputs["b"][number] for number in range(1, 21)] == predictions(result)
    assert set(predictions(result)) == {0, 1}


def test_the_race_is_exact_when_every_weight_is_tiny(tmp_path):
    _, drawn, chances = play(tmp_path, (0, 8, 20), 2000, "oblivious-race")
    assert fit(drawn[-800:], chances) > 0.001


def test_the_draw_is_exact_and_quick_when_every_weight_is_tiny(tmp_path):
    result, drawn, chances = play(tmp_path, (0, 12, 30), 5000, "oblivious-roulette")
    assert exp(-sqrt(8 * log(3) / 5000) * result.result["best_expert_loss"]) < 1e-90
    assert fit(drawn[-1500:], chances) > 0.001
    trials = [int(row["trials"]) for row in rows(result.path / "rounds.csv")]
    assert np.mean(trials[-1500:]) == pytest.approx(np.mean(trials[100:1600]), rel=0.15)
    assert np.mean(trials) < 2 * 3


@pytest.mark.parametrize("loss", [0, 0.25, 1, 17, 300])
def test_integer_weights_match_the_formula(loss):
    game = Game(experts=8, horizon=1000, labels=(0, 1))
    halvings = game.halvings(round(loss * ONE), 1)
    whole = halvings >> HALVING_BITS
    scaled = weight(halvings - (whole << HALVING_BITS)) / 2 ** (WEIGHT_BITS + whole)
    assert scaled == pytest.approx(exp(-sqrt(8 * log(8) / 1000) * loss), rel=1e-12)


@pytest.mark.parametrize("protocol", [*PRIVATE, "exponential-weights", "exp3"])
@pytest.mark.parametrize(("loss", "power"), [("absolute", 1), ("squared", 2)])
def test_real_valued_advice_arrives_unchanged(tmp_path, protocol, loss, power):
    rng = np.random.default_rng(3)
    columns = {name: [-40, 60, *rng.uniform(-40, 60, 10).round(5).tolist()] for name in ("a", "b", "c", "outcome")}
    result = simulate(advice_scenario(tmp_path, columns, protocol, params={"loss": loss, "range": [-40, 60]}))
    told, outcomes = predictions(result), np.array(columns.pop("outcome"))
    assert all(value in advice for value, *advice in zip(told, *columns.values(), strict=True))
    total = lambda values: np.sum((np.abs(np.array(values) - outcomes) / 100) ** power)  # noqa: E731
    assert result.result["learner_loss"] == pytest.approx(total(told), abs=1e-7)
    assert result.result["best_expert_loss"] == pytest.approx(min(map(total, columns.values())), abs=1e-7)
    assert result.outputs["b"][13] == pytest.approx(total(columns["b"]), abs=1e-7)
