"""What a graph protocol will cost, for someone who holds all the links. The figures are products modulo n²."""

from collections import Counter, defaultdict
from math import ceil
from typing import Any

from naisho.protocols.graphs.network import NODE, Network
from naisho.protocols.threshold import trustees
from naisho.runtime import Cost, Plan

LANES = 8


def cost(network: Network, inputs: Any, plan: Plan) -> Cost:
    pools, count, words = (
        Counter(plan.speakers[n] for n in plan.roles[NODE]),
        len(network.nodes),
        network.schedule.words,
    )
    ends, links = defaultdict(set), 0
    for name, by_round in inputs.items():
        links += len(by_round[0]["links"])
        for other in by_round[0]["links"]:
            ends[plan.speakers[name], plan.speakers[other]].add(other)
    runs = [len(targets) for (source, target), targets in ends.items() if source != target]
    if degree := network.max_degree:
        runs = [count * degree, *(size * each for size in pools.values() for each in (1, degree))]
    passes, sealing, bits = len(network.passes) * words, network.key_bits / 12, network.step_bits / len(network.passes)
    busy = sum(LANES * ceil(run / LANES) for run in runs)
    products = passes * (
        busy * sealing + bits * (0.4 * links + sum(map(len, ends.values())) + count) + 1500 * len(pools)
    )
    # Each acting trustee raises to an exponent of twice the key's length, and encrypts twice.
    openings, acting = ceil(network.iterations / network.schedule.every) * count * words, network.threshold + 1
    key = trustees.cost(network, plan)
    besides = Cost(
        key.messages + 4 * len(pools) + 50 * count * words / 1024,
        key.ciphertexts + (4 * acting - 2) * openings + links / 20 + count * network.scores * 8 * (network.scores > 1),
        key.products + acting * openings * (2 * network.key_bits + 3 * sealing) + 400 * (count + links / 4),
        parallel=True,
    )
    return Cost(
        passes * len(runs) + 2 * passes * len(pools), passes * sum(runs), products, parallel=True, besides=besides
    )
