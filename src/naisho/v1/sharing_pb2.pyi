from naisho.v1 import pairing_pb2 as _pairing_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Words(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class Choices(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: bytes
    def __init__(self, rows: _Optional[bytes] = ...) -> None: ...

class Circle(_message.Message):
    __slots__ = ("pairs", "delta", "chosen", "offered")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    OFFERED_FIELD_NUMBER: _ClassVar[int]
    pairs: _pairing_pb2.Pairs
    delta: bytes
    chosen: _containers.RepeatedScalarFieldContainer[bytes]
    offered: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, pairs: _Optional[_Union[_pairing_pb2.Pairs, _Mapping]] = ..., delta: _Optional[bytes] = ..., chosen: _Optional[_Iterable[bytes]] = ..., offered: _Optional[_Iterable[bytes]] = ...) -> None: ...
