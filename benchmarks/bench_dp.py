"""Private fits beside diffprivlib, queries beside OpenDP's own pipelines, and the paper's errors on Adult."""

import json
import sys
import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import opendp.prelude as opendp
from adult import PAPER, adult, as_in_the_paper
from measuring import HERE, SCRATCH, output_of, peers, public_data, ratio, table

from naisho.privacy import Budget, Curator
from naisho.privacy.declaration import DataSet
from naisho.privacy.model import Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.queries import Cells, Query
from naisho.privacy.rows import read_rows
from naisho.privacy.slices import Average, sliced_totals
from naisho.privacy.totals import Totals
from naisho.randomness import Random

ROWS = 1_000_000
BOUNDS = (0.0, 100.0)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
MOST_ERROR = {"0.1": 0.23, "1.0": 0.19}


def dp():
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        queries(Path(folder))
    path = public_data("tabular/adult.csv.gz")
    fits(path)
    x, y = adult(path)
    lines = []
    for loss, perturbation, epsilon, regularisation, paper in PAPER:
        error = as_in_the_paper(x, y, loss, perturbation, epsilon, regularisation, draws=20)
        within = "yes" if abs(error - paper) <= 0.01 else "MISSED"
        lines.append([loss, perturbation if epsilon < 1e9 else "not private", f"{paper:.4f}", f"{error:.4f}", within])
    table("Test error on Adult at ε = 0.1", ["loss", "perturbation", "the paper", "naisho", "within 0.01"], lines)
    together(path)


def together(path):
    """Ten parties with a tenth each of 43,840 rows of Adult. The secure sum is exact, so a plain one stands in."""
    declared, random = DataSet.load(HERE / "adult.toml"), Random(bytes(32))
    rows = read_rows(path, declared)
    order = np.random.default_rng(0).permutation(len(rows["age"]))
    test, *parties = ({c: v[part] for c, v in rows.items()} for part in (order[43_840:], *np.split(order[:43_840], 10)))
    totals = Totals(Cells(Query(statistic="mean", column="age", epsilon=0.1), declared))

    def mean_error(parts, honest):
        noisy = np.sum([sliced_totals(totals, part, honest, random) for part in parts], axis=0).tolist()
        return abs(totals.answer(noisy).value - np.mean([part["age"] for part in parts]))

    def model_error(parts, honest):
        if len(parts) == 1:
            return Task(declared, "income", (), Recipe(epsilon=1)).train(parts[0], random).error(test)
        average = Average(Task(declared, "income", (), Recipe(epsilon=1, perturbation="output")), 43_840, 10, honest)
        return average.classifier(np.sum([average.share(part, 4384, random) for part in parts], axis=0)).error(test)

    settings = {"one alone": (1, 1), **{f"ten, of whom {c} may collude": (10, 10 - c) for c in (1, 4, 9)}}
    lines = [
        [name]
        + [
            f"{np.mean([error((parties * 2)[draw % 10 :][:count], honest) for draw in range(draws)]):.3f}"
            for error, draws in ((mean_error, 1000), (model_error, 50))
        ]
        for name, (count, honest) in settings.items()
    ]
    table("Together and alone, on Adult", ["parties", "error of the mean age, ε = 0.1", "test error, ε = 1"], lines)


def fits(path):
    ours, theirs = (
        json.loads(output_of(python, HERE / "time_private_fit.py", name, path, environment=ONE_THREAD, one_core=True))
        for python, name in ((sys.executable, "naisho"), (peers("dp"), "diffprivlib"))
    )
    lines = []
    for epsilon, most in MOST_ERROR.items():
        (seconds, error), (their_seconds, their_error) = ours[epsilon], theirs[epsilon]
        assert max(error, their_error) < 0.4
        errors = f"{error:.3f} (target {most}{'' if error <= most else ', MISSED'})", f"{their_error:.3f}"
        lines.append([epsilon, 1000 * seconds, 1000 * their_seconds, ratio(their_seconds, seconds, 2), *errors])
    header = ["ε", "naisho, ms", "diffprivlib, ms", "ratio", "naisho's error", "diffprivlib's error"]
    table("A private logistic regression on Adult, with default settings", header, lines)


def queries(folder):
    x = np.random.default_rng(0).gamma(6, 7, ROWS).round(2)
    clipped, edges = x.clip(*BOUNDS), np.linspace(*BOUNDS, 11)
    (folder / "table.csv").write_text("row,x\n" + "".join(f"{row},{value}\n" for row, value in enumerate(x.tolist())))
    (folder / "table.toml").write_text(f'table = "table.csv"\nepsilon = 1000\ncolumns.x.bounds = {list(BOUNDS)}\n')

    def ours(**query):
        curator = Curator({"x": x}, {"x": {"bounds": BOUNDS}}, Budget(folder / "budget", 1000))
        return [estimate.value for estimate in curator.ask(epsilon=1, **query).estimates]

    opendp.enable_features("contrib")
    t, m = opendp.t, opendp.m
    space = opendp.vector_domain(opendp.atom_domain(T=float, nan=False)), opendp.symmetric_distance()
    clamped = space >> t.then_clamp(BOUNDS)
    binned = space >> t.then_find_bin(edges[1:-1].tolist()) >> t.then_count_by_categories(list(range(10)), False)
    candidates = np.linspace(*BOUNDS, 10_001).tolist()
    median = m.make_private_quantile(*space, opendp.max_divergence(), candidates, 0.5, 1.0)
    total, count = clamped >> t.then_sum() >> m.then_laplace(200.0), space >> t.then_count() >> m.then_laplace(2.0)
    both = opendp.c.make_composition([total, count])
    with warnings.catch_warnings():
        # Its successor needs Polars.
        warnings.simplefilter("ignore", DeprecationWarning)
        column = t.make_split_dataframe(",", ["row", "x"]) >> t.make_select_column("x", str)
    from_text = column >> t.then_cast(float) >> t.then_drop_null() >> both
    jobs = {
        "count": (partial(ours, statistic="count"), partial(count, x), ROWS),
        "sum": (partial(ours, statistic="sum", column="x"), partial(total, x), clipped.sum()),
        "mean": (partial(ours, statistic="mean", column="x"), lambda: np.divide(*both(x)), clipped.mean()),
        "histogram": (
            partial(ours, statistic="histogram", column="x"),
            partial(binned >> m.then_laplace(1.0), x),
            np.histogram(clipped, edges)[0],
        ),
        "median": (partial(ours, statistic="quantile", column="x", q=0.5), partial(median, x), np.median(x)),
        "mean, from a CSV file": (
            lambda: Curator.open(folder / "table.toml").mean("x", epsilon=1).value,
            lambda: np.divide(*from_text((folder / "table.csv").read_text().partition("\n")[2])),
            clipped.mean(),
        ),
    }
    lines, charge = [], partial(Budget(folder / "other", 1000).charge, 1, "count", "one row")
    for name, (*sides, exact) in jobs.items():
        for side in sides:
            np.testing.assert_allclose(side(), exact, rtol=0.02)
        total_time, their_time, disk = (min(timeit.repeat(job, number=1, repeat=9)) for job in (*sides, charge))
        lines.append([name, 1000 * total_time, 1000 * disk, 1000 * their_time, ratio(their_time, total_time, 1)])
    header = ["query", "naisho, ms", "of which the budget's write, about", "OpenDP, ms", "ratio"]
    table("A query on a million rows", header, lines)
