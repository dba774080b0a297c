"""An anonymous veto: a teller learns whether any voter said yes, and neither who nor how many.

For each question a voter sends 128 random bits for yes and zeros for no, under a mask for each other
voter. Both voters of a pair add the same mask, so in the exclusive-or of all ballots the masks cancel, and
what is left is zero or uniform. The teller does not vote, since it could take its own bits out again.
"""

from collections.abc import Sequence
from hashlib import shake_256

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from naisho.runtime import Party, message
from naisho.v1 import veto_pb2 as pb

ANSWER_BYTES = 16


@message(pb.PairingKeys)
class PairingKeys:
    keys: tuple[bytes, ...]

    def __post_init__(self) -> None:
        if any(len(key) != 32 for key in self.keys):
            raise ValueError("an X25519 key has 32 bytes")


@message(pb.Ballot)
class Ballot:
    answers: bytes


async def introduce(me: Party, voters: Sequence[str]) -> None:
    """The teller passes the voters' public keys round, which spares them a link between each pair."""
    offered = await me.gather(voters, PairingKeys)
    for voter, own in offered.items():
        me.require(len(own.keys) == 1, voter, "other than one pairing key")
    await me.send(voters, PairingKeys(tuple(own.keys[0] for own in offered.values())))


async def pair_up(me: Party, teller: str, voters: Sequence[str]) -> tuple[bytes, ...]:
    """A secret in common with each voter, in order."""
    private = X25519PrivateKey.from_private_bytes(me.random.bytes(32))
    await me.send(teller, PairingKeys((private.public_key().public_bytes_raw(),)))
    keys = (await me.receive(teller, PairingKeys)).keys
    me.require(len(keys) == len(voters), teller, "the wrong number of pairing keys")
    return tuple(private.exchange(X25519PublicKey.from_public_bytes(key)) for key in keys)


async def vote(me: Party, teller: str, pair_secrets: Sequence[bytes], answers: Sequence[bool]) -> None:
    """`pair_secrets` are those shared with each of the others who vote this time."""
    size, nonce = ANSWER_BYTES * len(answers), me.nonce()
    drawn = [me.random.bytes(ANSWER_BYTES) for _ in answers]
    ballot = int.from_bytes(b"".join(d if yes else bytes(ANSWER_BYTES) for d, yes in zip(drawn, answers, strict=True)))
    for secret in pair_secrets:
        ballot ^= int.from_bytes(shake_256(secret + nonce).digest(size))
    await me.send(teller, Ballot(ballot.to_bytes(size)))


async def count(me: Party, voters: Sequence[str], questions: int) -> list[bool]:
    size, total = ANSWER_BYTES * questions, 0
    for voter, ballot in (await me.gather(voters, Ballot)).items():
        me.require(len(ballot.answers) == size, voter, "a ballot of the wrong length")
        total ^= int.from_bytes(ballot.answers)
    combined = total.to_bytes(size)
    return [any(combined[start : start + ANSWER_BYTES]) for start in range(0, size, ANSWER_BYTES)]
