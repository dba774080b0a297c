from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Integer(_message.Message):
    __slots__ = ("value",)
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: bytes
    def __init__(self, value: _Optional[bytes] = ...) -> None: ...

class PublicKey(_message.Message):
    __slots__ = ("n", "s", "h", "sharing")
    N_FIELD_NUMBER: _ClassVar[int]
    S_FIELD_NUMBER: _ClassVar[int]
    H_FIELD_NUMBER: _ClassVar[int]
    SHARING_FIELD_NUMBER: _ClassVar[int]
    n: bytes
    s: int
    h: bytes
    sharing: Sharing
    def __init__(self, n: _Optional[bytes] = ..., s: _Optional[int] = ..., h: _Optional[bytes] = ..., sharing: _Optional[_Union[Sharing, _Mapping]] = ...) -> None: ...

class Sharing(_message.Message):
    __slots__ = ("trustees", "threshold", "theta", "dealt")
    TRUSTEES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    THETA_FIELD_NUMBER: _ClassVar[int]
    DEALT_FIELD_NUMBER: _ClassVar[int]
    trustees: int
    threshold: int
    theta: bytes
    dealt: bool
    def __init__(self, trustees: _Optional[int] = ..., threshold: _Optional[int] = ..., theta: _Optional[bytes] = ..., dealt: _Optional[bool] = ...) -> None: ...

class KeyShare(_message.Message):
    __slots__ = ("public", "index", "value")
    PUBLIC_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    public: PublicKey
    index: int
    value: bytes
    def __init__(self, public: _Optional[_Union[PublicKey, _Mapping]] = ..., index: _Optional[int] = ..., value: _Optional[bytes] = ...) -> None: ...

class PrivateKey(_message.Message):
    __slots__ = ("public", "p", "q")
    PUBLIC_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    Q_FIELD_NUMBER: _ClassVar[int]
    public: PublicKey
    p: bytes
    q: bytes
    def __init__(self, public: _Optional[_Union[PublicKey, _Mapping]] = ..., p: _Optional[bytes] = ..., q: _Optional[bytes] = ...) -> None: ...

class Ciphertext(_message.Message):
    __slots__ = ("key", "residues", "bound", "precision", "scalar", "foreign")
    KEY_FIELD_NUMBER: _ClassVar[int]
    RESIDUES_FIELD_NUMBER: _ClassVar[int]
    BOUND_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    SCALAR_FIELD_NUMBER: _ClassVar[int]
    FOREIGN_FIELD_NUMBER: _ClassVar[int]
    key: str
    residues: bytes
    bound: bytes
    precision: int
    scalar: bool
    foreign: bool
    def __init__(self, key: _Optional[str] = ..., residues: _Optional[bytes] = ..., bound: _Optional[bytes] = ..., precision: _Optional[int] = ..., scalar: _Optional[bool] = ..., foreign: _Optional[bool] = ...) -> None: ...

class Packed(_message.Message):
    __slots__ = ("ciphertext", "count", "bound")
    CIPHERTEXT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    BOUND_FIELD_NUMBER: _ClassVar[int]
    ciphertext: Ciphertext
    count: int
    bound: bytes
    def __init__(self, ciphertext: _Optional[_Union[Ciphertext, _Mapping]] = ..., count: _Optional[int] = ..., bound: _Optional[bytes] = ...) -> None: ...

class Shares(_message.Message):
    __slots__ = ("modulus", "values", "precision", "scalar")
    MODULUS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    SCALAR_FIELD_NUMBER: _ClassVar[int]
    modulus: bytes
    values: bytes
    precision: int
    scalar: bool
    def __init__(self, modulus: _Optional[bytes] = ..., values: _Optional[bytes] = ..., precision: _Optional[int] = ..., scalar: _Optional[bool] = ...) -> None: ...

class PaillierFile(_message.Message):
    __slots__ = ("format", "public_key", "private_key", "ciphertext", "packed", "shares", "key_share")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    PRIVATE_KEY_FIELD_NUMBER: _ClassVar[int]
    CIPHERTEXT_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    KEY_SHARE_FIELD_NUMBER: _ClassVar[int]
    format: int
    public_key: PublicKey
    private_key: PrivateKey
    ciphertext: Ciphertext
    packed: Packed
    shares: Shares
    key_share: KeyShare
    def __init__(self, format: _Optional[int] = ..., public_key: _Optional[_Union[PublicKey, _Mapping]] = ..., private_key: _Optional[_Union[PrivateKey, _Mapping]] = ..., ciphertext: _Optional[_Union[Ciphertext, _Mapping]] = ..., packed: _Optional[_Union[Packed, _Mapping]] = ..., shares: _Optional[_Union[Shares, _Mapping]] = ..., key_share: _Optional[_Union[KeyShare, _Mapping]] = ...) -> None: ...
