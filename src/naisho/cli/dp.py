"""Commands for differentially private queries and models."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from naisho.cli.options import DecimalOption
from naisho.errors import InputError

if TYPE_CHECKING:
    from naisho.findings import Findings

app = typer.Typer()
dp = typer.Typer(help="Differentially private queries and classifiers, under a budget.", no_args_is_help=True)
app.add_typer(dp, name="dp")

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A TOML file that declares a table, its columns and budget.")
]
Column = Annotated[str, typer.Argument(metavar="COLUMN")]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="The column of categories to predict.")]
Epsilon = Annotated[float, typer.Option(metavar="ε", help="How much of the budget to spend.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="CONDITION", help='Such as "age >= 40" or "sex = F". May be repeated.')
]
By = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Columns of categories to group by.")]
Features = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Default: all other declared columns.")]
Loss = Annotated[str, typer.Option(metavar="logistic|huber", help="Logistic regression, or an SVM.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Also save it here, for naisho report.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dp.command()
def count(
    data: Data, epsilon: Epsilon, where: Where = None, by: By = None, out: Out = None, as_json: Json = False
) -> None:
    """The number of rows."""
    _ask(data, where, by, out, as_json, statistic="count", epsilon=epsilon)


def _add_statistic(statistic: str, description: str) -> None:
    @dp.command(statistic, help=description)
    def command(
        data: Data,
        column: Column,
        epsilon: Epsilon,
        where: Where = None,
        by: By = None,
        out: Out = None,
        as_json: Json = False,
    ) -> None:
        _ask(data, where, by, out, as_json, statistic=statistic, column=column, epsilon=epsilon)


_add_statistic("sum", "The sum of a column, clipped to its bounds.")
_add_statistic("mean", "The mean of a column, clipped to its bounds.")
_add_statistic("max", "The largest value. A high quantile is far less noisy.")


@dp.command()
def quantile(
    data: Data,
    column: Column,
    epsilon: Epsilon,
    q: Annotated[float, typer.Option("--q", metavar="Q", help="From 0 to 1.")] = 0.5,
    where: Where = None,
    by: By = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """A quantile of a column; by default its median."""
    _ask(data, where, by, out, as_json, statistic="quantile", column=column, q=q, epsilon=epsilon)


@dp.command()
def histogram(
    data: Data,
    column: Column,
    epsilon: Epsilon,
    bins: Annotated[str | None, typer.Option(metavar="N|E,E,...", help="How many (10), or their edges.")] = None,
    where: Where = None,
    by: By = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """A count for each category or bin of a column."""
    edges = _listed([bins]) if bins and "," in bins else bins
    _ask(data, where, by, out, as_json, statistic="histogram", column=column, bins=edges, epsilon=epsilon)


@dp.command()
def budget(data: Data) -> None:
    """Show what has been spent, and what is left."""
    from naisho.privacy import Curator
    from naisho.report.console import show_rows

    curator = Curator.open(data)
    budget = curator.budget
    amounts = [("ε in all", f"{budget.epsilon:.12g}"), ("ε left", f"{budget.left:.12g}")]
    show_rows(str(budget.path), [*amounts, ("neighbours", curator.declared.definition)])
    show_rows("Charges (UTC)", [(c.at, f"{c.epsilon:.12g}", c.release) for c in budget.charges()] or [("none",)])


@dp.command()
def check(data: Data) -> None:
    """For the owner, and not private: how many cells are clipped or not understood."""
    from naisho.privacy.declaration import DataSet
    from naisho.privacy.rows import inspect

    _show(inspect(DataSet.load(data)), None)


@dp.command()
def train(
    data: Data,
    target: Target,
    epsilon: Epsilon,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model, as JSON.")],
    features: Features = None,
    loss: Loss = "logistic",
    perturbation: Annotated[str, typer.Option(metavar="objective|output")] = "objective",
    regularisation: Annotated[
        list[str] | None, typer.Option(metavar="Λ,Λ", help="Several: choose in private. Default: from n, d and ε.")
    ] = None,
) -> None:
    """Train a private classifier."""
    from naisho.privacy import Curator
    from naisho.report.console import say

    curator, recipe = Curator.open(data), {"loss": loss, "perturbation": perturbation}
    _check_new(out)
    model = curator.train(
        target, epsilon=epsilon, features=_listed(features), regularisation=_listed(regularisation), **recipe
    )
    model.save(out)
    say(f"Wrote {out}: {len(model.names):,} features, Λ = {model.regularisation:g}.")
    say(f"It cost ε = {epsilon:g}, and {curator.budget.left:.12g} is left.")


@dp.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From naisho dp train.")],
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Rows with the model's columns.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    decimal: DecimalOption = None,
) -> None:
    """Write a table again as CSV, with each row's predicted class and probabilities."""
    from naisho import files
    from naisho.privacy.model import Classifier
    from naisho.privacy.predictions import annotate
    from naisho.tables import csv_text

    if out:
        _check_new(out)
    rows, remarks = annotate(Classifier.load(model), table, decimal)
    if out:
        files.create(out, csv_text(rows).encode(), private=True)
    else:
        typer.echo(csv_text(rows).encode(), nl=False)
    for remark in remarks:
        typer.echo(remark, err=True)


