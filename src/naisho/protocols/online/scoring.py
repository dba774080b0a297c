"""Regret, as a simulation can work it out from everyone's inputs."""

from collections.abc import Callable
from itertools import accumulate
from math import log, sqrt
from typing import Any

import numpy as np

from naisho.protocols.online.game import EXPERT, LEARNER, MARKET, ONE, Game, weights
from naisho.randomness import Random
from naisho.runtime import History, Score


def full_information_bound(game: Game, rounds: int) -> float:
    """The talk's bound on expected regret, and a term more if the learning rate falls."""
    return sqrt(2 * rounds * log(game.experts)) + (0 if game.horizon else sqrt(log(game.experts) / 8))


def advice_and_losses(game: Game, history: History) -> tuple[list[str], list[list[Any]], list[list[int]]]:
    """The experts' names, then their advice and their losses in each round."""
    names = [name for name, role in history.roles.items() if role == EXPERT]
    advice, losses = [], []
    for number in range(1, history.rounds + 1):
        outcome = game.encode(history.inputs[MARKET][number])
        advice.append([history.inputs[name][number] for name in names])
        losses.append([game.loss_of(game.encode(value), outcome) for value in advice[-1]])
    return names, advice, losses


def exponential_weights_twin(game: Game, history: History, random: Random) -> dict[str, dict[int, Any]]:
    names, advice, losses = advice_and_losses(game, history)
    totals, predictions = [0] * len(names), {}
    for number, (values, lost) in enumerate(zip(advice, losses, strict=True), 1):
        predictions[number] = values[random.choose(weights(game, totals, number))]
        totals = [total + loss for total, loss in zip(totals, lost, strict=True)]
    return {LEARNER: predictions}


def scorer(bound: Callable[[Game, int], float]) -> Callable[[Game, History], Score]:
    def score(game: Game, history: History) -> Score:
        names, _, losses = advice_and_losses(game, history)
        numbers = range(1, history.rounds + 1)
        predictions = [history.outputs[LEARNER][number] for number in numbers]
        outcomes = [history.inputs[MARKET][number] for number in numbers]
        lost = (game.loss_of(game.encode(p), game.encode(o)) for p, o in zip(predictions, outcomes, strict=True))
        learner = np.array(list(accumulate(lost))) / ONE
        totals = np.cumsum(losses, axis=0) / ONE
        best = totals.min(axis=1)
        columns = {"learner_loss": learner, "best_expert_loss": best, "regret": learner - best}
        result: dict[str, Any] = {name: float(column[-1]) for name, column in columns.items()}
        result |= {"regret_bound": bound(game, history.rounds), "best_expert": names[totals[-1].argmin()]}
        listed = {name: column.tolist() for name, column in columns.items()}
        return Score(result, {"prediction": predictions, "outcome": outcomes} | listed)

    return score
