"""Parties who will not share their data learn from it together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from naisho.errors import NaishoError

if TYPE_CHECKING:
    from naisho.runner import check, replay, resume, run, status, stop, submit, trust

__all__ = ["NaishoError", "check", "replay", "resume", "run", "status", "stop", "submit", "trust"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `naisho --help` and `naisho.paillier` do not pay for gRPC.
    if name in __all__:
        return getattr(import_module("naisho.runner"), name)
    raise AttributeError(f"module 'naisho' has no attribute {name!r}")
