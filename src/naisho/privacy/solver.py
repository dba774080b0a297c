"""Minimising Σ loss(yᵢ · w·xᵢ) + (λ/2)‖w‖² + b·w, until the gradient is below a fixed tolerance.

The proofs of privacy rest on this objective and that tolerance, so neither is left to a library. The method is
L-BFGS that starts from a Hessian, at first of a sample of the rows, with a search along each line by Newton's
method. An iteration then reads the rows twice, and a fit takes about ten.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from naisho.errors import NaishoError

Vector = NDArray[np.float64]

TOLERANCE = 1e-6
MAX_ITERATIONS = 2000
# A Hessian pays at once for the first many weights, and up to the second where progress is slow without.
FEW_WEIGHTS, MAX_HESSIAN = 200, 1500
MEMORY = 20
# Rows for each weight in the first sample.
SAMPLE = 10
BLOCK = 2048
HUBER = 0.5


@dataclass(frozen=True)
class Loss:
    """A convex function of the margin, whose slope is within [−1, 0]."""

    # Its first and second derivatives.
    derivatives: Callable[[Vector], tuple[Vector, Vector]]
    # The most that the second can be: the paper's c.
    curvature: float


def _logistic(margins: Vector) -> tuple[Vector, Vector]:
    slopes = -1 / (1 + np.exp(np.minimum(margins, 700)))
    return slopes, -slopes * (1 + slopes)


def _huber(margins: Vector) -> tuple[Vector, Vector]:
    return np.clip((margins - 1 - HUBER) / (2 * HUBER), -1, 0), (np.abs(margins - 1) < HUBER) / (2 * HUBER)


LOSSES = {"logistic": Loss(_logistic, 1 / 4), "huber": Loss(_huber, 1 / (2 * HUBER))}


@dataclass(frozen=True)
class Design:
    """The rows (scaleᵢ · xᵢ, constantᵢ), of norm at most 1, without a copy of x. That is dense, or sparse by rows."""

    x: Any
    scales: Vector
    # None: there is no intercept.
    constants: Vector | None

    @property
    def dimension(self) -> int:
        return int(self.x.shape[1]) + (self.constants is not None)

    def times(self, w: Vector) -> Vector:
        products: Vector = self.scales * (self.x @ w[: self.x.shape[1]])
        return products if self.constants is None else products + self.constants * w[-1]

    def combined(self, weights: Vector) -> Vector:
        """The weighted sum of the rows."""
        total: Vector = (self.scales * weights) @ self.x
        return total if self.constants is None else np.append(total, self.constants @ weights)

    def weighted(self, weights: NDArray[Any]) -> "Design":
        return Design(self.x, self.scales * weights, None if self.constants is None else self.constants * weights)

    def __getitem__(self, rows: Any) -> "Design":
        return Design(self.x[rows], self.scales[rows], None if self.constants is None else self.constants[rows])

    def gram(self) -> Vector:
        total, width = np.zeros((self.dimension, self.dimension)), self.x.shape[1]
        room = np.empty((BLOCK, self.dimension))
        for start in range(0, len(self.scales), BLOCK):
            part = self[start : start + BLOCK]
            block, dense = room[: len(part.scales)], part.x if isinstance(part.x, np.ndarray) else part.x.toarray()
            np.multiply(dense, part.scales[:, None], out=block[:, :width])
            if part.constants is not None:
                block[:, -1] = part.constants
            total += block.T @ block
        return total


def minimise(signed: Design, loss: Loss, strength: float, tilt: Vector) -> Vector:
    """`signed` has the rows yᵢxᵢ; `strength` is λ and `tilt` is b."""
    count, w = len(signed.scales), np.zeros(signed.dimension)
    margins = np.zeros(count)
    slopes, bends = loss.derivatives(margins)
    gradient = signed.combined(slopes) + tilt
    inverse: Vector | None = None
    history: list[tuple[Vector, Vector]] = []
    settled, patience = (False, 12) if signed.dimension <= FEW_WEIGHTS else (True, 60)
    sample, refreshed = SAMPLE * signed.dimension + 500, 0
    for iteration in range(MAX_ITERATIONS):
        if np.linalg.norm(gradient) <= TOLERANCE:
            # Rounding builds up in the margins, so the last word goes to ones that are worked out afresh.
            margins = signed.times(w)
            slopes, bends = loss.derivatives(margins)
            gradient = signed.combined(slopes) + strength * w + tilt
            if np.linalg.norm(gradient) <= TOLERANCE:
                return w
        # A sample serves while the curvature still moves. If progress is slow after that, all rows do.
        if signed.dimension <= MAX_HESSIAN and (not settled or iteration >= refreshed + patience):
            stride = max(1, count // sample) if not settled and iteration < patience else 1
            hessian = stride * signed[::stride].weighted(np.sqrt(bends[::stride])).gram()
            ridge = strength + 1e-12 * np.trace(hessian)
            inverse, history = np.linalg.inv(hessian + ridge * np.eye(len(w))), []
            sample, refreshed = 2 * sample, iteration
        direction = -_solve(gradient, inverse, history)
        moves, before = signed.times(direction), bends
        length, slopes, bends = _search(loss, margins, moves, strength * w + tilt, strength, direction, gradient)
        settled = settled or np.abs(bends - before).sum() < 0.1 * bends.sum()
        w, margins = w + length * direction, margins + length * moves
        change = (following := signed.combined(slopes) + strength * w + tilt) - gradient
        if length * direction @ change > 0:
            history = [*history[1 - MEMORY :], (length * direction, change)]
        gradient = following
    raise NaishoError("the fit did not converge, so it is not released; a larger regularisation converges sooner")


def _solve(gradient: Vector, inverse: Vector | None, history: list[tuple[Vector, Vector]]) -> Vector:
    """L-BFGS's two loops: the gradient times an estimate of the inverse Hessian."""
    result, shares = gradient.copy(), []
    for step, change in reversed(history):
        shares.append(step @ result / (step @ change))
        result -= shares[-1] * change
    if inverse is not None:
        result = inverse @ result
    elif history:
        step, change = history[-1]
        result *= step @ change / (change @ change)
    for step, change in history:
        result += (shares.pop() - change @ result / (step @ change)) * step
    return result


def _search(
    loss: Loss, margins: Vector, moves: Vector, pull: Vector, strength: float, direction: Vector, gradient: Vector
) -> tuple[float, Vector, Vector]:
    """A length at which the slope along the line has nearly gone, and the loss's derivatives there.

    It goes by slopes alone, since near the minimum the objective's own changes are lost in rounding.
    """
    offset, spring = float(pull @ direction), strength * float(direction @ direction)
    short, long, length = 0.0, np.inf, 1.0
    for _ in range(60):
        tried, (slopes, bends) = length, loss.derivatives(margins + length * moves)
        slope = float(slopes @ moves) + offset + length * spring
        if abs(slope) <= -0.1 * (gradient @ direction):
            break
        short, long = (length, long) if slope < 0 else (short, length)
        length -= slope / (float((bends * moves) @ moves) + spring)
        if not short < length < long:
            length = (short + long) / 2 if long < np.inf else 2 * short
    return tried, slopes, bends
