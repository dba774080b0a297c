"""What is public about a graph protocol: the nodes' names, the model, and the plan for the plaintexts' size.

A plaintext grows by the weights' precision in each iteration. Before it could wrap, the trustees rescale
it. When they do, and how many scores share a ciphertext, follows from these settings alone.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field

from naisho.paillier import MASK_BITS
from naisho.protocols.threshold.trustees import Trust
from naisho.runtime import Model

NODE, SHUFFLER, SORTER = "node", "shuffler", "sorter"
# Fraction bits of a score at the start, and after a rescaling.
KEPT_BITS = 80
# A slot's room for the masks of up to eight trustees, and a top bit that must stay clear.
HEADROOM_BITS = MASK_BITS + 6
# A weight that is used as it is, and not as a share of its row, is held as this many bits of `max_weight`.
RAW_BITS = 62
LIGHTEST = 2.0**-38
# The trustees' work on a ciphertext, in iterations of it.
RESCALING_COST = 20


class Shape(Model):
    model: Literal["weight-aware", "link-aware", "link-unaware"] = "link-aware"
    weighted: bool = True
    # For HITS, and in the weight-aware model.
    max_weight: float = Field(1e6, gt=0, le=1e100)
    # In the link-unaware model, every node pads its links to this many.
    max_degree: int | None = Field(None, ge=1)


@dataclass(frozen=True)
class Schedule:
    # Scores in a ciphertext, the bits of each, and ciphertexts for each node.
    slots: int
    width: int
    words: int
    # Iterations from one rescaling to the next; 0 if not even one fits in the key.
    every: int

    def packed(self, values: list[int]) -> list[int]:
        """One node's scores as the plaintexts of its ciphertexts."""
        words = (values[at : at + self.slots] for at in range(0, len(values), self.slots))
        return [sum(value << self.width * slot for slot, value in enumerate(word)) for word in words]


class Network(Shape, Trust):
    nodes: tuple[str, ...]
    directed: bool
    iterations: int = Field(ge=1, le=10_000)
    key_bits: int
    # In each iteration, "push" sends scores along the links and "pull" fetches them against the links.
    passes: ClassVar[tuple[str, ...]]

    @property
    def step_bits(self) -> int:
        """By how much an iteration may lengthen a plaintext."""
        raise NotImplementedError

    @property
    def scores(self) -> int:
        """For each node."""
        return 1

    @property
    def takes_table(self) -> bool:
        """Whether an owner brings a table about its nodes, beside their links."""
        return False

    def accept_rest(self, value: dict[str, Any]) -> dict[str, Any]:
        """What a node's input holds beside its links. An error completes a sentence about the node."""
        return {}

    @property
    def tells_weights(self) -> bool:
        """In a pull the link's owner is the receiver, so there is nothing to tell."""
        return self.model == "weight-aware" and "push" in self.passes

    @property
    def uses_raw_weights(self) -> bool:
        return self.tells_weights

    @property
    def raw_bits(self) -> int:
        return RAW_BITS if self.weighted else 0

    def raw(self, weight: float) -> int:
        return round(weight / self.max_weight * 2**RAW_BITS) if self.weighted else 1

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.nodes)}

    @cached_property
    def schedule(self) -> Schedule:
        choices = []
        for slots in range(1, self.scores + 1):
            width = (self.key_bits - 2) // slots
            if (every := (width - HEADROOM_BITS - KEPT_BITS - 1) // self.step_bits) > 0:
                choices.append(Schedule(slots, width, -(-self.scores // slots), every))

        def cost(plan: Schedule) -> int:
            return plan.words * (self.iterations + RESCALING_COST * -(-self.iterations // plan.every))

        return min(choices, key=cost, default=Schedule(1, self.key_bits, self.scores, 0))

    def fraction_bits(self, number: int) -> int:
        """Of the scores after that iteration, and before any rescaling that follows it."""
        return KEPT_BITS + ((number - 1) % self.schedule.every + 1) * self.step_bits

    def rescales_after(self, number: int) -> bool:
        return number % self.schedule.every == 0 and number < self.iterations
