"""A stored journal can be run again only by the version that wrote it, so a change must raise the version."""

from hashlib import sha256

import pytest

import naisho
from naisho.runner.record import PublicRecord
from naisho.runtime.protocol import installed

# Of the journals of a seeded run. Add a line for a new version; never edit one that was released.
FINGERPRINTS = {
    ("axy", 1): "1b2aaf6a05f8bd99",
    ("exp3", 1): "940f816020946f52",
    ("exponential-weights", 1): "4db9eecac5a7865a",
    ("oblivious-race", 1): "4a4a27f9b5a55d95",
    ("oblivious-roulette", 1): "ca27559d8354947d",
}


@pytest.mark.parametrize("protocol", installed())
def test_a_version_gives_the_same_journals_on_every_machine(tmp_path, protocol):
    scenario = "axy" if protocol == "axy" else "classroom"
    result = naisho.run(scenario, tmp_path, {"protocol": protocol}, transport="memory", seed=1)
    digests = "".join(sorted(PublicRecord(result.path).end.digests.values()))
    assert sha256(digests.encode()).hexdigest()[:16] == FINGERPRINTS[protocol, result.plan.version]
