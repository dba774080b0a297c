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

TURNS = 3


def advice_scenario(folder, experts, rounds):
    """Experts that are right from 45 to 55 times in a hundred, as trading rules are."""
    rng = np.random.default_rng()
    outcomes = rng.integers(0, 2, (rounds, 1))
    advice = outcomes ^ (rng.random((rounds, experts)) > np.linspace(0.45, 0.55, experts))
    header = ",".join([*(f"e{i}" for i in range(experts)), "outcome"])
    np.savetxt(folder / "advice.csv", np.hstack([advice, outcomes]), "%d", ",", header=header, comments="")
    (folder / "scenario.toml").write_text('protocol = "oblivious-roulette"\ndata.table = "advice.csv"\n')
    return folder / "scenario.toml", advice


def our_round(protocol, scenario, advice):
    print("running", protocol, advice.shape[1], file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        result = naisho.run(scenario, Path(scratch) / "run", {"protocol": protocol})
    if not all(result.outputs["learner"][number] in row for number, row in enumerate(advice.tolist(), 1)):
        sys.exit(f"{protocol} predicted what no expert advised")
    return result.summary["seconds"]["rounds"] * 1000 / len(advice)


def mpyc_round(experts, parties, rounds, way):
    command = [HERE / "mpyc_draw.py", experts, rounds, way[0], f"-M{parties}", "-T1", "--no-log", *way[1:]]
    return float(output_of(peers("mpc"), *command))


def best_way(experts, parties, rounds):
    """The time of the better of MPyC's two interfaces, with or without pseudorandom secret sharing; and that way."""
    ways = [(style, *option) for style in ("lists", "arrays") for option in ([], ["--no-prss"])]
    return min((mpyc_round(experts, parties, rounds, way), way) for way in ways)


def rounds():
    rows, protocols = [], ("oblivious-roulette", "oblivious-race")
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        for experts, count, their_count, targets in [(8, 500, 100, (2, 2)), (32, 200, 10, (4, 8))]:
            game = advice_scenario(Path(scratch), experts, count)
            first, way = best_way(experts, experts + 1, their_count // 3)
            # In turns, because a shared machine has slow and quick spells that outlast a run.
            turns = [
                [mpyc_round(experts, experts + 1, their_count, way), *(our_round(name, *game) for name in protocols)]
                for _ in range(TURNS)
            ]
            theirs, *ours = np.min(turns, axis=0).tolist()
            theirs = min(theirs, first)
            row = [
                cell for own, target in zip(ours, targets, strict=True) for cell in (own, ratio(theirs, own, target))
            ]
            rows.append([experts, theirs, *row, best_way(experts, 3, 40)[0]])
            print("MPyC, roulette and race in each turn:", np.round(turns, 1).tolist(), file=sys.stderr)
        crowd = our_round(protocols[1], *advice_scenario(Path(scratch), 128, 50))
    rows.append([128, None, None, None, crowd, None, best_way(128, 3, 10)[0]])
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
            scenario = "stocks" if count == 150 else advice_scenario(Path(scratch), 8, count)[0]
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
