"""The seeded samplers have the distributions that SciPy describes, whole and as sums of slices."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from naisho.privacy import sampling
from naisho.privacy.declaration import Declaration
from naisho.privacy.queries import Cells, Query
from naisho.privacy.rows import encode
from naisho.privacy.slices import sliced_totals
from naisho.privacy.totals import Totals
from naisho.randomness import Random


@pytest.fixture
def random():
    return Random(bytes(32))


@pytest.mark.parametrize(("scale", "honest"), [(Fraction(7, 3), 1), (Fraction(7, 3), 4), (Fraction(2**40, 3), 3)])
def test_the_honest_slices_add_up_to_discrete_laplace_noise(random, scale, honest):
    draws = [sum(sampling.laplace(random, scale, honest) for _ in range(honest)) for _ in range(3000)]
    cuts = np.unique(np.floor(np.linspace(-3, 3, 15) * float(scale)))
    expected = np.diff([0, *stats.dlaplace(float(1 / scale)).cdf(cuts), 1]) * len(draws)
    assert stats.chisquare(np.bincount(np.searchsorted(cuts, draws)), expected).pvalue > 0.01


@pytest.mark.parametrize("honest", [1, 7])
def test_radial_noise_has_a_gamma_norm_and_a_uniform_direction(random, honest):
    draws = np.array([sum(sampling.radial(random, 3, 0.5, honest) for _ in range(honest)) for _ in range(2000)])
    norms = np.linalg.norm(draws, axis=1)
    assert stats.kstest(norms, stats.gamma(3, scale=0.5).cdf).pvalue > 0.01
    # On a sphere in three dimensions, each coordinate is uniform.
    assert stats.kstest(draws[:, 0] / norms, stats.uniform(-1, 2).cdf).pvalue > 0.01


def test_the_exponential_mechanism_follows_its_weights(random):
    scores = np.array([5, 6, 9, 12])
    chosen = np.bincount([sampling.lowest(random, scores.tolist(), Fraction(5, 2)) for _ in range(3000)])
    weights = np.exp(-scores / 2.5)
    assert stats.chisquare(chosen, weights / weights.sum() * 3000).pvalue > 0.01


@pytest.mark.parametrize(("parties", "honest", "epsilon"), [(4, 3, 0.1), (6, 1, 0.1), (6, 1, 2)])
def test_the_error_bar_allows_for_every_partys_slice(random, parties, honest, epsilon):
    declared = Declaration.parse({"columns": {"g": {"categories": list(range(1500))}}})
    totals = Totals(Cells(Query(statistic="count", by="g", epsilon=epsilon), declared))
    noisy = np.sum([sliced_totals(totals, encode({"g": []}, declared), honest, random) for _ in range(parties)], axis=0)
    estimates = totals.answer(noisy.tolist(), Fraction(parties, honest)).estimates
    assert 0.935 < np.mean([e.low <= 0 <= e.high for e in estimates]) < (0.965 if epsilon < 1 else 0.995)
