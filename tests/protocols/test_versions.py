"""A stored journal can be run again only by the version that wrote it, so a change must raise the version."""

from hashlib import sha256

import pytest

import naisho
from naisho.runner.record import PublicRecord
from naisho.runtime.protocol import installed

# For each protocol that has no bundled scenario of its own name.
SCENARIOS = {
    **dict.fromkeys(["exp3", "exponential-weights", "oblivious-race", "oblivious-roulette"], "classroom"),
    "hits": "karate-pagerank",
    "label-propagation": "karate-labels",
    "pagerank": "karate-pagerank",
    "sums": "rate",
    "weighted-average": "forecast",
}
SMALLER = {
    "hits": {"hosts": 2, "params.iterations": 8},
    "label-propagation": {"hosts": 2, "params.epsilon": 2},
    "pagerank": {"hosts": 2, "params.tolerance": 0.01},
}
# These record what no seed decides: noise from OpenDP, or a fit in floating point.
UNSEEDED = {"dp-classifier", "dp-service"}
# Of the journals of a seeded run. Add a line for a new version; never edit one that was released.
FINGERPRINTS = {
    ("axy", 1): "f7f626302b717654",
    ("dp-statistics", 1): "7ae05f3d08b271bb",
    ("exp3", 1): "940f816020946f52",
    ("exponential-weights", 1): "4db9eecac5a7865a",
    ("hits", 1): "6ad91cf6f955b858",
    ("label-propagation", 1): "2186ef859a88f470",
    ("oblivious-race", 1): "982372429e327588",
    ("oblivious-roulette", 1): "3356bd1870bd7625",
    ("pagerank", 1): "de6c4dbc6282ecaf",
    ("pooled-statistics", 1): "23548b41fdaa872b",
    ("sums", 1): "8f80d208bc2bb2d0",
    ("threshold-key", 1): "d8335c38eb8dada8",
    ("weighted-average", 1): "05505f7c7d194094",
}


@pytest.mark.parametrize("protocol", [name for name in installed() if name not in UNSEEDED])
def test_a_version_gives_the_same_journals_on_every_machine(tmp_path, protocol):
    overrides = {"protocol": protocol, "key_bits": 1024, "insecure": True} | SMALLER.get(protocol, {})
    result = naisho.run(SCENARIOS.get(protocol, protocol), tmp_path, overrides, transport="memory", seed=1)
    digests = "".join(sorted(PublicRecord(result.path).end.digests.values()))
    assert sha256(digests.encode()).hexdigest()[:16] == FINGERPRINTS[protocol, result.plan.version]
