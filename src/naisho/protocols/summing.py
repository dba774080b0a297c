"""The secure sum of m parties' integer vectors, private against any m − 1 of them.

Each pair of parties draws the same mask from its secret. One adds it and the other subtracts it, so each
party's vector is uniform and the masks cancel in the sum. Those who collude learn only the sum of the rest.

    pairs = await pair_up(me, members)                             # once, in the set-up
    sums = await total(me, pairs, values, modulus_for(limit))      # in any round
"""

from collections.abc import Sequence

from naisho.paillier import Shares
from naisho.protocols.pairing import Pairs
from naisho.runtime import Party


def modulus_for(limit: int) -> int:
    """A modulus that holds a *sum* of magnitude up to `limit`."""
    return 2 << limit.bit_length()


def masked(me: Party, pairs: Pairs, values: Sequence[int], modulus: int) -> Shares:
    """The values plus this party's share of zero. All members must call this, in the same scope and order."""
    # 64 spare bits leave no bias to speak of under a modulus that is not a power of two.
    width, result = (modulus.bit_length() + 71) // 8, list(values)
    for name, pad in pairs.pads(me, width * len(result)).items():
        sign = 1 if me.name < name else -1
        result = [v + sign * int.from_bytes(pad[at * width : (at + 1) * width]) for at, v in enumerate(result)]
    return Shares(modulus, tuple(int(value % modulus) for value in result))


async def contribute(me: Party, pairs: Pairs, to: str, values: Sequence[int], modulus: int) -> None:
    """A member's part in a sum that only `to` learns, which is no member and calls `collect`."""
    await me.send(to, masked(me, pairs, values, modulus))


async def collect(me: Party, senders: Sequence[str], count: int, modulus: int) -> list[int]:
    """The signed sums of what the senders contribute."""
    sums: list[int] = (await added(me, senders, Shares(modulus, (0,) * count))).open()
    return sums


async def total(me: Party, pairs: Pairs, values: Sequence[int], modulus: int) -> list[int]:
    """Every member calls this, and learns the signed sums."""
    (first, *others), own = pairs.members, masked(me, pairs, values, modulus)
    if me.name == first:
        await me.send(others, whole := await added(me, others, own))
    else:
        await me.send(first, own)
        whole = await added(me, [first], Shares(modulus, (0,) * len(own)))
    sums: list[int] = whole.open()
    return sums


async def hand_over(
    me: Party, pairs: Pairs, keepers: Sequence[str], values: Sequence[int], modulus: int
) -> list[int] | None:
    """Shares of the sums for some of the members alone, which hide them unless all of those collude."""
    own = masked(me, pairs, values, modulus)
    if me.name not in keepers:
        await me.send(keepers[0], own)
        return None
    others = [name for name in pairs.members if name not in keepers] if me.name == keepers[0] else []
    return list((await added(me, others, own)).integers)


async def added(me: Party, senders: Sequence[str], whole: Shares) -> Shares:
    """These shares plus those that each sender sends."""
    for name, sent in (await me.gather(senders, Shares)).items():
        me.require((sent.modulus, len(sent), sent.precision) == (whole.modulus, len(whole), 0), name, "unfit shares")
        whole += sent
    return whole
