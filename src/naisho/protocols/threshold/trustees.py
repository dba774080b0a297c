"""Trustees as any protocol has them: who they are, and how they come by their key."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import KeyShare, PublicKey, generate_key, threshold
from naisho.protocols.pairing import Pairs, pair_up
from naisho.protocols.threshold import generation
from naisho.runtime import Cost, Disclosure, Model, Party, Plan, Request, message
from naisho.v1 import threshold_pb2 as pb

TRUSTEE = "trustee"


class TrustParams(Model):
    trustees: tuple[str, ...] = Field(("trustee-1", "trustee-2", "trustee-3"), max_length=15)
    # How many trustees may collude. One more decrypt. Default: fewer than half.
    threshold: int | None = None
    key: Literal["joint", "dealt"] = "joint"


class Trust(Model):
    """The settings that `agreed` gives."""

    threshold: int
    key: Literal["joint", "dealt"]
    inherited: bool


@message(pb.Trustee)
class Trustee:
    share: KeyShare
    pairs: Pairs


def agreed(request: Request) -> dict[str, Any]:
    """Checks the scenario's trustees. In a run that follows another, they keep their shares from it."""
    params, before, count = request.params, request.earlier, len(request.params.trustees)
    t, key = max(1, (count - 1) // 2) if params.threshold is None else params.threshold, params.key
    if before:
        if new := [name for name in params.trustees if name not in before.roles.get(TRUSTEE, ())]:
            raise InputError(f"{new[0]} was no trustee in the earlier run, so it has no share of that key")
        t, key = before.settings.get("threshold", t), before.settings.get("key", key)
        if request.key_bits != before.key_bits or params.threshold not in (None, t):
            raise InputError(f"the earlier run's key has key_bits = {before.key_bits} and params.threshold = {t}")
    if len(set(params.trustees)) < count:
        raise InputError("params.trustees names a trustee twice")
    if t < 1:
        raise InputError(f"params.threshold is {t}, so one trustee could decrypt alone; it is at least 1")
    needed, why = (
        (2 * t + 1, "to make a key without a dealer") if key == "joint" and not before else (t + 1, "to decrypt")
    )
    if count < needed:
        raise InputError(f"a threshold of {t} needs {needed} trustees {why}, and params.trustees has {count}")
    return {"threshold": t, "key": key, "inherited": bool(before)}


def roles(request: Request, others: dict[str, str]) -> dict[str, str]:
    if taken := [name for name in request.params.trustees if name in others]:
        raise InputError(f'"{taken[0]}" is the name of a trustee and of another party; change params.trustees')
    return others | dict.fromkeys(request.params.trustees, TRUSTEE)


async def take_office(me: Party, trust: Trust, users: Sequence[str]) -> Trustee:
    """A trustee's set-up. The `users` call `learn_key`."""
    trustees, me = me.parties(TRUSTEE), me.scope("key")
    pairs = await pair_up(me, trustees)
    if trust.inherited:
        share = await me.input()
        if not isinstance(share, KeyShare) or threshold.sharing_of(share.public).threshold != trust.threshold:
            raise InputError("the earlier run left it no share of a key with this threshold")
    elif trust.key == "joint":
        share = await generation.generate(me, pairs, trust.threshold)
    else:
        share = await _dealt(me, trustees, trust.threshold)
    if me.name == trustees[0]:
        await me.send(users, share.public)
    return Trustee(share, pairs)


async def leave_office(me: Party, trust: Trust, state: Trustee) -> None:
    """The share is the trustee's main output in the closing round, so that a later run inherits it."""
    await me.output(state.share, "key_share")


async def learn_key(me: Party, trust: Trust) -> PublicKey:
    first = me.parties(TRUSTEE)[0]
    key = await me.scope("key").receive(first, PublicKey)
    me.require(key.sharing is not None and key.sharing.threshold == trust.threshold, first, "a key of another kind")
    return key


async def _dealt(me: Party, trustees: Sequence[str], t: int) -> KeyShare:
    dealer, *others = trustees
    if me.name != dealer:
        public = await me.receive(dealer, PublicKey)
        return KeyShare(public, trustees.index(me.name) + 1, *(await me.receive(dealer, generation.Numbers)).values)
    key = generate_key(me.key_bits, me.random, insecure=True)
    own, *shares = threshold.deal(key, len(trustees), t, me.random)
    await me.send(others, own.public)
    for name, share in zip(others, shares, strict=True):
        await me.send(name, generation.Numbers((share.value,)))
    return own


def cost(trust: Trust, plan: Plan) -> Cost:
    """Of making the key, on average. One run may take several times as long."""
    count, bits = len(plan.roles[TRUSTEE]), plan.key_bits
    candidates = generation.Sieve(bits, count).expected * (trust.key == "joint" and not trust.inherited)
    return Cost(
        candidates / bits * 30 * count**2, candidates * count**2 * 1.7, candidates * count * bits, parallel=True
    )


def disclosures(trust: Trust) -> list[Disclosure]:
    everything = "whatever is encrypted under the key"
    dealt = Disclosure((TRUSTEE,), f"one of them DEALT the key, and so can read {everything}", simulation_only=True)
    together = Disclosure((TRUSTEE,) * (trust.threshold + 1), everything, forbidden=True)
    return [dealt, together] if trust.key == "dealt" else [together]
