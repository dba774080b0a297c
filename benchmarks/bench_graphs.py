"""PageRank on public graphs, on four hosts and three trustees over gRPC, beside MPyC's dense product."""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
from measuring import HERE, SCRATCH, output_of, peers, public_data, ratio, table, watch_memory

import naisho
from naisho.tables import read_graph

CORA = ("Cora", "cora_edges.csv", True)
GNUTELLA = ("Gnutella", "p2p-Gnutella04.txt", True)


def pagerank(name, file, directed, **params):
    edges, tolerance = public_data(f"graphs/{file}"), params.get("tolerance", 1e-6)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        scenario, out = Path(scratch) / "s.toml", Path(scratch) / "run"
        keys = {"protocol": "pagerank", "hosts": 4, "data.edges": str(edges), "data.directed": directed}
        keys |= {f"params.{key}": value for key, value in params.items()}
        scenario.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
        predicted, start = naisho.check(scenario).total, time.time()
        _, memory = watch_memory(scenario, out)
        seconds, journals = time.time() - start, sum(path.stat().st_size for path in out.glob("parties/*/journal"))
        with (out / "rounds.csv").open() as rounds, (out / "outputs.csv").open() as outputs:
            times = [float(row["seconds"]) for row in csv.DictReader(rounds)]
            found = {row["party"]: float(row["value"]) for row in csv.DictReader(outputs)}
    graph = read_graph(edges, directed)
    error = sum(abs(found[node] - score) for node, score in nx.pagerank(graph, tol=1e-15, max_iter=1000).items())
    if error > tolerance:
        sys.exit(f"PageRank on {name} is off by {error}")
    return {
        "name": name,
        "nodes": len(graph),
        "links": graph.to_directed(as_view=True).number_of_edges(),
        "iterations": len(times),
        "plain": median(times),
        # With its share of the rescalings.
        "each": sum(times) / len(times),
        "seconds": seconds,
        "memory": memory,
        "journals": journals / 1e6,
        "predicted": predicted,
        "error": f"{error:.0e}",
    }


def dense_product(file):
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        matrix = nx.to_numpy_array(read_graph(public_data(f"graphs/{file}"), True))
        np.save(path := Path(scratch) / "matrix.npy", matrix.T / np.maximum(1, matrix.sum(axis=1)))
        script = [peers("mpc"), HERE / "mpyc_product.py", path]
        return [float(output_of(*script, kind, "-M3", "--no-log")) for kind in ("integers", "fixed")]


def graphs():
    theirs, fixed = dense_product(CORA[1])
    models = {"link-aware": {}, "weight-aware": {}, "link-unaware": {"max_degree": 5}}
    cora = [pagerank(*CORA, model=model, **more) for model, more in models.items()]
    rows = [
        [
            model,
            run["each"],
            ratio(theirs, run["each"], 4 if model == "link-aware" else None),
            ratio(fixed, run["each"]),
        ]
        for model, run in zip(models, cora, strict=True)
    ]
    table(
        "An iteration on Cora, s",
        ["", "s", "against integers", "against fixed point"],
        [["MPyC, integers", theirs], ["MPyC, fixed point", fixed], *rows],
    )

    whole = [*(run | {"name": f"Cora, {model}"} for model, run in zip(models, cora, strict=True)), pagerank(*GNUTELLA)]
    rows = [
        [
            run["name"],
            run["seconds"],
            run["predicted"].seconds,
            run["journals"],
            run["predicted"].bytes / 1e6,
            run["memory"],
            run["error"],
        ]
        for run in whole
    ]
    table(
        "Whole runs of 90 iterations",
        ["", "s", "predicted", "journals, MB", "predicted", "memory, MB", "L1 error"],
        rows,
    )

    short = [
        pagerank(*graph, tolerance=0.1)
        for graph in (CORA, GNUTELLA, ("HepTh", "ca-HepTh.txt", False), ("Enron", "email-Enron.txt.gz", False))
    ]
    rows = [
        [
            run["name"],
            f"{run['nodes']:,}",
            f"{run['links']:,}",
            run["plain"],
            run["plain"] * 1e6 / run["links"],
            run["memory"],
        ]
        for run in short
    ]
    title = f"Link-aware, {short[0]['iterations']} iterations"
    table(title, ["", "nodes", "links", "s for an iteration", "µs for a link", "memory, MB"], rows)
