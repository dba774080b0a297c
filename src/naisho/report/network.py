"""A simulated graph run as a picture: where each node lies, and what colours or sizes it."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from naisho.report.charts import COLOURS
from naisho.runner.walkthrough import describe
from naisho.runtime import History

NODE = "node"
MAX_LINKS = 60_000
STEPS, PAIRS_PER_STEP = 200, 200_000


def picture(history: History) -> dict[str, Any] | None:
    """For a run whose nodes began with {"links": {neighbour: weight}}, and None for any other."""
    starts = {name: history.inputs.get(name, {}).get(0) for name, role in history.roles.items() if role == NODE}
    links = {name: start["links"] for name, start in starts.items() if isinstance(start, dict) and "links" in start}
    if not links:
        return None
    index, random = {name: at for at, name in enumerate(links)}, np.random.default_rng(0)
    pairs = [(index[name], index[other]) for name, others in links.items() for other in others if other in index]
    edges = np.unique(np.sort(np.array(pairs, int).reshape(-1, 2), axis=1), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    places = _layout(len(links), edges, random)
    results = [_result(history.outputs.get(name, {})) for name in links]
    drawn = edges if len(edges) <= MAX_LINKS else random.choice(edges, MAX_LINKS, replace=False)
    caption = f"{len(links):,} nodes and {len(edges):,} linked pairs"
    return {
        "caption": caption + (f", of which {len(drawn):,} are drawn" if len(drawn) < len(edges) else ""),
        "names": list(links),
        "x": places.real.round(4).tolist(),
        "y": places.imag.round(4).tolist(),
        "edges": drawn.ravel().tolist(),
        **(_sized(results) if all(isinstance(result, float) for result in results) else _coloured(results)),
    }


def _result(outputs: Any) -> Any:
    """The last output, or the first of its parts."""
    last = outputs[max(outputs)] if outputs else None
    parts = list(last.values()) if isinstance(last, dict) else last if isinstance(last, list) else ()
    return parts[0] if parts else last


def _sized(scores: list[float]) -> dict[str, Any]:
    areas = np.nan_to_num(np.abs(scores), posinf=0)
    sizes = np.sqrt(areas / (areas.max() or 1)).round(3).tolist()
    return {"sizes": sizes, "classes": [0] * len(scores), "legend": [["a node's area is its score", COLOURS[0]]]}


def _coloured(results: list[Any]) -> dict[str, Any]:
    labels = ["no result" if result is None else describe(result, {}) for result in results]
    common = Counter(labels).most_common(len(COLOURS) - 1)
    order = {label: at for at, (label, _) in enumerate(common)}
    legend = [[f"{label} ({count:,})", colour] for (label, count), colour in zip(common, COLOURS, strict=False)]
    if others := len(labels) - sum(count for _, count in common):
        legend.append([f"other classes ({others:,})", COLOURS[-1]])
    return {"sizes": None, "classes": [order.get(label, len(order)) for label in labels], "legend": legend}


def _layout(count: int, edges: NDArray[np.int_], random: np.random.Generator) -> NDArray[np.complex128]:
    """Points in the unit square, as complex numbers. Links pull, all nodes push apart, and gravity holds the strays.

    In a large graph only a sample of the nodes pushes in each step, so the work grows with the links alone.
    """
    ends, others = np.concatenate([edges, edges[:, ::-1]]).T
    mass = 1.0 + np.bincount(ends, minlength=count)
    radius, pushing = np.sqrt(mass.sum()), min(count, max(8, PAIRS_PER_STEP // count))
    places: NDArray[np.complex128] = radius * (random.normal(size=count) + 1j * random.normal(size=count))
    for heat in np.geomspace(1, 0.01, STEPS):
        sample = random.choice(count, pushing, replace=False)
        apart = places[:, None] - places[sample]
        weights = mass[sample] * mass.sum() / mass[sample].sum()
        push = (apart * (weights / (apart.real**2 + apart.imag**2 + 1))).sum(axis=1)
        pulls = places[others] - places[ends]
        pull = np.bincount(ends, pulls.real, count) + 1j * np.bincount(ends, pulls.imag, count)
        force = 0.8 * (0.1 * push + pull / mass - 0.05 * places)
        places += force * np.minimum(1, heat * radius / 3 / (np.abs(force) + 1e-9))
    places -= complex(places.real.min(), places.imag.min())
    return places.real / (places.real.max() or 1) + 1j * places.imag / (places.imag.max() or 1)
