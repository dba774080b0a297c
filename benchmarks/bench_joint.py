"""A key without a dealer beside TNO's, and the statistics beside MPyC."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
from measuring import HERE, SCRATCH, output_of, peers, ratio, table

import naisho
from naisho.runner.local import reserve_port

BOUND = 10**6
STATISTICS = ("sum", "product", "comparison", "ratio")


def our_key(bits):
    print("running threshold-key", bits, file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        result = naisho.run("threshold-key", scratch, {"key_bits": bits, "insecure": True})
    if result.result["last_sum"] != result.result["in_the_clear"]:
        sys.exit("the key gave a wrong sum")
    return result.summary["seconds"]["setup"]


def their_key(bits):
    print("running TNO", bits, file=sys.stderr)
    with ExitStack() as held:
        ports = [str(reserve_port(held, 0)) for _ in range(3)]
    command = [peers("tno"), HERE / "tno_keygen.py", str(bits)]
    with ExitStack() as running:
        parties = [
            running.enter_context(subprocess.Popen([*command, *ports[at:], *ports[:at]], stdout=subprocess.PIPE))
            for at in range(3)
        ]
        return max(float(party.communicate()[0]) for party in parties)


def keygen():
    def row(name, times):
        return [name, len(times), median(times), min(times), max(times)]

    theirs, ours, full = (
        [make(bits) for _ in range(n)]
        for make, bits, n in ((their_key, 1024, 9), (our_key, 1024, 21), (our_key, 2048, 11))
    )
    rows = [
        row("TNO, 1024 bits", theirs),
        [*row("naisho, 1024 bits", ours), ratio(median(theirs), median(ours), 10)],
        row("naisho, 2048 bits", full),
    ]
    table("A key among three trustees, s", ["", "runs", "median", "least", "most", "ratio"], rows)


def our_statistic(statistic, members, length, transport="grpc"):
    print("running", statistic, members, length, file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        folder, params = Path(scratch), {"statistic": statistic, "length": length, "bound": BOUND}
        for member in range(members):
            values = np.random.default_rng().integers(BOUND // 2, BOUND, (length, 2))
            np.savetxt(folder / f"{member}.csv", values, "%d", ",", header="x,y", comments="")
        (folder / "s.toml").write_text('protocol = "sums"')
        params |= {"min_denominator": members * BOUND // 2} if statistic == "ratio" else {}
        keys = {"data": {"tables": {f"m{member}": f"{member}.csv" for member in range(members)}}, "params": params}
        result = naisho.run(folder / "s.toml", folder / "run", keys, transport=transport)
    if not result.result["equals_twin"]:
        sys.exit(f"the {statistic} is wrong")
    return result.summary["seconds"]["setup"], result.summary["seconds"]["rounds"] * 1000


def their_statistic(statistic, members, length):
    # With 16 parties, pseudorandom sharing needs 6,435 keys for each, and is far slower.
    options = [["--no-prss"], []] if members == 3 else [["--no-prss"]]
    script = [peers("mpc"), HERE / "mpyc_sums.py", statistic, length, BOUND, f"-M{members}", "--no-log"]
    return min(float(output_of(*script, *option)) for option in options)


def statistics():
    rows = []
    for statistic in STATISTICS:
        for members in (3, 16):
            row = [statistic, members]
            for length in (1, 20 if statistic == "ratio" else 200):
                (setup, ours), theirs = (
                    our_statistic(statistic, members, length),
                    their_statistic(statistic, members, length),
                )
                row += [theirs, ours, ratio(theirs, ours)]
            rows.append([*row, setup])
    header = ["", "parties", "MPyC, one value", "naisho", "ratio", "MPyC, a vector", "naisho", "ratio", "set-up, s"]
    table("Statistics of two sums, ms; a vector has 200 values, or 20 for the ratio", header, rows)
    counts = (2, 4, 8, 16)
    rows = [
        [s, *(our_statistic(s, m, 20 if s == "ratio" else 200, "memory")[1] / m for m in counts)] for s in STATISTICS
    ]
    table("The same vectors in one process: ms for each party", ["", *(f"{m} parties" for m in counts)], rows)
