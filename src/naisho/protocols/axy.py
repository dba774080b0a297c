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
    await me.send(bob, Offer(key.public, key.encrypt(x)))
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
    await me.output(await share_as_alice(me, "bob", me.generate_key(), x), "share")


async def bob(me: Party, settings: Settings) -> None:
    a, y = (Plain(values, settings.bound, settings.precision) for values in (await me.input()).values())
    await me.output(await share_as_bob(me, "alice", a, y, settings.dot), "share")


class Data(Model):
    """Each of x, a and y is a number, a list, or the name of a column of `table`.

    A scenario that gives only `length` leaves the values to Alice's and Bob's owners.
    """

    x: int | float | list[int | float] | str | None = None
    a: int | float | list[int | float] | str | None = None
    y: int | float | list[int | float] | str = 0
    length: int | None = Field(None, ge=1)
    table: str | None = None
    decimal: Literal[".", ","] | None = None


def cast(request: Request) -> Cast:
    data, params, inputs = request.data, request.params, {}
    values: dict[str, Any] = {"x": data.x, "a": data.a, "y": data.y}
    if (data.x is None or data.a is None) and (data.x, data.a, data.length is None) != (None, None, False):
        raise InputError("the scenario needs data.x and data.a, or else data.length alone")
    if columns := {name: column for name, column in values.items() if isinstance(column, str)}:
        if data.table is None:
            raise InputError(f"data.{next(iter(columns))} is text, which names a column, and there is no data.table")
        table = read_table(request.folder / data.table, list(columns.values()), data.decimal)
        values |= {name: table.numbers(table.find(column)) for name, column in columns.items()}
    length = data.length or next((len(value) for value in values.values() if isinstance(value, list)), 1)
    precision = params.precision
    if precision is None:
        precision = max(Plain(value or 0, 2**4096).precision for value in values.values())
    settings = Settings(dot=params.dot, bound=params.bound, precision=precision, length=length)
    # A result is below 2 · length · bound², at twice the precision.
    bits = (2 * length * (ceil(params.bound) << precision) ** 2).bit_length() + 2
    if bits >= request.key_bits:
        raise InputError(f"ax + y could need {bits} bits; lower params.bound or params.precision, or raise key_bits")
    if data.x is not None:
        try:
            inputs = {"alice": {1: accept_x(settings, values["x"])}, "bob": {1: accept_a_y(settings, values)}}
        except InputError as problem:
            raise InputError(f"[data] {problem}") from None
    return Cast({"alice": "alice", "bob": "bob"}, settings, inputs)


def accept_x(settings: Settings, value: Any) -> Any:
    return _operand(settings, "x", value, listed=settings.dot or None)


def accept_a_y(settings: Settings, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) or "a" not in value:
        raise InputError('is not of the form {"a": ..., "y": ...}')
    a = _operand(settings, "a", value["a"], listed=settings.dot or None)
    return {"a": a, "y": _operand(settings, "y", value.get("y", 0), listed=False if settings.dot else None)}


def _operand(settings: Settings, name: str, value: Any, listed: bool | None) -> Any:
    try:
        plain = Plain(value, settings.bound, None if settings.precision == 0 else settings.precision)
    except InputError:
        raise InputError(f"has an {name} that is not numbers within params.bound, which is {settings.bound}") from None
    if plain.precision != settings.precision:
        raise InputError(f"has fractions in {name}, and params.precision is 0")
    if listed not in (None, bool(plain.shape)):
        raise InputError("does not fit a dot product, which needs lists for x and a, and one number for y")
    if plain.shape not in ((), (settings.length,)) or not plain.integers:
        raise InputError(f"has {len(plain.integers)} values in {name}, where {settings.length or 'some'} are expected")
    return value


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    """In the clear there are no shares, so both get ax + y itself."""
    x, a, y = (np.array(value, object) for value in (history.inputs["alice"][1], *history.inputs["bob"][1].values()))
    value = np.array((a @ x if settings.dot else a * x) + y, object).tolist()
    return {"alice": {1: value}, "bob": {1: value}}


def score(settings: Settings, history: History) -> Score:
    first, second = history.outputs["alice"][1], history.outputs["bob"][1]
    opened = (first + second).open() if isinstance(first, Shares) else first
    return Score({"sum_of_shares": opened, "in_the_clear": twin(settings, history, Random())["alice"][1]})


def cost(settings: Settings, plan: Plan) -> Cost:
    replies = 1 if settings.dot else settings.length
    return Cost(2, settings.length + replies, 250 * settings.length + 1000 * replies)


PROTOCOL = Protocol(
    summary="Alice and Bob get random shares of ax + y",
    version=1,
    roles={"alice": Role(alice, accept=accept_x), "bob": Role(bob, accept=accept_a_y)},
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
