"""A scenario over seeds and a grid. Each finished trial is a file, so a sweep can be resumed or extended."""

from naisho.runner.sweeping.sweeps import Sweep, parse_axis, sweep

__all__ = ["Sweep", "parse_axis", "sweep"]
