import pytest

from naisho import paillier
from naisho.errors import InputError
from naisho.randomness import Random


def reloaded(item, path):
    paillier.save(item, path)
    return paillier.load(path)


def test_everything_survives_a_file(key, tmp_path):
    private, public = reloaded(key, tmp_path / "private"), reloaded(key.public, tmp_path / "public")
    assert (private, public, public.h) == (key, key.public, key.public.h)
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    c = reloaded(key.public.encrypt([1.5, -2]), tmp_path / "vector")
    assert private.decrypt(c + public.encrypt([1, 1])) == [2.5, -1]
    assert private.decrypt(reloaded(paillier.pack(c)[0], tmp_path / "packed")) == [1.5, -2]
    shares = paillier.Shares.random(2**16384 - 1, 3, Random())
    assert reloaded(shares, tmp_path / "shares") == shares


def test_a_key_file_is_never_overwritten(key, other_key, tmp_path):
    paillier.save(key, tmp_path / "key")
    with pytest.raises(InputError, match="exists already"):
        paillier.save(other_key, tmp_path / "key")
    assert paillier.load(tmp_path / "key") == key
    assert [path.name for path in tmp_path.iterdir()] == ["key"]


def test_damage_is_noticed(key, tmp_path):
    path = tmp_path / "vector"
    paillier.save(key.public.encrypt([1]), path)
    content = path.read_bytes()
    for damaged in (b"", content[:-1], content[:300] + bytes([content[300] ^ 1]) + content[301:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            paillier.load(path)
