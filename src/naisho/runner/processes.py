"""Starting the hosts of a local run as processes, and seeing that none outlives it.

The caller starts one nursery, which forks the hosts. All of them watch a pipe from the caller, and exit
when it closes, so even a caller that is killed leaves none behind. The caller itself never starts gRPC,
and needs no event loop, which lets it run inside a notebook's.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from naisho.errors import RunError
from naisho.runtime.code import trust
from naisho.runtime.folder import Folder
from naisho.runtime.plan import Code
from naisho.runtime.stage import notes


def run_hosts(folders: Sequence[Folder], transcript: Path, watch: Callable[[], None], code: Code | None) -> None:
    # The search path is passed on so that the hosts find a user's own protocol where the caller did.
    environment = {"GRPC_VERBOSITY": "NONE", **os.environ}
    environment |= {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
        **trust.environment(code),
    }
    with tempfile.TemporaryFile("a+") as failures:
        command = [
            sys.executable,
            "-P",
            "-m",
            "naisho.runner.nursery",
            str(failures.fileno()),
            str(transcript),
            str(notes.getEffectiveLevel()),
        ]
        with subprocess.Popen(
            [*command, *(str(folder.path) for folder in folders)],
            stdin=subprocess.PIPE,
            pass_fds=[failures.fileno()],
            env=environment,
            start_new_session=True,
        ) as nursery:
            try:
                while nursery.returncode is None:
                    watch()
                    with suppress(subprocess.TimeoutExpired):
                        nursery.wait(0.05)
            finally:
                if nursery.returncode is None:
                    nursery.terminate()
                elif nursery.returncode < 0:
                    with suppress(ProcessLookupError):
                        os.killpg(nursery.pid, signal.SIGKILL)
        if nursery.returncode:
            failures.seek(0)
            first = failures.readline()
            raise RunError(json.loads(first) if first else f"the hosts ended with status {nursery.returncode}")
