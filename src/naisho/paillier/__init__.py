"""Paillier and Damgård–Jurik encryption of vectors.

>>> key = generate_key(2048)
>>> c = key.public.encrypt([3, -4, 5])
>>> key.decrypt(2 * c + c)
[9, -12, 15]
"""

from naisho.paillier import threshold
from naisho.paillier.ciphertext import Ciphertext, concatenate
from naisho.paillier.encoding import MASK_BITS, Plain, Shares
from naisho.paillier.keys import PrivateKey, PublicKey, Sharing, ciphertext_of, generate_key
from naisho.paillier.packing import Packed, capacity, in_slots, pack
from naisho.paillier.storage import load, save
from naisho.paillier.threshold import KeyShare

__all__ = [
    "MASK_BITS",
    "Ciphertext",
    "KeyShare",
    "Packed",
    "Plain",
    "PrivateKey",
    "PublicKey",
    "Shares",
    "Sharing",
    "capacity",
    "ciphertext_of",
    "concatenate",
    "generate_key",
    "in_slots",
    "load",
    "pack",
    "save",
    "threshold",
]
