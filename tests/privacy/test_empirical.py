"""Each mechanism stays within its ε on worst-case neighbours, and is caught with a quarter of its noise."""

import pytest

from naisho.privacy.empirical import CLAIM, MECHANISMS, least_epsilon
from naisho.randomness import Random


@pytest.mark.parametrize("name", MECHANISMS)
def test_the_audit_passes_the_mechanism_and_catches_it_with_less_noise(name):
    # The logistic loss has half its greatest slope at these inputs, which takes more trials to show.
    trials, random = 1500 if name.startswith("logistic") else 600, Random(bytes(32))
    assert least_epsilon(MECHANISMS[name], CLAIM, 600, random) <= CLAIM
    assert least_epsilon(MECHANISMS[name], 4 * CLAIM, trials, random) > CLAIM
