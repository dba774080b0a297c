"""The private draw beside MPyC, long runs, and restarts."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from measuring import HERE, SCRATCH, output_of, peers, ratio, table, watch_memory

import naisho
from naisho.runner import agreeing, operating
from naisho.runner.local import reserve_port
from naisho.runtime.folder import Folder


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
        float(output_of(peers("mpc"), script, experts, rounds, style, *common, *option))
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


def watched(scenario, out):
    """Run the command. Returns the seconds to the end of round 1, and the largest host's peak memory in MB."""
    start, (peak, _) = time.time(), watch_memory(scenario, out)
    first = json.loads((out / "transcript.jsonl").read_text().splitlines()[2])["entry"]["round"]
    return first["finished_at"] - start, peak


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
                operating.submit_table(folder / host, folder / "values.csv")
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
