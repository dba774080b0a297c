from naisho.v1 import contest_pb2 as _contest_pb2
from naisho.v1 import paillier_pb2 as _paillier_pb2
from naisho.v1 import pairing_pb2 as _pairing_pb2
from naisho.v1 import sharing_pb2 as _sharing_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ready(_message.Message):
    __slots__ = ("has_advice",)
    HAS_ADVICE_FIELD_NUMBER: _ClassVar[int]
    has_advice: bool
    def __init__(self, has_advice: _Optional[bool] = ...) -> None: ...

class Attendance(_message.Message):
    __slots__ = ("experts",)
    EXPERTS_FIELD_NUMBER: _ClassVar[int]
    experts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, experts: _Optional[_Iterable[str]] = ...) -> None: ...

class Predicted(_message.Message):
    __slots__ = ("void",)
    VOID_FIELD_NUMBER: _ClassVar[int]
    void: bool
    def __init__(self, void: _Optional[bool] = ...) -> None: ...

class Forecast(_message.Message):
    __slots__ = ("code",)
    CODE_FIELD_NUMBER: _ClassVar[int]
    code: int
    def __init__(self, code: _Optional[int] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("code",)
    CODE_FIELD_NUMBER: _ClassVar[int]
    code: int
    def __init__(self, code: _Optional[int] = ...) -> None: ...

class Figures(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Player(_message.Message):
    __slots__ = ("loss", "seat")
    LOSS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    loss: int
    seat: _contest_pb2.Seat
    def __init__(self, loss: _Optional[int] = ..., seat: _Optional[_Union[_contest_pb2.Seat, _Mapping]] = ...) -> None: ...

class Advice(_message.Message):
    __slots__ = ("code", "loss")
    CODE_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    code: int
    loss: int
    def __init__(self, code: _Optional[int] = ..., loss: _Optional[int] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("drawn",)
    DRAWN_FIELD_NUMBER: _ClassVar[int]
    drawn: bool
    def __init__(self, drawn: _Optional[bool] = ...) -> None: ...

class Exp3Learner(_message.Message):
    __slots__ = ("seat", "loss", "gains")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    GAINS_FIELD_NUMBER: _ClassVar[int]
    seat: _contest_pb2.Seat
    loss: int
    gains: _containers.RepeatedCompositeFieldContainer[_paillier_pb2.Integer]
    def __init__(self, seat: _Optional[_Union[_contest_pb2.Seat, _Mapping]] = ..., loss: _Optional[int] = ..., gains: _Optional[_Iterable[_Union[_paillier_pb2.Integer, _Mapping]]] = ...) -> None: ...

class LearnerKey(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: _paillier_pb2.PublicKey
    def __init__(self, key: _Optional[_Union[_paillier_pb2.PublicKey, _Mapping]] = ...) -> None: ...

class SharedSeed(_message.Message):
    __slots__ = ("seed",)
    SEED_FIELD_NUMBER: _ClassVar[int]
    seed: bytes
    def __init__(self, seed: _Optional[bytes] = ...) -> None: ...

class Scale(_message.Message):
    __slots__ = ("halvings",)
    HALVINGS_FIELD_NUMBER: _ClassVar[int]
    halvings: int
    def __init__(self, halvings: _Optional[int] = ...) -> None: ...

class Picks(_message.Message):
    __slots__ = ("picks",)
    PICKS_FIELD_NUMBER: _ClassVar[int]
    picks: _paillier_pb2.Ciphertext
    def __init__(self, picks: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ...) -> None: ...

class Answers(_message.Message):
    __slots__ = ("answers",)
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _paillier_pb2.Packed
    def __init__(self, answers: _Optional[_Union[_paillier_pb2.Packed, _Mapping]] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("answers",)
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _paillier_pb2.Packed
    def __init__(self, answers: _Optional[_Union[_paillier_pb2.Packed, _Mapping]] = ...) -> None: ...

class Trial(_message.Message):
    __slots__ = ("slot", "seed")
    SLOT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    slot: int
    seed: bytes
    def __init__(self, slot: _Optional[int] = ..., seed: _Optional[bytes] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("found",)
    FOUND_FIELD_NUMBER: _ClassVar[int]
    found: bool
    def __init__(self, found: _Optional[bool] = ...) -> None: ...

class RouletteLearner(_message.Message):
    __slots__ = ("key", "loss", "halvings", "usual_trials", "seat")
    KEY_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    HALVINGS_FIELD_NUMBER: _ClassVar[int]
    USUAL_TRIALS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    key: _paillier_pb2.PrivateKey
    loss: int
    halvings: int
    usual_trials: int
    seat: _contest_pb2.Seat
    def __init__(self, key: _Optional[_Union[_paillier_pb2.PrivateKey, _Mapping]] = ..., loss: _Optional[int] = ..., halvings: _Optional[int] = ..., usual_trials: _Optional[int] = ..., seat: _Optional[_Union[_contest_pb2.Seat, _Mapping]] = ...) -> None: ...

class RouletteExpert(_message.Message):
    __slots__ = ("key", "loss", "halvings", "shared_seed", "pairs", "seat")
    KEY_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    HALVINGS_FIELD_NUMBER: _ClassVar[int]
    SHARED_SEED_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    key: _paillier_pb2.PublicKey
    loss: int
    halvings: int
    shared_seed: bytes
    pairs: _pairing_pb2.Pairs
    seat: _contest_pb2.Seat
    def __init__(self, key: _Optional[_Union[_paillier_pb2.PublicKey, _Mapping]] = ..., loss: _Optional[int] = ..., halvings: _Optional[int] = ..., shared_seed: _Optional[bytes] = ..., pairs: _Optional[_Union[_pairing_pb2.Pairs, _Mapping]] = ..., seat: _Optional[_Union[_contest_pb2.Seat, _Mapping]] = ...) -> None: ...

class Averager(_message.Message):
    __slots__ = ("loss", "pairs", "halvings", "circle", "seat")
    LOSS_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    HALVINGS_FIELD_NUMBER: _ClassVar[int]
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    loss: _paillier_pb2.Integer
    pairs: _pairing_pb2.Pairs
    halvings: int
    circle: _sharing_pb2.Circle
    seat: _contest_pb2.Seat
    def __init__(self, loss: _Optional[_Union[_paillier_pb2.Integer, _Mapping]] = ..., pairs: _Optional[_Union[_pairing_pb2.Pairs, _Mapping]] = ..., halvings: _Optional[int] = ..., circle: _Optional[_Union[_sharing_pb2.Circle, _Mapping]] = ..., seat: _Optional[_Union[_contest_pb2.Seat, _Mapping]] = ...) -> None: ...
