from naisho.v1 import paillier_pb2 as _paillier_pb2
from naisho.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Record(_message.Message):
    __slots__ = ("header", "begin", "entry", "end", "gap")
    HEADER_FIELD_NUMBER: _ClassVar[int]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    header: Header
    begin: Begin
    entry: Entry
    end: End
    gap: Gap
    def __init__(self, header: _Optional[_Union[Header, _Mapping]] = ..., begin: _Optional[_Union[Begin, _Mapping]] = ..., entry: _Optional[_Union[Entry, _Mapping]] = ..., end: _Optional[_Union[End, _Mapping]] = ..., gap: _Optional[_Union[Gap, _Mapping]] = ...) -> None: ...

class Header(_message.Message):
    __slots__ = ("format", "host", "plan", "descriptors")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    format: int
    host: str
    plan: str
    descriptors: bytes
    def __init__(self, format: _Optional[int] = ..., host: _Optional[str] = ..., plan: _Optional[str] = ..., descriptors: _Optional[bytes] = ...) -> None: ...

class Gap(_message.Message):
    __slots__ = ("round", "index", "link", "output_offset")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    round: int
    index: int
    link: bytes
    output_offset: int
    def __init__(self, round: _Optional[int] = ..., index: _Optional[int] = ..., link: _Optional[bytes] = ..., output_offset: _Optional[int] = ...) -> None: ...

class Begin(_message.Message):
    __slots__ = ("round", "closing")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    CLOSING_FIELD_NUMBER: _ClassVar[int]
    round: int
    closing: bool
    def __init__(self, round: _Optional[int] = ..., closing: _Optional[bool] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("party", "scope", "sent", "received", "gathered", "input", "output", "recorded", "published", "silent", "branch", "name", "member")
    PARTY_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    GATHERED_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    party: str
    scope: str
    sent: Sent
    received: Received
    gathered: Gathered
    input: _value_pb2.Value
    output: _value_pb2.Value
    recorded: _value_pb2.Value
    published: Published
    silent: str
    branch: str
    name: str
    member: str
    def __init__(self, party: _Optional[str] = ..., scope: _Optional[str] = ..., sent: _Optional[_Union[Sent, _Mapping]] = ..., received: _Optional[_Union[Received, _Mapping]] = ..., gathered: _Optional[_Union[Gathered, _Mapping]] = ..., input: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., output: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., recorded: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., published: _Optional[_Union[Published, _Mapping]] = ..., silent: _Optional[str] = ..., branch: _Optional[str] = ..., name: _Optional[str] = ..., member: _Optional[str] = ...) -> None: ...

class Sent(_message.Message):
    __slots__ = ("receiver", "type", "size", "digest")
    RECEIVER_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    receiver: str
    type: str
    size: int
    digest: bytes
    def __init__(self, receiver: _Optional[str] = ..., type: _Optional[str] = ..., size: _Optional[int] = ..., digest: _Optional[bytes] = ...) -> None: ...

class Received(_message.Message):
    __slots__ = ("sender", "message")
    SENDER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    sender: str
    message: _value_pb2.Typed
    def __init__(self, sender: _Optional[str] = ..., message: _Optional[_Union[_value_pb2.Typed, _Mapping]] = ...) -> None: ...

class Gathered(_message.Message):
    __slots__ = ("senders",)
    SENDERS_FIELD_NUMBER: _ClassVar[int]
    senders: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, senders: _Optional[_Iterable[str]] = ...) -> None: ...

class Published(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class End(_message.Message):
    __slots__ = ("checkpoints",)
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    checkpoints: _containers.RepeatedCompositeFieldContainer[Checkpoint]
    def __init__(self, checkpoints: _Optional[_Iterable[_Union[Checkpoint, _Mapping]]] = ...) -> None: ...

class Checkpoint(_message.Message):
    __slots__ = ("party", "state", "public_keys", "private_keys", "taken", "digest")
    PARTY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEYS_FIELD_NUMBER: _ClassVar[int]
    PRIVATE_KEYS_FIELD_NUMBER: _ClassVar[int]
    TAKEN_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    party: str
    state: _value_pb2.Value
    public_keys: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.PublicKey]
    private_keys: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.PrivateKey]
    taken: _containers.RepeatedCompositeFieldContainer[Taken]
    digest: bytes
    def __init__(self, party: _Optional[str] = ..., state: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., public_keys: _Optional[_Iterable[_Union[_paillier_pb2.PublicKey, _Mapping]]] = ..., private_keys: _Optional[_Iterable[_Union[_paillier_pb2.PrivateKey, _Mapping]]] = ..., taken: _Optional[_Iterable[_Union[Taken, _Mapping]]] = ..., digest: _Optional[bytes] = ...) -> None: ...

class Taken(_message.Message):
    __slots__ = ("stream", "count")
    STREAM_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    stream: str
    count: int
    def __init__(self, stream: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...
