"""Differential privacy with no curator: what each party puts into a secure sum, and what the sum means.

Each of m parties adds one slice of the noise, cut so that any h slices make the whole. A coalition of m − h can
take its own slices out of the sum, and what is left is the curator's mechanism on the others' rows.
"""

import math
from collections.abc import Sequence

import numpy as np

from naisho.privacy import perturbation, sampling
from naisho.privacy.model import Classifier, Task
from naisho.privacy.rows import Rows
from naisho.privacy.solver import LOSSES, minimise
from naisho.privacy.totals import Totals
from naisho.randomness import Random

# Weights are summed as integers, in steps of about this share of the noise's scale.
STEP = 2.0**-30
# No sum reaches this: a weight is under rows · ε / STEP steps, and the noise far less.
LIMIT = 2**126


def sliced_totals(totals: Totals, rows: Rows, honest: int, random: Random) -> list[int]:
    parts = zip(totals.exact(rows), totals.parts, strict=True)
    return [total + sampling.laplace(random, part.scale, honest) for exact, part in parts for total in exact]


class Average:
    """Output perturbation of Σ (nᵢ/n) · wᵢ, where wᵢ is party i's own fit.

    A changed row moves wᵢ by k/(nᵢΛ), and so the average by k/(nΛ): no more than if one curator held all n rows.
    That holds for any nᵢ that do not give the rows away, so they may be private estimates.
    """

    def __init__(self, task: Task, rows: int, parties: int, honest: int) -> None:
        self._task, self._rows, self._honest = task, rows, honest
        recipe, changes = task.fitting, task.declared.changes
        trainer = perturbation.Trainer(recipe, recipe.epsilon / task.problems, rows, task.dimension, changes)
        self._regularisation = (recipe.regularisation or [trainer.default_regularisation(parties / honest)])[0]
        scale = trainer.output_scale(rows * self._regularisation)
        self._step = math.ldexp(STEP, math.frexp(scale)[1])
        # Rounding may take two fits further apart, by a step in each weight.
        self._scale = scale + changes * self._step * math.sqrt(task.dimension) / trainer.epsilon

    def share(self, rows: Rows, size: int, random: Random) -> list[int]:
        """The part of a party with `size` of the rows: its weighted fit and its slice."""
        task, steps = self._task, []
        design, loss = task.design(rows), LOSSES[task.recipe.loss]
        for signs in perturbation.signs(rows[task.target], len(task.classes)):
            fit = minimise(design.weighted(signs), loss, size * self._regularisation, np.zeros(task.dimension))
            noise = sampling.radial(random, task.dimension, self._scale, self._honest)
            pairs = zip(fit * (size / self._rows / self._step), noise / self._step, strict=True)
            steps += [round(weight) + round(slice_) for weight, slice_ in pairs]
        return steps

    def classifier(self, total: Sequence[int]) -> Classifier:
        weights = np.array([steps * self._step for steps in total]).reshape(self._task.problems, -1)
        return self._task.classifier(perturbation.coarse(weights, self._scale / 16), self._regularisation)
