"""Paillier and Damgård–Jurik encryption of vectors.

>>> key = generate_key(2048)
>>> c = key.public.encrypt([3, -4, 5])
>>> key.decrypt(2 * c + c)
[9, -12, 15]
"""

from naisho.paillier.ciphertext import Ciphertext, concatenate
from naisho.paillier.encoding import Plain, Shares
from naisho.paillier.keys import PrivateKey, PublicKey, generate_key
from naisho.paillier.packing import Packed, pack
from naisho.paillier.storage import load, save

__all__ = [
    "Ciphertext",
    "Packed",
    "Plain",
    "PrivateKey",
    "PublicKey",
    "Shares",
    "concatenate",
    "generate_key",
    "load",
    "pack",
    "save",
]
