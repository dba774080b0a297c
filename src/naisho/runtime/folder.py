"""A host's folder, which only its owner may read."""

from __future__ import annotations

import fcntl
import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from pydantic import ValidationError

from naisho import files
from naisho.errors import InputError
from naisho.randomness import SEED_BYTES
from naisho.runtime.identity import Card, Identity, Roster
from naisho.runtime.plan import Model, Plan

M = TypeVar("M", bound=Model)


class Agreement(Model):
    """What a host's owner approves: the plan, and who speaks for each host."""

    format: int = 1
    plan: Plan
    roster: Roster


@dataclass(frozen=True)
class Folder:
    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def install(self, identity: Identity) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        files.create(self / "identity.key", identity.private_pem, private=True)
        write_model(self / "card.json", identity.card)

    def identity(self) -> Identity:
        return Identity(read_model(self / "card.json", Card), (self / "identity.key").read_bytes())

    def agreement(self) -> Agreement:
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
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(f"another process is running the host in {self.path}") from None
        return file


def write_model(path: Path, model: Model) -> None:
    files.create(path, model.model_dump_json(indent=1).encode() + b"\n")


def read_model(path: Path, kind: type[M]) -> M:
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is not a valid {kind.__name__.lower()}: {where} {first['msg']}") from None
