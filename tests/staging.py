"""Writing small scenarios, running the command, and reading what a party saw."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import naisho
from naisho.runtime.folder import Folder
from naisho.runtime.reenactment import Reenactment

COMMAND = [sys.executable, "-m", "naisho"]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def scenario(parent, protocol, **keys):
    """A scenario in a new folder, with keys too small for use so that tests are quick."""
    path = Path(tempfile.mkdtemp(dir=parent)) / "scenario.toml"
    keys = {"protocol": protocol, "key_bits": 256, "insecure": True} | keys
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in keys.items()))
    return path


def advice_scenario(parent, columns, protocol="oblivious-roulette", **keys):
    path = scenario(parent, protocol, data={"table": "advice.csv"}, **keys)
    with (path.parent / "advice.csv").open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def sums_scenario(parent, statistic, tables, **params):
    """`tables` has the rows (x, y) of each member."""
    files = {f"m{at}": f"m{at}.csv" for at in range(len(tables))}
    params = {"statistic": statistic, "length": len(tables[0])} | params
    path = scenario(parent, "sums", data={"tables": files}, params=params)
    for file, table in zip(files.values(), tables, strict=True):
        (path.parent / file).write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in table))
    return path


def graph_scenario(parent, protocol, graph, hosts, labels=None, **params):
    data = {"edges": "edges.csv", "directed": graph.is_directed(), "nodes": list(map(str, graph))}
    data |= {"labels": "labels.csv"} if labels else {}
    path = scenario(parent, protocol, key_bits=512, data=data, params=params, **({"hosts": hosts} if hosts else {}))
    links = "".join("{},{},{}\n".format(*link) for link in graph.edges(data="weight", default=1))
    (path.parent / "edges.csv").write_text("source,target,weight\n" + links)
    (path.parent / "labels.csv").write_text("id,label\n" + "".join(f"{n},{c}\n" for n, c in (labels or {}).items()))
    return path


def results(result):
    """Each node's result."""
    return {node: result.outputs[node][result.summary["rounds"] + 1] for node in result.plan.roles["node"]}


def simulate(path, seed=1, out="run", transport="memory", **overrides):
    return naisho.run(path, path.parent / out, overrides, transport=transport, seed=seed)


def view(result, party):
    """Every step of a party, and its private keys."""
    show = Reenactment(Folder(result.path / "parties" / result.plan.parties[party].host), [party])
    return list(show.steps()), list(show.drivers[party].codec.private_keys.values())


def predictions(result):
    return [result.outputs["learner"][number] for number in range(1, result.summary["rounds"] + 1)]


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def processes_about(path):
    """The ids of live processes, other than this one, whose command line names that path."""
    listing = subprocess.run(["ps", "-ww", "-eo", "pid=,stat=,args="], capture_output=True, text=True, check=True)
    found = [line.split() for line in listing.stdout.splitlines() if str(path) in line]
    return [int(pid) for pid, state, *_ in found if int(pid) != os.getpid() and not state.startswith("Z")]


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0
