"""Private linear classifiers, after Chaudhuri, Monteleoni and Sarwate (JMLR 2011).

The objective here is the paper's times n, so λ = nΛ. If k rows are added or removed between neighbours (k = 2
where one is replaced, as in the paper), the gradient of the summed loss moves by at most k. Then, with noise of
density ∝ exp(−‖b‖ / scale):

    output perturbation      argmin + b                 scale = k / (λε)
    objective perturbation   argmin of objective + b·w  scale = k / ε′, where ε′ = ε − k ln(1 + c/λ)

The proofs are about the exact minimiser. The solver's is within TOLERANCE / λ of it, and a little more noise on the
output hides which way.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from naisho.privacy import sampling
from naisho.privacy.declaration import Checked, Epsilon
from naisho.privacy.solver import LOSSES, TOLERANCE, Design, Vector, minimise
from naisho.randomness import Random
from naisho.tables import exactly

# The intercept's column, as a share of the longest row. It is regularised like the rest, and counts in the norm.
INTERCEPT = 0.4
# The share of ε that covers the solver's tolerance in objective perturbation.
TOLERANCE_SHARE = 0.002


class Recipe(Checked):
    epsilon: Epsilon
    loss: Literal["logistic", "huber"] = "logistic"
    perturbation: Literal["objective", "output"] = "objective"
    # Λ; or several to choose from in private; or none, for one that follows from n, d and ε.
    regularisation: Annotated[
        tuple[Annotated[float, Field(ge=1e-12, le=1e12)], ...],
        BeforeValidator(lambda values: () if values is None else [values] if np.isscalar(values) else values),
    ] = Field(default=(), max_length=100)


def bounded(x: Any, norm: float, intercept: bool) -> Design:
    """Rows that are longer than `norm` are shortened to it, and those that are not finite count for nothing."""
    dense = isinstance(x, np.ndarray)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.einsum("ij,ij->i", x, x) if dense else x.multiply(x).sum(axis=1)
    usable = np.isfinite(squares)
    if not usable.all():
        x = x.copy()
        if dense:
            x[~usable] = 0
        else:
            x.data[np.repeat(~usable, np.diff(x.indptr))] = 0
    # A hair short of 1, to allow for the rounding of the norm itself.
    shrink = (1 - 1e-9) / (math.hypot(1, INTERCEPT) if intercept else 1)
    scales = usable * shrink / np.maximum(np.sqrt(np.where(usable, squares, 0)), norm)
    return Design(x, scales, usable * (shrink * INTERCEPT) if intercept else None)


def unscaled(weights: Vector, norm: float, intercept: bool) -> tuple[Vector, Vector]:
    """The coefficients and intercepts that give the same scores on the rows as they were."""
    if not intercept:
        return weights / norm, np.zeros(len(weights))
    weights = weights / math.hypot(1, INTERCEPT)
    return weights[:, :-1] / norm, weights[:, -1] * INTERCEPT


def coarse(weights: Vector, step: float) -> Vector:
    """Rounded to a power of two near `step`, since a float's last bits can tell of how it was made."""
    unit = math.ldexp(0.5, math.frexp(step)[1])
    return np.round(weights / unit) * unit + 0.0


def signs(labels: NDArray[Any], classes: int) -> list[NDArray[Any]]:
    """The labels of each binary problem: one for two classes, else each class against the rest. −1 is left out."""
    return [np.where(labels == one, 1, -1) * (labels >= 0) for one in ([1] if classes == 2 else range(classes))]


def predicted(scores: Vector) -> NDArray[np.intp]:
    """From a row of scores for each case to its class."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def probabilities(scores: Vector, loss: str) -> Vector:
    """For Huber's loss this is a fixed sigmoid of the score: it ranks the cases, and is not calibrated."""
    scores = scores * (2 if loss == "huber" else 1)
    logs = -np.logaddexp(0, np.hstack([scores, -scores]) if scores.shape[1] == 1 else -scores)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares: Vector = chances / chances.sum(axis=1, keepdims=True)
    return shares