@dp.command("model")
def model_(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A member's folder, or a run's on this machine.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model, as JSON.")],
) -> None:
    """Save the model that members have trained together."""
    from naisho.privacy.model import Classifier

    Classifier.of_run(folder).save(out)
    typer.echo(f"Wrote {out}.")


@dp.command()
def curve(
    data: Data,
    target: Target,
    epsilons: Annotated[str, typer.Option(metavar="ε,ε")] = "0.01,0.03,0.1,0.3,1,3,10",
    features: Features = None,
    loss: Loss = "logistic",
    out: Out = None,
) -> None:
    """On data that is not secret: a classifier's test error against ε."""
    from naisho.privacy.curves import error_curve
    from naisho.privacy.declaration import DataSet
    from naisho.report import console

    _check_folder(out)
    with console.progress("fold") as progress:
        findings = error_curve(DataSet.load(data), target, _listed(features), loss, _listed([epsilons]), progress)
    _show(findings, out)


@dp.command()
def audit(
    trials: Annotated[int, typer.Option(min=100, max=1_000_000, help="On each of two neighbouring inputs.")] = 2000,
    seed: Annotated[int, typer.Option(help="For all but OpenDP's samplers, which take none.")] = 0,
    out: Out = None,
) -> None:
    """Test each mechanism on worst-case inputs. Exits with 1 if one exceeds its ε."""
    from naisho.privacy import empirical
    from naisho.report import console

    _check_folder(out)
    with console.progress("mechanism") as progress:
        findings = empirical.audit(trials, seed, progress)
    _show(findings, out)
    raise typer.Exit(0 if findings.figures["all within ε"] else 1)


def _ask(
    data: Path, where: list[str] | None, by: list[str] | None, out: Path | None, as_json: bool, **query: Any
) -> None:
    from naisho.privacy import Curator

    curator = Curator.open(data)
    _check_folder(out)
    answer = curator.ask(where=where or (), by=_listed(by), **query)
    left = curator.budget.left
    if as_json:
        typer.echo(json.dumps(answer.plain() | {"left": left}, ensure_ascii=False))
    _show(answer.findings(left), out, quietly=as_json)


def _show(findings: Findings, out: Path | None, quietly: bool = False) -> None:
    from naisho.report.console import show_findings

    if not quietly:
        show_findings(findings)
    if out:
        findings.save(out)


def _listed(texts: list[str] | None) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",") if item.strip()]


def _check_folder(out: Path | None) -> None:
    from naisho import findings

    if out:
        _check_new(out / findings.FILE)


def _check_new(path: Path) -> None:
    """Before any ε is spent on something that could not be saved."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and nothing is overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent} cannot be written to")
