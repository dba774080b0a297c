"""An anonymous veto: a teller learns whether any voter said yes, and neither who nor how many.

For each question a voter sends 128 random bits for yes and zeros for no, under a mask for each other
voter. Both voters of a pair add the same mask, so in the exclusive-or of all ballots the masks cancel, and
what is left is zero or uniform. The teller does not vote, since it could take its own bits out again.
"""

from collections.abc import Sequence

from naisho.protocols.pairing import Pairs
from naisho.runtime import Party, message
from naisho.v1 import veto_pb2 as pb

ANSWER_BYTES = 16


@message(pb.Ballot)
class Ballot:
    answers: bytes


async def vote(me: Party, teller: str, voters: Pairs, answers: Sequence[bool]) -> None:
    size = ANSWER_BYTES * len(answers)
    drawn = [me.random.bytes(ANSWER_BYTES) for _ in answers]
    ballot = int.from_bytes(b"".join(d if yes else bytes(ANSWER_BYTES) for d, yes in zip(drawn, answers, strict=True)))
    for pad in voters.pads(me, size).values():
        ballot ^= int.from_bytes(pad)
    await me.send(teller, Ballot(ballot.to_bytes(size)))


async def count(me: Party, voters: Sequence[str], questions: int) -> list[bool]:
    size, total = ANSWER_BYTES * questions, 0
    for voter, ballot in (await me.gather(voters, Ballot)).items():
        me.require(len(ballot.answers) == size, voter, "a ballot of the wrong length")
        total ^= int.from_bytes(ballot.answers)
    combined = total.to_bytes(size)
    return [any(combined[start : start + ANSWER_BYTES]) for start in range(0, size, ANSWER_BYTES)]
