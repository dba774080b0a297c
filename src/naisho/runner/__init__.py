"""Scenarios in, run folders out."""

from naisho.runner.checking import Check, check
from naisho.runner.local import resume, run
from naisho.runner.results import Result
from naisho.runner.verification import Verdict, replay

__all__ = ["Check", "Result", "Verdict", "check", "replay", "resume", "run"]
