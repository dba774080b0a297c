"""Sharing a long vector out among the cores. Both back ends release the GIL while they work."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

# Below this, waking another thread costs more than it saves.
WORTH_NANOSECONDS = 400_000


@cache
def cores() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(os.environ.get("NAISHO_THREADS") or available))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores() - 1, "naisho-arithmetic")


os.register_at_fork(after_in_child=_pool.cache_clear)


def share_out(work: Callable[[int, int], None], count: int, nanoseconds_each: int, group: int = 1) -> None:
    """Call `work(start, stop)` over 0 .. count, in parts that are multiples of `group`."""
    groups = -(-count // group)
    parts = min(cores(), groups, count * nanoseconds_each // WORTH_NANOSECONDS)
    if parts < 2:
        if count:
            work(0, count)
        return
    size = -(-groups // parts) * group
    others = [_pool().submit(work, start, min(count, start + size)) for start in range(size, count, size)]
    try:
        work(0, size)
    finally:
        for other in others:
            other.result()
