"""The oblivious race: the draw of exponential weights at a fixed cost, leaking nothing but the drawn advice.

If E_i are independent and exponential with mean 1, the least of E_i / w_i is that of expert i with
probability ∝ w_i. In logarithms nothing needs normalising, and nothing underflows.

1. Expert i draws E_i, and sends the mixer its advice and the score η L_i + ln E_i, under a pad.
2. The mixer, who is the first expert, garbles a knock-out of comparisons among the scores. See `contest`.
3. The learner evaluates it, and can read the winner's advice, but not its score or its place.

Learner and mixer must not collude: together they could open every score and all advice.

    naisho run stocks --set protocol=oblivious-race
"""

from collections.abc import Sequence

from naisho.protocols import contest
from naisho.protocols.online import steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, ONE, PRECISE, Game
from naisho.protocols.online.steps import Player
from naisho.protocols.sharing.garbling import GATE_BYTES
from naisho.randomness import Random
from naisho.runtime import Cost, Disclosure, Party, Plan, View

FRACTION_BITS = 16
# Scores are in base 2. A draw of log₂ E falls outside this range less than once in 2^40.
LOWEST, HIGHEST = -40, 5


def score(game: Game, loss: int, number: int, random: Random) -> int:
    """log₂(E / w) − LOWEST, in fixed point."""
    uniform = PRECISE.div_2exp(2 * random.bits(64) + 1, 65)
    log_e = min(max(PRECISE.log2(PRECISE.minus(PRECISE.log(uniform))), LOWEST), HIGHEST)
    luck = int(PRECISE.floor(PRECISE.mul_2exp(PRECISE.sub(log_e, LOWEST), HALVING_BITS)))
    return (game.halvings(loss, number) + luck) >> (HALVING_BITS - FRACTION_BITS)


def race(game: Game, number: int, experts: Sequence[str]) -> contest.Contest:
    """Scores have as many bits as one who has lost every round could need, which is public."""
    worst = (game.halvings((game.earlier_rounds + number) * ONE, number) >> HALVING_BITS) + 1 + HIGHEST - LOWEST
    return contest.Contest(LEARNER, experts, worst.bit_length() + FRACTION_BITS, labels=game.codes)


async def setup(me: Party, game: Game) -> Player:
    return await steps.start(me, game, contests=True)


async def seat_among(me: Party, experts: Sequence[str], state: Player) -> contest.Seat:
    """In a live run the first expert may be absent, and another is the mixer."""
    assert state.seat is not None
    return await contest.meet(me, state.seat, LEARNER, experts[0])


async def learner(me: Party, game: Game, state: Player) -> Player:
    prediction, seat = None, state.seat
    if experts := await steps.call_roll(me, game):
        seat = await seat_among(me, experts, state)
        prediction = await race(game, me.round, experts).decide(me.scope("race"), seat)
    return Player(state.loss + await steps.predict(me, game, prediction), seat)


async def expert(me: Party, game: Game, state: Player) -> Player:
    (advice, experts), seat = await steps.attend(me, game), state.seat
    if advice is not None:
        seat, own = await seat_among(me, experts, state), score(game, state.loss, me.round, me.random)
        await race(game, me.round, experts).enter(me.scope("race"), seat, own, advice)
    return Player(state.loss + await steps.suffer(me, game, advice), seat)


def cost(game: Game, plan: Plan) -> Cost:
    last = race(game, plan.rounds or 365, plan.roles[EXPERT])
    return Cost(2 * game.experts + 3, octets=last.size)


def caption_circuit(game: Game, sent: contest.Circuit, view: View) -> str:
    return f"{len(sent.gates) // GATE_BYTES:,} garbled gates"


PROTOCOL = online_protocol(
    summary="Private online prediction at a fixed cost: nothing leaks but the drawn advice",
    version=1,
    roles=steps.roles(learner, setup, expert, setup),
    disclosures=lambda game: [
        Disclosure((LEARNER,), "one expert's advice in each round, not whose"),
        Disclosure((EXPERT,), "nothing of the other experts, nor whether it was drawn"),
        Disclosure((LEARNER, EXPERT), "every score and all advice, if that expert is the mixer", forbidden=True),
        *steps.disclosures(game),
    ],
    cost=cost,
    captions=steps.CAPTIONS | {contest.Circuit: caption_circuit},
)
