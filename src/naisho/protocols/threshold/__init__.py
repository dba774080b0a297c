"""Paillier under a key that nobody holds: trustees make it together, and any t + 1 of them decrypt."""
