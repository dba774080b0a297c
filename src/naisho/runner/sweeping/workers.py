"""Playing trials side by side: in processes on this machine, or on a Dask cluster."""

import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

from naisho.errors import InputError, NaishoError, RunError
from naisho.runner.sweeping.trials import Outcome, Trial, play

CONNECT_SECONDS = 10

Played = Generator[tuple[Trial, Outcome | NaishoError], None, None]

# A Dask worker may have several threads, and a trial's seconds would then include another's.
_one_at_a_time = threading.Lock()


def locally(trials: Sequence[Trial], jobs: int | None) -> Played:
    import joblib  # type: ignore[import-untyped]

    count = min(jobs or joblib.cpu_count(), len(trials))
    if count == 1:
        yield from map(_attempt, trials)
        return
    # A worker that is interrupted cannot remove its trial's folder, which holds every input.
    with tempfile.TemporaryDirectory(prefix="naisho-sweep-") as scratch, warnings.catch_warnings(), _blaming_workers():
        parallel = joblib.Parallel(count, return_as="generator_unordered", initializer=_prepare, initargs=(scratch,))
        # Its advice on the tasks that an interruption cancels.
        warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")
        yield from parallel(map(joblib.delayed(_attempt), trials))


def on_dask(trials: Sequence[Trial], address: str) -> Played:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("a Dask cluster needs the optional extra: pip install 'naisho[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client, _blaming_workers():
        futures = client.map(_attempt, trials, pure=False)
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()


@contextmanager
def _blaming_workers() -> Iterator[None]:
    """A trial returns its own failure, so any other is that of a worker: out of memory, say, or without naisho."""
    try:
        yield
    except Exception as error:
        raise RunError(f"a worker failed: {error!r}") from error


def _prepare(scratch: str) -> None:
    tempfile.tempdir = scratch
    # The other cores have workers of their own, and Ctrl-C is the caller's to answer.
    os.environ["NAISHO_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _attempt(trial: Trial) -> tuple[Trial, Outcome | NaishoError]:
    try:
        with _one_at_a_time:
            return trial, play(trial)
    except NaishoError as error:
        return trial, error
