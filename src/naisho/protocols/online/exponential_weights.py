"""Exponential weights: the full-information model, in which nothing is hidden from the learner.

The learner hears every expert, and follows expert i with probability ∝ w_i = exp(−η L_i), where L_i is
that expert's total loss so far and η = √(8 ln N / T).

    naisho run stocks --set protocol=exponential-weights
"""

from dataclasses import replace

from naisho.protocols.online import steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, LEARNER, Game, weights
from naisho.protocols.online.steps import Player
from naisho.runtime import Cost, Disclosure, Party, message
from naisho.v1 import online_pb2 as pb


@message(pb.Advice)
class Advice:
    code: int
    loss: int | None = None


async def learner(me: Party, game: Game, state: Player) -> Player:
    prediction = None
    if heard := await me.scope("advice").gather(await steps.call_roll(me, game), Advice):
        codes = [steps.checked(me, game, name, advice.code) for name, advice in heard.items()]
        losses = [advice.loss or 0 for advice in heard.values()]
        prediction = codes[me.random.choose(weights(game, losses, me.round))]
    return replace(state, loss=state.loss + await steps.predict(me, game, prediction))


async def expert(me: Party, game: Game, state: Player) -> Player:
    advice, _ = await steps.attend(me, game)
    if advice is not None:
        await me.scope("advice").send(LEARNER, Advice(advice, state.loss))
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


PROTOCOL = online_protocol(
    summary="Online prediction in the clear: the learner sees all advice",
    version=1,
    roles=steps.roles(learner, steps.start, expert, steps.start),
    disclosures=lambda game: [
        Disclosure((LEARNER,), "every expert's advice and loss, in every round"),
        Disclosure((EXPERT,), "nothing of the other experts"),
        *steps.disclosures(game),
    ],
    cost=lambda game, plan: Cost(messages=2 * game.experts + 2),
    captions=steps.CAPTIONS | {Advice: steps.caption_code},
)
