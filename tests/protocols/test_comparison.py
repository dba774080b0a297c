import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gmpy2 import legendre
from scipy.stats import binomtest, chisquare, kstest
from staging import simulate, view

from naisho.paillier import Ciphertext, PrivateKey
from naisho.protocols import comparison
from naisho.protocols.comparison import Blinded, Masked, Share
from naisho.randomness import Random

LEVEL, BITS, COUNT = 0.0005, 19, 200


def edges_and_neighbours(bits):
    draws, top = random.Random(bits), 2**bits - 1
    near = [(x, x ^ 1 << at) for at in range(bits) for x in [draws.randint(0, top)]]
    return [*product([0, 1, top - 1, top], repeat=2), *near, *((x, x) for x, _ in near)]


@pytest.mark.parametrize(
    ("bits", "pairs"),
    [
        *((bits, list(product(range(2**bits), repeat=2)) * 4) for bits in (1, 2, 3)),
        *((bits, edges_and_neighbours(bits)) for bits in (16, 17, 64)),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_comparison_and_selection_match_python(theirs, bits, pairs):
    [at_least, smaller] = simulate(theirs("COMPARE", members=1, bits=bits, pairs=pairs)).outputs["head"][1]
    assert at_least == [int(x >= y) for x, y in pairs]
    assert smaller == [min(pair) for pair in pairs]


def seen_by_holder(theirs, kind):
    """In every pair the first value is the smaller."""
    steps, [key] = view(simulate(theirs("COMPARE", members=1, bits=BITS, pairs=[(5, 300_000)] * COUNT)), "head")
    return next(step.value for step in steps if isinstance(step.value, kind)), key


def differences_are_masked(theirs):
    sent, key = seen_by_holder(theirs, Masked)
    # A difference has two bits more than a value's declared bound of 2^BITS, and the mask 41 more again.
    assert kstest([value / 2 ** (BITS + 43) for value in key.decrypt(sent.differences)], "uniform").pvalue > LEVEL


def terms_hold_at_most_one_zero_in_any_place(theirs):
    sent, key = seen_by_holder(theirs, Blinded)
    u, terms = comparison.field(BITS), np.reshape(key.decrypt(sent.terms), (COUNT, BITS + 1))
    residues = terms % u
    assert (residues == 0).sum(axis=1).max() == 1
    assert binomtest(int((residues == 0).sum()), COUNT).pvalue > LEVEL
    assert chisquare(np.bincount(np.nonzero(residues == 0)[1] * 4 // (BITS + 1), minlength=4)).pvalue > LEVEL
    assert chisquare(np.bincount(residues.ravel(), minlength=u)[1:]).pvalue > LEVEL
    assert kstest(terms.ravel() // u / ((2 * u + 1) << 40), "uniform").pvalue > LEVEL


def the_holders_share_does_not_show_the_result(theirs):
    sent, key = seen_by_holder(theirs, Share)
    assert binomtest(sum(key.decrypt(sent.share)), COUNT).pvalue > LEVEL


def what_the_evaluator_computes_is_sealed(theirs):
    """Unsealed, a term made from the holder's own ciphertexts would have a parity that it can work out.

    If all that it sent were squares modulo p, so would be all that comes back.
    """
    encrypt = PrivateKey.encrypt
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PrivateKey, "encrypt", lambda *values, **bound: squared_noise(encrypt(*values, **bound)))
        sent, key = seen_by_holder(theirs, Blinded)
    assert abs(np.mean([legendre(word, key.p) for word in key.public.ring.store(sent.terms.ciphertext.residues)])) < 0.2


def squared_noise(c):
    # A ciphertext and its n-th power have one parity, so their product is a square.
    noise = c.key.randomisers_from(c.key.ring.store(c.residues))
    return replace(c, residues=c.key.ring.multiply(c.residues, noise))


CHECKS = [
    differences_are_masked,
    terms_hold_at_most_one_zero_in_any_place,
    the_holders_share_does_not_show_the_result,
    what_the_evaluator_computes_is_sealed,
]


@pytest.mark.parametrize("check", CHECKS)
def test_views(theirs, check):
    check(theirs)


def bits_unless(short, fair=Random.bits):
    return lambda self, count: 0 if short(count) else fair(self, count)


LEAKS = {
    "no mask on a difference": (CHECKS[0], Random, "bits", bits_unless(lambda count: count == BITS + 43)),
    "no shuffle of terms": (CHECKS[1], Random, "permutation", lambda self, count: list(range(count))),
    "no mask on the quotient": (CHECKS[1], comparison, "MASK_BITS", 0),
    "no random shares": (CHECKS[2], Random, "bits", bits_unless(lambda count: count in (1, BITS + 43))),
    "no sealing": (CHECKS[3], Ciphertext, "seal", lambda self: self),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_caught(theirs, monkeypatch, leak):
    check, *patch = LEAKS[leak]
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        check(theirs)
