"""What each party of the roulette can see. Every check is also shown to catch a planted leak."""

import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from gmpy2 import legendre
from scipy.stats import chisquare, kstest
from staging import advice_scenario, predictions, simulate, view
from views import public_record, readable

from naisho.paillier import Ciphertext, Plain
from naisho.paillier.randomisers import Source
from naisho.protocols import veto
from naisho.protocols.online import roulette, steps
from naisho.protocols.online.roulette import Picks, Trial
from naisho.randomness import Random
from naisho.runtime import Party

COUNT, LABELS = 4, ["hit", "x", "y"]
LEVEL = 0.0005


def play(tmp_path, wrong="x", rounds=200):
    """One expert, which is not the mixer, soon holds nearly all the weight."""
    columns = {name: [wrong] * rounds for name in "abcd"} | {"c": ["hit"] * rounds, "outcome": ["hit"] * rounds}
    columns["a"] = ["x"] * rounds
    return simulate(advice_scenario(tmp_path, columns, params={"labels": LABELS}))


def trials_of(result):
    """For each trial: its round, the learner's pick, the decrypted answers, and both ciphertexts' parity."""
    seen, [key] = view(result, "learner")
    parities = lambda c: [legendre(value, key.p) for value in key.public.ring.store(c.residues)]  # noqa: E731
    for step in seen:
        if isinstance(step.value, Picks) and step.value.picks is not None and step.peer == "a":
            picks = list(zip(key.decrypt(step.value.picks), parities(step.value.picks), strict=True))
        elif isinstance(step.value, Trial):
            j, parity = picks.pop(0)
            answers = step.value.answers
            yield step.round, -j, key.decrypt(answers), parity, parities(answers.ciphertext)[0]


def learner_sees_one_piece_of_advice_and_noise(tmp_path):
    result, u = play(tmp_path), roulette.field(len(LABELS))
    trials = list(trials_of(result))
    advice = [(number, LABELS[v % u]) for number, _, values, *_ in trials for v in values if v % u < len(LABELS)]
    assert advice == list(enumerate(predictions(result), 1))
    values = [value for _, _, values, *_ in trials for value in values]
    noise = [value % u for value in values if value % u >= len(LABELS)]
    assert len(set(noise)) == len(noise)
    assert kstest([value / u for value in noise], "uniform").pvalue > LEVEL
    assert kstest([value // u / ((2 * COUNT + 1) << 40) for value in values], "uniform").pvalue > LEVEL
    # Unsealed, a power of a square stays a square, and the key's holder can tell.
    assert abs(np.mean([answer for *_, pick, answer in trials if pick == 1])) < 0.25


def learner_cannot_tell_whose_advice_it_is(tmp_path):
    u = roulette.field(len(LABELS))
    found = [(j, at) for _, j, values, *_ in trials_of(play(tmp_path)) for at, v in enumerate(values) if v % u < 3]
    counts = Counter(found)
    assert chisquare([counts[j, at] for j in range(COUNT) for at in range(COUNT)]).pvalue > LEVEL


def ballots_are_noise(tmp_path):
    seen, _ = view(play(tmp_path), "learner")
    ballots = [step.value.answers for step in seen if isinstance(step.value, veto.Ballot)]
    answers = [ballot[at : at + 16] for ballot in ballots for at in range(0, len(ballot), 16)]
    assert len(ballots) == 200 * COUNT
    assert len(set(answers)) == len(answers)


def experts_cannot_read_other_advice(tmp_path):
    """Experts b and d change their advice but not their losses. The mixer and the leader see no change."""
    first, second = play(tmp_path, "x", 30), play(tmp_path, "y", 30)
    assert predictions(first) != predictions(second)
    for name in ("a", "c", "market"):
        assert readable(*view(first, name)) == readable(*view(second, name))


def the_transcript_holds_no_secret(tmp_path):
    first, second = play(tmp_path, "x", 30), play(tmp_path, "y", 30)
    assert public_record(first) == public_record(second)
    text = (first.path / "transcript.jsonl").read_text()
    _, [key] = view(first, "learner")
    seed = (first.path / "parties" / "a" / "seed").read_bytes()
    assert not any(secret in text for secret in (seed.hex(), str(key.p), f"{key.p:x}", "PRIVATE KEY"))
    assert {
        name for line in text.splitlines() for name in json.loads(line)["entry"].get("round", {}).get("figures", ())
    } == {"trials"}


CHECKS = [
    learner_sees_one_piece_of_advice_and_noise,
    learner_cannot_tell_whose_advice_it_is,
    ballots_are_noise,
    experts_cannot_read_other_advice,
    the_transcript_holds_no_secret,
]


@pytest.mark.parametrize("check", CHECKS)
def test_views(tmp_path, check):
    check(tmp_path)


def answering(r=None, masked=True, tell=False):
    def answer(picks, a, y, count, u, random):
        masks = (2 * count + 1) << 40
        factors = Plain([r or random.below(u) for _ in a], bound=u)
        terms = Plain([y + masked * u * random.below(masks) for _ in a], bound=u * masks)
        answers = (picks + Plain(a, bound=count)) * factors + terms
        return replace(answers, foreign=tell and y == 2)

    return answer


def predicting_in_public(predict):
    async def leaky(me, game, prediction):
        await me.publish("trials", prediction)
        return await predict(me, game, prediction)

    return leaky


LEAKS = {
    "r used twice": (CHECKS[0], roulette, "answer", answering(r=2**63 + 1)),
    "no mask on the quotient": (CHECKS[0], roulette, "answer", answering(masked=False)),
    "no sealing": (CHECKS[0], Ciphertext, "seal", lambda self: self),
    "no shuffle": (CHECKS[1], Random, "permutation", lambda self, count: list(range(count))),
    "no rotation": (CHECKS[1], roulette, "Random", lambda seed: SimpleNamespace(below=lambda count: 0)),
    "a ballot's mask used twice": (CHECKS[2], Party, "nonce", lambda self: b""),
    "no randomiser": (CHECKS[3], Source, "take", lambda self, key, kind, count, base=None: key.ring.load([1] * count)),
    "advice in a public field": (CHECKS[3], roulette, "answer", answering(tell=True)),
    "a published prediction": (CHECKS[4], steps, "predict", predicting_in_public(steps.predict)),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_caught(tmp_path, monkeypatch, leak):
    check, *patch = LEAKS[leak]
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        check(tmp_path)


def test_traffic_does_not_show_when_the_scale_moves(tmp_path):
    columns = {name: ["x"] * 60 for name in "abc"} | {"outcome": ["hit", "x", "x"] * 20}
    seen, _ = view(simulate(advice_scenario(tmp_path, columns)), "learner")
    scales = [step for step in seen if step.scope == "/scale"]
    assert len({step.value.halvings for step in scales if step.effect == "sent"}) > 5
    assert set(Counter(step.round for step in scales).values()) == {6}
