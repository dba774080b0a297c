from naisho.v1 import paillier_pb2 as _paillier_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Flags(_message.Message):
    __slots__ = ("flags",)
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    flags: bytes
    def __init__(self, flags: _Optional[bytes] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Linked(_message.Message):
    __slots__ = ("targets", "sources", "weights")
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    targets: bytes
    sources: bytes
    weights: bytes
    def __init__(self, targets: _Optional[bytes] = ..., sources: _Optional[bytes] = ..., weights: _Optional[bytes] = ...) -> None: ...

class Route(_message.Message):
    __slots__ = ("near", "far", "weights", "peers", "sizes", "askers", "asked")
    NEAR_FIELD_NUMBER: _ClassVar[int]
    FAR_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    ASKERS_FIELD_NUMBER: _ClassVar[int]
    ASKED_FIELD_NUMBER: _ClassVar[int]
    near: bytes
    far: bytes
    weights: bytes
    peers: _containers.RepeatedScalarFieldContainer[str]
    sizes: _containers.RepeatedScalarFieldContainer[int]
    askers: _containers.RepeatedScalarFieldContainer[str]
    asked: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, near: _Optional[bytes] = ..., far: _Optional[bytes] = ..., weights: _Optional[bytes] = ..., peers: _Optional[_Iterable[str]] = ..., sizes: _Optional[_Iterable[int]] = ..., askers: _Optional[_Iterable[str]] = ..., asked: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Pool(_message.Message):
    __slots__ = ("outward", "inward", "own", "scores")
    OUTWARD_FIELD_NUMBER: _ClassVar[int]
    INWARD_FIELD_NUMBER: _ClassVar[int]
    OWN_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    outward: Route
    inward: Route
    own: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.Integer]
    scores: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.Ciphertext]
    def __init__(self, outward: _Optional[_Union[Route, _Mapping]] = ..., inward: _Optional[_Union[Route, _Mapping]] = ..., own: _Optional[_Iterable[_Union[_paillier_pb2.Integer, _Mapping]]] = ..., scores: _Optional[_Iterable[_Union[_paillier_pb2.Ciphertext, _Mapping]]] = ...) -> None: ...

class Relay(_message.Message):
    __slots__ = ("key", "order")
    KEY_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    key: _paillier_pb2.PublicKey
    order: bytes
    def __init__(self, key: _Optional[_Union[_paillier_pb2.PublicKey, _Mapping]] = ..., order: _Optional[bytes] = ...) -> None: ...
