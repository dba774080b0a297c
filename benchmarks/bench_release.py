"""Mondrian beside anonypy, how it scales, and how long the audits take."""

import json
import os
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from measuring import HERE, SCRATCH, output_of, peers, public_data, ratio, table

from naisho.findings import Findings
from naisho.privacy.release import anonymize
from naisho.privacy.release.anonymiser.columns import quasi_column
from naisho.privacy.release.anonymiser.mondrian import mondrian
from naisho.privacy.release.anonymiser.requirement import Requirement
from naisho.privacy.release.audit import quietly
from naisho.tables import read_table

QUASI = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "native-country"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def release():
    source = public_data("tabular/adult.csv.gz")
    adult = read_table(source)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        beside_anonypy(source, adult, Path(folder))
        growth(adult)
        audits(Path(folder))


def least_time(call):
    """The least CPU time of three calls, and the result."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def whole_call(rows, k):
    return least_time(lambda: anonymize(rows, k, QUASI, "income", drop_others=True))


def partition(rows, k):
    """What is timed of anonypy: from coded columns to classes."""
    columns = [quasi_column(rows, rows.find(name), nominal=False) for name in QUASI]
    return least_time(lambda: mondrian(columns, Requirement(k, None, None, []), quietly))[0]


def command(*arguments):
    """The CPU time of a whole command."""
    start = sum(os.times()[2:4])
    output_of(sys.executable, "-m", "naisho", *arguments, environment=ONE_THREAD)
    return sum(os.times()[2:4]) - start


def beside_anonypy(source, adult, folder):
    times, losses, quasi = [], [], ",".join(QUASI)
    for k in (2, 5, 10, 50):
        out = folder / f"adult-{k}.csv"
        whole = command(
            "anonymize", source, "--k", k, "--quasi", quasi, "--sensitive", "income", "--drop-others", "--out", out
        )
        seconds, ours = whole_call(adult, k)
        theirs = json.loads(
            output_of(peers("release"), HERE / "time_anonypy.py", source, quasi, k, out, environment=ONE_THREAD)
        )
        assert theirs["pycanon"] == ours.measures.k >= k
        alone = partition(adult, k)
        squares = ours.findings.figures["discernibility"]
        verdict = "no more" if squares <= theirs["squares"] and ours.loss <= theirs["loss"] else "more, MISSED"
        times.append(
            [
                k,
                theirs["seconds"],
                seconds,
                ratio(theirs["seconds"], seconds, 20),
                whole,
                alone,
                ratio(theirs["seconds"], alone),
            ]
        )
        losses.append(
            [
                k,
                theirs["pycanon"],
                f"{theirs['squares']:,}",
                f"{squares:,}",
                100 * theirs["loss"],
                100 * ours.loss,
                verdict,
            ]
        )
    table(
        "Mondrian on Adult, CPU seconds",
        ["k", "anonypy", "naisho", "ratio", "whole command", "partition alone", "ratio"],
        times,
    )
    header = ["k", "k by pycanon", "Σ size², anonypy", "naisho", "lost in %, anonypy", "naisho", "naisho loses"]
    table("Information lost", header, losses)


def growth(adult):
    """Each copy of a row gets a nearby age and someone else's occupation, so that the copies are new people."""
    rng, age, job = random.Random(0), adult.find("age"), adult.find("occupation")
    rows, results = list(adult.rows), []
    for factor in (1, 3, 10):
        while len(rows) < factor * len(adult):
            row = list(rng.choice(adult.rows))
            row[age], row[job] = str(int(row[age]) + rng.randint(-3, 3)), rng.choice(adult.rows)[job]
            rows.append(row)
        seconds, result = whole_call(replace(adult, rows=rows, lines=list(range(len(rows)))), 10)
        assert result.measures.k >= 10 and len(result.table) == len(rows)
        results.append([f"{len(rows):,}", seconds, 1e6 * seconds / len(rows)])
    table("Mondrian at k = 10, as the table grows", ["rows", "CPU seconds", "µs per row"], results)


def audits(folder):
    rows = []
    for kind, path, limit in [
        ("graph", "graphs/email-Eu-core.txt", None),
        ("graph", "graphs/ca-HepTh.txt", None),
        ("graph", "graphs/email-Enron.txt.gz", 60),
        ("recommender", "ratings/ml-latest-small/ratings.csv", None),
    ]:
        out = folder / Path(path).name
        seconds = command("audit", kind, public_data(path), "--seed", 1, "--out", out)
        _, learned, chance = Findings.load(out).grids[0].rows
        assert learned[1] > chance[1]
        rows.append([f"`audit {kind} {out.name}`", seconds, limit and f"{limit} s{', MISSED' * (seconds > limit)}"])
    table("Audits, with their defaults", ["command", "CPU seconds", "target"], rows)
