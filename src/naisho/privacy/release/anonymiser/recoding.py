"""What an algorithm decides."""

from dataclasses import dataclass, field

from naisho.privacy.release.arrays import Ints


@dataclass(frozen=True)
class Recoding:
    # For each row its class, or -1 if the row is suppressed.
    classes: Ints
    # For each quasi-identifier, the label of each class.
    labels: list[list[str]]
    # For each quasi-identifier, the mean penalty of a cell. A suppressed row has lost everything.
    losses: list[float]
    # For a full-domain generalisation, the level of each quasi-identifier.
    levels: list[int] = field(default_factory=list)
