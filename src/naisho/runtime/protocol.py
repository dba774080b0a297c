"""What a protocol declares, and how one is found by name."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import FileDescriptor

from naisho.errors import InputError, nearest
from naisho.paillier import PrivateKey
from naisho.randomness import Random
from naisho.runtime.code import gathering, importing, trust
from naisho.runtime.plan import Code, Model, Opening, Plan, Predecessor

ENTRY_POINTS = "naisho.protocols"

# For each party, its value in each round.
ByRound = Mapping[str, Mapping[int, Any]]


@dataclass(frozen=True)
class Role:
    """The coroutines of one kind of party.

    `setup(me, settings)` runs in round 0 and returns the state. `play(me, settings, state)` runs in every
    round and returns the next state. `finish(me, settings, state)` runs after the last. A role with no
    `setup` has no state, and is called without it.
    """

    play: Callable[..., Awaitable[Any]]
    setup: Callable[..., Awaitable[Any]] | None = None
    finish: Callable[..., Awaitable[Any]] | None = None
    # Checks a value that the party's owner supplies while the run goes on: (settings, value) → input.
    accept: Callable[[Any, Any], Any] | None = None
    # In a successor run, its input for round 0 is its main output from the closing round before.
    inherits: bool = False
    # Its inputs are public, so the runner hosts it unless the scenario says otherwise.
    public: bool = False
    # Each has a host to itself unless the scenario lists it, even where other parties are spread over a few.
    apart: bool = False
    # One coroutine plays all of a host's parties in this role, under the name of the first. See `Party.members`.
    pooled: bool = False
    # Its only input is for the set-up, round 0.
    input_once: bool = False
    # Makes inputs from an owner's own files: (settings, its parties, the files, a decimal mark) → their inputs.
    read: Callable[[Any, Sequence[str], Sequence[Path], str | None], ByRound] | None = None


@dataclass(frozen=True)
class Request:
    """A scenario's [data] and [params], the folder that its paths start from, and the rounds it asks for."""

    data: Any
    params: Any
    folder: Path
    rounds: int | None
    key_bits: int
    follows: Predecessor | None = None
    # The plan of that run.
    earlier: Plan | None = None


@dataclass(frozen=True)
class Cast:
    """Who takes part, under which public settings, with which private inputs."""

    roles: Mapping[str, str]
    settings: Model
    inputs: ByRound
    rounds: int | None = 1
    opening: Opening | None = None
    # In place of the protocol's, where the cost depends on the inputs.
    cost: "Callable[[Plan], Cost] | None" = None
    # What each run uses up for good, such as a privacy budget. A sweep is then refused.
    spends: str = ""


@dataclass(frozen=True)
class Disclosure:
    """What parties in these roles learn if they pool their views. No roles: anyone with the transcript."""

    roles: tuple[str, ...]
    learns: str
    # A run that puts these roles on one host is refused.
    forbidden: bool = False
    # A deployment that would disclose this is refused.
    simulation_only: bool = False


@dataclass(frozen=True)
class Cost:
    """Expected totals over all parties, for one round."""

    messages: float
    ciphertexts: float = 0
    # Multiplications modulo n².
    products: float = 0
    # Hosts work side by side, and not one after another.
    parallel: bool = False
    # What the set-up and the closing round add, once.
    besides: "Cost | None" = None
    # Bytes that are not ciphertexts, where there are many.
    octets: float = 0


@dataclass(frozen=True)
class View:
    """What a party has at hand when a caption words one of its messages."""

    # Its private keys, by their fingerprints.
    keys: Mapping[str, PrivateKey]
    # Of each class, the last message that it sent or received in this round.
    latest: Mapping[type, Any]


@dataclass(frozen=True)
class History:
    """Every party's inputs and outputs, as only a simulation has them."""

    roles: Mapping[str, str]
    rounds: int
    inputs: ByRound
    outputs: ByRound = field(default_factory=dict)


