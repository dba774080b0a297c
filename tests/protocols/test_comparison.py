import random
from itertools import product

import pytest
from staging import simulate


def edges_and_neighbours(bits):
    draws, top = random.Random(bits), 2**bits - 1
    near = [(x, x ^ 1 << at) for at in range(bits) for x in [draws.randint(0, top)]]
    return [*product([0, 1, top - 1, top], repeat=2), *near, *((x, x) for x, _ in near)]


@pytest.mark.parametrize(
    ("bits", "pairs"),
    [
        *((bits, list(product(range(2**bits), repeat=2)) * 4) for bits in (1, 2, 3)),
        *((bits, edges_and_neighbours(bits)) for bits in (16, 17, 64)),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_comparison_and_selection_match_python(theirs, bits, pairs):
    [at_least, smaller] = simulate(theirs("COMPARE", members=1, bits=bits, pairs=pairs)).outputs["head"][1]
    assert at_least == [int(x >= y) for x, y in pairs]
    assert smaller == [min(pair) for pair in pairs]
