"""Runs naisho beside its peers, and prints the tables of docs/benchmarks.md: run.py [PART]..."""

import sys
from importlib import import_module

from measuring import SCRATCH

from naisho.paillier.arithmetic.vector import has_ifma

# Each part is a function of that name.
PARTS = {
    "paillier": "bench_paillier",
    "rounds": "bench_online",
    "scale": "bench_online",
    "restart": "bench_online",
    "keygen": "bench_joint",
    "statistics": "bench_joint",
    "graphs": "bench_graphs",
    "dp": "bench_dp",
    "release": "bench_release",
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    if not has_ifma():
        print("This processor lacks AVX-512 IFMA, so naisho runs on GMP throughout.")
    SCRATCH.mkdir(exist_ok=True)
    for name in sys.argv[1:] or PARTS:
        try:
            getattr(import_module(PARTS[name]), name)()
        except FileNotFoundError as error:
            print(f"\n{name} is left out: {error}")
