"""Scenarios in, run folders out."""

from naisho.runner.checking import Check, check
from naisho.runner.local import resume, run
from naisho.runner.operating import Status, status, stop, submit, submit_table
from naisho.runner.pruning import prune
from naisho.runner.results import Result
from naisho.runner.trusting import trust
from naisho.runner.verification import Verdict, replay

__all__ = [
    "Check",
    "Result",
    "Status",
    "Verdict",
    "check",
    "prune",
    "replay",
    "resume",
    "run",
    "status",
    "stop",
    "submit",
    "submit_table",
    "trust",
]
