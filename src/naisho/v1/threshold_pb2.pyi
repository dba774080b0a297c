from naisho.v1 import pairing_pb2 as _pairing_pb2
from naisho.v1 import paillier_pb2 as _paillier_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Numbers(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.Integer]
    def __init__(self, values: _Optional[_Iterable[_Union[_paillier_pb2.Integer, _Mapping]]] = ...) -> None: ...

class Partial(_message.Message):
    __slots__ = ("index", "powers")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    POWERS_FIELD_NUMBER: _ClassVar[int]
    index: int
    powers: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.Integer]
    def __init__(self, index: _Optional[int] = ..., powers: _Optional[_Iterable[_Union[_paillier_pb2.Integer, _Mapping]]] = ...) -> None: ...

class Plea(_message.Message):
    __slots__ = ("ciphertext", "packed")
    CIPHERTEXT_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    ciphertext: _paillier_pb2.Ciphertext
    packed: _paillier_pb2.Packed
    def __init__(self, ciphertext: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ..., packed: _Optional[_Union[_paillier_pb2.Packed, _Mapping]] = ...) -> None: ...

class Trustee(_message.Message):
    __slots__ = ("share", "pairs")
    SHARE_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    share: _paillier_pb2.KeyShare
    pairs: _pairing_pb2.Pairs
    def __init__(self, share: _Optional[_Union[_paillier_pb2.KeyShare, _Mapping]] = ..., pairs: _Optional[_Union[_pairing_pb2.Pairs, _Mapping]] = ...) -> None: ...
