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

from naisho.paillier import Ciphertext
from naisho.paillier.randomisers import Source
from naisho.protocols import veto
from naisho.protocols.online import roulette, steps, wheel
from naisho.protocols.online.roulette import Batch, Picks, Trial
from naisho.protocols.online.wheel import Wheel, field
from naisho.randomness import Random
from naisho.runtime import Party

COUNT, LABELS = 4, ["hit", "x", "y"]
LEVEL = 0.0005


def play(tmp_path, wrong="x", rounds=200):
    """One expert, which is not the mixer, soon holds nearly all the weight."""
    columns = {name: [wrong] * rounds for name in "abcd"} | {"c": ["hit"] * rounds, "outcome": ["hit"] * rounds}
    columns["a"] = ["x"] * rounds
    return simulate(advice_scenario(tmp_path, columns, params={"labels": LABELS}, key_bits=512))


def batches_of(result):
    """All that the learner can work out about each batch. Only the trials that were unlocked have `answers`."""
    seen, [key] = view(result, "learner")
    batches = []
    parities = lambda c: [legendre(value, key.p) for value in key.public.ring.store(c.residues)]  # noqa: E731
    for step in seen:
        if isinstance(sent := step.value, Picks) and step.peer == "a":
            wheel = Wheel.of(key.public, COUNT, len(LABELS), len(sent.picks))
            picks = key.decrypt(wheel.packed(-sent.picks.sum()))
            batches.append(SimpleNamespace(round=step.round, picks=picks, sent=parities(sent.picks), answers=[]))
        elif isinstance(sent, Batch):
            batches[-1].locked, batches[-1].received = key.decrypt(sent.answers), parities(sent.answers.ciphertext)
        elif isinstance(sent, Trial):
            batches[-1].answers.append(wheel.unlock(batches[-1].locked, sent.slot, sent.seed))
    return batches


def learner_sees_one_piece_of_advice_and_noise(tmp_path):
    batches, u = batches_of(result := play(tmp_path)), field(len(LABELS))
    values = [(batch.round, value) for batch in batches for trial in batch.answers for value in trial]
    assert [(number, LABELS[v]) for number, v in values if v < len(LABELS)] == list(enumerate(predictions(result), 1))
    noise = [value for _, value in values if value >= len(LABELS)]
    assert len(set(noise)) == len(noise)
    assert kstest([value / u for value in noise], "uniform").pvalue > LEVEL
    locked = [value for batch in batches for value in batch.locked]
    assert kstest([value // u / ((2 * COUNT + 1) << 40) for value in locked], "uniform").pvalue > LEVEL
    # Unsealed, a product of powers of squares stays a square, and the key's holder can tell.
    assert abs(np.mean([batch.received for batch in batches if -1 not in batch.sent])) < 0.3


def trials_that_were_not_unlocked_are_noise(tmp_path):
    """Neither as they are, nor under the pads of an earlier trial, do they show a second piece of advice."""
    batches, u = batches_of(play(tmp_path)), field(len(LABELS))
    spare = 0
    for batch in batches:
        rows = np.array(batch.locked, object).reshape(COUNT, -1).T
        for row in rows[len(batch.answers) :]:
            spare += 1
            assert min(row % u) >= len(LABELS)
            assert min((row - rows[0] + batch.answers[0]) % u) >= len(LABELS)
    assert spare > 200


def learner_cannot_tell_whose_advice_it_is(tmp_path):
    trials = [pair for batch in batches_of(play(tmp_path)) for pair in zip(batch.picks, batch.answers, strict=False)]
    counts = Counter((j, at) for j, values in trials for at, value in enumerate(values) if value < len(LABELS))
    assert chisquare([counts[j, at] for j in range(COUNT) for at in range(COUNT)]).pvalue > LEVEL


def ballots_are_noise(tmp_path):
    seen, _ = view(play(tmp_path), "learner")
    ballots = [step.value.answers for step in seen if isinstance(step.value, veto.Ballot)]
    answers = [ballot[at : at + 16] for ballot in ballots for at in range(0, len(ballot), 16)]
    assert len(ballots) == 100 * COUNT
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
    trials_that_were_not_unlocked_are_noise,
]


@pytest.mark.parametrize("check", CHECKS)
def test_views(tmp_path, check):
    check(tmp_path)


def answering(r=None, tell=False, fair=Wheel.answer):
    def answer(self, picks, a, y, random):
        draws = SimpleNamespace(below=lambda limit: r if r and limit == self.u else random.below(limit))
        return self.packed(replace(fair(self, picks, a, y, draws).ciphertext, foreign=tell and y == 2))

    return answer


def predicting_in_public(predict):
    async def leaky(me, game, prediction):
        await me.publish("trials", prediction)
        return await predict(me, game, prediction)

    return leaky


LEAKS = {
    "r used twice": (CHECKS[0], Wheel, "answer", answering(r=2**63 + 1)),
    "no mask on the quotient": (CHECKS[0], wheel, "MASK_BITS", 0),
    "no sealing": (CHECKS[0], Ciphertext, "seal", lambda self: self),
    "no shuffle": (CHECKS[1], Random, "permutation", lambda self, count: list(range(count))),
    "no rotation": (CHECKS[1], roulette, "Random", lambda seed: SimpleNamespace(below=lambda count: 0)),
    "a ballot's mask used twice": (CHECKS[2], Party, "nonce", lambda self: b""),
    "no randomiser": (CHECKS[3], Source, "take", lambda self, key, kind, count, base=None: key.ring.load([1] * count)),
    "advice in a public field": (CHECKS[3], Wheel, "answer", answering(tell=True)),
    "no lock": (CHECKS[5], Wheel, "_pads", lambda self, seed: [0] * COUNT),
    "one lock for all trials": (CHECKS[5], Wheel, "_pads", lambda self, seed, fair=Wheel._pads: fair(self, b"")),
    "a published prediction": (CHECKS[4], steps, "predict", predicting_in_public(steps.predict)),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_caught(tmp_path, monkeypatch, leak):
    check, *patch = LEAKS[leak]
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        check(tmp_path)


def test_a_batch_holds_few_draws_for_a_colluding_mixer_to_open(tmp_path):
    """With equal weights every other trial or more holds advice, so a full batch would show everyone's."""
    columns = {name: ["x"] * 80 for name in "abcdefgh"} | {"outcome": ["hit", "x"] * 40}
    seen, _ = view(simulate(advice_scenario(tmp_path, columns, key_bits=1024)), "a")
    assert max(len(step.value.picks) for step in seen if isinstance(step.value, Picks)) <= 4


def test_traffic_does_not_show_when_the_scale_moves(tmp_path):
    columns = {name: ["x"] * 60 for name in "abc"} | {"outcome": ["hit", "x", "x"] * 20}
    seen, _ = view(simulate(advice_scenario(tmp_path, columns)), "learner")
    scales = [step for step in seen if step.scope == "/scale"]
    assert len({step.value.halvings for step in scales if step.effect == "sent"}) > 5
    assert Counter(step.round for step in scales) == dict.fromkeys(range(1, 61), 6)
