"""Parties who will not share their data learn from it together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from naisho.errors import NaishoError

if TYPE_CHECKING:
    from naisho.report.page import write_report
    from naisho.runner import check, prune, replay, resume, run, status, stop, submit, submit_table, trust
    from naisho.runner.sweeping import sweep

__all__ = [
    "NaishoError",
    "check",
    "prune",
    "replay",
    "resume",
    "run",
    "status",
    "stop",
    "submit",
    "submit_table",
    "sweep",
    "trust",
    "write_report",
]

_HOMES = {"sweep": "naisho.runner.sweeping", "write_report": "naisho.report.page"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `naisho --help` and `naisho.paillier` do not pay for gRPC.
    if name in __all__:
        return getattr(import_module(_HOMES.get(name, "naisho.runner")), name)
    raise AttributeError(f"module 'naisho' has no attribute {name!r}")
