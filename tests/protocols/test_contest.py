import random
from itertools import product

import pytest
from staging import simulate

from naisho.errors import RunError


def winners(theirs, bits, rounds):
    """`rounds` has each round's (value, label) of every member."""
    path = theirs("CONTEST", members=len(rounds[0]), bits=bits, pairs=[pair for pairs in rounds for pair in pairs])
    outputs = simulate(path, rounds=len(rounds)).outputs["head"]
    return [outputs[number] for number in range(1, len(rounds) + 1)]


@pytest.mark.parametrize(("members", "bits"), [(1, 2), (2, 1), (2, 3), (3, 2)])
def test_the_least_of_all_small_values_is_pythons(theirs, members, bits):
    rounds = list(product(range(2**bits), repeat=members))
    assert winners(theirs, bits, [[(value, value) for value in values] for values in rounds]) == list(map(min, rounds))


@pytest.mark.parametrize(("members", "bits"), [(2, 62), (5, 23), (8, 16), (13, 33)])
def test_the_label_is_that_of_a_least_value_however_close_the_others(theirs, members, bits):
    draws, rounds = random.Random(bits), []
    for start in [0, 2**bits - 1, *(draws.getrandbits(bits) for _ in range(40))]:
        rounds.append([(start ^ 1 << draws.randrange(bits), draws.getrandbits(35)) for _ in range(members)])
    for label, pairs in zip(winners(theirs, bits, rounds), rounds, strict=True):
        assert (min(pairs)[0], label) in pairs


def test_one_possible_label_needs_no_bits(theirs):
    assert winners(theirs, 4, [[(9, 0), (3, 0)]]) == [0]


def test_a_value_that_is_too_long_is_refused(theirs):
    with pytest.raises(RunError, match="m1 failed in round 1: a value or its label is outside the range"):
        winners(theirs, 4, [[(9, 1), (16, 0)]])
