"""Exp3 (Auer, Cesa-Bianchi, Freund and Schapire): the learner hears only the expert that it draws.

It draws i with probability p_i = (1 − γ) w_i / Σw + γ / N, where w_i = exp(γ G_i / N). The drawn expert's
estimated gain G_i grows by (1 − loss) / p_i. With γ = √(N ln N / ((e − 1) T)), expected regret is at most
2 √(e − 1) √(N T ln N).

    naisho run stocks --set protocol=exp3
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import e, log, sqrt
from typing import Any

from naisho.errors import InputError
from naisho.protocols.contest import Seat
from naisho.protocols.online import casting, expectation, scoring, steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.exponential_weights import Advice
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, ONE, PRECISE, Game, weight
from naisho.protocols.online.steps import Player
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Party, Request, message
from naisho.v1 import online_pb2 as pb


@message(pb.Call)
class Call:
    drawn: bool


@message(pb.Exp3Learner)
class Learner:
    loss: int
    gains: tuple[int, ...]
    seat: Seat | None = None


@lru_cache(maxsize=4)
def _rates(count: int, horizon: int) -> tuple[int, int]:
    """γ in units of 1 / ONE, and the halvings that a unit of gain is worth: γ / (N ln 2)."""
    squared = PRECISE.div(PRECISE.mul(count, PRECISE.log(count)), PRECISE.mul(PRECISE.expm1(1), horizon))
    gamma = min(ONE, int(PRECISE.mul(PRECISE.sqrt(squared), ONE)))
    return gamma, int(PRECISE.div((gamma << HALVING_BITS) // ONE**2, PRECISE.mul(count, PRECISE.const_log2())))


def chances(game: Game, gains: Sequence[int]) -> list[int]:
    """Proportional to p_i."""
    (gamma, rate), most = _rates(len(gains), game.horizon or 1), max(gains)
    w = [weight((most - gain) * rate) for gain in gains]
    exploration = gamma * sum(w)
    return [(ONE - gamma) * len(w) * w_i + exploration for w_i in w]


def updated(gains: Sequence[int], p: Sequence[int], drawn: int, loss: int) -> tuple[int, ...]:
    return (*gains[:drawn], gains[drawn] + (ONE - loss) * sum(p) // p[drawn], *gains[drawn + 1 :])


async def learner_setup(me: Party, game: Game) -> Learner:
    return Learner(0, (0,) * game.experts, (await steps.start(me, game)).seat)


async def learner(me: Party, game: Game, state: Learner) -> Learner:
    experts, draw = me.parties(EXPERT), me.scope("advice")
    drawn = me.random.choose(p := chances(game, state.gains))
    for at, name in enumerate(experts):
        await draw.send(name, Call(at == drawn))
    advice = (await draw.gather(experts, Advice))[experts[drawn]]
    loss = await steps.predict(me, game, steps.checked(me, game, experts[drawn], advice.code))
    return Learner(state.loss + loss, updated(state.gains, p, drawn, loss), state.seat)


async def expert(me: Party, game: Game, state: Player) -> Player:
    advice, draw = game.encode(await me.input()), me.scope("advice")
    # The others answer with a blank, so that the traffic does not show who was drawn.
    await draw.send(LEARNER, Advice(advice if (await draw.receive(LEARNER, Call)).drawn else 0))
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


def cast(request: Request) -> Cast:
    if request.params.live or request.follows:
        raise InputError("exp3 needs a fixed horizon and every expert in every round; it has no live or successor runs")
    return casting.cast(request)


def twin(game: Game, history: History, random: Random) -> dict[str, dict[int, Any]]:
    _, advice, losses = scoring.advice_and_losses(game, history)
    gains, predictions = (0,) * game.experts, {}
    for number, (values, lost) in enumerate(zip(advice, losses, strict=True), 1):
        drawn = random.choose(p := chances(game, gains))
        predictions[number], gains = values[drawn], updated(gains, p, drawn, lost[drawn])
    return {LEARNER: predictions}


def bound(game: Game, rounds: int) -> float:
    return 2 * sqrt(e - 1) * sqrt(game.experts * rounds * log(game.experts))


PROTOCOL = online_protocol(
    summary="Online prediction in which the learner sees one expert in each round",
    version=1,
    roles=steps.roles(learner, learner_setup, expert, steps.start),
    cast=cast,
    disclosures=lambda game: [
        Disclosure((LEARNER,), "one expert's advice in each round, and whose it is"),
        Disclosure((EXPERT,), "whether it was drawn"),
        *steps.disclosures(game),
    ],
    twin=twin,
    score=scoring.scorer(bound),
    expected=expectation.scorer(expectation.partial_information),
    cost=lambda game, plan: Cost(messages=3 * game.experts + 2),
    captions=steps.CAPTIONS | {Advice: steps.caption_code},
)
