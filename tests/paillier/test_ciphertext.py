from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from naisho import paillier
from naisho.errors import InputError, WouldOverflowError
from naisho.paillier import Plain, Shares, products
from naisho.paillier.storage import to_message
from naisho.randomness import Random

integers = st.integers(-(2**64), 2**64)


@given(st.lists(st.tuples(integers, integers, integers), max_size=20))
def test_arithmetic_matches_python_integers(key, triples):
    a, x, y = ([triple[i] for triple in triples] for i in range(3))
    cx, cy = key.public.encrypt(x), key.public.encrypt(y)
    assert key.decrypt(a * cx + cy) == [a * x + y for a, x, y in triples]
    assert key.decrypt(a - cx - cy - a) == [-x - y for _, x, y in triples]
    assert key.decrypt(cx.sum()) == sum(x)
    assert key.decrypt(cx @ a) == sum(a * x for a, x, _ in triples)


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5), st.floats(-1e3, 1e3))
def test_fixed_point_matches_floats(key, values, factor):
    result = key.decrypt(key.public.encrypt(values) * factor + key.public.encrypt(3) + 0.5)
    assert result == pytest.approx([v * factor + 3.5 for v in values], rel=1e-12, abs=1e-9)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (70, 3), (17, 130), (0, 4), (4, 0)])
@pytest.mark.parametrize("low", [0, -(2**31)])
def test_matrix_products_match_numpy(key, shape, low):
    rng = np.random.default_rng(1)
    matrix, x = rng.integers(low, 2**31, shape), rng.integers(-99, 99, shape[1])
    c = key.public.encrypt(x)
    assert key.decrypt(matrix @ c) == key.decrypt(c @ matrix.T) == (matrix @ x).tolist()


def test_sparse_products_cross_table_and_term_blocks(key, monkeypatch):
    monkeypatch.setattr(products, "TABLE_ENTRIES", 256)
    monkeypatch.setattr(products, "TERMS_AT_ONCE", 37)
    rng = np.random.default_rng(2)
    dense = rng.integers(-999, 999, (40, 200)) * (rng.random((40, 200)) < 0.05)
    dense[3], dense[4] = 0, 7
    x = rng.integers(-99, 99, 200)
    c = key.public.encrypt(x)
    assert key.decrypt(scipy.sparse.csr_array(dense) @ c) == (dense @ x).tolist()
    assert key.decrypt(c @ scipy.sparse.csc_matrix(dense.T)) == (dense @ x).tolist()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int64(-7), -7),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.25), 0.25),
        (True, 1),
        (np.array([True, False]), [1, 0]),
        (np.array([0.1, -0.001]), [0.1, -0.001]),
        ([np.int8(3), 0.5], [3.0, 0.5]),
        (Fraction(1, 8), 0.125),
        ((1, 2), [1, 2]),
        ([], []),
    ],
)
def test_numpy_and_python_numbers_are_alike(key, value, expected):
    assert key.decrypt(key.public.encrypt(value)) == expected
    assert key.decrypt(value * key.public.encrypt(1)) == expected


@pytest.mark.parametrize("value", [float("nan"), [1, float("inf")], "7", [None], [[1], [2, 3]], [[1]], 1j])
def test_what_is_not_a_finite_vector_is_refused(key, value):
    with pytest.raises(InputError):
        key.public.encrypt(value)


def test_repeated_products_are_right_or_refused(key):
    c = key.public.encrypt(0.5)
    with pytest.raises(WouldOverflowError):
        for power in range(1, 19):
            c = c * 0.9
            assert key.decrypt(c) == pytest.approx(0.5 * 0.9**power)
    c = key.public.encrypt(0.5, bound=1, precision=40)
    for _ in range(18):
        c = c * Plain(0.9, bound=1, precision=40)
    assert key.decrypt(c) == pytest.approx(0.5 * 0.9**18)


def test_the_largest_value_survives_and_nothing_wraps(key):
    largest = key.public.n // 2
    c = key.public.encrypt([largest, -largest], bound=largest)
    assert key.decrypt(c) == [largest, -largest]
    for operation in (lambda: c * 3, lambda: c + 1, lambda: c + c, c.sum, lambda: [1, 1] @ c):
        with pytest.raises(WouldOverflowError):
            operation()
    with pytest.raises(WouldOverflowError):
        key.public.encrypt(0, bound=largest + 1)


