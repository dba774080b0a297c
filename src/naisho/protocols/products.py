"""The product of two sums (after Yang, Nakagawa, Sato and Sakuma), private against any m − 1 of m parties.

(Σx_i)(Σy_j) is a sum of cross terms x_i y_j, and each is one ax + y under party i's own key: it sends
Enc(x_i), and party j returns Enc(x_i y_j + r) and keeps −r. The keys' moduli differ, so r is an integer
that is longer than the term, and nothing wraps. The shares that result go into a secure sum.
"""

from collections.abc import Mapping, Sequence

from naisho.paillier import MASK_BITS, Packed, Plain, PrivateKey, pack
from naisho.protocols.axy import Offer
from naisho.runtime import Party


async def exchange(
    me: Party, key: PrivateKey, x: Plain, answers: Mapping[str, tuple[Plain, Plain]]
) -> dict[str, list[int]]:
    """Run ax + y both ways with each party in `answers`, which holds our a and y for it. Returns theirs at our x."""
    await me.send(answers, Offer(key.public, key.encrypt(x)))
    for name, (a, y) in answers.items():
        theirs = await me.receive(name, Offer)
        sound = theirs.x.is_integer_under(theirs.key) and (len(theirs.x), theirs.x.limit) == (len(x.integers), x.limit)
        me.require(sound, name, "an offer of another length or bound")
        await me.send(name, pack(theirs.x * a + y, spread=8)[0])
    replies = await me.gather(answers, Packed)
    for name, reply in replies.items():
        me.require(reply.ciphertext.is_integer_under(key.public) and len(reply) == len(x.integers), name, "a bad reply")
    return {name: key.decrypt(reply) for name, reply in replies.items()}


async def product_shares(
    me: Party, others: Sequence[str], key: PrivateKey, x: Sequence[int], y: Sequence[int], limit: int
) -> list[int]:
    """This party's additive share of (Σx)(Σy), for each position. No x or y exceeds `limit` in magnitude."""
    bits, a = 2 * limit.bit_length() + 1 + MASK_BITS, Plain(y, limit)
    masks = {name: [me.random.bits(bits) for _ in y] for name in others}
    terms = await exchange(me, key, Plain(x, limit), {name: (a, Plain(r, 1 << bits)) for name, r in masks.items()})
    return [x[at] * y[at] + sum(terms[name][at] - masks[name][at] for name in others) for at in range(len(x))]
