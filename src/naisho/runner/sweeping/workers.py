"""Playing trials side by side: in processes on this machine, or on a Dask cluster."""

import os
import threading
from collections.abc import Generator, Sequence

from naisho.errors import InputError, NaishoError
from naisho.runner.sweeping.trials import Outcome, Trial, play

CONNECT_SECONDS = 10

Played = Generator[tuple[Trial, Outcome | NaishoError], None, None]


def locally(trials: Sequence[Trial], jobs: int | None) -> Played:
    import joblib  # type: ignore[import-untyped]

    count = min(jobs or joblib.cpu_count(), len(trials))
    if count == 1:
        yield from map(_attempt, trials)
    else:
        parallel = joblib.Parallel(count, return_as="generator_unordered")
        yield from parallel(joblib.delayed(_attempt_on_one_core)(trial) for trial in trials)


def on_dask(trials: Sequence[Trial], address: str) -> Played:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("a Dask cluster needs the optional extra: pip install 'naisho[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        futures = client.map(_attempt_alone, trials, pure=False)
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()


def _attempt(trial: Trial) -> tuple[Trial, Outcome | NaishoError]:
    try:
        return trial, play(trial)
    except NaishoError as error:
        return trial, error


def _attempt_on_one_core(trial: Trial) -> tuple[Trial, Outcome | NaishoError]:
    os.environ["NAISHO_THREADS"] = "1"
    return _attempt(trial)


def _attempt_alone(trial: Trial) -> tuple[Trial, Outcome | NaishoError]:
    # The parties of one process share their keys' tables, which only one thread may build.
    with _one_at_a_time:
        return _attempt(trial)


_one_at_a_time = threading.Lock()