@dataclass(frozen=True)
class Trainer:
    """All that is public about one binary fit."""

    recipe: Recipe
    # The share of the recipe's ε that this fit may spend.
    epsilon: float
    # The number of rows, or a private estimate of it. It only turns Λ into λ.
    rows: float
    dimension: int
    changes: int

    def default_regularisation(self, excess: float = 1) -> float:
        """The Λ whose pull towards 0 costs about as much as the noise, if that has `excess` times the needed variance.

        The powers minimise the worst excess risk of a quadratic loss. The factors are near the paper's best on Adult.
        """
        unit = self.changes / self.epsilon
        deviation = unit * math.sqrt(excess * (self.dimension + 1))
        if self.recipe.perturbation == "output":
            strength = 0.3 * math.cbrt(self.rows * deviation**2)
        else:
            # The second term keeps ε′ at about 3ε/4 or more.
            strength = 0.5 * deviation + 4 * unit * LOSSES[self.recipe.loss].curvature
        return float(f"{max(strength, 1e-3) / self.rows:.3g}")

    def output_scale(self, strength: float) -> float:
        return self.changes * (1 + 2 * TOLERANCE) / (strength * self.epsilon)

    def fit(self, signed: Design, strength: float, random: Random) -> Vector:
        loss, dimension = LOSSES[self.recipe.loss], self.dimension
        if self.recipe.perturbation == "output":
            tilt, scale = np.zeros(dimension), self.output_scale(strength)
        else:
            epsilon = self.epsilon * (1 - TOLERANCE_SHARE)
            spare = epsilon - self.changes * math.log1p(loss.curvature / strength)
            # The paper does this only if nothing is spare. Just above that, its noise has no limit.
            if spare < epsilon / 10:
                strength, spare = loss.curvature / math.expm1(epsilon / 2 / self.changes), epsilon / 2
            tilt = sampling.radial(random, dimension, self.changes / spare)
            scale = 2 * TOLERANCE * self.changes / (strength * self.epsilon * TOLERANCE_SHARE)
        return coarse(minimise(signed, loss, strength, tilt) + sampling.radial(random, dimension, scale), scale / 16)


def train(
    recipe: Recipe, design: Design, labels: NDArray[Any], classes: int, rows: float, changes: int, random: Random
) -> tuple[Vector, float]:
    """The weights of each binary problem, which share ε equally, and the Λ that was used."""
    trainer = Trainer(recipe, recipe.epsilon / (1 if classes == 2 else classes), rows, design.dimension, changes)

    def fit(trainer: Trainer, design: Design, labels: NDArray[Any], regularisation: float) -> Vector:
        strength = trainer.rows * regularisation
        return np.array([trainer.fit(design.weighted(y), strength, random) for y in signs(labels, classes)])

    candidates = recipe.regularisation or (trainer.default_regularisation(),)
    if len(candidates) == 1:
        return fit(trainer, design, labels, candidates[0]), candidates[0]
    # Private tuning. Each row serves one candidate's fit or the choice among them, so all of those may spend ε.
    # Rows are dealt out independently, so that one more or fewer does not move the others.
    part = np.frombuffer(random.bytes(4 * len(labels)), "<u4") % (len(candidates) + 1)
    trainer, held_out = replace(trainer, rows=rows / (len(candidates) + 1)), part == len(candidates)
    fits = [fit(trainer, design[part == at], labels[part == at], value) for at, value in enumerate(candidates)]
    test = design[held_out]
    guesses = [predicted(np.column_stack([test.times(w) for w in weights])) for weights in fits]
    mistakes = [int(np.sum(guess != labels[held_out])) for guess in guesses]
    chosen = choose(mistakes, recipe.epsilon, changes, random)
    return fits[chosen], candidates[chosen]


def choose(mistakes: list[int], epsilon: float, changes: int, random: Random) -> int:
    """A candidate, with probability ∝ exp(−ε · mistakes / k). An added row moves all counts one way, so k may be 1."""
    return sampling.lowest(random, mistakes, changes / exactly(epsilon))
