"""Regret in expectation over the learner's draws: Σ_t p_t · ℓ_t, less the best expert's loss.

These are floats for people to read. No message and no verified figure depends on them.
"""

from collections.abc import Callable
from math import e, log, sqrt

import numpy as np
from numpy.typing import NDArray

from naisho.protocols.online import scoring
from naisho.protocols.online.game import ONE, Game
from naisho.randomness import Random
from naisho.runtime import History, Score

# A row for each round, and a column for each expert.
Losses = NDArray[np.float64]

EXP3_LEARNERS = 32


def losses_of(game: Game, history: History) -> Losses:
    return np.divide(scoring.advice_and_losses(game, history)[2], ONE, dtype=np.float64)


def full_information(game: Game, losses: Losses, random: Random) -> Losses:
    """Exact: the weights follow from the losses alone. The private protocols draw by the same weights."""
    before = np.cumsum(losses, axis=0) - losses
    horizons = game.horizon or game.earlier_rounds + np.arange(1, len(losses) + 1)[:, None]
    w = np.exp(-np.sqrt(8 * log(game.experts) / horizons) * (before - before.min(axis=1, keepdims=True)))
    return _regret((w * losses).sum(axis=1) / w.sum(axis=1), losses)


def partial_information(game: Game, losses: Losses, random: Random) -> Losses:
    """An unbiased estimate: Exp3's chances depend on its own draws, so this is the mean of many learners."""
    count, learners = game.experts, np.arange(EXP3_LEARNERS)
    gamma = min(1, sqrt(count * log(count) / ((e - 1) * (game.horizon or len(losses)))))
    uniform = np.random.default_rng(random.bits(128)).random((len(losses), EXP3_LEARNERS, 1))
    log_w, expected = np.zeros((EXP3_LEARNERS, count)), np.zeros(len(losses))
    for number, lost in enumerate(losses):
        w = np.exp(log_w - log_w.max(axis=1, keepdims=True))
        p = (1 - gamma) * w / w.sum(axis=1, keepdims=True) + gamma / count
        expected[number] = (p @ lost).sum() / EXP3_LEARNERS
        drawn = (p.cumsum(axis=1)[:, :-1] < uniform[number]).sum(axis=1)
        log_w[learners, drawn] += gamma / count * (1 - lost[drawn]) / p[learners, drawn]
    return _regret(expected, losses)


def scorer(model: Callable[[Game, Losses, Random], Losses]) -> Callable[[Game, History, Random], Score]:
    def score(game: Game, history: History, random: Random) -> Score:
        regret = model(game, losses_of(game, history), random).tolist()
        return Score({"expected_regret": regret[-1]}, {"expected_regret": regret})

    return score


def _regret(expected: Losses, losses: Losses) -> Losses:
    regret: Losses = np.cumsum(expected) - np.cumsum(losses, axis=0).min(axis=1)
    return regret
