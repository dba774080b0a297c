"""The public scale B = 2^−halvings, which each veto sets so that the largest weight lies in (B/2, B].

Weights shrink without end, and an expert that accepted a trial with probability w_i would in time never
accept. So it accepts with probability w_i / B. One anonymous veto asks, for each power of two that B could
now be, whether any weight exceeds half of it. The first yes is the new B, and the traffic is the same
whether B moves or not.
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


def patience(game: Game) -> int:
    """For how many rounds a scale stays above every weight, and under 2√2 times the largest."""
    if not _weights_only_fall(game):
        return 1
    return 1 + (1 << HALVING_BITS - 1) // max(1, game.halvings(ONE, 1))


async def find(me: Party, game: Game, experts: Sequence[str], before: int, every: int = 1) -> int:
    """The learner's part. Between vetoes the scale stays as it was."""
    if not (candidates := _candidates(game, me.round, before, every)):
        return before
    reached = await veto.count(me, experts, len(candidates))
    me.require(any(reached), "an expert", "a ballot that fits no weight")
    await me.send(experts, scale := Scale(candidates[reached.index(True)]))
    return scale.halvings


async def follow(me: Party, game: Game, voters: Pairs, before: int, own: int, every: int = 1) -> int:
    """An expert's part. Its weight is 2^−own, in fixed point."""
    if not (candidates := _candidates(game, me.round, before, every)):
        return before
    level = own >> HALVING_BITS
    await veto.vote(me, LEARNER, voters, [level <= candidate for candidate in candidates])
    halvings = (await me.receive(LEARNER, Scale)).halvings
    me.require(halvings <= level, LEARNER, "a scale that is out of step with the ballots")
    return halvings


def _weights_only_fall(game: Game) -> bool:
    # A falling η raises weights, and in a live run the leader may come and go.
    return bool(game.horizon and not game.live)


def _candidates(game: Game, number: int, before: int, every: int) -> range:
    if number % every:
        return range(0)
    if _weights_only_fall(game):
        # By at most exp(−η) in a round.
        return range(before, before + (game.halvings(every * ONE, number) >> HALVING_BITS) + 2)
    return range((game.halvings((game.earlier_rounds + number) * ONE, number) >> HALVING_BITS) + 1)
