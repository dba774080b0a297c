"""A secret for each pair of parties, by X25519. A teller passes the public keys round, so they need no link."""

from collections.abc import Collection, Sequence
from hashlib import shake_256

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from naisho.runtime import Party, message
from naisho.v1 import pairing_pb2 as pb


@message(pb.PairingKeys)
class PairingKeys:
    keys: tuple[bytes, ...]

    def __post_init__(self) -> None:
        if any(len(key) != 32 for key in self.keys):
            raise ValueError("an X25519 key has 32 bytes")


@message(pb.Pairs)
class Pairs:
    """The members, and this party's secret with each. Keep it in the role's state."""

    members: tuple[str, ...]
    secrets: tuple[bytes, ...]

    def among(self, names: Collection[str]) -> "Pairs":
        kept = [at for at, name in enumerate(self.members) if name in names]
        return Pairs(tuple(self.members[at] for at in kept), tuple(self.secrets[at] for at in kept))

    def others(self, me: Party) -> list[str]:
        return [name for name in self.members if name != me.name]

    def pads(self, me: Party, size: int) -> dict[str, bytes]:
        """Fresh bytes in common with each other member. All of them must call this, in the same scope and order."""
        nonce, pairs = me.nonce(), zip(self.members, self.secrets, strict=True)
        return {name: shake_256(secret + nonce).digest(size) for name, secret in pairs if name != me.name}


async def pair_up(me: Party, members: Sequence[str], teller: str | None = None) -> Pairs:
    """Every member calls this. The teller is the first of them, or else an outsider that calls `introduce`."""
    private, teller = X25519PrivateKey.from_private_bytes(me.random.bytes(32)), teller or members[0]
    own = private.public_key().public_bytes_raw()
    if me.name == teller:
        keys = await introduce(me, members[1:], own)
    else:
        await me.send(teller, PairingKeys((own,)))
        keys = (await me.receive(teller, PairingKeys)).keys
        me.require(len(keys) == len(members), teller, "the wrong number of pairing keys")
    return Pairs(tuple(members), tuple(private.exchange(X25519PublicKey.from_public_bytes(key)) for key in keys))


async def introduce(me: Party, members: Sequence[str], *own: bytes) -> tuple[bytes, ...]:
    offered = await me.gather(members, PairingKeys)
    for member, sent in offered.items():
        me.require(len(sent.keys) == 1, member, "other than one pairing key")
    keys = (*own, *(sent.keys[0] for sent in offered.values()))
    await me.send(members, PairingKeys(keys))
    return keys
