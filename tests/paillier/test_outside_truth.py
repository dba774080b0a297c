"""Published known answers, and the `phe` library in both directions."""

import json

import phe
import pytest

from naisho import paillier
from naisho.paillier import Plain, PrivateKey, PublicKey


def vectors(public_data, name):
    def numbers(fields):
        return {k: int(v) if isinstance(v, str) and v.isdigit() else v for k, v in fields.items()}

    return json.loads((public_data / "paillier" / name).read_text(), object_hook=numbers)


def encrypted_with(key, plaintext, r):
    return key.ring.store(key.ring.multiply(key.embed([plaintext]), key.randomisers_from([r])))[0]


def unsealed(ciphertext):
    return ciphertext.key.ring.store(ciphertext.residues)


def decrypted(key, ciphertext):
    n = key.public.n
    return key.decrypt(key.public.import_ciphertexts([ciphertext], bound=n // 2))[0] % n


def test_milagro_vectors(public_data):
    known = vectors(public_data, "milagro.json")
    assert all(len(known[part]) >= 10 for part in ("keygen", "encrypt", "decrypt", "add", "mult"))
    for v in known["keygen"]:
        assert PrivateKey.from_primes(v["p"], v["q"]).public.n == v["n"]
    for v in known["encrypt"]:
        assert encrypted_with(PublicKey(v["n"]), v["plaintext"], v["r"]) == v["ciphertext"]
    for v in known["decrypt"]:
        assert decrypted(PrivateKey.from_primes(v["p"], v["q"]), v["ciphertext"]) == v["plaintext"]
    for v in known["add"]:
        c = PublicKey(v["n"]).import_ciphertexts([v["ciphertext1"], v["ciphertext2"]])
        assert unsealed(c[0] + c[1]) == unsealed(c.sum()) == [v["ciphertext"]]
    for v in known["mult"]:
        c = PublicKey(v["n"]).import_ciphertexts([v["ciphertext1"]], bound=0)
        assert unsealed(c * Plain(v["plaintext2"], bound=v["n"])) == [v["ciphertext"]]


def test_iso_18033_6(public_data):
    v = vectors(public_data, "iso_18033_6.json")
    key = PrivateKey.from_primes(v["p"], v["q"])
    assert encrypted_with(key.public, v["m1"], v["r1"]) == v["c1"]
    assert encrypted_with(key.public, v["m2"], v["r2"]) == v["c2"]
    assert unsealed(key.public.import_ciphertexts([v["c1"], v["c2"]]).sum()) == [v["c1_times_c2"]]
    assert decrypted(key, v["c1_times_c2"]) == v["m1_plus_m2"]


def test_python_paillier_toy_key(public_data):
    known = vectors(public_data, "python_paillier.json")
    key = PrivateKey.from_primes(known["p"], known["q"])
    for v in known["encrypt"]:
        assert encrypted_with(key.public, v["plaintext"], v["r"]) == v["ciphertext"]
        assert decrypted(key, v["ciphertext"]) == v["plaintext"]


def test_phe_uses_our_key():
    key = paillier.generate_key(2048)
    public = phe.PaillierPublicKey(key.public.n)
    private = phe.PaillierPrivateKey(public, key.p, key.q)
    ours = (2 * key.public.encrypt([3, -4])).export()
    assert [private.decrypt(phe.EncryptedNumber(public, c)) for c in ours] == [6, -8]
    [fraction] = key.public.encrypt(-2.75).export()
    assert private.decrypt(phe.EncryptedNumber(public, fraction, exponent=-64 // 4)) == -2.75
    theirs = key.public.import_ciphertexts([public.encrypt(v).ciphertext() for v in (7, -9)])
    assert key.decrypt(theirs + key.public.encrypt([1, 1])) == [8, -8]


def test_we_use_a_phe_key():
    public, private = phe.generate_paillier_keypair(n_length=1024)
    key = PrivateKey.from_primes(private.p, private.q)
    theirs = public.encrypt(-0.375)
    imported = PublicKey(public.n).import_ciphertexts([theirs.ciphertext()], precision=-4 * theirs.exponent)
    assert key.decrypt(imported * 2) == [-0.75]
    [ours] = (PublicKey(public.n).encrypt(20) + 22).export()
    assert private.decrypt(phe.EncryptedNumber(public, ours)) == 42


@pytest.mark.parametrize("s", [2, 3, 5])
def test_damgard_jurik_matches_its_definition(s):
    key = paillier.generate_key(256, s=s, insecure=True)
    n, modulus = key.public.n, key.public.n ** (s + 1)
    for m in (0, 1, n, n**s // 2 - 7, n**s - 1):
        by_definition = pow(1 + n, m, modulus) * pow(12345, n**s, modulus) % modulus
        assert encrypted_with(key.public, m, 12345) == by_definition
        assert key.decrypt(key.public.import_ciphertexts([by_definition], bound=n**s // 2))[0] % n**s == m
    assert key.decrypt(key.public.encrypt([-(n + 5)], bound=2 * n) * 3) == [-3 * (n + 5)]
