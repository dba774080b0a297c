"""Made-up advice of 0 or 1, for any number of experts and rounds. A seed gives the same advice on every machine.

stochastic:  one expert is wrong with probability ½ − gap, and the others guess.
switching:   the same, but the good expert changes at even intervals.
adversarial: all guess, and the outcome is whatever the expert with the fewest mistakes so far did not say.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from naisho.randomness import Random, derive

Kind = Literal["stochastic", "switching", "adversarial"]


def advice_and_outcomes(
    kind: Kind, experts: int, rounds: int, seed: int, gap: float, switches: int
) -> tuple[dict[str, list[int]], list[int]]:
    random = Random(derive(b"", "advice", seed))
    # A stream for each expert, so that more experts or rounds leave the earlier guesses as they were.
    advice = np.array([_coins(random.fork(expert), rounds, 0.5) for expert in range(experts)])
    if kind == "adversarial":
        outcomes = _against_the_leader(advice)
    else:
        outcomes, numbers = _coins(random.fork("outcome"), rounds, 0.5), np.arange(rounds)
        spells = numbers * (switches + 1 if kind == "switching" else 1) // rounds
        good = np.array(random.fork("good").permutation(experts))[spells % experts]
        advice[good, numbers] = outcomes ^ _coins(random.fork("mistakes"), rounds, 0.5 - gap)
    return {f"expert-{at}": column for at, column in enumerate(advice.tolist(), 1)}, outcomes.tolist()


def _coins(random: Random, count: int, chance: float) -> NDArray[np.int8]:
    return (np.frombuffer(random.bytes(4 * count), ">u4") < round(chance * 2**32)).astype(np.int8)


def _against_the_leader(advice: NDArray[np.int8]) -> NDArray[np.int8]:
    mistakes, outcomes = np.zeros(len(advice), int), np.zeros(advice.shape[1], np.int8)
    for number, said in enumerate(advice.T):
        outcomes[number] = 1 - said[mistakes.argmin()]
        mistakes += said != outcomes[number]
    return outcomes
