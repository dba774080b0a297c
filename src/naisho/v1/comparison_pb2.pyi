from naisho.v1 import paillier_pb2 as _paillier_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Masked(_message.Message):
    __slots__ = ("differences",)
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    differences: _paillier_pb2.Packed
    def __init__(self, differences: _Optional[_Union[_paillier_pb2.Packed, _Mapping]] = ...) -> None: ...

class Bits(_message.Message):
    __slots__ = ("bits",)
    BITS_FIELD_NUMBER: _ClassVar[int]
    bits: _paillier_pb2.Ciphertext
    def __init__(self, bits: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ...) -> None: ...

class Blinded(_message.Message):
    __slots__ = ("terms",)
    TERMS_FIELD_NUMBER: _ClassVar[int]
    terms: _paillier_pb2.Packed
    def __init__(self, terms: _Optional[_Union[_paillier_pb2.Packed, _Mapping]] = ...) -> None: ...

class Share(_message.Message):
    __slots__ = ("share", "product")
    SHARE_FIELD_NUMBER: _ClassVar[int]
    PRODUCT_FIELD_NUMBER: _ClassVar[int]
    share: _paillier_pb2.Ciphertext
    product: _paillier_pb2.Ciphertext
    def __init__(self, share: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ..., product: _Optional[_Union[_paillier_pb2.Ciphertext, _Mapping]] = ...) -> None: ...
