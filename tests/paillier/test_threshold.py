from dataclasses import replace
from itertools import combinations

import phe
import pytest
from scipy.stats import ks_2samp

from naisho import paillier
from naisho.errors import InputError
from naisho.paillier import threshold
from naisho.randomness import Random

VALUES = [0, 1, -1, 2**64, -(2**64)]


def dealt(trustees, t, seed=0):
    random = Random(bytes([seed]) * 32)
    return threshold.deal(paillier.generate_key(256, random, insecure=True), trustees, t, random)


def decrypt(shares, encrypted):
    return threshold.decrypt(encrypted, {share.index: share.partial(encrypted) for share in shares})


@pytest.mark.parametrize(("trustees", "t"), [(2, 1), (3, 1), (5, 2), (6, 4)])
def test_any_t_plus_1_shares_decrypt(trustees, t):
    shares = dealt(trustees, t)
    encrypted = shares[0].public.encrypt(VALUES)
    for some in [*combinations(shares, t + 1), shares]:
        assert decrypt(some, encrypted) == VALUES
    assert decrypt(shares, paillier.pack(encrypted)[0]) == VALUES


def test_what_phe_encrypted():
    shares = dealt(3, 1)
    theirs = phe.PaillierPublicKey(shares[0].public.n).raw_encrypt(1234)
    assert decrypt(shares[1:], shares[0].public.import_ciphertexts([theirs])) == [1234]


def test_t_shares_do_not_decrypt():
    shares = dealt(5, 2)
    key = shares[0].public
    encrypted = key.encrypt(VALUES)
    for some in combinations(shares, 2):
        with pytest.raises(InputError, match="2 shares do not decrypt; this key needs 3"):
            decrypt(some, encrypted)
        # Nor does it help to pretend that the threshold is lower.
        with pytest.raises(InputError, match="corrupted"):
            lower = replace(key, sharing=replace(key.sharing, threshold=1))
            threshold.combine(lower, {share.index: share.partial(encrypted) for share in some})


def test_t_shares_look_alike_for_any_secret():
    def lines_at_zero(secret):
        random = Random(bytes(32)).fork(secret)
        rows = [threshold.split(secret, 64, 5, 2, random) for _ in range(300)]
        return [float(2 * row[0] - row[1]) for row in rows]

    assert ks_2samp(lines_at_zero(0), lines_at_zero(2**64 - 1)).pvalue > 0.001


@pytest.mark.parametrize("bit", [0, 1, 100, 500])
def test_a_corrupted_share_is_an_error(bit):
    first, second, _ = dealt(3, 1)
    with pytest.raises(InputError, match="one of shares 1, 2 of the key is corrupted"):
        decrypt([first, replace(second, value=second.value ^ 1 << bit)], first.public.encrypt(7))


def test_a_share_is_stored_privately_and_stays_marked(tmp_path):
    share = dealt(3, 1)[1]
    paillier.save(share, tmp_path / "share")
    loaded = paillier.load(tmp_path / "share")
    assert (loaded, loaded.public.sharing) == (share, share.public.sharing)
    assert "for simulations only" in repr(loaded)
    assert (tmp_path / "share").stat().st_mode & 0o777 == 0o600
