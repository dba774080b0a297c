"""Protocols as a user would write them, on the public interface alone. Tests install them in a scratch folder."""

import asyncio
import os
from pathlib import Path

import theirs_pb2 as pb

from naisho.paillier import Ciphertext, PublicKey
from naisho.protocols import comparison, contest
from naisho.runtime import Cast, Disclosure, Model, Protocol, Role, message


@message(pb.Note)
class Note:
    value: object


@message(pb.Box)
class Box:
    key: PublicKey
    content: Ciphertext


@message(pb.Count)
class Count:
    total: int


class Params(Model):
    members: int = 2
    calls: str = ""
    fault: str = ""
    bits: int = 0
    pairs: tuple[tuple[int, int], ...] = ()


def protocol(head, member, disclosures=()):
    def cast(request):
        members, rounds = [f"m{i}" for i in range(request.params.members)], request.rounds or 1
        inputs = {name: {r: 10 * i + r for r in range(1, rounds + 1)} for i, name in enumerate(members)}
        return Cast({"head": "head"} | dict.fromkeys(members, "member"), request.params, inputs, rounds)

    return Protocol(
        summary="for tests",
        version=1,
        roles={"head": head, "member": member},
        schema=[pb.DESCRIPTOR],
        data=Model,
        params=Params,
        settings=Params,
        cast=cast,
        disclosures=lambda settings: disclosures,
        twin=lambda settings, history, random: {},
        figures=lambda settings: ["heard"],
    )


async def start(me, params):
    return Count(0)


async def start_with_key(me, params):
    return {"key": me.generate_key(), "total": 0}


async def every_effect(me, params, state):
    """Doubles numbers at each member side by side, and does not wait for the last member's note."""
    key, members = state["key"], me.parties("member")

    def unseedable():
        if params.calls:
            with Path(params.calls).open("a") as calls:
                calls.write("x")
            return os.urandom(8)
        return b""

    async def ask(me, member):
        for _ in range(2):
            await me.send(member, Box(key.public, key.public.encrypt(me.random.below(100))))
            reply = await me.receive(member, Box)
        return key.decrypt(reply.content)

    doubled = await me.together({name: lambda me, name=name: ask(me, name) for name in members})
    noise = await me.record(unseedable)
    notes = await me.scope("notes").gather(members, Note, at_least=len(members) - 1, deadline=0.05)
    await me.scope("late").send(members[-1], Note(None))
    await me.publish("heard", len(notes))
    total = state["total"] + sum(note.value for note in notes.values())
    await me.output({"doubled": doubled, "noise": noise, "heard": list(notes), "total": total})
    return {"key": key, "total": total}


async def double(me, params):
    for _ in range(2):
        box = await me.scope(me.name).receive("head", Box)
        await me.scope(me.name).send("head", Box(box.key, box.content * 2))
    if me.name == me.parties("member")[-1]:
        await me.scope("late").receive("head", Note)
    await me.scope("notes").send("head", Note(await me.input()))


async def add_up(me, params, state):
    total = state.total + sum(count.total for count in (await me.gather(me.parties("member"), Count)).values())
    await me.send(me.parties("member"), Count(total))
    return Count(total)


async def contribute(me, params):
    await me.send("head", Count(await me.input()))
    await me.output((await me.receive("head", Count)).total)


async def listen(me, params):
    note = await me.receive("m0", Note)
    await me.output(len(note.value))


async def misbehave(me, params):
    if me.name != "m0":
        return
    match params.fault if me.round == 2 else "":
        case "raise":
            raise ValueError("my secret is swordfish")
        case "deadlock":
            await me.receive("head", Note)
        case "asyncio":
            await asyncio.sleep(0)
        case "type":
            await me.send("head", Count(1))
        case "private key":
            await me.send("head", Note([me.generate_key()]))
        case "stranger":
            await me.send("nobody", Note(None))
        case "figure":
            await me.publish("secret", 1)
        case "outer handle":
            await me.together({"a": lambda inner: me.send("head", Note(None))})
        case "large":
            await me.send("head", Note(bytes(9 << 20)))
        case _:
            await me.send("head", Note(b""))


async def hold_key(me, params):
    key, (x, y) = me.generate_key(), zip(*params.pairs, strict=True)
    await me.send("m0", Box(key.public, key.encrypt([*x, *y], bound=2**params.bits)))
    results = []
    for select in (False, True):
        await comparison.help_compare(me, "m0", key, len(x), params.bits, select)
        results.append(key.decrypt((await me.receive("m0", Box)).content))
    await me.output(results)


async def evaluate(me, params):
    box = await me.receive("head", Box)
    x, y = box.content[: len(params.pairs)], box.content[len(params.pairs) :]
    for block in (comparison.at_least, comparison.smaller):
        await me.send("head", Box(box.key, await block(me, "head", x, y, params.bits)))


async def seated(me, params):
    return await contest.take_seat(me, "head", me.parties("member"))


async def compete(me, params, seat):
    """In round r, member i has the value and label of pair (r − 1) · members + i."""
    members = me.parties("member")
    game = contest.Contest("head", members, params.bits, labels=1 + max(label for _, label in params.pairs))
    if me.name == "head":
        await me.output(await game.decide(me, seat))
    else:
        await game.enter(me, seat, *params.pairs[(me.round - 1) * len(members) + members.index(me.name)])
    return seat


CONTEST = protocol(Role(compete, seated), Role(compete, seated))
COMPARE = protocol(Role(hold_key), Role(evaluate))
EFFECTS = protocol(Role(every_effect, start_with_key), Role(double))
SUM = protocol(Role(add_up, start), Role(contribute), [Disclosure(("head", "member"), "everything", forbidden=True)])
CROWD = protocol(Role(add_up, start), Role(contribute))
FAULTY = protocol(Role(listen), Role(misbehave))
