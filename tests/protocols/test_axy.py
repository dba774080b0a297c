import numpy as np
import pytest
from gmpy2 import legendre
from scipy.stats import kstest
from staging import scenario, simulate, view

import naisho
from naisho.errors import InputError
from naisho.paillier import Ciphertext, Shares


@pytest.mark.parametrize(
    ("data", "params", "expected"),
    [
        ({"x": 7, "a": -6, "y": 2}, {}, -40),
        ({"x": [1, -2, 3], "a": [4, 5, -6], "y": [0, 1, 2]}, {}, [4, -9, -16]),
        ({"x": [1, -2, 3], "a": 10}, {}, [10, -20, 30]),
        ({"x": 2, "a": [1, 2], "y": 1}, {}, [3, 5]),
        ({"x": [1, -2, 3], "a": [4, 5, -6], "y": 100}, {"dot": True}, 76),
        ({"x": [0.5, -1.25], "a": [3, 2], "y": 0.125}, {"dot": True}, -0.875),
        ({"x": 2**62, "a": -(2**62), "y": 1}, {}, 1 - 2**124),
    ],
)
def test_the_shares_add_up_to_ax_plus_y(tmp_path, data, params, expected):
    result = simulate(scenario(tmp_path, "axy", key_bits=512, data=data, params=params))
    assert (result.outputs["alice"][1] + result.outputs["bob"][1]).open() == expected
    assert result.result == {"sum_of_shares": expected, "in_the_clear": expected}
    assert naisho.replay(result.path).parties == ["alice", "bob"]


def test_columns_of_a_table_over_grpc(tmp_path):
    path = scenario(
        tmp_path, "axy", key_bits=512, data={"table": "t.csv", "x": "age", "a": "rate"}, params={"dot": True}
    )
    (path.parent / "t.csv").write_text("Age;Rate\n40;0,5\n20;-0,25\n")
    assert simulate(path, transport="grpc").result["sum_of_shares"] == 15


@pytest.mark.parametrize(
    ("data", "params", "message"),
    [
        ({"x": [1, 2], "a": [1, 2, 3]}, {}, "3 values in a, where 2 are expected"),
        ({"x": 1, "a": 2}, {"dot": True}, "needs lists"),
        ({"x": 101, "a": 2}, {"bound": 100}, "an x that is not numbers within params.bound"),
        ({"x": "age", "a": 2}, {}, "no data.table"),
        ({"x": 1.5, "a": 2}, {"precision": 200}, "could need .* bits"),
    ],
)
def test_bad_input_is_refused_before_the_run(tmp_path, data, params, message):
    with pytest.raises(InputError, match=message):
        naisho.check(scenario(tmp_path, "axy", data=data, params=params))


def assert_alice_learns_nothing(tmp_path):
    """Bob's a is even throughout, which the parity of an unsealed randomiser would show."""
    result = simulate(scenario(tmp_path, "axy", data={"x": [1] * 200, "a": 6, "y": 5}))
    steps, [key] = view(result, "alice")
    [reply] = [step.value.share for step in steps if step.effect == "received"]
    assert kstest([share / key.public.n for share in key.decrypt(reply).integers], "uniform").pvalue > 0.001
    assert abs(np.mean([legendre(c, key.p) for c in key.public.ring.store(reply.residues)])) < 0.3


def test_alice_learns_nothing(tmp_path):
    assert_alice_learns_nothing(tmp_path)


@pytest.mark.parametrize(
    ("owner", "name", "leak"),
    [
        (Ciphertext, "seal", lambda self: self),
        (Shares, "random", lambda modulus, count, random: Shares(modulus, (random.below(modulus),) * count)),
    ],
)
def test_that_check_catches_a_leak(tmp_path, monkeypatch, owner, name, leak):
    monkeypatch.setattr(owner, name, leak)
    with pytest.raises(AssertionError):
        assert_alice_learns_nothing(tmp_path)
