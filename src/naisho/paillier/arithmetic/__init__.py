"""The one seam between the cryptography and its arithmetic."""

import os

from naisho.paillier.arithmetic.gmp import GmpRing
from naisho.paillier.arithmetic.ring import Indices, Residues, Ring

__all__ = ["Indices", "Residues", "Ring", "ring"]


def ring(base: int, power: int) -> Ring:
    """The integers modulo base^power, for an odd base, on the quickest back end that this machine has."""
    if os.environ.get("NAISHO_ARITHMETIC") != "gmp":
        from naisho.paillier.arithmetic import vector

        if vector.has_ifma() and vector.limbs_for(base, power) <= vector.MAX_LIMBS:
            return vector.VectorRing(base, power)
    return GmpRing(base, power)
