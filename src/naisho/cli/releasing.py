"""Commands for an owner who is about to publish: anonymise, and audit."""

# ruff: noqa: E741
from __future__ import annotations

import csv
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from naisho.cli.options import DecimalOption
from naisho.errors import InputError
from naisho.files import refuse_existing

if TYPE_CHECKING:
    from naisho.privacy.release.audit import Audit

app = typer.Typer()
audit = typer.Typer(
    help="Measure who is exposed if a table, a graph or a recommender is published.", no_args_is_help=True
)
app.add_typer(audit, name="audit")

T = TypeVar("T")


def _many(text: str, metavar: str = "A,B") -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Many = list[str] | None
TableArgument = Annotated[Path, typer.Argument(metavar="TABLE", help="CSV or .xlsx, with a header.")]
QuasiOption = Annotated[list[str], _many("Columns that an outsider may know, such as age and postcode.")]
SensitiveOption = Annotated[Many, _many("Columns that an outsider should not learn.")]
NominalOption = Annotated[Many, _many("Columns whose numbers are codes, with no order.")]
LOption = Annotated[int | None, typer.Option("--l", help="The fewest different sensitive values in a class.")]
TOption = Annotated[
    float | None, typer.Option("--t", help="How far a class's sensitive values may be from all, 0 to 1.")
]
FolderOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder for the findings. Keep it private.")
]
DefencesOption = Annotated[bool, typer.Option("--defences", help="Try a range of settings of every defence.")]
SeedOption = Annotated[int | None, typer.Option(help="Make the audit repeatable.")]


def _split(options: Many, read: Callable[[str], T]) -> list[T]:
    """Options may be repeated, or hold several values with commas between. A value with a comma needs quotes."""
    words = [word.strip() for row in csv.reader(options or (), skipinitialspace=True) for word in row if word.strip()]
    values = []
    for word in words:
        try:
            values.append(read(word))
        except ValueError:
            raise InputError(f'"{word}" is not a {"whole " if read is int else ""}number') from None
    return values


def _conclude(result: Audit, out: Path | None) -> None:
    from naisho.report import console

    console.show_findings(result.findings)
    if out is not None:
        result.save(out)
        console.say(f"Saved in {out}: {', '.join(['findings.json', *result.tables])}")


@app.command()
def anonymize(
    table: TableArgument,
    k: Annotated[int, typer.Option("--k", help="The fewest rows that look alike.")],
    quasi: QuasiOption,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new CSV file.")],
    sensitive: SensitiveOption = None,
    keep: Annotated[Many, _many("Columns to publish unchanged.")] = None,
    drop: Annotated[Many, _many("Columns to leave out, such as names.")] = None,
    drop_others: Annotated[bool, typer.Option("--drop-others", help="Leave out every column with no role.")] = False,
    l: LOption = None,
    t: TOption = None,
    method: Annotated[
        str, typer.Option(metavar="mondrian|optimal", help="Cut locally, or pick a level per column.")
    ] = "mondrian",
    hierarchies: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds COLUMN.csv in ARX's format.")] = None,
    suppress: Annotated[float, typer.Option(help="The share of rows that the optimal search may leave out.")] = 0,
    nominal: NominalOption = None,
    decimal: DecimalOption = None,
    report: FolderOption = None,
) -> None:
    """Generalise a table until it is k-anonymous, and l-diverse or t-close if you ask."""
    from naisho.privacy import release
    from naisho.privacy.release.audit import Audit
    from naisho.report import console

    refuse_existing(report)
    if report is not None and out.resolve().is_relative_to(report.resolve()):
        raise InputError("the findings are private and the table is to be published, so give them different folders")
    # Most tables are done before a bar could be read.
    slow = monotonic() + 3
    with console.progress("anonymising") as progress:
        result = release.anonymize(
            table,
            k,
            _split(quasi, str),
            _split(sensitive, str),
            keep=_split(keep, str),
            drop=_split(drop, str),
            drop_others=drop_others,
            l=l,
            t=t,
            method=method,
            hierarchies=hierarchies,
            suppress=suppress,
            nominal=_split(nominal, str),
            decimal=decimal,
            curve=report is not None,
            out=out,
            progress=lambda done, total: progress(done, total) if monotonic() > slow else None,
        )
    _conclude(Audit(result.findings), report)
    console.say(f"Wrote {out}, after reading it back and checking it.")


@audit.command("table")
def audit_table(
    table: TableArgument,
    quasi: QuasiOption,
    sensitive: SensitiveOption = None,
    k: Annotated[int | None, typer.Option("--k", help="The fewest rows that should look alike.")] = None,
    l: LOption = None,
    t: TOption = None,
    nominal: NominalOption = None,
    decimal: DecimalOption = None,
    out: FolderOption = None,
) -> None:
    """Measure a table's k, l and t. Exit with 1 if it falls short of those that you give."""
    from naisho.privacy import release

    refuse_existing(out)
    columns = _split(quasi, str), _split(sensitive, str)
    result = release.audit_table(table, *columns, k=k, l=l, t=t, nominal=_split(nominal, str), decimal=decimal)
    _conclude(result, out)
    raise typer.Exit(1 if result.shortfalls else 0)


