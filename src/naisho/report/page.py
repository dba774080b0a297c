"""One HTML file that needs no network. Users' text reaches it escaped, or as JSON that the script shows as text."""

import re
import stat
from base64 import b64encode
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from importlib.resources import files as resources
from os import PathLike
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from naisho import files, findings
from naisho.errors import InputError
from naisho.findings import Findings
from naisho.report import charts
from naisho.report.console import cell_text
from naisho.report.runs import Page, page_of
from naisho.runner.record import public_folder

FILE = "report.html"
MAX_ROWS = 2000
_MARK = '<meta name="generator" content="naisho report 1">'


def write_report(
    folder: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    rounds: Collection[int] = (),
    parties: Sequence[str] = (),
    plots: str | PathLike[str] | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Path:
    """Report on a run, or on a folder that holds findings.json. Returns the file: by default, report.html there.

    `rounds` and `parties` choose what a simulation's diagram shows. `plots` is a folder for each chart as SVG and PNG.
    """
    path = Path(folder)
    target = Path(out) if out is not None else path / FILE
    if target.exists() and not (target.is_file() and _is_report(target)):
        raise InputError(f"{target} exists already and is not a report; it was left as it is")
    if public_folder(path):
        page = page_of(path, rounds, parties, progress)
    elif (path / findings.FILE).is_file():
        found = Findings.load(path)
        private = not path.stat().st_mode & (path / findings.FILE).stat().st_mode & stat.S_IROTH
        page = Page(found.title, sections=[found.model_copy(update={"title": ""})], private=private)
    else:
        raise InputError(f"{path} is neither a run nor a folder that holds {findings.FILE}")
    target.parent.mkdir(parents=True, exist_ok=True)
    files.replace(target, _render(page).encode(), private=page.private)
    if plots is not None:
        _save_plots(page, Path(plots))
    return target


def _render(page: Page) -> str:
    template, style, script = (
        (resources("naisho.report") / "assets" / f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"cell": cell_text, "svg": lambda chart: Markup(charts.inline(chart))}
    return environment.from_string(template).render(
        page=page,
        mark=Markup(_MARK),
        style=Markup(style),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
        max_rows=MAX_ROWS,
    )


def _save_plots(page: Page, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names: set[str] = set()
    for chart in (chart for section in page.sections for chart in section.charts):
        name = "-".join(re.findall(r"\w+", chart.title.lower()))[:60] or "chart"
        names.add(name := f"{name}-{len(names)}" if name in names else name)
        for kind in ("svg", "png"):
            files.replace(folder / f"{name}.{kind}", charts.draw(chart, kind), private=page.private)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.read(512)
