from dataclasses import replace
from math import gcd

import pytest
from consortium import Consortium
from gmpy2 import is_prime
from scipy.stats import kstest
from staging import command, rows, scenario, simulate, view, wait_until

import naisho
from naisho.errors import InputError, RunError
from naisho.paillier import Shares, threshold
from naisho.protocols.threshold import decryption, generation
from naisho.runner import agreeing, succession

VALUES = {"alice": [12, -(10**9)], "bob": [30, -(10**9)], "carol": [0, -(10**9)]}
SUMS = {1: 42, 2: -3 * 10**9}


def tally(folder, values=VALUES, **keys):
    return scenario(folder, "threshold-key", data={"values": values}, **keys)


def shares_of(result):
    return [result.outputs[name][result.summary["rounds"] + 1] for name in result.plan.roles["trustee"]]


def factors(shares):
    """All shares together give a multiple of φ(n), and so the factors, by Miller's method."""
    n = shares[0].public.n
    weights = threshold.lagrange([share.index for share in shares], 5040)
    odd = sum(weights[share.index] * share.value for share in shares)
    odd //= odd & -odd
    p = next(found for base in range(2, 200) if 1 < (found := gcd(pow(base, odd, n) - 1, n)) < n)
    return p, n // p


@pytest.mark.parametrize(("count", "t", "bits"), [(3, 1, 256), (4, 1, 301), (5, 2, 256), (7, 3, 256)])
def test_the_key_is_a_product_of_two_primes(tmp_path, count, t, bits):
    result = simulate(tally(tmp_path, key_bits=bits, params={"trustees": list("abcdefg"[:count]), "threshold": t}))
    assert [result.outputs[name] for name in VALUES] == [SUMS] * 3
    shares = shares_of(result)
    p, q = factors(shares[-t - 1 :])
    assert is_prime(p) and is_prime(q) and p % 4 == q % 4 == 3
    assert (shares[0].public.bits, p.bit_length() + q.bit_length()) == (bits, bits)
    assert not shares[0].public.sharing.dealt


def assert_a_coalition_sees_only_noise(tmp_path):
    """Two of five trustees draw a line through their two points of each polynomial that a third one shared."""
    result = simulate(tally(tmp_path, params={"trustees": list("abcde"), "threshold": 2}))
    seen = [
        [s.value for s in view(result, name)[0] if (s.effect, s.peer) == ("received", "c") and type(s.value) is Shares]
        for name in "de"
    ]
    pairs = [(a, b) for a, b in zip(*seen, strict=True)]
    at_zero = [
        (5 * x - 4 * y) % a.modulus / a.modulus for a, b in pairs for x, y in zip(a.integers, b.integers, strict=True)
    ]
    assert len(at_zero) > 300 and kstest(at_zero, "uniform").pvalue > 0.001
    # The first trustee collects the terms of each n, and must find each of them masked.
    terms = [s.value for s in view(result, "a")[0] if s.peer == "c" and s.effect == "received"]
    ratios = [v / t.modulus for t in terms if type(t) is Shares for v in t.integers]
    assert kstest(ratios, "uniform").pvalue > 0.001


def test_a_coalition_sees_only_noise(tmp_path):
    assert_a_coalition_sees_only_noise(tmp_path)


def test_that_check_catches_a_polynomial_of_too_low_a_degree(tmp_path, monkeypatch):
    multiply = generation.multiply
    monkeypatch.setattr(generation, "multiply", lambda me, pairs, t, *rest: multiply(me, pairs, 1, *rest))
    with pytest.raises(AssertionError):
        assert_a_coalition_sees_only_noise(tmp_path)


def test_a_sum_for_one_member_is_masked_from_all_the_trustees(tmp_path):
    result = simulate(tally(tmp_path, {"alice": [1] * 60, "bob": [2] * 60}, params={"to": "bob"}))
    assert "alice" not in result.outputs and set(result.outputs["bob"].values()) == {3}
    shares = shares_of(result)
    pleas = [step.value.content for step in view(result, "trustee-1")[0] if isinstance(step.value, decryption.Plea)]
    opened = [threshold.combine(c.key, {s.index: s.partial(c) for s in shares})[0] / c.key.n for c in pleas]
    assert len(opened) == 60 and kstest(opened, "uniform").pvalue > 0.001