@dataclass(frozen=True)
class Score:
    result: dict[str, Any]
    # Further columns of rounds.csv.
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    summary: str
    # Rises with any change to what a role sends, draws or keeps.
    version: int
    roles: Mapping[str, Role]
    # The .proto files of its messages.
    schema: Sequence[FileDescriptor]
    data: type[Model]
    params: type[Model] = Model
    settings: type[Model] = Model
    cast: Callable[[Request], Cast]
    disclosures: Callable[[Any], Sequence[Disclosure]]
    # The same outputs, computed in the clear: (settings, history without outputs, random) → outputs.
    twin: Callable[[Any, History, Random], ByRound]
    score: Callable[[Any, History], Score] = lambda settings, history: Score({})
    # Further figures for sweeps, in expectation over the parties' draws. Replay does not verify them.
    expected: Callable[[Any, History, Random], Score] = lambda settings, history, random: Score({})
    cost: Callable[[Any, Plan], Cost] | None = None
    # The names that `Party.publish` may use, given the settings.
    figures: Callable[[Any], Sequence[str]] = lambda settings: ()
    # Who writes to whom is itself a secret. A deployment's runner then gets only the hosts' total counts.
    secret_traffic: bool = False
    # Wording for `naisho replay --round`: (settings, message, view) → text.
    captions: Mapping[type, Callable[[Any, Any, View], str]] = field(default_factory=dict)

    @property
    def pooled(self) -> tuple[str, ...]:
        return tuple(name for name, role in self.roles.items() if role.pooled)


@cache
def installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda e: e.name)}


def find_protocol(name: str, folder: Path) -> tuple[Protocol, Code | None]:
    """The protocol that a scenario in `folder` names, and its code unless it is naisho's own.

    Naming code in one's scenario is asking to run it, so it is trusted from now on.
    """
    entry = installed().get(name)
    is_path = set(name) & set(":./") or (folder / name / "__init__.py").is_file()
    code = _code_of(entry) if entry else gathering.gather(name, folder) if is_path else None
    if code:
        trust.grant(code)
    return _load(name, code), code


def load_protocol(name: str) -> Protocol:
    """An installed protocol by its name."""
    if name not in installed():
        raise InputError(f'there is no protocol "{name}"; {nearest(name, installed())}')
    try:
        return _checked(name, installed()[name].load())
    except (ImportError, AttributeError) as error:
        raise InputError(f'protocol "{name}" cannot be loaded: {error}') from error


def protocol_of(plan: Plan) -> Protocol:
    """The protocol of a plan, which may be anyone's: its code runs only if this machine's user trusts it."""
    if plan.code and not trust.is_granted(plan.code):
        raise InputError(
            f"{plan.protocol} brings code that you have not trusted ({plan.code.digest[:16]}); see naisho trust"
        )
    if not plan.code and plan.protocol in installed() and _code_of(installed()[plan.protocol]):
        raise InputError(f"this run names {plan.protocol} without the digest of its code")
    protocol = _load(plan.protocol, plan.code)
    if protocol.version != plan.version:
        raise InputError(
            f"this run needs version {plan.version} of {plan.protocol}, and version {protocol.version} is installed"
        )
    if (plan.pooled, plan.secret_traffic) != (protocol.pooled, protocol.secret_traffic):
        raise InputError(f"this plan does not treat roles and traffic as {plan.protocol} declares")
    return protocol


def _code_of(entry: EntryPoint) -> Code | None:
    if entry.module.partition(".")[0] == "naisho":
        return None
    return Code(module=entry.module, attribute=entry.attr, installed=gathering.installed_digest(entry.module))


def _load(name: str, code: Code | None) -> Protocol:
    return _checked(name, importing.load(code)) if code else load_protocol(name)


def _checked(name: str, protocol: object) -> Protocol:
    if not isinstance(protocol, Protocol):
        raise InputError(f'"{name}" is not a naisho.runtime.Protocol')
    return protocol
