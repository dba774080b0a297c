"""Text, tables and progress in a terminal. Users' text is always shown as text, never as markup."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from naisho.errors import one_line
from naisho.findings import Cell, Findings

LOG_EVERY_SECONDS = 5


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
            # Before the first step and after the last, the notes of a set-up or a closing round have the screen.
            (bar.start if 0 < done != total else bar.stop)()
            bar.update(task, completed=done, total=total)
        elif done and done != last[1] and (done == total or time.monotonic() >= last[0] + LOG_EVERY_SECONDS):
            last[:] = time.monotonic(), done
            console.print(plain(f"{title} {done}" + (f" of {total}" if total else "")))

    notes, handler = logging.getLogger("naisho.notes"), logging.StreamHandler()
    notes.setLevel(logging.INFO)
    notes.addHandler(handler)
    try:
        yield update
    finally:
        notes.removeHandler(handler)
        if console.is_terminal:
            bar.stop()


def show_findings(findings: Findings) -> None:
    show_rows(findings.title, [(name, cell_text(value)) for name, value in findings.figures.items()])
    for grid in findings.grids:
        show_rows(grid.title, [tuple(grid.header), *(tuple(map(cell_text, row)) for row in grid.rows)])
    for note in findings.notes:
        say(note)


def cell_text(value: Cell) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.6g}" if abs(value) < 1e6 else f"{value:,.0f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else value
