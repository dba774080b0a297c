"""Paillier's operations beside four other libraries."""

import json
import sys

from measuring import HERE, output_of, peers, ratio, table

from naisho.paillier.arithmetic.vector import has_ifma

IPCL = HERE.parent / ".venv-ipcl" / "bin" / "python"
JOBS = {
    "encrypt": "encrypt",
    "decrypt": "decrypt",
    "wide": "decrypt, any size",
    "add": "add",
    "multiply": "× 32 bits",
    "matrix": "matrix, a term",
}
# The peer that each target names ("best": the quickest), and the ratio with the kernel.
TARGETS = {
    "encrypt": ("heu", 4),
    "decrypt": ("ipcl", 2),
    "wide": ("ipcl", 2),
    "add": ("heu", 2),
    "multiply": ("best", 2),
    "matrix": ("heu", 20),
}
GMP_TARGETS = {
    "encrypt": ("heu", 1),
    "decrypt": ("phe", 1),
    "wide": ("phe", 1),
    "add": ("heu", 0.9),
    "multiply": ("phe", 1),
    "matrix": ("heu", 4),
}
NO_KERNEL = {"NAISHO_ARITHMETIC": "gmp"}


def time_library(python, name, bits, count, **options):
    lines = output_of(python, HERE / "time_paillier.py", name, bits, count, **options).splitlines()
    # sf-heu logs to standard output.
    return json.loads(next(line for line in lines if line.startswith(b"{")))


def against(ours, theirs, job, targets):
    name, target = targets[job]
    times = {peer: figures[job] for peer, figures in theirs.items() if job in figures}
    name = name if name in times else min(times, key=times.get)
    return ratio(times[name], ours[job], target, name) if job in ours else None


def paillier():
    if not IPCL.exists():
        print("ipcl-python is left out, since it needs Python 3.8: make bench PYTHON38=/path/to/python3.8")
    for bits, count, one_core in [(2048, 256, True), (2048, 256, False), (3072, 256, True)]:
        theirs = {
            n: time_library(peers("mpc"), n, bits, count, one_core=one_core) for n in ("phe", "pypaillier", "heu")
        }
        # ipcl-python has no keys above 2048 bits.
        if IPCL.exists() and bits == 2048:
            theirs["ipcl"] = time_library(IPCL, "ipcl", bits, count, one_core=one_core)
        ours = time_library(sys.executable, "naisho", bits, count, one_core=one_core) if has_ifma() else {}
        gmp = time_library(sys.executable, "naisho", bits, count, one_core=one_core, environment=NO_KERNEL)
        rows = [
            [
                label,
                *(figures.get(job) for figures in (*theirs.values(), ours)),
                against(ours, theirs, job, TARGETS),
                gmp[job],
                against(gmp, theirs, job, GMP_TARGETS),
            ]
            for job, label in JOBS.items()
        ]
        title = f"{bits} bits, vectors of {count}, {'one core' if one_core else 'all cores'}, µs for each element"
        table(title, ["", *theirs, "naisho", "ratio", "without IFMA", "ratio"], rows)
    phe, ours = time_library(peers("mpc"), "phe", 2048, 1), time_library(sys.executable, "naisho", 2048, 1)
    gmp = time_library(sys.executable, "naisho", 2048, 1, environment=NO_KERNEL)
    rows = [[JOBS[j], phe[j], ours[j], ratio(phe[j], ours[j], 1), gmp[j], ratio(phe[j], gmp[j], 1)] for j in phe]
    table("2048 bits, one value at a time, µs", ["", "phe", "naisho", "ratio", "without IFMA", "ratio"], rows)
