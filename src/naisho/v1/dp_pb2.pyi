from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Question(_message.Message):
    __slots__ = ("statistic", "epsilon", "column", "where", "by", "q", "bins", "edges")
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    Q_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    statistic: str
    epsilon: float
    column: str
    where: _containers.RepeatedScalarFieldContainer[str]
    by: _containers.RepeatedScalarFieldContainer[str]
    q: float
    bins: int
    edges: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, statistic: _Optional[str] = ..., epsilon: _Optional[float] = ..., column: _Optional[str] = ..., where: _Optional[_Iterable[str]] = ..., by: _Optional[_Iterable[str]] = ..., q: _Optional[float] = ..., bins: _Optional[int] = ..., edges: _Optional[_Iterable[float]] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("refusal", "left")
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    refusal: str
    left: float
    def __init__(self, refusal: _Optional[str] = ..., left: _Optional[float] = ...) -> None: ...

class Figures(_message.Message):
    __slots__ = ("figures",)
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    figures: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, figures: _Optional[_Iterable[float]] = ...) -> None: ...
