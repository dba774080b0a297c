"""The one seam between the cryptography and its arithmetic."""

from naisho.paillier.arithmetic.gmp import GmpRing
from naisho.paillier.arithmetic.ring import Indices, Residues, Ring

__all__ = ["Indices", "Residues", "Ring", "ring"]


def ring(base: int, power: int) -> Ring:
    """The integers modulo base^power, for an odd base."""
    return GmpRing(base, power)
