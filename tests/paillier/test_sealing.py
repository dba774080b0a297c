from math import gcd

import numpy as np
import pytest
from gmpy2 import jacobi

from naisho import paillier
from naisho.errors import InputError
from naisho.paillier import randomisers
from naisho.paillier.randomisers import FixedBase, Kind, Source
from naisho.randomness import Random


@pytest.fixture
def kinds_taken():
    source = Source(Random())
    with randomisers.drawn_from(source):
        yield lambda: {name.split()[1]: count for name, count in source.taken.items()}


def test_keys_have_the_form_that_short_exponents_need():
    for bits in (256, 257, 511):
        key = paillier.generate_key(bits, insecure=True)
        assert key.public.bits == bits
        assert (key.p % 4, key.q % 4, gcd(key.p - 1, key.q - 1)) == (3, 3, 2)
        assert jacobi(key.public.h, key.p) == jacobi(key.public.h, key.q) == -1
    with pytest.raises(InputError, match="not safe"):
        paillier.generate_key(1024)


def test_only_a_fresh_ciphertext_leaves_unsealed_and_only_once(key, kinds_taken):
    c = key.public.encrypt([1, 2])
    first = c.export()
    assert kinds_taken() == {"fresh": 2}
    assert set(first).isdisjoint(c.export() + (c * 1).export() + (c + 0).export() + c[:].export())
    assert kinds_taken() == {"fresh": 2, "sealing": 8}


def test_foreign_randomness_is_covered_too(key):
    # Powers of h have Jacobi symbol 1, so they would leave this factor's parity in plain sight.
    n = key.public.n
    root = next(r for r in range(2, 99) if jacobi(r, n) == -1)
    foreign = key.public.import_ciphertexts([pow(root, n, n * n)] * 40)
    for factor in (2, 3):
        assert {jacobi(c, n) for c in (key.public.encrypt(0) + foreign * factor).export()} == {1, -1}


@pytest.mark.parametrize(("kind", "bits"), [(Kind.FRESH, 512), (Kind.SEALING, 1024 + 64)])
def test_exponents_have_their_full_length(key, kind, bits):
    ring = key.public.ring
    generator = pow(key.public.h, key.public.n, ring.modulus)
    power = key.public.fixed_base(kind).powers(np.full((1, 200), 255, np.uint8))
    assert ring.store(power) == [pow(generator, 2**bits - 1, ring.modulus)]


def test_a_growing_table_gives_the_same_powers(key):
    ring, table = key.public.ring, FixedBase(key.public.ring, 7, 61)
    for count in (1, 9, 300, 3000):
        octets = np.random.default_rng(count).integers(0, 256, (count, 8), np.uint8)
        expected = [pow(7, int.from_bytes(row, "little") % 2**61, ring.modulus) for row in octets[:9]]
        assert ring.store(table.powers(octets)[:9]) == expected


@pytest.mark.parametrize("kind", Kind)
def test_randomisers_do_not_depend_on_batching_and_never_repeat(key, kind):
    def drawn(counts):
        source = Source(Random(b"s" * 32))
        return [r for count in counts for r in key.public.ring.store(source.take(key.public, kind, count))]

    assert drawn([40]) == drawn([1, 0, 17, 3, 19])
    assert len(set(drawn([20, 20]))) == 40
