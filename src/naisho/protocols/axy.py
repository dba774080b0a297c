"""Random shares of ax + y. Alice has x and the key; Bob has a and y.

1. Alice sends Enc(x).
2. Bob draws his share r_B, and returns Enc(x)^a · Enc(y − r_B).
3. Alice decrypts her share r_A.

Then r_A + r_B = ax + y (mod n), and each share alone is uniform. Vectors work element by element, or as
the dot product a · x + y.

    naisho run axy
"""

from math import ceil
from typing import Any, Literal

import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.paillier import Ciphertext, Plain, PrivateKey, PublicKey, Shares
from naisho.randomness import Random
from naisho.runtime import (
    Cast,
    Cost,
    Disclosure,
    History,
    Model,
    Party,
    Plan,
    Protocol,
    Request,
    Role,
    Score,
    message,
)
from naisho.tables import read_table
from naisho.v1 import axy_pb2 as pb


@message(pb.Offer)
class Offer:
    key: PublicKey
    x: Ciphertext


@message(pb.Reply)
class Reply:
    share: Ciphertext


async def share_as_alice(me: Party, bob: str, key: PrivateKey, x: Plain) -> Shares:
    await me.send(bob, Offer(key.public, key.public.encrypt(x)))
    reply = await me.receive(bob, Reply)
    me.require(reply.share.key == key.public and reply.share.limit is None, bob, "something other than a share")
    share: Shares = key.decrypt(reply.share)
    return share


async def share_as_bob(me: Party, alice: str, a: Plain, y: Plain, dot: bool = False) -> Shares:
    offer = await me.receive(alice, Offer)
    me.require(offer.x.limit is not None, alice, "an x without a bound")
    result = (a @ offer.x if dot else a * offer.x) + y
    drawn = Shares.random(result.key.plain_modulus, len(result), me.random)
    share = Shares(drawn.modulus, drawn.integers, result.precision, result.scalar)
    await me.send(alice, Reply(result - share))
    return share


class Params(Model):
    dot: bool = False
    # Public: the limit on every magnitude, and the number of fraction bits.
    bound: int | float = Field(2**64, gt=0)
    precision: int | None = Field(None, ge=0, le=1024)


class Settings(Params):
    length: int


async def alice(me: Party, settings: Settings) -> None:
    x = Plain(await me.input(), settings.bound, settings.precision)
    await me.output(await share_as_alice(me, "bob", me.generate_key(), x))


async def bob(me: Party, settings: Settings) -> None:
    a, y = (Plain(values, settings.bound, settings.precision) for values in await me.input())
    await me.output(await share_as_bob(me, "alice", a, y, settings.dot))


class Data(Model):
    """Each of x, a and y is a number, a list, or the name of a column of `table`."""

    x: int | float | list[int | float] | str
    a: int | float | list[int | float] | str
    y: int | float | list[int | float] | str = 0
    table: str | None = None
    decimal: Literal[".", ","] | None = None


def cast(request: Request) -> Cast:
    data, params = request.data, request.params
    values: dict[str, Any] = {"x": data.x, "a": data.a, "y": data.y}
    if columns := {name: column for name, column in values.items() if isinstance(column, str)}:
        if data.table is None:
            raise InputError(f"data.{next(iter(columns))} is text, which names a column, and there is no data.table")
        table = read_table(request.folder / data.table, list(columns.values()), data.decimal)
        values |= {name: table.numbers(table.find(column)) for name, column in columns.items()}
    precision = params.precision
    if precision is None:
        precision = max(Plain(value, 2**4096).precision for value in values.values())
    for name, value in values.items():
        if np.any(np.abs(np.array(value, object)) > params.bound):
            raise InputError(f"data.{name} exceeds params.bound, which is {params.bound}")
    lengths = {name: len(value) for name, value in values.items() if isinstance(value, list)}
    if params.dot and set(lengths) != {"x", "a"}:
        raise InputError("a dot product needs lists for x and a, and one number for y")
    if len(set(lengths.values())) > 1 or 0 in lengths.values():
        raise InputError("the lists need one length, above 0: " + ", ".join(f"{k} has {n}" for k, n in lengths.items()))
    # A result is below 2 · length · bound², at twice the precision.
    bits = (2 * max(lengths.values(), default=1) * (ceil(params.bound) << precision) ** 2).bit_length() + 2
    if bits >= request.key_bits:
        raise InputError(f"ax + y could need {bits} bits; lower params.bound or params.precision, or raise key_bits")
    settings = Settings(
        dot=params.dot, bound=params.bound, precision=precision, length=max(lengths.values(), default=1)
    )
    inputs = {"alice": {1: values["x"]}, "bob": {1: [values["a"], values["y"]]}}
    return Cast({"alice": "alice", "bob": "bob"}, settings, inputs)


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    """In the clear there are no shares, so both get ax + y itself."""
    x, a, y = (np.array(value, object) for value in (history.inputs["alice"][1], *history.inputs["bob"][1]))
    value = np.array((a @ x if settings.dot else a * x) + y, object).tolist()
    return {"alice": {1: value}, "bob": {1: value}}


def score(settings: Settings, history: History) -> Score:
    opened = (history.outputs["alice"][1] + history.outputs["bob"][1]).open()
    return Score({"sum_of_shares": opened, "in_the_clear": twin(settings, history, Random())["alice"][1]})


def cost(settings: Settings, plan: Plan) -> Cost:
    replies = 1 if settings.dot else settings.length
    return Cost(2, settings.length + replies, 250 * settings.length + 1000 * replies)


PROTOCOL = Protocol(
    summary="Alice and Bob get random shares of ax + y",
    version=1,
    roles={"alice": Role(alice), "bob": Role(bob)},
    schema=[pb.DESCRIPTOR],
    data=Data,
    params=Params,
    settings=Settings,
    cast=cast,
    disclosures=lambda settings: [
        Disclosure(("alice",), "her share, which is uniform"),
        Disclosure(("bob",), "his share, which is uniform"),
        Disclosure(("alice", "bob"), "ax + y, by adding their shares"),
        Disclosure((), "the length, bound and precision"),
    ],
    twin=twin,
    score=score,
    cost=cost,
)