def test_a_value_over_its_bound_is_refused_without_being_shown(key):
    with pytest.raises(InputError, match="exceeds its bound") as error:
        key.public.encrypt(98765, bound=100)
    assert "98765" not in str(error.value)
    with pytest.raises(InputError, match="damaged, or the bound is wrong"):
        key.decrypt(key.public.import_ciphertexts([2]))


@pytest.mark.parametrize("bits", [1, 250, 251, 252, 300, 600])
def test_a_false_bound_never_shows_a_residue_modulo_p(key, bits):
    """Small plaintexts are decrypted modulo p alone, and m mod p would give the key away."""
    bound = 2**bits - 1
    assert key.decrypt(key.public.encrypt([bound, -bound], bound=bound)) == [bound, -bound]
    for value in (bound + 1, 2**700, key.public.n // 3):
        with pytest.raises(InputError, match="bound is wrong"):
            key.decrypt(key.public.encrypt(value, bound=value).narrowed(bound))


def test_the_wire_form_does_not_depend_on_magnitudes(key):
    forms = set()
    for value in (0.001, 1.0, 1e6):
        message = to_message(key.public.encrypt(value) * value)
        forms.add((message.ByteSize(), message.bound, message.precision))
    assert len(forms) == 1


def test_mismatches_name_their_cause(key, other_key):
    mine, theirs = key.public.encrypt([1, 2]), other_key.public.encrypt([1, 2])
    both = f"{key.public.fingerprint[:8]} and {other_key.public.fingerprint[:8]}"
    for operation in (lambda: mine + theirs, lambda: key.decrypt(theirs)):
        with pytest.raises(InputError, match=both):
            operation()
    with pytest.raises(InputError, match="lengths 2 and 3"):
        mine + np.array([1, 2, 3])
    with pytest.raises(InputError, match="two ciphertexts"):
        mine * mine
    with pytest.raises(InputError, match=r"shape \(1, 3\)"):
        [[1, 2, 3]] @ mine


def test_shares_wrap_and_open(key):
    mask = Shares.random(key.public.n, 2, Random())
    rest = key.decrypt(key.public.encrypt([5, -6]) - mask)
    assert isinstance(rest, Shares)
    assert (rest + mask).open() == [5, -6]
    assert key.decrypt(key.public.encrypt(mask)) == mask


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(0, 25), st.randoms())
def test_packing_keeps_every_value(key, bits, groups, count, random):
    bound = 2**bits - 1
    values = [random.choice([bound, -bound, random.randint(-bound, bound)]) for _ in range(groups * count)]
    packed = paillier.pack(key.public.encrypt(values, bound=bound), groups, spread=random.choice([1, 4]))
    assert [value for group in packed for value in key.decrypt(group)] == values


def test_indexing_and_joining(key):
    c = key.public.encrypt([10, 20, 30])
    assert key.decrypt(c[-1]) == 30
    assert key.decrypt(sum(c)) == 60
    assert key.decrypt(paillier.concatenate([c[[2, 0]], key.public.encrypt(0.5)])) == [30, 10, 0.5]


@pytest.mark.parametrize("seed", range(4))
def test_a_matrix_whose_columns_each_repeat_one_value(key, seed):
    rng = np.random.default_rng(seed)
    matrix, x = (rng.random((30, 9)) < 0.4) * rng.integers(-(2**30), 2**30, 9), rng.integers(-99, 99, 9)
    matrix[seed] = 0
    assert key.decrypt(scipy.sparse.coo_array(matrix) @ key.public.encrypt(x)) == (matrix @ x).tolist()


@given(st.lists(st.integers(0, 5) | st.just(2), max_size=70))
def test_sums_by_group(key, groups):
    values = np.arange(len(groups)) ** 2
    assert (
        key.decrypt(key.public.encrypt(values).sums(groups, 7))
        == np.bincount(np.array(groups, int), values, 7).tolist()
    )


@pytest.mark.parametrize("count", [1, 2, 8, 9, 16, 17, 31, 32, 33])
def test_a_dot_product_of_any_short_length_is_numpys(key, count):
    x, factors = np.random.default_rng(count).integers(-(2**20), 2**20, (2, count))
    assert key.decrypt(factors @ key.encrypt(x)) == key.decrypt(key.encrypt(x) @ factors.tolist()) == factors @ x
    assert key.decrypt(key.encrypt(x) @ (factors / 4)) == factors @ x / 4
