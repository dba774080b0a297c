"""Differential privacy as protocols: an owner who answers an analyst, and members who trust no curator."""
