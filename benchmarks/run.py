"""Runs naisho beside its peers, and prints the tables of docs/benchmarks.md: run.py [PART]..."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import naisho
from naisho.paillier.arithmetic.vector import has_ifma
from naisho.runner import agreeing, operating
from naisho.runner.local import reserve_port
from naisho.runtime.folder import Folder

HERE = Path(__file__).parent
# On the disk, since /tmp may be memory and journals are to be timed with their fsync.
SCRATCH = HERE.parent / "build"
PEERS, IPCL = (HERE.parent / name / "bin" / "python" for name in (".venv-peers", ".venv-ipcl"))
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


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = [
            "" if c is None else f"{c:,.{0 if c >= 100 else 1 if c >= 10 else 2}f}" if isinstance(c, float) else c
            for c in row
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def output_of(*command, environment=None, one_core=False):
    print("running", *(Path(str(part)).name for part in command[1:]), file=sys.stderr)
    pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
    return subprocess.check_output(list(map(str, command)), env=os.environ | (environment or {}), preexec_fn=pin)


def time_library(python, name, bits, count, **options):
    lines = output_of(python, HERE / "time_paillier.py", name, bits, count, **options).splitlines()
    # sf-heu logs to standard output.
    return json.loads(next(line for line in lines if line.startswith(b"{")))


def against(ours, peers, job, targets):
    name, target = targets[job]
    times = {peer: figures[job] for peer, figures in peers.items() if job in figures}
    name = name if name in times else min(times, key=times.get)
    return ratio(times[name], ours[job], target, name) if job in ours else None


def ratio(theirs, ours, target=None, name=""):
    verdict = "" if target is None else f" (target {target}×{'' if theirs / ours >= target else ', MISSED'})"
    return f"{theirs / ours:.2f}× {name}".rstrip() + verdict


def paillier():
    for bits, count, one_core in [(2048, 256, True), (2048, 256, False), (3072, 256, True)]:
        peers = {n: time_library(PEERS, n, bits, count, one_core=one_core) for n in ("phe", "pypaillier", "heu")}
        # ipcl-python has no keys above 2048 bits.
        if IPCL.exists() and bits == 2048:
            peers["ipcl"] = time_library(IPCL, "ipcl", bits, count, one_core=one_core)
        ours = time_library(sys.executable, "naisho", bits, count, one_core=one_core) if has_ifma() else {}
        gmp = time_library(sys.executable, "naisho", bits, count, one_core=one_core, environment=NO_KERNEL)
        rows = [
            [
                label,
                *(figures.get(job) for figures in (*peers.values(), ours)),
                against(ours, peers, job, TARGETS),
                gmp[job],
                against(gmp, peers, job, GMP_TARGETS),
            ]
            for job, label in JOBS.items()
        ]
        title = f"{bits} bits, vectors of {count}, {'one core' if one_core else 'all cores'}, µs for each element"
        table(title, ["", *peers, "naisho", "ratio", "without IFMA", "ratio"], rows)
    phe, ours = time_library(PEERS, "phe", 2048, 1), time_library(sys.executable, "naisho", 2048, 1)
    gmp = time_library(sys.executable, "naisho", 2048, 1, environment=NO_KERNEL)
    rows = [[JOBS[j], phe[j], ours[j], ratio(phe[j], ours[j], 1), gmp[j], ratio(phe[j], gmp[j], 1)] for j in phe]
    table("2048 bits, one value at a time, µs", ["", "phe", "naisho", "ratio", "without IFMA", "ratio"], rows)


def advice_scenario(folder, protocol, experts, rounds):
    """Experts that are right from 45 to 55 times in a hundred, as trading rules are."""
    rng = np.random.default_rng()
    outcomes = rng.integers(0, 2, (rounds, 1))
    advice = outcomes ^ (rng.random((rounds, experts)) > np.linspace(0.45, 0.55, experts))
    header = ",".join([*(f"e{i}" for i in range(experts)), "outcome"])
    np.savetxt(folder / "advice.csv", np.hstack([advice, outcomes]), "%d", ",", header=header, comments="")
    (folder / "scenario.toml").write_text(f'protocol = "{protocol}"\ndata.table = "advice.csv"\n')
    return folder / "scenario.toml", advice


def our_round(protocol, experts, rounds):
    print("running", protocol, experts, rounds, file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        scenario, advice = advice_scenario(Path(scratch), protocol, experts, rounds)
        result = naisho.run(scenario, Path(scratch) / "run")
    if not all(result.outputs["learner"][number] in row for number, row in enumerate(advice.tolist(), 1)):
        sys.exit(f"{protocol} predicted what no expert advised")
    return result.summary["seconds"]["rounds"] * 1000 / rounds


def mpyc_round(experts, parties, rounds):
    """The best of MPyC's two interfaces, with and without pseudorandom secret sharing."""
    script, common = HERE / "mpyc_draw.py", [f"-M{parties}", "-T1", "--no-log"]
    return min(
        float(output_of(PEERS, script, experts, rounds, style, *common, *option))
        for style in ("lists", "arrays")
        for option in ([], ["--no-prss"])
    )


