"""The one mapping between Python objects and protobuf messages.

A class marked with `@message(pb.X)` maps to X field by field. Repeated fields are tuples, `Integer` is
int, `Value` is any plain value, and the messages of paillier.proto are keys, ciphertexts and shares.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from operator import index
from typing import Any, TypeVar, dataclass_transform
from weakref import WeakValueDictionary

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from naisho.errors import InputError, ProtocolError
from naisho.paillier import Ciphertext, KeyShare, Packed, PrivateKey, PublicKey, Shares, storage
from naisho.v1 import paillier_pb2, value_pb2

T = TypeVar("T")

_PAILLIER = (PublicKey, PrivateKey, KeyShare, Ciphertext, Packed, Shares)
_schemas: dict[type, Any] = {kind: getattr(paillier_pb2, kind.__name__) for kind in _PAILLIER}
_classes: dict[str, type] = {schema.DESCRIPTOR.full_name: kind for kind, schema in _schemas.items()}
# Parties in one process share a public key's tables.
_public_keys: WeakValueDictionary[tuple[object, ...], PublicKey] = WeakValueDictionary()


@dataclass_transform(frozen_default=True)
def message(schema: type[Message]) -> Callable[[type[T]], type[T]]:
    """Make a frozen dataclass that is sent and stored as `schema`. Its `__post_init__` runs on arrival."""

    def register(plain: type[T]) -> type[T]:
        kind: Any = dataclass(frozen=True)(plain)
        if {f.name for f in fields(kind)} != {f.name for f in schema.DESCRIPTOR.fields}:
            raise ProtocolError(f"the fields of {kind.__name__} and {schema.DESCRIPTOR.full_name} differ")
        _schemas[kind], _classes[schema.DESCRIPTOR.full_name] = schema, kind
        return plain

    return register


def type_name(kind: type) -> str:
    if kind not in _schemas:
        raise ProtocolError(f"{kind.__name__} is not a message; mark its class with @message")
    return str(_schemas[kind].DESCRIPTOR.full_name)


class Codec:
    """One party's codec. It remembers the keys it has seen, since a ciphertext only names its key."""

    def __init__(self, key_bits: int = 0) -> None:
        self.key_bits = key_bits
        self.public_keys: dict[str, PublicKey] = {}
        self.private_keys: dict[str, PrivateKey] = {}

    def remember(self, item: Any) -> Any:
        """The item; for a key, the one copy of it that this party uses."""
        if isinstance(item, PrivateKey):
            self.remember(item.public)
            return self.private_keys.setdefault(item.public.fingerprint, item)
        if isinstance(item, KeyShare):
            return replace(item, public=self.remember(item.public))
        if isinstance(item, PublicKey):
            shared = _public_keys.setdefault((item.n, item.s, item.h, item.sharing), item)
            return self.public_keys.setdefault(item.fingerprint, shared)
        return item

    def encode(self, item: Any, *, leaving: bool = False) -> value_pb2.Typed:
        name = type_name(type(item))
        return value_pb2.Typed(type=name, payload=self._write(item, leaving).SerializeToString(deterministic=True))

    def decode(self, typed: value_pb2.Typed) -> Any:
        """Raises ValueError or OverflowError, with the reason, for anything malformed."""
        if typed.type not in _classes:
            raise InputError(f"{typed.type} is not a known type of message")
        try:
            parsed = _schemas[_classes[typed.type]].FromString(typed.payload)
        except DecodeError:
            raise InputError("it is not valid protobuf") from None
        parsed.DiscardUnknownFields()
        if parsed.ByteSize() != len(typed.payload):
            raise InputError("it has unknown or repeated fields")
        return self.read(parsed)

    def encode_value(self, value: Any, *, leaving: bool = False) -> value_pb2.Value:
        match value:
            case None:
                return value_pb2.Value()
            case np.ndarray() | np.generic():
                return self.encode_value(value.tolist(), leaving=leaving)
            case bool():
                return value_pb2.Value(truth=value)
            case int():
                return value_pb2.Value(integer=_integer(value))
            case float():
                return value_pb2.Value(real=value)
            case str():
                return value_pb2.Value(text=value)
            case bytes():
                return value_pb2.Value(octets=value)
            case list() | tuple():
                items = [self.encode_value(item, leaving=leaving) for item in value]
                return value_pb2.Value(list=value_pb2.ValueList(items=items))
            case dict():
                items = [self.encode_value(item, leaving=leaving) for item in value.values()]
                return value_pb2.Value(map=value_pb2.ValueMap(keys=list(value), items=items))
        return value_pb2.Value(typed=self.encode(value, leaving=leaving))

    def decode_value(self, serialised: bytes) -> Any:
        return self.read(value_pb2.Value.FromString(serialised))

    def read(self, parsed: Any) -> Any:
        """The object that a parsed protobuf message stands for."""
        match parsed:
            case paillier_pb2.Integer():
                return int.from_bytes(parsed.value, signed=True)
            case value_pb2.Value():
                kind = parsed.WhichOneof("kind")
                content = None if kind is None else getattr(parsed, kind)
                return self.read(content) if isinstance(content, Message) else content
            case value_pb2.ValueList():
                return [self.read(item) for item in parsed.items]
            case value_pb2.ValueMap():
                return dict(zip(parsed.keys, map(self.read, parsed.items), strict=True))
            case value_pb2.Typed():
                return self.decode(parsed)
        cls = _classes[parsed.DESCRIPTOR.full_name]
        if cls in _PAILLIER:
            item = storage.from_message(parsed, self._find_key)
            # A product of two primes of half the length may be one bit short.
            if isinstance(item, PublicKey) and item.bits < self.key_bits - 1:
                raise InputError(f"its key has {item.bits} bits, and the plan asks for {self.key_bits}")
            return self.remember(item)
        return cls(**{f.name: self._read_field(cls, parsed, f) for f in parsed.DESCRIPTOR.fields})

    def _read_field(self, cls: type, parsed: Message, field: FieldDescriptor) -> Any:
        content = getattr(parsed, field.name)
        if field.is_repeated:
            return tuple(map(self.read, content) if field.message_type else content)
        if field.has_presence and not parsed.HasField(field.name):
            if getattr(cls, field.name, False) is not None:
                raise InputError(f'it lacks the field "{field.name}"')
            return None
        return self.read(content) if field.message_type else content

    def _write(self, item: Any, leaving: bool) -> Any:
        if isinstance(item, _PAILLIER):
            if leaving and isinstance(item, PrivateKey | KeyShare):
                raise ProtocolError("a private key, or a share of one, may not be sent")
            self.remember(item if isinstance(item, PrivateKey) else storage.key_of(item))
            return storage.to_message(item)
        schema = _schemas[type(item)]
        contents = {}
        for field in schema.DESCRIPTOR.fields:
            content = getattr(item, field.name)
            if field.message_type and (content is not None or field.message_type.full_name == "naisho.v1.Value"):
                kind = field.message_type.full_name
                if field.is_repeated:
                    content = [self._write_as(kind, part, leaving) for part in content]
                else:
                    content = self._write_as(kind, content, leaving)
            contents[field.name] = content
        return schema(**contents)

    def _write_as(self, kind: str, item: Any, leaving: bool) -> Any:
        if kind == "naisho.v1.Integer":
            return _integer(index(item))
        if kind == "naisho.v1.Value":
            return self.encode_value(item, leaving=leaving)
        if type_name(type(item)) != kind:
            raise ProtocolError(f"a field of type {kind} cannot hold a {type(item).__name__}")
        return self._write(item, leaving)

    def _find_key(self, fingerprint: str) -> PublicKey:
        if fingerprint not in self.public_keys:
            raise InputError("it holds a ciphertext under a key that was not sent first")
        return self.public_keys[fingerprint]


def _integer(value: int) -> paillier_pb2.Integer:
    return paillier_pb2.Integer(value=value.to_bytes(value.bit_length() // 8 + 1, signed=True))
