from naisho.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Chunk(_message.Message):
    __slots__ = ("data", "last", "goodbye")
    DATA_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    GOODBYE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    last: bool
    goodbye: bool
    def __init__(self, data: _Optional[bytes] = ..., last: _Optional[bool] = ..., goodbye: _Optional[bool] = ...) -> None: ...

class Goodbye(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Parcel(_message.Message):
    __slots__ = ("envelopes", "directive", "status", "failure")
    ENVELOPES_FIELD_NUMBER: _ClassVar[int]
    DIRECTIVE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    envelopes: _containers.RepeatedCompositeFieldContainer[Envelope]
    directive: Directive
    status: Status
    failure: str
    def __init__(self, envelopes: _Optional[_Iterable[_Union[Envelope, _Mapping]]] = ..., directive: _Optional[_Union[Directive, _Mapping]] = ..., status: _Optional[_Union[Status, _Mapping]] = ..., failure: _Optional[str] = ...) -> None: ...

class Envelope(_message.Message):
    __slots__ = ("sender", "receiver", "round", "scope", "number", "message")
    SENDER_FIELD_NUMBER: _ClassVar[int]
    RECEIVER_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    sender: str
    receiver: str
    round: int
    scope: str
    number: int
    message: _value_pb2.Typed
    def __init__(self, sender: _Optional[str] = ..., receiver: _Optional[str] = ..., round: _Optional[int] = ..., scope: _Optional[str] = ..., number: _Optional[int] = ..., message: _Optional[_Union[_value_pb2.Typed, _Mapping]] = ...) -> None: ...

class Directive(_message.Message):
    __slots__ = ("unsettled", "granted", "closing", "ending", "dismissed")
    UNSETTLED_FIELD_NUMBER: _ClassVar[int]
    GRANTED_FIELD_NUMBER: _ClassVar[int]
    CLOSING_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    DISMISSED_FIELD_NUMBER: _ClassVar[int]
    unsettled: int
    granted: int
    closing: int
    ending: Ending
    dismissed: bool
    def __init__(self, unsettled: _Optional[int] = ..., granted: _Optional[int] = ..., closing: _Optional[int] = ..., ending: _Optional[_Union[Ending, _Mapping]] = ..., dismissed: _Optional[bool] = ...) -> None: ...

class Ending(_message.Message):
    __slots__ = ("index", "previous_link", "body")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_LINK_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    index: int
    previous_link: bytes
    body: bytes
    def __init__(self, index: _Optional[int] = ..., previous_link: _Optional[bytes] = ..., body: _Optional[bytes] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ("reports", "round", "waiting", "stuck", "moves", "ready", "ready_round", "stop", "signature")
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    STUCK_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    READY_ROUND_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    round: int
    waiting: str
    stuck: bool
    moves: int
    ready: int
    ready_round: int
    stop: bool
    signature: bytes
    def __init__(self, reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., round: _Optional[int] = ..., waiting: _Optional[str] = ..., stuck: _Optional[bool] = ..., moves: _Optional[int] = ..., ready: _Optional[int] = ..., ready_round: _Optional[int] = ..., stop: _Optional[bool] = ..., signature: _Optional[bytes] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("round", "messages", "bytes", "finished_at", "figures", "digests")
    class FiguresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class DigestsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    ROUND_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    FINISHED_AT_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    DIGESTS_FIELD_NUMBER: _ClassVar[int]
    round: int
    messages: int
    bytes: int
    finished_at: float
    figures: _containers.ScalarMap[str, float]
    digests: _containers.ScalarMap[str, bytes]
    def __init__(self, round: _Optional[int] = ..., messages: _Optional[int] = ..., bytes: _Optional[int] = ..., finished_at: _Optional[float] = ..., figures: _Optional[_Mapping[str, float]] = ..., digests: _Optional[_Mapping[str, bytes]] = ...) -> None: ...
