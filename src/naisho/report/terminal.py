"""Summaries and progress in a terminal. Users' text is always shown as text, never as markup."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import filesize
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from naisho.errors import one_line
from naisho.paillier.keys import SECURE_BITS
from naisho.runner import Check, Result, Verdict
from naisho.runner.checking import who_learns_what
from naisho.runner.operating import Status
from naisho.runner.walkthrough import Line, describe
from naisho.runtime import Plan
from naisho.runtime.folder import Agreement
from naisho.runtime.protocol import protocol_of

LOG_EVERY_SECONDS = 5
_VERBS = {
    "sent": "sends to",
    "received": "gets from",
    "input": "reads its input",
    "output": "outputs",
    "recorded": "records",
    "gathered": "hears in time from",
    "published": "publishes",
}


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return one_line(super().formatMessage(record))


def plain(value: object, style: str = "") -> Text:
    return Text(one_line(value), style)


def say(value: object, style: str = "") -> None:
    Console(soft_wrap=True).print(plain(value, style))


def show_rows(title: str, rows: Iterable[tuple[object, ...]]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", max_width=32, overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    for column in table.columns:
        column.overflow = "fold"
    console = Console()
    say(title, "bold")
    # A log file has no width to wrap at.
    console.width = console.width if console.is_terminal else 120
    for line in console.render_lines(table, console.options.update_width(console.width - 2), pad=False):
        text = Text.assemble("  ", *((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text)
    console.print()


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal, and elsewhere a line every few seconds. Both go to standard error."""
    console, last = Console(stderr=True), [0.0, -1]
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task(title, total=None)

    def update(done: int, total: int | None) -> None:
        if console.is_terminal:
            bar.start()
            bar.update(task, completed=done, total=total)
        elif done and done != last[1] and (done == total or time.monotonic() >= last[0] + LOG_EVERY_SECONDS):
            last[:] = time.monotonic(), done
            console.print(plain(f"{title} {done}" + (f" of {total}" if total else "")))

    try:
        yield update
    finally:
        if console.is_terminal:
            bar.stop()


def show_result(result: Result) -> None:
    summary, plan = result.summary, result.plan
    seconds = summary["seconds"]
    rows = [
        *_facts(plan),
        (
            "rounds",
            f"{summary['rounds']:,} in {seconds['rounds']:.1f} s, after {seconds['setup']:.1f} s of set-up",
        ),
        ("messages", f"{summary['messages']:,}"),
        ("bytes", f"{summary['bytes']:,} ({filesize.decimal(summary['bytes'])})"),
    ]
    show_rows(plan.protocol, rows)
    if figures := summary["result"]:
        show_rows("Result", [(name.replace("_", " "), _figure(value)) for name, value in figures.items()])
    _show_learns("Who learned what", who_learns_what(plan, protocol_of(plan)))
    say(f"Saved in {result.path}")
    say(f"Verify it with: naisho replay {result.path}")


def show_agreement(agreement: Agreement, check: Check) -> None:
    show_check(check)
    hosts = agreement.plan.hosts
    rows = [
        (card.host, card.address, card.fingerprint[:16], _names(hosts[card.host])) for card in agreement.roster.cards
    ]
    show_rows("Hosts: address, certificate, parties", rows)
    say(f"Agreement {agreement.digest[:32]}. Compare this with the others, by a route that you trust.")


def show_status(status: Status) -> None:
    rows = [("state", status.state), ("round", status.round)]
    rows += [("now", status.waiting)] if status.waiting else []
    rows += [(f"cannot reach {host}", why) for host, why in status.unreachable.items()]
    rows += [
        (f"input of {party}", f"up to round {last}" if last else "none yet") for party, last in status.inputs.items()
    ]
    show_rows(status.host, rows)


def show_check(check: Check) -> None:
    plan, estimate = check.plan, check.estimate
    rows = [*_facts(plan), ("rounds", "until stopped" if plan.rounds is None else f"{plan.rounds:,}")]
    rows += [(role, _names(names)) for role, names in plan.roles.items() if names != (role,)]
    rows += [(name, _figure(value)) for name, value in plan.settings.items() if value not in (None, [])]
    rows += [("patience", f"{plan.patience:g} s")] + ([("follows", f"run {plan.follows.run}")] if plan.follows else [])
    show_rows(f"{plan.protocol}: valid", rows)
    _show_learns("Who learns what", check.learns)
    if estimate:
        counts = {"a round": 1} | ({"in all": plan.rounds} if plan.rounds and plan.rounds > 1 else {})
        costs = [
            (
                label,
                f"{estimate.messages * count:,.0f} messages",
                filesize.decimal(int(estimate.bytes * count)),
                f"{estimate.seconds * count:,.2f} s",
            )
            for label, count in counts.items()
        ]
        show_rows("Expected cost on this machine, roughly", costs)


def show_verdict(verdict: Verdict) -> None:
    rows = [("checked", what) for what in verdict.checked] + [("not checked", what) for what in verdict.unchecked]
    show_rows("Verified", rows)


def show_view(party: str, number: int, lines: list[Line]) -> None:
    rows = [(line.scope, f"{_VERBS[line.effect]} {_names(line.peers, 2)}", line.kind, line.content) for line in lines]
    show_rows(f"Round {number} as {party} saw it", rows or [("nothing",)])


def _facts(plan: Plan) -> list[tuple[str, str]]:
    facts = [
        ("parties", f"{len(plan.parties):,} on {len(plan.hosts)} hosts, the runner's included"),
        ("keys", f"{plan.key_bits} bits" + (", which is NOT SECURE" if plan.key_bits < SECURE_BITS else "")),
    ]
    return facts + ([("seeded", "NOT PRIVATE: every secret follows from --seed")] if plan.seeded else [])


def _show_learns(title: str, learns: dict[str, list[str]]) -> None:
    show_rows(title, [(who, "; ".join(what)) for who, what in learns.items()])


def _names(names: tuple[str, ...], most: int = 10) -> str:
    return ", ".join(names) if len(names) <= most + 1 else f"{', '.join(names[:most])} and {len(names) - most} more"


def _figure(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else describe(value, {})
