"""Regret, as a simulation can work it out from everyone's inputs."""

from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from math import log, sqrt
from typing import Any

import numpy as np

from naisho.protocols.online.game import EXPERT, LEARNER, MARKET, ONE, Game, weight
from naisho.randomness import Random
from naisho.runtime import History, Score


def full_information_bound(game: Game, rounds: int) -> float:
    """The talk's bound on expected regret, and a term more if the learning rate falls."""
    return sqrt(2 * rounds * log(game.experts)) + (0 if game.horizon else sqrt(log(game.experts) / 8))


def advice_and_losses(game: Game, history: History) -> tuple[list[str], list[list[Any]], list[list[int]]]:
    """The experts' names, then their advice and their losses in each round."""
    names = [name for name, role in history.roles.items() if role == EXPERT]
    columns, numbers, loss = [history.inputs[name] for name in names], range(1, history.rounds + 1), _loss(game)
    advice, outcomes = [[column[number] for column in columns] for number in numbers], history.inputs[MARKET]
    return names, advice, [list(map(loss, values, repeat(outcomes[n]))) for n, values in enumerate(advice, 1)]


def _loss(game: Game) -> Callable[[Any, Any], int]:
    encode = lru_cache(1 << 12)(game.encode)
    return lru_cache(1 << 12)(lambda advice, outcome: game.loss_of(encode(advice), encode(outcome)))


def exponential_weights_twin(game: Game, history: History, random: Random) -> dict[str, dict[int, Any]]:
    names, advice, losses = advice_and_losses(game, history)
    totals, predictions = [0] * len(names), {}
    # The weights of `game.weights`. Experts are often equally far behind the leader.
    remembered = lru_cache(1 << 16)(weight)
    for number, (values, lost) in enumerate(zip(advice, losses, strict=True), 1):
        least, rate = min(totals), game.halvings(1, number)
        predictions[number] = values[random.choose([remembered((total - least) * rate) for total in totals])]
        totals = [total + loss for total, loss in zip(totals, lost, strict=True)]
    return {LEARNER: predictions}


def scorer(bound: Callable[[Game, int], float]) -> Callable[[Game, History], Score]:
    def score(game: Game, history: History) -> Score:
        names, _, losses = advice_and_losses(game, history)
        numbers = range(1, history.rounds + 1)
        predictions = [history.outputs[LEARNER][number] for number in numbers]
        outcomes = [history.inputs[MARKET][number] for number in numbers]
        learner = np.cumsum(list(map(_loss(game), predictions, outcomes))) / ONE
        totals = np.cumsum(losses, axis=0) / ONE
        best = totals.min(axis=1)
        columns = {"learner_loss": learner, "best_expert_loss": best, "regret": learner - best}
        result: dict[str, Any] = {name: float(column[-1]) for name, column in columns.items()}
        result |= {"regret_bound": bound(game, history.rounds), "best_expert": names[totals[-1].argmin()]}
        listed = {name: column.tolist() for name, column in columns.items()}
        return Score(result, {"prediction": predictions, "outcome": outcomes} | listed)

    return score
