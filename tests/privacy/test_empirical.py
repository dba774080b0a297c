"""Each mechanism stays within its ε on worst-case neighbours, and is caught with a quarter of its noise."""

import pytest

from naisho.privacy.empirical import CLAIM, MECHANISMS, least_epsilon
from naisho.randomness import Random


@pytest.mark.parametrize("name", MECHANISMS)
def test_the_audit_passes_the_mechanism_and_catches_it_with_less_noise(name):
    # Where the inputs use up only part of ε, or the telling results are rare, it takes more trials.
    trials, random = 1800 if name.startswith(("logistic", "grouped", "quantile", "mean")) else 600, Random(bytes(32))
    assert least_epsilon(MECHANISMS[name], CLAIM, 600, random) <= CLAIM
    assert least_epsilon(MECHANISMS[name], 4 * CLAIM, trials, random) > CLAIM
