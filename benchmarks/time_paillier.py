"""Times one library through its public API, and checks every result: time_paillier.py LIBRARY BITS COUNT.

Prints microseconds for each element as JSON. It also runs under Python 3.8, which ipcl-python needs.
"""

import json
import sys
import time
from types import SimpleNamespace

import numpy as np

MATRIX_ROWS = 16
SECONDS = 0.6


def naisho(bits):
    from naisho import paillier

    key = paillier.generate_key(bits)
    return SimpleNamespace(
        encrypt=key.public.encrypt,
        decrypt=key.decrypt,
        # A small plaintext is decrypted modulo one prime. With this bound it takes both, as in every peer.
        wide=lambda c: key.decrypt(c.narrowed(key.public.n // 2)),
        add=lambda a, b: a + b,
        multiply=lambda c, k: c * k,
        matrix=lambda m, c: m @ c,
    )


def phe(bits):
    from phe import generate_paillier_keypair

    public, private = generate_paillier_keypair(n_length=bits)

    def each(function):
        return lambda *parts: list(map(function, *parts)) if isinstance(parts[0], list) else function(*parts)

    return SimpleNamespace(
        encrypt=each(public.encrypt),
        decrypt=each(private.decrypt),
        add=each(lambda a, b: a + b),
        multiply=each(lambda c, k: c * k),
    )


def pypaillier(bits):
    import paillier

    public, private = paillier.generate_keypair(bits)
    return SimpleNamespace(
        encrypt=lambda values: paillier.encrypt_many(public, values, scale_pow10=0),
        decrypt=lambda blobs: [paillier.decrypt(private, bytes(blob)) for blob in blobs],
    )


def heu(bits):
    from heu import numpy as hnp
    from heu import phe as schemes

    kit = hnp.setup(schemes.SchemaType.ZPaillier, bits)
    encryptor, decryptor, evaluator = kit.encryptor(), kit.decryptor(), kit.evaluator()
    return SimpleNamespace(
        encrypt=lambda values: encryptor.encrypt(kit.array(values)),
        decrypt=lambda c: decryptor.decrypt(c).to_numpy().tolist(),
        add=evaluator.add,
        multiply=lambda c, k: evaluator.mul(c, kit.array(k)),
        matrix=lambda m, c: evaluator.matmul(kit.array(m), c),
    )


def ipcl(bits):
    from ipcl_python import PaillierKeypair

    public, private = PaillierKeypair.generate_keypair(bits, True)
    return SimpleNamespace(
        encrypt=public.encrypt, decrypt=private.decrypt, add=lambda a, b: a + b, multiply=lambda c, k: c * k
    )


def best_time(work):
    """The best of at least three calls, after one that may build tables."""
    result, times = work(), []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def main(name, bits, count):
    library = {f.__name__: f for f in (naisho, phe, pypaillier, heu, ipcl)}[name](bits)
    rng = np.random.default_rng()
    x, k, m = (
        rng.integers(-(2**20), 2**20, count),
        rng.integers(0, 2**32, count),
        rng.integers(0, 2**32, (MATRIX_ROWS, count)),
    )
    plain = (lambda array: array.tolist()) if count > 1 else (lambda array: int(array[0]))
    values, factors = plain(x), plain(k)
    c, other = library.encrypt(values), library.encrypt(factors)
    jobs = {
        "encrypt": (lambda: library.encrypt(values), values),
        "decrypt": (lambda: library.decrypt(c), values),
        "wide": (lambda: library.wide(c), values),
        "add": (lambda: library.add(c, other), plain(x + k)),
        "multiply": (lambda: library.multiply(c, factors), plain(x * k)),
        "matrix": (lambda: library.matrix(m, c), (m.astype(object) @ x.astype(object)).tolist()),
    }
    figures = {}
    for job, (work, expected) in jobs.items():
        if hasattr(library, job) and (job != "matrix" or count > 1):
            result, seconds = best_time(work)
            if (result if job in ("decrypt", "wide") else library.decrypt(result)) != expected:
                sys.exit(f"{name} gave a wrong result for {job}")
            figures[job] = seconds * 1e6 / (m.size if job == "matrix" else count)
    figures.setdefault("wide", figures["decrypt"])
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
