"""A tally under a key that nobody holds.

In the set-up the trustees make a key together, or keep the one from an earlier run. In each round:

1. Every member encrypts its value, and sends it to one of them, who adds them up.
2. Any t + 1 trustees decrypt the sum: for every member, or for that one alone.

    naisho run threshold-key
"""

from typing import Any

from pydantic import Field

from naisho.errors import InputError, nearest
from naisho.paillier import Ciphertext, PublicKey
from naisho.protocols.fixed import Fixed
from naisho.protocols.threshold import decryption, trustees
from naisho.protocols.threshold.trustees import TRUSTEE, Trust, Trustee, TrustParams
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Model, Party, Plan, Protocol, Request, Role, Score
from naisho.v1 import threshold_pb2 as pb

MEMBER = "member"


class Data(Model):
    """Each member's value in each round; or else their names alone, and each owner supplies its own."""

    values: dict[str, list[int | float]] | None = Field(None, min_length=1)
    members: tuple[str, ...] | None = Field(None, min_length=1)


class Params(Fixed, TrustParams):
    # The one member that learns the sums. Default: all do.
    to: str | None = None


class Settings(Fixed, Trust):
    to: str | None


def _audience(me: Party, settings: Settings) -> tuple[str, list[str]]:
    """Who adds and asks, and who else reads."""
    asker = settings.to or me.parties(MEMBER)[0]
    return asker, [] if settings.to else [name for name in me.parties(MEMBER) if name != asker]


async def member(me: Party, settings: Settings, key: PublicKey) -> PublicKey:
    asker, readers = _audience(me, settings)
    total = key.encrypt(settings.encode(await me.input()), bound=settings.limit)
    if me.name != asker:
        await me.send(asker, total)
        if readers:
            await me.output(settings.decode(await decryption.read(me, key, asker)), "sum")
        return key
    for name, sent in (await me.gather([name for name in me.parties(MEMBER) if name != asker], Ciphertext)).items():
        me.require(sent.is_integer_under(key) and sent.scalar and sent.limit == settings.limit, name, "an unfit value")
        total += sent
    await me.output(settings.decode(await decryption.ask(me, total, readers)), "sum")
    return key


async def trustee_setup(me: Party, settings: Settings) -> Trustee:
    return await trustees.take_office(me, settings, me.parties(MEMBER))


async def trustee(me: Party, settings: Settings, state: Trustee) -> Trustee:
    await decryption.answer(me, state.share, *_audience(me, settings))
    return state


def accept(settings: Settings, value: Any) -> Any:
    settings.encode(value)
    return value


def cast(request: Request) -> Cast:
    data, params = request.data, request.params
    if (data.values is None) == (data.members is None) or (data.members and not request.rounds):
        raise InputError("the scenario needs data.values; or else data.members and rounds")
    settings = Settings(bound=params.bound, decimals=params.decimals, to=params.to, **trustees.agreed(request))
    names, given = list(data.members or data.values), data.values or {}
    if params.to not in (None, *names):
        raise InputError(f'params.to is "{params.to}", which is no member; {nearest(params.to, names)}')
    rounds, inputs = request.rounds or max(1, *map(len, given.values())), {}
    for name, values in given.items():
        if len(values) < rounds:
            raise InputError(f"data.values.{name} has {len(values)} values, for {rounds} rounds")
        try:
            inputs[name] = {number: accept(settings, value) for number, value in enumerate(values[:rounds], 1)}
        except InputError as problem:
            raise InputError(f"a value of data.values.{name} {problem}") from None
    return Cast(trustees.roles(request, dict.fromkeys(names, MEMBER)), settings, inputs, rounds)


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    members = [name for name, role in history.roles.items() if role == MEMBER]
    sums = {
        number: settings.decode(sum(settings.encode(history.inputs[name][number]) for name in members))
        for number in range(1, history.rounds + 1)
    }
    return dict.fromkeys([settings.to] if settings.to else members, sums)


def score(settings: Settings, history: History) -> Score:
    reader, expected = next(iter(twin(settings, history, Random()).items()))
    sums = [history.outputs[reader][number] for number in expected]
    return Score({"last_sum": sums[-1], "in_the_clear": expected[history.rounds]}, {"sum": sums})


def cost(settings: Settings, plan: Plan) -> Cost:
    members, count = len(plan.roles[MEMBER]), len(plan.roles[TRUSTEE])
    messages = members + count + count * (1 if settings.to else members)
    return Cost(messages, messages, 2000 * members + 16 * plan.key_bits * count, besides=trustees.cost(settings, plan))


def disclosures(settings: Settings) -> list[Disclosure]:
    return [
        Disclosure((MEMBER,), f"nothing, except that {settings.to} gets each sum" if settings.to else "each sum"),
        Disclosure((TRUSTEE,), "nothing" if settings.to else "nothing alone; with a member, each sum"),
        *trustees.disclosures(settings),
        Disclosure((), "the parties' names, the settings, and counts of messages and bytes"),
    ]


PROTOCOL = Protocol(
    summary="Trustees make a key that nobody holds, and decrypt the members' sums with it",
    version=1,
    roles={
        MEMBER: Role(member, trustees.learn_key, accept=accept),
        TRUSTEE: Role(trustee, trustee_setup, trustees.leave_office, inherits=True, apart=True),
    },
    schema=[pb.DESCRIPTOR],
    data=Data,
    params=Params,
    settings=Settings,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
    cost=cost,
)
