"""The plan: all that is public about a run. Every host holds the same one."""

import re
from collections import defaultdict
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from naisho.paillier.keys import MAX_BITS, MIN_BITS

RUNNER = "runner"

# A host's name is also a folder's and a container's.
HostName = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9-]{0,50}[a-z0-9])?$")]


def _seconds(value: Any) -> Any:
    if isinstance(value, str):
        if not (match := re.fullmatch(r"([\d.]+) ?([smhd])", value)):
            raise ValueError('write a time as seconds, or like "90s", "30m", "2h" or "1d"')
        return float(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]
    return value


Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]


class Model(BaseModel):
    """Checked, unchanging settings, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Seat(Model):
    role: str
    host: HostName


class Opening(Model):
    """In a live run, a round begins once `quorum` of these parties hold their input for it."""

    parties: tuple[str, ...]
    quorum: int


class Predecessor(Model):
    """The run that this one follows. Each heir's last output there is its input for round 0 here."""

    run: str
    # Of that run and all before it.
    rounds: int
    heirs: tuple[str, ...]


class Code(Model):
    """A protocol that is not naisho's own: its files, or else the digest of the installed package that holds it."""

    module: str = Field(pattern=r"^[\w-]+(\.[\w-]+)*$")
    attribute: str = Field(pattern=r"^\w+$")
    sources: dict[Annotated[str, Field(pattern=r"^([\w-]+/)*[\w-]+\.(py|proto)$")], str] = Field(default_factory=dict)
    # The .proto files among them, compiled: a FileDescriptorSet in base 64.
    descriptors: str = Field(default="", pattern=r"^[A-Za-z0-9+/=]*$")
    installed: str = ""

    @property
    def digest(self) -> str:
        return sha256(self.model_dump_json().encode()).hexdigest()

    @model_validator(mode="after")
    def _carried_or_installed(self) -> Self:
        if bool(self.sources) == bool(self.installed):
            raise ValueError("code has either sources or the digest of a package")
        return self


class Plan(Model):
    run: str
    protocol: str
    version: int
    code: Code | None = None
    settings: dict[str, Any]
    parties: dict[str, Seat]
    # None: until a host's owner stops the run.
    rounds: int | None = Field(ge=1, le=10**9)
    opening: Opening | None = None
    follows: Predecessor | None = None
    key_bits: int = Field(ge=MIN_BITS, le=MAX_BITS)
    # Seconds that a host may stay out of reach before the run ends.
    patience: float
    # One person holds every input and every folder.
    simulation: bool
    # The parties' seeds follow from a number that the user gave, so nothing is private.
    seeded: bool = False
    # As the protocol declares them.
    pooled: tuple[str, ...] = ()
    secret_traffic: bool = False

    @property
    def hides_traffic(self) -> bool:
        return self.secret_traffic and not self.simulation

    @cached_property
    def speakers(self) -> dict[str, str]:
        """Who plays for each party: itself or, in a pooled role, the first of that role on its host."""
        firsts: dict[tuple[str, str], str] = {}
        return {
            name: firsts.setdefault((seat.role, seat.host), name) if seat.role in self.pooled else name
            for name, seat in self.parties.items()
        }

    @cached_property
    def members(self) -> dict[str, tuple[str, ...]]:
        """The parties that each speaker plays for."""
        return _grouped(self.speakers)

    def players(self, host: str) -> list[str]:
        return [name for name in self.hosts[host] if name in self.members]

    @cached_property
    def hosts(self) -> dict[str, tuple[str, ...]]:
        """The parties of each host. The runner is a host even if it has none."""
        return {RUNNER: ()} | _grouped({name: seat.host for name, seat in self.parties.items()})

    @cached_property
    def roles(self) -> dict[str, tuple[str, ...]]:
        return _grouped({name: seat.role for name, seat in self.parties.items()})


def _grouped(group_of: dict[str, str]) -> dict[str, tuple[str, ...]]:
    groups = defaultdict(list)
    for name, group in group_of.items():
        groups[group].append(name)
    return {group: tuple(names) for group, names in groups.items()}
