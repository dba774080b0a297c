"""Keys, ciphertexts and shares as protobuf messages and as files."""

from collections.abc import Callable
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError

from naisho import files
from naisho.errors import InputError
from naisho.paillier.ciphertext import Ciphertext
from naisho.paillier.encoding import MAX_PRECISION, Shares
from naisho.paillier.keys import PrivateKey, PublicKey, Sharing
from naisho.paillier.packing import Packed
from naisho.paillier.threshold import KeyShare
from naisho.v1 import paillier_pb2 as pb

FORMAT = 1

Stored: TypeAlias = PublicKey | PrivateKey | KeyShare | Ciphertext | Packed | Shares
_FIELDS = {
    PrivateKey: "private_key",
    KeyShare: "key_share",
    Ciphertext: "ciphertext",
    Packed: "packed",
    Shares: "shares",
}


def save(item: Stored, path: str | PathLike[str]) -> None:
    """Write a new file. A ciphertext is sealed, and stored with its public key."""
    record = pb.PaillierFile(format=FORMAT)
    if key := key_of(item):
        record.public_key.CopyFrom(to_message(key))
    if not isinstance(item, PublicKey):
        getattr(record, _FIELDS[type(item)]).CopyFrom(to_message(item))
    body = record.SerializeToString()
    files.create(Path(path), body + sha256(body).digest(), private=isinstance(item, PrivateKey | KeyShare | Shares))


def load(path: str | PathLike[str]) -> Any:
    content = Path(path).read_bytes()
    body, checksum = content[:-32], content[-32:]
    try:
        if sha256(body).digest() != checksum:
            raise DecodeError
        record = pb.PaillierFile.FromString(body)
    except DecodeError:
        raise InputError(f"{path} is damaged, or was not written by paillier.save") from None
    if record.format != FORMAT:
        raise InputError(f"{path} has format {record.format}; this release reads format {FORMAT}")
    item = getattr(record, record.WhichOneof("content") or "public_key")
    return from_message(item, lambda _: _public_key(record.public_key))


def key_of(item: Stored) -> PublicKey | None:
    match item:
        case PublicKey():
            return item
        case PrivateKey() | KeyShare():
            return item.public
        case Ciphertext():
            return item.key
        case Packed():
            return item.ciphertext.key
    return None


def to_message(item: Stored) -> Any:
    """The protobuf form. Ciphertexts are sealed on the way."""
    match item:
        case PublicKey():
            sharing = vars(item.sharing) | {"theta": _natural(item.sharing.theta)} if item.sharing else None
            return pb.PublicKey(n=_natural(item.n), s=item.s, h=_natural(item.h or 0), sharing=sharing)
        case KeyShare():
            return pb.KeyShare(public=to_message(item.public), index=item.index, value=_natural(item.value))
        case PrivateKey():
            return pb.PrivateKey(public=to_message(item.public), p=_natural(item.p), q=_natural(item.q))
        case Packed():
            return pb.Packed(ciphertext=to_message(item.ciphertext), count=item.count, bound=_natural(item.limit))
        case Shares():
            values = _joined(list(item.integers), item.modulus)
            modulus = _natural(item.modulus)
            return pb.Shares(modulus=modulus, values=values, precision=item.precision, scalar=item.scalar)
    return pb.Ciphertext(
        key=item.key.fingerprint,
        residues=_joined(item.export(), item.key.ring.modulus),
        bound=None if item.limit is None else _natural(item.limit),
        precision=item.precision,
        scalar=item.scalar,
        foreign=item.foreign,
    )


def from_message(message: Any, find_key: Callable[[str], PublicKey]) -> Any:
    """The checked object. `find_key` gives the public key that has a fingerprint."""
    match message:
        case pb.PublicKey():
            return _public_key(message)
        case pb.KeyShare():
            return KeyShare(_public_key(message.public), message.index, int.from_bytes(message.value))
        case pb.PrivateKey():
            return PrivateKey(_public_key(message.public), int.from_bytes(message.p), int.from_bytes(message.q))
        case pb.Packed():
            ciphertext = from_message(message.ciphertext, find_key)
            return Packed(ciphertext, message.count, int.from_bytes(message.bound))
        case pb.Shares():
            modulus = int.from_bytes(message.modulus)
            values = _split(message.values, modulus, message)
            if max(values, default=0) >= modulus:
                raise InputError("a share is not below its modulus")
            return Shares(modulus, tuple(values), message.precision, message.scalar)
    key = find_key(message.key)
    limit = int.from_bytes(message.bound) if message.HasField("bound") else None
    key.admit(limit, "this ciphertext")
    residues = key.residues_from(_split(message.residues, key.ring.modulus, message))
    return Ciphertext(key, residues, limit, message.precision, message.scalar, message.foreign or not key.h)


def _public_key(message: pb.PublicKey) -> PublicKey:
    given, sharing = message.sharing, None
    if message.HasField("sharing"):
        sharing = Sharing(given.trustees, given.threshold, int.from_bytes(given.theta), given.dealt)
    return PublicKey(int.from_bytes(message.n), message.s, int.from_bytes(message.h) or None, sharing)


def _width(value: int) -> int:
    return (value.bit_length() + 7) // 8


def _natural(value: int) -> bytes:
    return value.to_bytes(_width(value))


def _joined(values: list[int], modulus: int) -> bytes:
    width = _width(modulus)
    return b"".join([value.to_bytes(width) for value in values])


def _split(joined: bytes, modulus: int, form: pb.Shares | pb.Ciphertext) -> list[int]:
    width = _width(modulus)
    if not width or len(joined) % width or (form.scalar and len(joined) != width):
        raise InputError("a vector's length does not fit its modulus")
    if form.precision > MAX_PRECISION:
        raise InputError(f"a precision exceeds {MAX_PRECISION} bits")
    return [int.from_bytes(joined[start : start + width]) for start in range(0, len(joined), width)]
