"""All members but the last pool their journals. In each test the result would be the same for another input."""

import numpy as np
import pytest
from scipy.stats import ks_2samp, kstest
from staging import simulate, sums_scenario, view

from naisho.paillier import Packed, Shares
from naisho.protocols import products
from naisho.protocols.pairing import Pairs
from naisho.protocols.sharing import signs, transfer
from naisho.protocols.sharing.words import Ring, Words
from naisho.randomness import Random

COUNT, HONEST, COALITION = 200, "m2", ("m0", "m1")


def run(tmp_path, statistic, honest, others=(0, 0), seed=1, **params):
    return simulate(sums_scenario(tmp_path, statistic, [[others] * COUNT] * 2 + [[honest] * COUNT], **params), seed)


def heard(steps, kind, sender=HONEST):
    return [s.value for s in steps if (s.round, s.effect, s.peer) == (1, "received", sender) and type(s.value) is kind]


def assert_a_sum_hides_its_terms(tmp_path):
    """With m − 1 the result gives the last term away, so here the first member is alone."""
    steps, _ = view(run(tmp_path, "sum", (5, 0)), "m0")
    [one], [other] = (heard(steps, Shares, name) for name in ("m1", HONEST))
    assert kstest([value / one.modulus for value in (one - other).integers], "uniform").pvalue > 0.001


def assert_a_product_hides_its_factors(tmp_path):
    """Σx is 0 whatever the last member's y is. The coalition decrypts what it is sent."""

    def decrypted(y, seed):
        result, found = run(tmp_path, "product", (-2000, y), others=(1000, 0), seed=seed), []
        for name in COALITION:
            steps, [key] = view(result, name)
            [reply] = heard(steps, Packed)
            assert all(c % key.public.n != 1 for c in key.public.ring.store(reply.ciphertext.residues))
            found.append(np.array(key.decrypt(reply), object))
        return [values.astype(float) for values in (*found, found[0] - found[1])]

    for small, large in zip(decrypted(0, 1), decrypted(10**9, 2), strict=True):
        assert small.std() > 2**95 and ks_2samp(small, large).pvalue > 0.001


def assert_shares_hide_the_sums(tmp_path, monkeypatch, statistic):
    """What is opened stays uniform once the coalition has taken out its own part of the masks."""
    params = {"min_denominator": 100, "digits": 0, "bound": 1000} if statistic == "ratio" else {"bound": 1000}
    result = run(tmp_path, statistic, (700, 350), **params)
    stocks, opened, take, reveal = [], [], signs.Stock.take, Ring.open

    async def spy(ring, *arguments, **options):
        opened.append((ring, await reveal(ring, *arguments, **options)))
        return opened[-1][1]

    with monkeypatch.context() as patch:
        patch.setattr(Ring, "open", spy)
        patch.setattr(signs.Stock, "take", lambda stock, count: stocks.append(take(stock, count)) or stocks[-1])
        steps = [step for name in COALITION for step in view(result, name)[0]]
    (_, r_bits, a, b, _), theirs = stocks[0], stocks[len(stocks) // 2]
    (ring, z), (_, hidden) = opened[:2]
    known = (r_bits ^ theirs[1]).astype(object) @ [1 << at for at in range(ring.bits)]
    assert kstest(((z.astype(object) - known) % 2**ring.bits / 2**ring.bits).astype(float), "uniform").pvalue > 0.001
    gates, hidden = len(hidden), hidden.transpose(2, 0, 1)
    masks = np.concatenate([(a ^ theirs[2])[:, :gates, None], (b ^ theirs[3])[:, :gates]], axis=-1)
    assert abs((hidden ^ masks).mean(axis=(0, 1)) - 0.5).max() < 0.06
    for sent in heard(steps, transfer.Choices):
        rows = np.frombuffer(sent.rows, np.uint8).reshape(128, -1)
        assert abs(np.unpackbits(rows[1:] ^ rows[0]).mean() - 0.5) < 0.02
    for sent in (sent for sent in heard(steps, Words) if len(sent.content) > 20):
        assert len(set(sent.content)) > min(len(sent.content), 256) / 3


def test_a_sum_hides_its_terms(tmp_path):
    assert_a_sum_hides_its_terms(tmp_path)


def test_that_check_catches_a_mask_that_is_used_twice(tmp_path, monkeypatch):
    pads = Pairs.pads
    monkeypatch.setattr(
        Pairs, "pads", lambda pairs, me, size: {n: p[: size // COUNT] * COUNT for n, p in pads(pairs, me, size).items()}
    )
    with pytest.raises(AssertionError):
        assert_a_sum_hides_its_terms(tmp_path)


def test_a_product_hides_its_factors(tmp_path):
    assert_a_product_hides_its_factors(tmp_path)


def test_that_check_catches_a_short_mask(tmp_path, monkeypatch):
    monkeypatch.setattr(products, "MASK_BITS", -25)
    with pytest.raises(AssertionError):
        assert_a_product_hides_its_factors(tmp_path)


@pytest.mark.parametrize("statistic", ["comparison", "ratio"])
def test_shares_hide_the_sums(tmp_path, monkeypatch, statistic):
    assert_shares_hide_the_sums(tmp_path, monkeypatch, statistic)


@pytest.mark.parametrize("leak", ["no coins", "equal seeds"])
def test_that_check_catches_a_leak(tmp_path, monkeypatch, leak):
    coins, draw = signs._coins, Random.bytes
    if leak == "no coins":
        monkeypatch.setattr(signs, "_coins", lambda me, *shape: coins(me, *shape) * np.uint8(me.name != HONEST))
    else:
        monkeypatch.setattr(Random, "bytes", lambda r, count: draw(r, 2048) * 2 if count == 4096 else draw(r, count))
    with pytest.raises(AssertionError):
        assert_shares_hide_the_sums(tmp_path, monkeypatch, "comparison")
