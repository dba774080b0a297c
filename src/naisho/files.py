"""Writing files so that a crash loses nothing and nothing is overwritten by accident."""

import os
import tempfile
from pathlib import Path

from naisho.errors import InputError


def create(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a new file, whole or not at all."""
    draft = _draft(path, content, private)
    try:
        os.link(draft, path)
    except FileExistsError:
        raise InputError(f"{path} exists already; it was left as it is") from None
    finally:
        draft.unlink()
    sync_folder(path.parent)


def replace(path: Path, content: bytes, *, private: bool = False) -> None:
    """Swap a file's content in one step."""
    _draft(path, content, private).replace(path)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _draft(path: Path, content: bytes, private: bool) -> Path:
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        os.fchmod(file.fileno(), 0o600 if private else 0o644)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return Path(file.name)