def rounds():
    rows = []
    for experts, count, their_count, targets in [(8, 500, 40, (2, 2)), (32, 200, 6, (4, 8))]:
        theirs, row = mpyc_round(experts, experts + 1, their_count), []
        for protocol, target in zip(("oblivious-roulette", "oblivious-race"), targets, strict=True):
            ours = our_round(protocol, experts, count)
            row += [ours, ratio(theirs, ours, target)]
        rows.append([experts, theirs, *row, mpyc_round(experts, 3, 40)])
    rows.append([128, None, None, None, our_round("oblivious-race", 128, 50), None, mpyc_round(128, 3, 10)])
    header = ["experts", "MPyC", "roulette", "ratio", "race", "ratio", "MPyC, three servers"]
    table("A private draw, 2048 bits, all cores, ms for each round", header, rows)


def watched(scenario, out, *options):
    """Run the command. Returns the seconds to the end of round 1, and the largest host's peak memory in MB."""
    print("running", scenario, *options, file=sys.stderr)
    start, peak = time.time(), 0
    command = [sys.executable, "-m", "naisho", "run", str(scenario), "--out", str(out), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            listing = subprocess.check_output(["ps", "-ww", "-eo", "ppid=,rss=,args="], text=True).splitlines()
            # The command's own child only starts the hosts.
            forked = [line.split() for line in listing if f"{out}/parties" in line]
            peak = max([peak, *(int(rss) for parent, rss, *_ in forked if int(parent) != process.pid)])
            time.sleep(0.5)
    if process.returncode:
        sys.exit(f"{scenario} failed")
    first = json.loads((out / "transcript.jsonl").read_text().splitlines()[2])["entry"]["round"]
    return first["finished_at"] - start, peak * 1024 / 1e6


def scale():
    rows = []
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        for count in (150, 1000, 10_000):
            out = Path(scratch) / str(count)
            scenario = "stocks" if count == 150 else advice_scenario(Path(scratch), "oblivious-roulette", 8, count)[0]
            first, peak = watched(scenario, out)
            with (out / "rounds.csv").open() as file:
                played = [(float(row["seconds"]), int(row["trials"])) for row in csv.DictReader(file)]
            seconds, trials = np.sum(played, axis=0).tolist()
            rows.append(
                [f"{count:,}" + " (the demo)" * (count == 150), first, trials / count, 1000 * seconds / trials, peak]
            )
    header = ["rounds", "s to the end of round 1", "trials in a round", "ms for each trial", "largest host, MB"]
    table("The roulette with 8 experts, from the command line", header, rows)


def restart_seconds(folder, count):
    """Play that many rounds and leave the run waiting for more input. Then kill and restart one host at a time."""
    hosts = ("runner", "learner", "a", "b")
    (folder / "s.toml").write_text('protocol = "oblivious-roulette"\nrounds = 20_000\ndata.experts = ["a", "b"]\n')
    (folder / "values.csv").write_text("a,b,market\n" + "0,1,1\n0,1,0\n" * (count // 2))
    with ExitStack() as held:

        def start(host):
            (folder / host / "status.json").unlink(missing_ok=True)
            process = subprocess.Popen(
                [sys.executable, "-m", "naisho", "party", folder / host], stderr=subprocess.DEVNULL
            )
            held.callback(process.wait)
            held.callback(process.kill)
            return process

        def caught_up(host):
            while processes[host].poll() is None and naisho.status(folder / host).round <= count:
                time.sleep(0.05)
            if processes[host].poll() is not None:
                sys.exit(f"{host} failed")

        for host in hosts:
            agreeing.make_identity(folder / host, host, f"127.0.0.1:{reserve_port(held, 0)}", 1)
        agreement = agreeing.propose(folder / "s.toml", [folder / host / "card.json" for host in hosts])
        for host in hosts:
            agreeing.approve(Folder(folder / host), agreement)
            if host != "learner":
                operating.submit_table(folder / host, folder / "values.csv", None, 1, None, None)
        processes, seconds = {host: start(host) for host in hosts}, []
        caught_up("runner")
        time.sleep(2)
        ids = ",".join(str(process.pid) for process in processes.values())
        megabytes = max(map(int, subprocess.check_output(["ps", "-o", "rss=", "-p", ids]).split())) * 1024 / 1e6
        for host in hosts[:3]:
            processes[host].kill()
            processes[host].wait()
            began, processes[host] = time.time(), start(host)
            caught_up(host)
            seconds.append(time.time() - began)
    return [*seconds, megabytes]


def restart():
    rows = []
    for count in (10, 10_000):
        print("running a restart after", count, file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            rows.append([f"{count:,}", *restart_seconds(Path(scratch), count)])
    table(
        "From `naisho party` to being caught up, s",
        ["after rounds", "runner", "learner", "mixer", "largest host before, MB"],
        rows,
    )


if __name__ == "__main__":
    if not has_ifma():
        print("This processor lacks AVX-512 IFMA, so naisho runs on GMP throughout.")
    if not IPCL.exists():
        print("ipcl-python is left out, since it needs Python 3.8: make bench PYTHON38=/path/to/python3.8")
    SCRATCH.mkdir(exist_ok=True)
    parts = {part.__name__: part for part in (paillier, rounds, scale, restart)}
    for name in sys.argv[1:] or parts:
        parts[name]()
