"""Writing files so that a crash loses nothing and nothing is overwritten by accident."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from naisho.errors import InputError


def create(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a new file, whole or not at all."""
    with _draft(path, content, private) as draft:
        try:
            os.link(draft, path)
        except FileExistsError:
            raise InputError(f"{path} exists already; it was left as it is") from None
    sync_folder(path.parent)


def replace(path: Path, content: bytes, *, private: bool = False) -> None:
    """Swap a file's content in one step."""
    with _draft(path, content, private) as draft:
        draft.replace(path)


def refuse_existing(path: Path | None) -> None:
    """For a folder that is to be filled: it may be there already only if it is empty."""
    if path and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists already, and nothing is overwritten; choose another folder")


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _draft(path: Path, content: bytes, private: bool) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o600 if private else 0o644)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
