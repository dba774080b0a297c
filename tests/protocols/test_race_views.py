"""What each party of the race can see. Every check is also shown to catch a planted leak."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from gmpy2 import legendre
from scipy.stats import binomtest, chisquare, kstest
from staging import advice_scenario, predictions, rows, simulate, view
from views import public_record, readable

import naisho
from naisho.errors import InputError
from naisho.paillier import Ciphertext, PrivateKey
from naisho.paillier.randomisers import Source
from naisho.protocols import comparison
from naisho.protocols.comparison import Bits, Blinded, Least, Masked
from naisho.protocols.online import race
from naisho.randomness import Random

LEVEL = 0.0005


def play(tmp_path, leader="b", wrong="x", rounds=200, seed=1):
    columns = {name: [wrong] * rounds for name in "ab"} | {leader: ["hit"] * rounds, "outcome": ["hit"] * rounds}
    return simulate(advice_scenario(tmp_path, columns, "oblivious-race", params={"labels": ["hit", "x", "y"]}), seed)


def seen_by_learner(tmp_path, kind):
    steps, [key] = view(play(tmp_path), "learner")
    return [step.value for step in steps if isinstance(step.value, kind)], key


def uniform(values, limits):
    return kstest([value / limit for value, limit in zip(values, limits, strict=True)], "uniform").pvalue > LEVEL


def differences_and_the_winning_score_are_masked(tmp_path):
    sent, key = seen_by_learner(tmp_path, Masked | Bits | Least)
    masked, bits, least = sent[0::3], [len(message.bits) for message in sent[1::3]], sent[2::3]
    # A record has two bits of label above the score and the room for its mask; a difference has one more.
    assert uniform([key.decrypt(m.differences)[0] for m in masked], [2 ** (n + 41 + 3 + 41) for n in bits])
    under_label = [key.decrypt(m.record)[0] % 2 ** (n + 41) for m, n in zip(least, bits, strict=True)]
    assert uniform(under_label, [2 ** (n + 40) for n in bits])


def terms_hold_at_most_one_zero_in_any_place(tmp_path):
    sent, key = seen_by_learner(tmp_path, Blinded)
    size = Counter(len(message.terms) for message in sent).most_common(1)[0][0]
    u, terms = comparison.field(size - 1), [key.decrypt(m.terms) for m in sent if len(m.terms) == size]
    residues = np.array(terms) % u
    assert (residues == 0).sum(axis=1).max() == 1
    assert binomtest(int((residues == 0).sum()), len(terms)).pvalue > LEVEL
    assert chisquare(np.bincount(np.nonzero(residues == 0)[1] * 4 // size, minlength=4)).pvalue > LEVEL
    assert chisquare(np.bincount(residues.ravel(), minlength=u)[1:]).pvalue > LEVEL
    assert uniform(np.ravel(terms) // u, [(2 * u + 1) << 40] * residues.size)


def the_learner_cannot_tell_who_won(tmp_path):
    """Expert b nearly always wins. The learner's share of the comparison must not show it."""
    sent, key = seen_by_learner(tmp_path, comparison.Share)
    assert binomtest(sum(key.decrypt(message.share)[0] for message in sent), len(sent)).pvalue > LEVEL


def what_the_mixer_computes_is_sealed(tmp_path):
    """Unsealed, a term made from the learner's own ciphertexts would have a parity that it can work out.

    If all that it sent were squares modulo p, so would be all that comes back.
    """
    encrypt = PrivateKey.encrypt
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PrivateKey, "encrypt", lambda *values, **bound: squared_noise(encrypt(*values, **bound)))
        sent, key = seen_by_learner(tmp_path, Blinded)
    words = [word for message in sent for word in key.public.ring.store(message.terms.ciphertext.residues)]
    assert abs(np.mean([legendre(word, key.p) for word in words])) < 0.2


def squared_noise(c):
    # A ciphertext and its n-th power have one parity, so their product is a square.
    noise = c.key.randomisers_from(c.key.ring.store(c.residues))
    return replace(c, residues=c.key.ring.multiply(c.residues, noise))


def nothing_else_depends_on_who_leads_or_what_it_says(tmp_path):
    first, second = play(tmp_path, "b", "x", 30), play(tmp_path, "a", "y", 30)
    assert predictions(first) != predictions(second)
    assert public_record(first) == public_record(second)
    for name in ("a", "b", "market"):
        assert readable(*view(first, name)) == readable(*view(second, name))


CHECKS = [
    differences_and_the_winning_score_are_masked,
    terms_hold_at_most_one_zero_in_any_place,
    the_learner_cannot_tell_who_won,
    what_the_mixer_computes_is_sealed,
    nothing_else_depends_on_who_leads_or_what_it_says,
]


@pytest.mark.parametrize("check", CHECKS)
def test_views(tmp_path, check):
    check(tmp_path)


def bits_unless(short, fair=Random.bits):
    return lambda self, count: 0 if short(count) else fair(self, count)


IN_ORDER = (Random, "permutation", lambda self, count: list(range(count)))
LEAKS = {
    "no mask on a difference": (CHECKS[0], (Random, "bits", bits_unless(lambda count: 100 < count < 120))),
    "no mask on the winning score": (CHECKS[0], (Random, "bits", bits_unless(lambda count: 60 < count < 64))),
    "no shuffle of terms": (CHECKS[1], IN_ORDER),
    "no mask on the quotient": (CHECKS[1], (comparison, "MASK_BITS", 0)),
    "no random shares": (CHECKS[2], IN_ORDER, (Random, "bits", bits_unless(lambda n: n == 1 or 100 < n < 120))),
    "no sealing": (CHECKS[3], (Ciphertext, "seal", lambda self: self)),
    "no randomiser": (
        CHECKS[4],
        (Source, "take", lambda self, key, kind, count, base=None: key.ring.load([1] * count)),
    ),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_caught(tmp_path, monkeypatch, leak):
    check, *patches = LEAKS[leak]
    for patch in patches:
        monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        check(tmp_path)


def test_the_message_pattern_depends_on_no_secret(tmp_path):
    runs = [play(tmp_path, "b", "x", 40, seed=1), play(tmp_path, "a", "y", 40, seed=2)]
    first, second = ([(r["messages"], r["bytes"]) for r in rows(run.path / "rounds.csv")] for run in runs)
    assert first == second


def test_ties_are_broken_fairly(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "score", lambda *_: 7)
    columns = {name: [name] * 300 for name in "abc"} | {"outcome": ["a"] * 300}
    result = simulate(advice_scenario(tmp_path, columns, "oblivious-race", params={"labels": list("abc")}))
    assert chisquare([predictions(result).count(name) for name in "abc"]).pvalue > LEVEL


def test_learner_and_an_expert_may_not_share_a_host():
    with pytest.raises(InputError, match="bank may not host both learner and expert"):
        naisho.check("classroom", {"protocol": "oblivious-race", "hosts.bank": ["learner", "almanac"]})
