"""Cutting journals down to their last checkpoint. What came before can then no longer be replayed."""

import os
from os import PathLike
from pathlib import Path

from naisho import files
from naisho.errors import InputError
from naisho.runner.record import PublicRecord
from naisho.runtime import journal
from naisho.runtime.folder import Folder, read_model
from naisho.runtime.stage import BOOKMARK, Bookmark


def prune(run: str | PathLike[str]) -> int:
    """Prune one host's journal, or all of a run's that are here. Returns the bytes that were freed."""
    path = Path(run)
    hosts = [path] if (path / "journal").exists() else [path / "parties" / h for h in PublicRecord(path).plan.hosts]
    folders = [Folder(host) for host in hosts if (host / "journal").exists()]
    if not folders:
        raise InputError(f"{path} holds no journal")
    for folder in folders:
        if folder.agreement().plan.simulation and not (folder.path.parents[1] / "outputs.csv").exists():
            raise InputError("a simulation's results are made from its whole journals; finish it first")
    return sum(map(_prune, folders))


def _prune(folder: Folder) -> int:
    path = folder / "journal"
    with folder.lock():
        if not (folder / BOOKMARK).exists():
            return 0
        mark, size = read_model(folder / BOOKMARK, Bookmark), path.stat().st_size
        results = folder / "output.csv"
        if not results.exists() or results.stat().st_size < mark.output_offset:
            raise InputError(f"{results} has lost rows, which only the whole journal holds; nothing of it was pruned")
        with results.open("rb") as output:
            os.fsync(output.fileno())
        content = journal.pruned(path, mark.position, mark.round, mark.output_offset)
        # The bookmark points into the old file. Without it, a restart begins where either file does.
        (folder / BOOKMARK).unlink()
        files.sync_folder(folder.path)
        files.replace(path, content, private=True)
    return size - len(content)
