"""The weighted-average forecaster: the learner predicts Σ w_i y_i / Σ w_i, and sees no advice and no weight.

1. As in the roulette, a veto finds the scale B with the largest weight in (B/2, B].
2. Expert i's terms of the two sums are (w_i / B) y_i and w_i / B, so the denominator is at least 1/2.
3. The learner and the experts divide on shares, and the learner alone gets the quotient.

It is private against any coalition, up to what the forecasts and the scale imply. Every pair of parties
then works together, so for many experts a `committee` can divide instead.

    naisho run forecast
"""

from dataclasses import replace
from functools import cached_property
from math import log, sqrt
from typing import Any

import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.protocols import contest, pairing, sharing, summing
from naisho.protocols.online import casting, scale, scoring, steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, WEIGHT_BITS, Game, Params, in_halvings, weight
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Model, Party, Plan, Request, Score, message
from naisho.v1 import online_pb2 as pb

KEPT_BITS = 20
# A forecast has this many decimal places fewer than advice: 1 in 10,000 of the range's width, or finer.
DROPPED_DIGITS = 5


class Choices(Model):
    # η, for losses from 0 to 1. Default: √(8 ln N / T).
    learning_rate: float | None = Field(None, gt=0, le=10_000)
    # How many parties divide: the learner and the first experts. Default: all.
    committee: int | None = Field(None, ge=2)


class AverageParams(Choices, Params):
    pass


class Averaging(Choices, Game):
    def halvings(self, loss: int, number: int) -> int:
        return loss * in_halvings(self.learning_rate) if self.learning_rate else super().halvings(loss, number)

    @cached_property
    def division(self) -> sharing.Division:
        unit = 10**DROPPED_DIGITS << KEPT_BITS
        return sharing.Division(unit // 2, self.experts * unit, 0, self.codes // 10**DROPPED_DIGITS + 1)

    def terms(self, advice: int, halvings: int) -> tuple[int, int]:
        """An expert's terms of the two sums, if its weight over the scale is 2^−halvings."""
        kept = weight(halvings) >> (WEIGHT_BITS - KEPT_BITS)
        return kept * advice, kept * 10**DROPPED_DIGITS

    def forecast(self, quotient: int) -> int:
        return min(quotient * int(10**DROPPED_DIGITS), self.codes - 1)


@message(pb.Averager)
class Averager:
    loss: int
    pairs: pairing.Pairs
    halvings: int = 0
    circle: sharing.Circle | None = None
    seat: contest.Seat | None = None


async def setup(me: Party, game: Averaging) -> Averager:
    start, everyone = await steps.start(me, game), (LEARNER, *me.parties(EXPERT))
    pairs, committee = await pairing.pair_up(me.scope("pairing"), everyone), everyone[: game.committee]
    circle = await sharing.join(me.scope("circle"), committee) if me.name in committee else None
    return Averager(start.loss, pairs, 0, circle, start.seat)


async def learner(me: Party, game: Averaging, state: Averager) -> Averager:
    prediction = None
    if experts := await steps.call_roll(me, game):
        state = replace(state, halvings=await scale.find(me.scope("scale"), game, experts, state.halvings))
        [quotient] = await divide(me.scope("division"), game, state, (LEARNER, *experts), [0, 0])
        prediction = game.forecast(quotient)
    return replace(state, loss=state.loss + await steps.predict(me, game, prediction))


async def expert(me: Party, game: Averaging, state: Averager) -> Averager:
    advice, experts = await steps.attend(me, game)
    if advice is not None:
        own = game.halvings(state.loss, me.round)
        halvings = await scale.follow(me.scope("scale"), game, state.pairs.among(experts), state.halvings, own)
        terms = game.terms(advice, own - (halvings << HALVING_BITS))
        await divide(me.scope("division"), game, state, (LEARNER, *experts), list(terms))
        state = replace(state, halvings=halvings)
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


async def divide(me: Party, game: Averaging, state: Averager, present: tuple[str, ...], terms: list[int]) -> list[int]:
    if game.committee:
        keepers, modulus = present[: game.committee], 1 << game.division.bits
        terms = await summing.hand_over(me.scope("committee"), state.pairs, keepers, terms, modulus) or []
    return (state.circle and await game.division.run(me, state.circle.among(present), terms[:1], terms[1:])) or []


def cast(request: Request) -> Cast:
    choices = {name: getattr(request.params, name) for name in Choices.model_fields}
    common = Params(**{name: getattr(request.params, name) for name in Params.model_fields})
    if common.loss == "zero-one":
        raise InputError('an average needs numbers: set params.loss to "absolute" or "squared", with params.range')
    if common.live and choices["committee"]:
        raise InputError("params.committee cannot go with [params.live], since its members may be absent")
    found = casting.cast(replace(request, params=common))
    game = Averaging(**dict(found.settings), **choices)
    if (game.committee or 0) > game.experts + 1:
        raise InputError(f"params.committee is {game.committee}, and there are only {game.experts + 1} parties")
    return replace(found, settings=game)


def twin(game: Averaging, history: History, random: Random) -> dict[str, dict[int, Any]]:
    names, advice, losses = scoring.advice_and_losses(game, history)
    totals, forecasts = [0] * len(names), {}
    for number, (values, lost) in enumerate(zip(advice, losses, strict=True), 1):
        own = [game.halvings(total, number) for total in totals]
        level = min(own) >> HALVING_BITS << HALVING_BITS
        terms = [game.terms(game.encode(value), h - level) for value, h in zip(values, own, strict=True)]
        quotient = game.division.in_the_clear(*map(sum, zip(*terms, strict=True)))
        forecasts[number] = game.decode(game.forecast(quotient))
        totals = [total + loss for total, loss in zip(totals, lost, strict=True)]
    return {LEARNER: forecasts}


def bound(game: Any, rounds: int) -> float:
    """For a convex loss the bound holds in every run, and not only on average."""
    eta = game.learning_rate
    return (
        min(rounds, log(game.experts) / eta + eta * rounds / 8) if eta else scoring.full_information_bound(game, rounds)
    )


def score(game: Averaging, history: History) -> Score:
    scored = scoring.scorer(bound)(game, history)
    errors = np.subtract(scored.columns["prediction"], scored.columns["outcome"])
    return replace(scored, result=scored.result | {"rms_error": sqrt(np.mean(errors**2))})


def cost(game: Averaging, plan: Plan) -> Cost:
    m, division = game.committee or game.experts + 1, game.division
    dividing = sharing.cost(division.comparisons(1, m) * division.bits, 1 + len(division.stages(1, m)), m)
    return replace(dividing, messages=dividing.messages + 4 * game.experts)


def disclosures(game: Averaging) -> list[Disclosure]:
    scale_leak = "the scale, whose changes give the leader's total loss but not its name"
    found = [Disclosure((LEARNER,), f"the forecasts; {scale_leak}"), Disclosure((EXPERT,), scale_leak)]
    if game.committee and game.committee <= game.experts:
        together = (LEARNER, *[EXPERT] * (game.committee - 1))
        found.append(Disclosure(together, "both sums, and no single expert's terms, if they are the committee"))
    return [*found, *steps.disclosures(game)]


PROTOCOL = online_protocol(
    summary="Private forecasting: the learner gets the weighted average of the advice, and none of it",
    version=1,
    roles=steps.roles(learner, setup, expert, setup),
    params=AverageParams,
    settings=Averaging,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
    # The learner draws nothing.
    expected=lambda game, history, random: Score({}),
    cost=cost,
    captions=steps.CAPTIONS,
)
