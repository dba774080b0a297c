"""Noise from a seeded generator, whole or in slices that several parties add up.

The samplers of integers are exact: they use nothing but uniform integers. With `honest` = h, each gives one slice,
and any h independent slices add up to the whole noise.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from naisho.randomness import Random


def laplace(random: Random, scale: Fraction, honest: int = 1) -> int:
    """A slice of discrete Laplace noise: the difference of two Pólya variables of shape 1/h."""
    return _polya(random, scale, honest) - _polya(random, scale, honest) if scale else 0


def lowest(random: Random, scores: Sequence[int], scale: Fraction) -> int:
    """The exponential mechanism: an index, with probability ∝ exp(−score / scale)."""
    while True:
        index = random.below(len(scores))
        if _survives(random, (scores[index] - min(scores)) / scale):
            return index


def radial(random: Random, dimension: int, scale: float, honest: int = 1) -> NDArray[np.float64]:
    """A slice of the noise whose density is ∝ exp(−‖b‖ / scale), which is normal with a gamma variance."""
    from scipy.special import gammaincinv, ndtri

    uniform = ((np.frombuffer(random.bytes(8 * (dimension + 1)), "<u8") >> 12) + 0.5) / 2**52
    variance = 2 * gammaincinv((dimension + 1) / (2 * honest), uniform[0])
    noise: NDArray[np.float64] = scale * math.sqrt(variance) * ndtri(uniform[1:])
    return noise


def _polya(random: Random, scale: Fraction, honest: int) -> int:
    """A geometric number of items, in a uniformly random permutation, have independent Poisson numbers of cycles
    of each length. Keeping each cycle with probability 1/h divides those rates, and so the shape, by h.
    """
    left, kept = _geometric(random, scale), 0
    while left:
        cycle = 1 + random.below(left)
        left -= cycle
        kept += cycle if random.below(honest) == 0 else 0
    return kept


def _geometric(random: Random, scale: Fraction) -> int:
    """k ≥ 0 with probability ∝ exp(−k / scale), after Canonne, Kamath and Steinke."""
    while not _survives(random, Fraction(remainder := random.below(scale.numerator), scale.numerator)):
        pass
    laps = 0
    while _survives(random, Fraction(1)):
        laps += 1
    return (remainder + laps * scale.numerator) // scale.denominator


def _survives(random: Random, x: Fraction) -> bool:
    """True with probability exp(−x): the chance of an odd stop, where step k goes on with probability x/k."""
    while x > 1:
        if not _survives(random, Fraction(1)):
            return False
        x -= 1
    step = 1
    while random.below(x.denominator * step) < x.numerator:
        step += 1
    return step % 2 == 1
