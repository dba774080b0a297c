"""What a graph file says, whatever its format."""

from dataclasses import dataclass, field
from typing import Any

Link = tuple[str, str, float]

# What a link's weight may be called, the likeliest first.
WEIGHT_NAMES = ("weight", "value", "weights", "w", "strength", "count")
NEGATIVE = "is a negative weight"


@dataclass(frozen=True)
class Links:
    # With their attributes, in order of first appearance.
    nodes: dict[str, dict[str, Any]]
    # Links that have a direction if the graph has.
    arcs: list[Link]
    # Whether the file calls itself directed.
    directed: bool
    # Links that run both ways in any case.
    edges: list[Link] = field(default_factory=list)