def test_a_later_run_uses_the_same_key_even_without_one_trustee(tmp_path):
    first = simulate(tally(tmp_path))
    later = simulate(tally(tmp_path, follows=str(first.path), params={"trustees": ["trustee-3", "trustee-1"]}), None)
    assert later.outputs["alice"] == SUMS
    assert shares_of(later) == [shares_of(first)[2], shares_of(first)[0]]
    assert later.plan.seeded and later.summary["bytes"] < first.summary["bytes"] / 5
    assert [row["party"] for row in rows(later.path / "outputs.csv")] == list(VALUES)
    assert hex(shares_of(first)[0].value)[2:] not in (first.path / "parties/trustee-1/output.csv").read_text()
    naisho.replay(later.path)
    with pytest.raises(InputError, match="a deployment cannot follow a simulation"):
        agreeing.propose(tally(tmp_path), [], follows=first.path)
    with pytest.raises(InputError, match="the earlier run's key has key_bits = 256"):
        naisho.check(tally(tmp_path, follows=str(first.path), key_bits=512))
    with pytest.raises(InputError, match="stranger was no trustee in the earlier run"):
        naisho.check(tally(tmp_path, follows=str(first.path), params={"trustees": ["trustee-1", "stranger"]}))


def test_a_corrupted_share_ends_the_run(tmp_path, monkeypatch):
    first, legacies = simulate(tally(tmp_path)), succession.all_legacies

    def damaged(path, plan):
        found = legacies(path, plan)
        share = found["trustee-2"][0]
        return found | {"trustee-2": {0: replace(share, value=share.value ^ 1 << 77)}}

    monkeypatch.setattr(succession, "all_legacies", damaged)
    with pytest.raises(RunError, match="of the key is corrupted"):
        simulate(tally(tmp_path, follows=str(first.path)))


def test_a_dealt_key_is_for_simulations_only(tmp_path):
    path = tally(tmp_path, params={"key": "dealt", "trustees": ["a", "b"]})
    result = simulate(path)
    assert result.outputs["bob"] == SUMS and shares_of(result)[0].public.sharing.dealt
    assert "DEALT" in str(naisho.check(path).learns)
    later = tally(tmp_path, follows=str(result.path), params={"trustees": ["a", "b"]})
    assert "DEALT" in str(naisho.check(later).learns)
    refused = command("deploy", path, "--out", tmp_path / "out")
    assert refused.returncode == 2 and "for simulations only" in refused.stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"params": {"threshold": 0}}, "one trustee could decrypt alone"),
        ({"params": {"threshold": 2}}, "a threshold of 2 needs 5 trustees to make a key without a dealer"),
        ({"params": {"threshold": 3, "key": "dealt"}}, "needs 4 trustees to decrypt"),
        ({"params": {"trustees": ["a", "b", "alice"]}}, "name of a trustee and of another party"),
        ({"params": {"bound": 100}}, "data.values.alice is beyond params.bound"),
        ({"hosts": {"one": ["trustee-[12]"]}}, "one may not host both trustee and trustee"),
    ],
)
def test_an_impossible_scenario_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        naisho.check(tally(tmp_path, **keys))


def test_decryption_goes_on_while_a_trustee_is_down(tmp_path):
    path = scenario(tmp_path, "threshold-key", rounds=2, data={"members": ["alice", "bob"]})
    with Consortium(tmp_path / "first", path) as group:
        group.start()
        for number, (a, b) in {1: (5, 6), 2: (-7, 3)}.items():
            naisho.submit(group / "alice", number, a)
            naisho.submit(group / "bob", number, b)
            wait_until(lambda number=number: number in group.outputs("bob", "sum"))
            if number == 1:
                group.kill("trustee-1")
        group.start("trustee-1")
        group.finish()
        assert group.outputs("bob", "sum") == group.outputs("alice", "sum") == {1: "11", 2: "-4"}
        assert "making the key" in group.log("trustee-1")
        naisho.replay(group.root)
        heard = command("replay", group / "bob", "--round", 2).stdout
        assert "[trustee-2, trustee-3]" in heard
        with Consortium(tmp_path / "second", path, {"rounds": 1}, follows=group) as successor:
            naisho.submit(successor / "alice", 1, 1)
            naisho.submit(successor / "bob", 1, 2)
            successor.in_memory()
            assert successor.outputs("bob", "sum") == {1: "3"}
            assert successor.outputs("trustee-2", "key_share")[2] == group.outputs("trustee-2", "key_share")[3]
