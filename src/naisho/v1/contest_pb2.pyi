from naisho.v1 import sharing_pb2 as _sharing_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PadSecret(_message.Message):
    __slots__ = ("secret",)
    SECRET_FIELD_NUMBER: _ClassVar[int]
    secret: bytes
    def __init__(self, secret: _Optional[bytes] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("bits",)
    BITS_FIELD_NUMBER: _ClassVar[int]
    bits: bytes
    def __init__(self, bits: _Optional[bytes] = ...) -> None: ...

class Circuit(_message.Message):
    __slots__ = ("gates", "colours")
    GATES_FIELD_NUMBER: _ClassVar[int]
    COLOURS_FIELD_NUMBER: _ClassVar[int]
    gates: bytes
    colours: bytes
    def __init__(self, gates: _Optional[bytes] = ..., colours: _Optional[bytes] = ...) -> None: ...

class Seat(_message.Message):
    __slots__ = ("secret", "circles")
    SECRET_FIELD_NUMBER: _ClassVar[int]
    CIRCLES_FIELD_NUMBER: _ClassVar[int]
    secret: bytes
    circles: _containers.RepeatedCompositeFieldContainer[_sharing_pb2.Circle]
    def __init__(self, secret: _Optional[bytes] = ..., circles: _Optional[_Iterable[_Union[_sharing_pb2.Circle, _Mapping]]] = ...) -> None: ...
