"""The oblivious race: the draw of exponential weights at a fixed cost, leaking nothing but the drawn advice.

If E_i are independent and exponential with mean 1, the least of E_i / w_i is that of expert i with
probability ∝ w_i. In logarithms nothing needs normalising, and nothing underflows.

1. Expert i draws E_i, and sends the mixer its advice and the score η L_i + ln E_i, encrypted.
2. The mixer, who is the first expert, shuffles them and plays a knock-out of secure comparisons with the
   learner, who holds the key.
3. The learner decrypts the winner's advice, and not its score or its place.

Learner and mixer must not collude: together they could open every score and all advice.

    naisho run stocks --set protocol=oblivious-race
"""

from collections.abc import Sequence
from dataclasses import replace

from naisho.protocols import comparison
from naisho.protocols.comparison import Contest
from naisho.protocols.online import steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, ONE, PRECISE, Game
from naisho.protocols.online.steps import Expert, Learner
from naisho.randomness import Random
from naisho.runtime import Cost, Disclosure, Party, Plan

FRACTION_BITS = 16
# Scores are in base 2. A draw of log₂ E falls outside this range less than once in 2^40.
LOWEST, HIGHEST = -40, 5


def score(game: Game, loss: int, number: int, random: Random) -> int:
    """log₂(E / w) − LOWEST, in fixed point."""
    uniform = PRECISE.div_2exp(2 * random.bits(64) + 1, 65)
    log_e = min(max(PRECISE.log2(PRECISE.minus(PRECISE.log(uniform))), LOWEST), HIGHEST)
    luck = int(PRECISE.floor(PRECISE.mul_2exp(PRECISE.sub(log_e, LOWEST), HALVING_BITS)))
    return (game.halvings(loss, number) + luck) >> (HALVING_BITS - FRACTION_BITS)


def contest(game: Game, number: int, experts: Sequence[str]) -> Contest:
    """Scores have as many bits as one who has lost every round could need, which is public."""
    worst = (game.halvings((game.earlier_rounds + number) * ONE, number) >> HALVING_BITS) + 1 + HIGHEST - LOWEST
    return Contest(LEARNER, experts, worst.bit_length() + FRACTION_BITS, labels=game.codes)


async def learner(me: Party, game: Game, state: Learner) -> Learner:
    prediction = None
    if experts := await steps.call_roll(me, game):
        prediction = await contest(game, me.round, experts).judge(me.scope("race"), steps.key_of(state))
    return replace(state, loss=state.loss + await steps.predict(me, game, prediction))


async def expert(me: Party, game: Game, state: Expert) -> Expert:
    advice, experts = await steps.attend(me, game)
    if advice is not None:
        own = score(game, state.loss, me.round, me.random)
        await contest(game, me.round, experts).enter(me.scope("race"), steps.key_of(state), own, advice)
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


def cost(game: Game, plan: Plan) -> Cost:
    count, bits = game.experts, contest(game, plan.rounds or 365, ()).bits
    stages = (count - 1).bit_length()
    return Cost(2 * count + 2 + 4 * stages, count + (bits + 5) * (count - 1), 250 * bits * count + 15000 * stages)


PROTOCOL = online_protocol(
    summary="Private online prediction at a fixed cost: nothing leaks but the drawn advice",
    version=1,
    roles=steps.roles(learner, steps.learner_with_key, expert, steps.expert_with_key),
    disclosures=lambda game: [
        Disclosure((LEARNER,), "one expert's advice in each round, not whose"),
        Disclosure((EXPERT,), "nothing of the other experts, nor whether it was drawn"),
        Disclosure((LEARNER, EXPERT), "every score and all advice, if that expert is the mixer", forbidden=True),
        *steps.disclosures(game),
    ],
    cost=cost,
    captions=steps.CAPTIONS | {comparison.Blinded: lambda game, sent, key: f"{len(sent.terms)} blinded terms"},
)