@audit.command("graph")
def audit_graph(
    graph: Annotated[Path, typer.Argument(metavar="GRAPH", help="An edge list, GML, GraphML or Pajek file.")],
    other: Annotated[Path | None, typer.Option(metavar="GRAPH", help="The second network, with the same ids.")] = None,
    overlap: Annotated[float, typer.Option(help="The share of links that a sampled second network has.")] = 0.7,
    shared: Annotated[float, typer.Option(help="The share of accounts that a sampled second network has.")] = 1,
    known: Annotated[float, typer.Option(help="The share of accounts that the outsider knows at the start.")] = 0.05,
    theta: Annotated[float, typer.Option(help="The lead that seed and propagate needs, in deviations.")] = 0.1,
    trials: Annotated[int, typer.Option(help="How often the second network and the known accounts are drawn.")] = 3,
    train_on: Annotated[Path | None, typer.Option(metavar="GRAPH", help="Default: the second network.")] = None,
    defences: DefencesOption = False,
    k_degree: Annotated[Many, _many("Try k-degree anonymity.", "K,K")] = None,
    perturb: Annotated[Many, _many("Try replacing these shares of the links.", "P,P")] = None,
    advise: Annotated[str | None, typer.Option(metavar="NODE", help="Say which links this user should change.")] = None,
    changes: Annotated[int, typer.Option(help="The most changes to advise.")] = 5,
    exact_names: Annotated[bool, typer.Option("--exact-names", help='"Ann" and "ann" are two accounts.')] = False,
    seed: SeedOption = None,
    out: FolderOption = None,
) -> None:
    """Measure how many accounts could be matched to a second network."""
    from naisho.privacy import release
    from naisho.report import console

    refuse_existing(out)
    with console.progress("step") as progress:
        result = release.audit_graph(
            graph,
            other,
            overlap=overlap,
            shared=shared,
            known=known,
            theta=theta,
            trials=trials,
            train_on=train_on,
            defences=defences,
            k_degree=_split(k_degree, int),
            perturb=_split(perturb, float),
            advise=advise,
            changes=changes,
            exact_names=exact_names,
            seed=seed,
            progress=progress,
        )
    _conclude(result, out)


@audit.command("recommender")
def audit_recommender(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A table with a user, an item and a time in each row.")],
    user: Annotated[str | None, typer.Option(metavar="COLUMN", help="Default: found by its name.")] = None,
    item: Annotated[str | None, typer.Option(metavar="COLUMN", help="Default: found by its name.")] = None,
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="Default: found by its name.")] = None,
    length: Annotated[int, typer.Option(help="Items on each public list.")] = 20,
    interval: Annotated[str, typer.Option(metavar="TIME", help="Between updates, such as 6h, 1d or 2w.")] = "1d",
    support: Annotated[int, typer.Option(help="The fewest common buyers that put an item on a list.")] = 1,
    known: Annotated[float, typer.Option(help="The share of purchases that the outsider learns anyway.")] = 0.5,
    items: Annotated[int, typer.Option(help="How many of the most bought items have lists.")] = 2000,
    updates: Annotated[int, typer.Option(help="How many of the last updates to replay.")] = 200,
    defences: DefencesOption = False,
    lengths: Annotated[Many, _many("Try shorter lists.", "N,N")] = None,
    intervals: Annotated[Many, _many("Try slower updates.", "TIME,TIME")] = None,
    supports: Annotated[Many, _many("Try higher minimum supports.", "N,N")] = None,
    epsilons: Annotated[Many, _many("Try private counts, with these total budgets.", "E,E")] = None,
    seed: SeedOption = None,
    out: FolderOption = None,
) -> None:
    """Measure which purchases the changes in public lists of related items reveal."""
    from naisho.privacy import release
    from naisho.report import console

    refuse_existing(out)
    with console.progress("update") as progress:
        result = release.audit_recommender(
            log,
            user=user,
            item=item,
            time=time,
            length=length,
            interval=interval,
            support=support,
            known=known,
            items=items,
            updates=updates,
            defences=defences,
            lengths=_split(lengths, int),
            intervals=_split(intervals, str),
            supports=_split(supports, int),
            epsilons=_split(epsilons, float),
            seed=seed,
            progress=progress,
        )
    _conclude(result, out)


@audit.command()
def examples(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Write a generated table, graph and log of purchases to try these commands on."""
    from naisho.privacy import release
    from naisho.report import console

    for path in release.write_examples(folder):
        console.say(path)
