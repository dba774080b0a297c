"""A host's folder, which only its owner may read."""

from __future__ import annotations

import fcntl
import os
import time
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import IO, Literal, TypeVar

from pydantic import ValidationError, model_validator

from naisho import files
from naisho.errors import InputError
from naisho.randomness import SEED_BYTES
from naisho.runtime.identity import Card, Identity, Roster
from naisho.runtime.plan import Model, Plan

M = TypeVar("M", bound=Model)

MAX_FILE_BYTES = 64 << 20


class Agreement(Model):
    """What a host's owner approves: the plan, and who speaks for each host."""

    format: Literal[1] = 1
    plan: Plan
    roster: Roster

    @model_validator(mode="after")
    def _one_card_for_each_host(self) -> Agreement:
        cards = self.roster.cards
        for host in {*self.plan.hosts, *self.roster.by_host}:
            count, wanted = sum(card.host == host for card in cards), int(host in self.plan.hosts)
            if count != wanted:
                raise ValueError(f"{host} has {count} cards in the roster, and the scenario needs {wanted}")
        for what in ("certificate", "address"):
            if len({getattr(card, what) for card in cards}) < len(cards):
                raise ValueError(f"two hosts have the same {what}")
        return self

    @cached_property
    def digest(self) -> str:
        return sha256(self.model_dump_json().encode()).hexdigest()


@dataclass(frozen=True)
class Folder:
    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def public(self) -> Path:
        """Where a deployment's runner keeps the files that anyone may see."""
        return self / "public"

    def install(self, identity: Identity) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        files.create(self / "identity.key", identity.private_pem, private=True)
        write_model(self / "card.json", identity.card)

    def identity(self) -> Identity:
        return Identity(read_model(self / "card.json", Card), (self / "identity.key").read_bytes())

    def agreement(self) -> Agreement:
        if (self / "card.json").exists() and not (self / "agreement.json").exists():
            raise InputError(f"{self.path} has approved no scenario yet; see naisho approve")
        return read_model(self / "agreement.json", Agreement)

    def seed(self) -> bytes:
        """The host's secret seed, taken from the operating system before its journal begins."""
        path = self / "seed"
        if not path.exists() and not (self / "journal").exists():
            files.create(path, os.urandom(SEED_BYTES), private=True)
        if not path.exists() or len(seed := path.read_bytes()) != SEED_BYTES:
            raise InputError(f"{path} is missing or damaged, and the journal is of no use without it")
        return seed

    def lock(self) -> IO[bytes]:
        """Held until closed, or until the process ends."""
        file = (self / "lock").open("ab")
        # `is_running` holds the lock for a moment too.
        for _ in range(10):
            if _locks(file):
                return file
            time.sleep(0.05)
        file.close()
        raise InputError(f"another process is running the host in {self.path}")

    def is_running(self) -> bool:
        with (self / "lock").open("ab") as file:
            return not _locks(file)


def _locks(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_model(path: Path, model: Model) -> None:
    files.create(path, model.model_dump_json(indent=1).encode() + b"\n")


def read_model(path: Path, kind: type[M]) -> M:
    try:
        with path.open("rb") as file:
            return kind.model_validate_json(file.read(MAX_FILE_BYTES))
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is not a valid {kind.__name__.lower()}: {where} {first['msg']}") from None
