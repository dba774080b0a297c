"""Decrypting through the trustees, for one party or for several.

The asker sends the ciphertexts to every trustee, and each answers with its partial decryption. A reader
goes on with the first t + 1 answers, so a trustee may be down; who answered is journalled. A party that asks
for itself alone adds a uniform mask first, so that no answer is of use to anyone else.
"""

from collections.abc import Sequence
from typing import Any

from naisho.paillier import Ciphertext, KeyShare, Packed, PublicKey, Shares, ciphertext_of, threshold
from naisho.protocols.threshold.trustees import TRUSTEE
from naisho.runtime import Party, message
from naisho.v1 import threshold_pb2 as pb


@message(pb.Plea)
class Plea:
    ciphertext: Ciphertext | None = None
    packed: Packed | None = None

    @property
    def content(self) -> Ciphertext | Packed:
        if (content := self.ciphertext if self.packed is None else self.packed) is None:
            raise ValueError("it holds nothing to decrypt")
        return content

    def __post_init__(self) -> None:
        len(self.content)


@message(pb.Partial)
class Partial:
    index: int
    powers: tuple[int, ...]


async def ask(me: Party, encrypted: Ciphertext | Packed, readers: Sequence[str] = ()) -> Any:
    """The plaintext. The trustees call `answer`, and any further `readers` call `read`."""
    ciphertext, masks = ciphertext_of(encrypted), None
    plea = Plea(packed=encrypted) if isinstance(encrypted, Packed) else Plea(encrypted)
    if not readers:
        drawn = Shares.random(ciphertext.key.n, len(ciphertext), me.random)
        masks = Shares(drawn.modulus, drawn.integers, ciphertext.precision)
        plea = Plea(ciphertext + masks)
    await me.send([*me.parties(TRUSTEE), *readers], plea)
    return threshold.decrypt(encrypted, await _first_answers(me, ciphertext), masks.integers if masks else ())


async def answer(me: Party, share: KeyShare, asker: str, readers: Sequence[str] = ()) -> None:
    plea = await me.receive(asker, Plea)
    await me.send([asker, *readers], Partial(share.index, tuple(share.partial(plea.content))))


async def read(me: Party, key: PublicKey, asker: str) -> Any:
    encrypted = (await me.receive(asker, Plea)).content
    me.require(ciphertext_of(encrypted).key == key, asker, "a ciphertext under another key")
    return threshold.decrypt(encrypted, await _first_answers(me, ciphertext_of(encrypted)))


def by_index(me: Party, answers: dict[str, Partial], count: int) -> dict[int, Sequence[int]]:
    for name, sent in answers.items():
        me.require(len(sent.powers) == count, name, "a partial decryption of the wrong length")
    return {sent.index: sent.powers for sent in answers.values()}


async def _first_answers(me: Party, ciphertext: Ciphertext) -> dict[int, Sequence[int]]:
    needed = threshold.sharing_of(ciphertext.key).threshold + 1
    return by_index(me, await me.gather(me.parties(TRUSTEE), Partial, needed, deadline=0), len(ciphertext))
