import pytest

from naisho import paillier
from naisho.randomness import Random


@pytest.fixture(scope="session")
def key():
    return paillier.generate_key(1024, Random(b"k" * 32), insecure=True)


@pytest.fixture(scope="session")
def other_key():
    return paillier.generate_key(1024, Random(b"o" * 32), insecure=True)
