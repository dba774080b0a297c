from naisho.v1 import paillier_pb2 as _paillier_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Offer(_message.Message):
    __slots__ = ("key", "x")
    KEY_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    key: _paillier_pb2.PublicKey
    x: _paillier_pb2.Ciphertext
    def __init__(self, key: _Optional[_Union[_paillier_pb2.PublicKey, _Mapping]] = ..., x: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("share",)
    SHARE_FIELD_NUMBER: _ClassVar[int]
    share: _paillier_pb2.Ciphertext
    def __init__(self, share: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ...) -> None: ...
