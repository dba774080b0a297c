"""Charts as SVG for a page, or as files. Users' text in them is never read as mathematics or markup."""

import io
import warnings
from textwrap import fill

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from naisho.errors import InputError, one_line
from naisho.findings import Chart, Series

# Okabe and Ito's colours, which stay apart under colour blindness, and three more.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#333333", "#8c6d31", "#999999"]
# A series called "NAME: bound" is dashed, in the colour of the one called NAME.
BOUND = ": bound"
MAX_POINTS, MAX_MARKERS, MAX_LEGEND = 600, 24, 24
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "naisho",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a929c",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "legend.frameon": False,
}


def inline(chart: Chart) -> str:
    text = draw(chart, "svg", titled=False).decode()
    return text[text.index("<svg") :]


def draw(chart: Chart, kind: str, titled: bool = True) -> bytes:
    """The content of a file of that kind, such as "svg" or "png"."""
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A browser draws the text, and has fonts for scripts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph")
        figure, content = _figure(chart, titled), io.BytesIO()
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
        figure.savefig(content, format=kind, dpi=200, metadata=metadata)
    return content.getvalue()


def _figure(chart: Chart, titled: bool) -> Figure:
    named = [line for line in chart.series if not line.name.endswith(BOUND)][:MAX_LEGEND]
    names = [_short(line.name, 90) for line in named] + ["bound"] * (len(named) < len(chart.series) <= MAX_LEGEND)
    names = names if len(names) > 1 or names != [chart.y_label] else []
    columns = max(1, min(3, 72 // (max(map(len, names), default=0) + 6)))
    figure = Figure((5.6, 2.9 + 0.19 * -(-len(names) // columns)), layout="constrained")
    axes, handles = figure.subplots(), []
    colours = {line.name: COLOURS[at % len(COLOURS)] for at, line in enumerate(named)}
    for at, line in enumerate(sorted(chart.series, key=lambda line: line.name.endswith(BOUND))):
        x, y, *band = _thinned(chart, line)
        colour, bound = colours.get(line.name.removesuffix(BOUND), COLOURS[-1]), line.name.endswith(BOUND)
        marker = "o" if len(x) <= MAX_MARKERS and not bound else ""
        style = "--" if bound else ":" if at >= len(COLOURS) else "-"
        handles += axes.plot(x, y, style, color=colour, linewidth=1 if bound else 1.5, marker=marker, markersize=3)
        if band:
            axes.fill_between(x, band[0], band[1], color=colour, alpha=0.16, linewidth=0)
    axes.set(xlabel=_short(chart.x_label, 80), ylabel=fill(_short(chart.y_label, 80), 40))
    xs = sorted({x for line in chart.series for x in line.x})
    if chart.log_x and xs and xs[0] > 0:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
        if len(xs) <= 8:
            axes.set_xticks(xs)
    elif all(x.is_integer() for x in xs):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 12) + 0:,.10g}"))
    if titled:
        axes.set_title(fill(_short(chart.title, 140), 70))
    if names:
        # matplotlib hides a name that begins with an underscore.
        figure.legend(handles[: len(names)], [f" {name}" for name in names], loc="outside lower center", ncols=columns)
    return figure


def _thinned(chart: Chart, line: Series) -> list[np.ndarray]:
    """x, y and any band. A long series is drawn as the means of short stretches, and its two ends."""
    columns = [line.x, line.y, *([line.low, line.high] if line.low and line.high else [])]
    if len(set(map(len, columns))) > 1:
        raise InputError(f'in the chart "{chart.title}", the columns of "{line.name}" differ in length')
    values = np.array(columns, float)
    if len(line.x) > MAX_POINTS:
        starts = np.linspace(0, len(line.x), MAX_POINTS, endpoint=False).astype(int)
        means = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=len(line.x))
        values = np.hstack([values[:, :1], means, values[:, -1:]])
    return list(values)


def _short(text: str, length: int) -> str:
    return one_line(text if len(text) <= length else text[: length - 1] + "…")
