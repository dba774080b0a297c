"""The public scale B = 2^−halvings, kept so that the largest weight lies in (B/2, B].

Weights shrink without end, and an expert that accepted a trial with probability w_i would in time never
accept. So it accepts with probability w_i / B. In each round one anonymous veto asks, for each power of
two that B could now be, whether any weight exceeds half of it. The first yes is the new B, and the traffic
is the same whether B moves or not.
"""

from collections.abc import Sequence

from naisho.protocols import veto
from naisho.protocols.online.game import HALVING_BITS, LEARNER, ONE, Game
from naisho.protocols.pairing import Pairs
from naisho.runtime import Party, message
from naisho.v1 import online_pb2 as pb


@message(pb.Scale)
class Scale:
    halvings: int


def _candidates(game: Game, number: int, before: int) -> range:
    if game.horizon and not game.live:
        # With the same experts and the same η, a weight only falls, and by at most exp(−η).
        return range(before, before + (game.halvings(ONE, number) >> HALVING_BITS) + 2)
    # A falling η raises weights, and the leader may come and go.
    return range((game.halvings((game.earlier_rounds + number) * ONE, number) >> HALVING_BITS) + 1)


async def find(me: Party, game: Game, experts: Sequence[str], before: int) -> int:
    """The learner's part."""
    candidates = _candidates(game, me.round, before)
    reached = await veto.count(me, experts, len(candidates))
    me.require(any(reached), "an expert", "a ballot that fits no weight")
    await me.send(experts, scale := Scale(candidates[reached.index(True)]))
    return scale.halvings


async def follow(me: Party, game: Game, voters: Pairs, before: int, own: int) -> int:
    """An expert's part. Its weight is 2^−own, in fixed point."""
    level = own >> HALVING_BITS
    await veto.vote(me, LEARNER, voters, [level <= candidate for candidate in _candidates(game, me.round, before)])
    halvings = (await me.receive(LEARNER, Scale)).halvings
    me.require(halvings <= level, LEARNER, "a scale that is out of step with the ballots")
    return halvings
