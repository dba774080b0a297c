"""A run on this machine: a simulation, in which one person holds every input."""

import socket
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

from naisho import files
from naisho.errors import InputError, NaishoError
from naisho.files import refuse_existing
from naisho.progress import Progress
from naisho.randomness import derive
from naisho.runner import planning, processes, results
from naisho.runner.layout import THROWAWAY_DAYS, lay_out
from naisho.runner.record import PublicRecord
from naisho.runner.results import Result
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.identity import Identity
from naisho.runtime.journal import Reader
from naisho.runtime.protocol import protocol_of
from naisho.runtime.transcript import NAME, Transcript
from naisho.runtime.transports.memory import run_in_memory

LOOPBACK = "127.0.0.1"


def run(
    scenario: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    transport: str = "grpc",
    seed: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run a scenario into a new folder. A `seed` makes the run repeatable, and so not private."""
    _check_transport(transport)
    draft = planning.draft(scenario, overrides, seed=seed)
    if draft.plan.opening or not draft.cast.inputs:
        raise InputError(f"{draft.path.name} leaves the inputs to their owners; see naisho deploy and naisho propose")
    path = Path(out) if out is not None else _default_folder(draft.path.stem)
    refuse_existing(path)
    with ExitStack() as held:
        first = draft.scenario.port if transport == "grpc" else None
        ports = [reserve_port(held, first + at if first else 0) for at in range(len(draft.plan.hosts))]
        identities = [
            Identity.generate(host, f"{LOOPBACK}:{port}", THROWAWAY_DAYS)
            for host, port in zip(draft.plan.hosts, ports, strict=True)
        ]
        agreement = lay_out(draft, {path / "parties" / identity.card.host: identity for identity in identities})
        if seed is not None:
            for host in draft.plan.hosts:
                files.create(path / "parties" / host / "seed", derive(b"", "not private", seed), private=True)
        Transcript.create(path / NAME, agreement)
        return _play(path, transport, progress)


def resume(run: str | PathLike[str], *, transport: str = "grpc", progress: Progress | None = None) -> Result:
    """Go on with a local run that was interrupted. It ends as it would have without the break."""
    _check_transport(transport)
    return _play(Path(run), transport, progress)


def reserve_port(held: ExitStack, port: int) -> int:
    """A free port on loopback; any, if `port` is 0."""
    reservation = held.enter_context(socket.socket())
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        reservation.bind((LOOPBACK, port))
    except (OSError, OverflowError):
        raise InputError(f"port {port} is in use or not available; set another port, or none") from None
    port = int(reservation.getsockname()[1])
    # Linux lets a host listen on a port that is bound here, and meanwhile hands it to nobody else.
    if sys.platform != "linux":
        reservation.close()
    return port


def _play(path: Path, transport: str, progress: Progress | None) -> Result:
    record = PublicRecord(path)
    plan = record.plan
    if not plan.simulation:
        raise InputError(f"{path} is a deployment; start each host again with naisho party")
    # Refuses code that is not trusted, before any host is handed that trust.
    protocol_of(plan)
    folders = {host: Folder(path / "parties" / host) for host in plan.hosts}
    if record.signatures is not None and any(Reader(folder / "journal").gap for folder in folders.values()):
        raise InputError(f"{path} is complete and has been pruned; its results stand as they are")
    for folder in folders.values():
        if not folder.path.is_dir():
            raise InputError(f"{folder.path} is missing, so this run cannot go on here")
        folder.lock().close()
    next_look = 0.0

    def watch() -> None:
        nonlocal next_look
        if progress and time.monotonic() >= next_look:
            next_look = time.monotonic() + 0.1
            record.refresh()
            progress(record.rounds_played, plan.rounds)

    try:
        if record.signatures is not None:
            pass
        elif transport == "grpc":
            processes.run_hosts(list(folders.values()), path / NAME, watch, plan.code)
        else:
            with ExitStack() as opened:
                hosts = {
                    name: opened.enter_context(closing(Host(folder, durable=False, transcript=path / NAME)))
                    for name, folder in folders.items()
                }
                run_in_memory(hosts, watch)
    except (NaishoError, KeyboardInterrupt) as error:
        results.write(path, str(error) or "interrupted")
        error.add_note(f"what was played is kept in {path}")
        raise
    next_look = 0
    watch()
    return results.write(path)


def _check_transport(transport: str) -> None:
    if transport not in ("grpc", "memory"):
        raise InputError(f'the transport is "grpc" or "memory", not "{transport}"')


def _default_folder(name: str) -> Path:
    stem = Path("runs") / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    path, number = stem, 1
    while path.exists():
        number += 1
        path = stem.with_name(f"{stem.name}-{number}")
    return path
