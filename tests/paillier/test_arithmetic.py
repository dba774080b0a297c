"""Both back ends give Python's own integers."""

from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import command

from naisho import paillier
from naisho.paillier import randomisers
from naisho.paillier.arithmetic import threads, vector
from naisho.paillier.arithmetic.gmp import GmpRing
from naisho.randomness import Random

needs_ifma = pytest.mark.skipif(not vector.has_ifma(), reason="this processor has no AVX-512 IFMA")
BACK_ENDS = {"gmp": GmpRing, "ifma": vector.VectorRing, "plain IR": lambda *ring: vector.VectorRing(*ring, ifma=False)}
# Bits of the base, and its power. 308 and 1036 bits fill their limbs as far as is allowed.
RINGS = [
    *(("gmp", bits, power) for bits, power in [(308, 2), (2047, 2), (256, 3)]),
    *(("plain IR", bits, power) for bits, power in [(308, 2), (17, 2), (150, 3)]),
    *(
        pytest.param("ifma", bits, power, marks=needs_ifma)
        for bits, power in [(308, 2), (1036, 2), (1037, 2), (2047, 2), (2048, 2), (3072, 2), (512, 3), (512, 4)]
    ),
]


def residues(base, modulus):
    all_ones = [(1 << bits) - 1 for bits in (52, 104, base.bit_length() - 1, modulus.bit_length() - 1)]
    edges = [value % modulus for value in (0, 1, -1, base, base - 1, modulus - base, *all_ones)]
    return st.sampled_from(edges) | st.integers(0, 2**32).map(lambda seed: Random(seed.to_bytes(32)).below(modulus))


@pytest.mark.parametrize(("back_end", "bits", "power"), RINGS)
@settings(max_examples=15)
@given(data=st.data())
def test_every_operation(back_end, bits, power, data):
    top = 1 << (bits - 1)
    base = data.draw(st.sampled_from([2 * top - 1, top + 1, top | Random(bytes(32)).bits(bits) | 1]))
    ring, modulus, count = (
        BACK_ENDS[back_end](base, power),
        base**power,
        data.draw(st.sampled_from([0, 1, 3, 8, 9, 21])),
    )
    x, y = (data.draw(st.lists(residues(base, modulus), min_size=count, max_size=count)) for _ in range(2))
    assert ring.store(ring.load(x)) == x
    assert ring.store(ring.multiply(ring.load(x), ring.load(y))) == [a * b % modulus for a, b in zip(x, y, strict=True)]

    length = data.draw(st.sampled_from([1, 7, 32, 130]))
    exponents = data.draw(st.lists(st.integers(0, 2**length - 1), min_size=count, max_size=count))
    powers = [pow(a, e, modulus) for a, e in zip(x, exponents, strict=True)]
    assert ring.store(ring.power(ring.load(x), exponents, length)) == powers
    terms = {0: 2, 1: 1, 3: 3, 8: 2, 9: 3, 21: 7}[count]
    products = [prod(powers[at : at + terms]) % modulus for at in range(0, count, terms)]
    assert ring.store(ring.power(ring.load(x), exponents, length, terms)) == products

    picks = np.array([[i, (3 * i + 1) % count, count - 1] for i in range(count)], np.intp).reshape(count, 3)
    folded = [pow(x[a] * x[b], 32, modulus) * x[c] % modulus for a, b, c in picks]
    assert ring.store(ring.fold(ring.load(x), picks, [0, 0, 5])) == folded

    other = BACK_ENDS[back_end](base - 2 if base > top + 1 else base + 2, power)
    z = [value % other.modulus for value in y]
    mine, theirs = ring.power_beside(ring.load(x), 1001, other, other.load(z), 77)
    assert ring.store(mine) == [pow(a, 1001, modulus) for a in x]
    assert other.store(theirs) == [pow(a, 77, other.modulus) for a in z]


@pytest.mark.parametrize(("back_end", "bits", "power"), [ring for ring in RINGS if "gmp" not in ring])
def test_lone_products_and_whole_passes_meet_at_every_count(back_end, bits, power):
    random = Random(bytes(32))
    for base in (2**bits - 1, 1 << (bits - 1) | random.bits(bits) | 1):
        ring = BACK_ENDS[back_end](base, power)
        for count in range(1, 18):
            x = [*(random.below(ring.modulus) for _ in range(count - 1)), ring.modulus - 1 - base * (count % 2)]
            exponents = [random.bits(20) for _ in x]
            powers = [pow(a, e, ring.modulus) for a, e in zip(x, exponents, strict=True)]
            assert ring.store(ring.power(ring.load(x), exponents, 20)) == powers


@needs_ifma
def test_the_widest_kernel_does_not_overflow_its_limbs():
    base = (1 << (52 * vector.MAX_LIMBS - 4)) - 1
    # A whole pass, and two lone products.
    ring, x = vector.VectorRing(base, 2), [base * base - 1, base * base // 3] * 5
    assert ring.store(ring.power(ring.load(x), [5] * 10, 3)) == [pow(a, 5, base * base) for a in x]


def test_an_index_outside_the_table_is_refused():
    ring = vector.VectorRing(2**300 + 1, 2, ifma=False)
    for index in (2, -1):
        with pytest.raises(IndexError):
            ring.fold(ring.load([1, 2]), np.array([[0, index]]), [0, 0])


@pytest.mark.parametrize("back_end", ["gmp", "plain IR"])
def test_threads_change_nothing(monkeypatch, back_end):
    monkeypatch.setattr(threads, "WORTH_NANOSECONDS", 1)
    ring, x = BACK_ENDS[back_end](2**300 + 1, 2), list(range(2, 41))
    assert ring.store(ring.power(ring.load(x), x, 6)) == [pow(a, a, ring.modulus) for a in x]


def test_the_holder_and_working_ahead_give_the_same_ciphertexts(key):
    def exported(encrypt, ahead):
        with randomisers.drawn_from(source := randomisers.Source(Random(bytes(32)))):
            first = encrypt(list(range(20))).export()
            while ahead and source.work_ahead():
                pass
            return first + encrypt([1, 2, 3]).export() + encrypt(list(range(30))).export()

    assert exported(key.public.encrypt, False) == exported(key.public.encrypt, True) == exported(key.encrypt, True)


@needs_ifma
@pytest.mark.parametrize(("recorded", "replayed"), [("gmp", ""), ("", "gmp")])
def test_a_run_recorded_on_one_back_end_replays_on_the_other(tmp_path, monkeypatch, recorded, replayed):
    monkeypatch.setenv("NAISHO_ARITHMETIC", recorded)
    assert isinstance(paillier.PublicKey(2**2047 + 1).ring, GmpRing) == (recorded == "gmp")
    assert command("run", "classroom", "--out", tmp_path / "run", "--transport", "memory").returncode == 0
    monkeypatch.setenv("NAISHO_ARITHMETIC", replayed)
    assert "all 5 parties" in command("replay", tmp_path / "run").stdout
