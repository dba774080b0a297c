"""Imports once what every host needs, then forks a process for each. See `processes`."""

import asyncio
import gc
import json
import logging
import os
import signal
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

from naisho.errors import NaishoError
from naisho.paillier import arithmetic
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.protocol import protocol_of
from naisho.runtime.stage import notes
from naisho.runtime.transports.service import Service

# After one host fails, the others have this long to hear why and exit by themselves.
PARTING_SECONDS = 3


def main(failures: int, transcript: Path, folders: list[Folder]) -> int:
    plan = folders[0].agreement().plan
    protocol_of(plan).settings.model_validate(plan.settings)
    # Compiles the arithmetic for keys of this size, and for their factors.
    for bits in (plan.key_bits, plan.key_bits // 2):
        arithmetic.ring((1 << bits) - 1, 2)
    gc.freeze()
    hosts: dict[int, Folder] = {}
    # Forking is safe here because gRPC has been imported but not started.
    for folder in folders:
        if (pid := os.fork()) == 0:
            _serve(folder, transcript, failures)
        hosts[pid] = folder

    def end_all(*_: object) -> None:
        for pid in hosts:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    signal.signal(signal.SIGTERM, end_all)
    signal.signal(signal.SIGALRM, end_all)
    failed = False
    while hosts:
        pid, ending = os.wait()
        folder, status = hosts.pop(pid), os.waitstatus_to_exitcode(ending)
        if status < 0:
            _tell(failures, f"the process of {folder.path.name} was ended by {signal.Signals(-status).name}")
            end_all()
        elif status and not failed:
            signal.alarm(PARTING_SECONDS)
        failed = failed or status != 0
    return int(failed)


def _serve(folder: Folder, transcript: Path, failures: int) -> NoReturn:
    status = 1
    try:
        threading.Thread(target=_exit_with_caller, daemon=True).start()
        with closing(Host(folder, transcript=transcript)) as host:
            service = Service(host, host.identity.card.address)
            service.on_failure = lambda cause: _tell(failures, cause)
            asyncio.run(service.run())
        status = 0
    except Exception as error:
        _tell(
            failures,
            str(error) if isinstance(error, NaishoError) else f"{folder.path.name} failed: {error!r}",
        )
    finally:
        sys.stdout.flush()
        os._exit(status)


def _exit_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _tell(failures: int, cause: str) -> None:
    os.write(failures, json.dumps(cause).encode() + b"\n")


if __name__ == "__main__":
    notes.setLevel(int(sys.argv[3]))
    notes.addHandler(logging.StreamHandler())
    sys.exit(main(int(sys.argv[1]), Path(sys.argv[2]), [Folder(Path(path)) for path in sys.argv[4:]]))
