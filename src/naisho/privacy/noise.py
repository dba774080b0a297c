"""A curator's noise, from OpenDP's exact samplers. It cannot be seeded, and it touches only integers."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from opendp import domains, measurements, measures, metrics, mod

mod.enable_features("contrib")


def laplace(totals: Sequence[int], scale: Fraction) -> list[int]:
    """Each total plus an integer z, drawn with probability ∝ exp(−|z| / scale)."""
    mechanism = measurements.make_laplace(_integers(), metrics.l1_distance(T="i64"), _at_least(scale))
    return list(mechanism(np.array(totals, np.int64)))


def lowest(scores: NDArray[np.int64], scale: Fraction) -> int:
    """The exponential mechanism, as permute-and-flip: a score that is s above the least has a chance ≤ e^(−s/scale)."""
    space = _integers(), metrics.linf_distance(T="i64"), measures.max_divergence()
    return int(measurements.make_noisy_max(*space, _at_least(scale), negate=True)(scores))


def _integers() -> mod.Domain:
    return domains.vector_domain(domains.atom_domain(T="i64"))


def _at_least(scale: Fraction) -> float:
    return float(scale) if float(scale) >= scale else math.nextafter(float(scale), math.inf)
