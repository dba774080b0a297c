"""Protocols, and the building blocks that they share."""
