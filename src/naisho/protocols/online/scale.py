"""The public scale B = 2^−halvings, kept so that the largest weight lies in (B/2, B].

Weights shrink without end, and an expert that accepted a trial with probability w_i would in time never
accept. So it accepts with probability w_i / B. In each round an anonymous veto asks, for a few powers of
two around B, whether any weight exceeds half of it. The first yes is the new B. The questions cover all
that one round can change, so the traffic is the same whether B moves or not.
"""

from collections.abc import Sequence

from naisho.protocols import veto
from naisho.protocols.online.game import HALVING_BITS, LEARNER, ONE, Game
from naisho.runtime import Party, message
from naisho.v1 import online_pb2 as pb


@message(pb.Scale)
class Scale:
    halvings: int
    settled: bool


def _candidates(game: Game, number: int, halvings: int) -> range:
    # One loss lowers a weight by at most exp(−η), and a falling η raises it by less than that.
    reach = (game.halvings(ONE, number) >> HALVING_BITS) + 1
    return range(halvings - reach - 1, halvings + reach + 1)


async def find(me: Party, game: Game, experts: Sequence[str], halvings: int) -> int:
    """The learner's part. More than one vote is needed only if the experts present have changed."""
    while True:
        candidates = _candidates(game, me.round, halvings)
        reached = await veto.count(me, experts, len(candidates))
        halvings = candidates[reached.index(True)] if any(reached) else candidates.stop
        me.require(halvings >= 0, "an expert", "a ballot for a weight above 1")
        settled = any(reached) and not reached[0]
        await me.send(experts, Scale(halvings, settled))
        if settled:
            return halvings


async def follow(me: Party, game: Game, pair_secrets: Sequence[bytes], halvings: int, own: int) -> int:
    """An expert's part. Its weight is 2^−own, in fixed point."""
    level = own >> HALVING_BITS
    while True:
        answers = [level <= candidate for candidate in _candidates(game, me.round, halvings)]
        await veto.vote(me, LEARNER, pair_secrets, answers)
        scale = await me.receive(LEARNER, Scale)
        halvings = scale.halvings
        if scale.settled:
            me.require(halvings <= level, LEARNER, "a scale that is out of step with the ballots")
            return halvings
