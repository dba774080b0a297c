"""Plaintexts: signed fixed-point numbers under a public bound, and shares modulo a number.

A bound or precision is declared, or follows from the type of the values. It never follows from the
values themselves, because it travels in the clear. No error here repeats a value.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias

import numpy as np

from naisho.errors import InputError
from naisho.randomness import Random

DEFAULT_BOUND = 2**64
# With 64 fraction bits, every double of magnitude 2^−11 or more is held exactly.
DEFAULT_PRECISION = 64
MAX_PRECISION = 1 << 16
# A mask over the integers is this much longer than what it hides.
MASK_BITS = 40

Number: TypeAlias = int | float


class Plain:
    """A number, vector or matrix in fixed point, with the public facts that arithmetic on it may use.

    `bound` limits the magnitude of the values, and `precision` is the number of fraction bits.
    """

    __array_ufunc__ = None

    def __init__(self, values: Any, bound: Number | None = None, precision: int | None = None) -> None:
        array = np.asarray(values, dtype=object)
        numbers: list[Any] = array.ravel().tolist()
        kinds = set(map(type, numbers))
        if not all(issubclass(kind, Real | np.bool_) for kind in kinds):
            raise InputError("a plaintext is a number, or numbers in rows of equal length")
        whole = all(issubclass(kind, Integral | np.bool_) for kind in kinds)
        if precision is None:
            precision = 0 if whole else DEFAULT_PRECISION
        self.shape: tuple[int, ...] = array.shape
        self.precision = precision
        self.limit = limit_of(bound, precision)
        if kinds == {int} and not precision:
            self.integers: list[int] = numbers
        else:
            self.integers = [_scaled(number, precision) for number in numbers]
        largest = max(max(self.integers, default=0), -min(self.integers, default=0))
        if largest > self.limit:
            stated = "the default bound of 2^64; declare a larger one" if bound is None else "its bound"
            raise InputError(f"a plaintext exceeds {stated}")
        # A declared bound fixes how long a product takes. Without one, time follows the size in steps.
        steps = -(-largest.bit_length() // 16) * 16
        self.bits = max(1, steps if bound is None else self.limit.bit_length())

    @staticmethod
    def of(values: Any) -> Plain:
        return values if isinstance(values, Plain) else Plain(values)


@dataclass(frozen=True, repr=False)
class Shares:
    """Additive shares modulo `modulus`. They wrap by design, so they carry no bound."""

    modulus: int
    integers: tuple[int, ...]
    precision: int = 0
    scalar: bool = False

    @staticmethod
    def random(modulus: int, count: int, random: Random) -> Shares:
        return Shares(modulus, tuple(random.below(modulus) for _ in range(count)))

    def __len__(self) -> int:
        return len(self.integers)

    def __repr__(self) -> str:
        return f"<{len(self)} shares modulo a {self.modulus.bit_length()}-bit number>"

    def __neg__(self) -> Shares:
        return replace(self, integers=tuple(-value % self.modulus for value in self.integers))

    def __add__(self, other: Shares) -> Shares:
        if not isinstance(other, Shares):
            return NotImplemented
        if (self.modulus, self.precision, len(self)) != (other.modulus, other.precision, len(other)):
            raise InputError("shares add only if their modulus, precision and length agree")
        sums = ((a + b) % self.modulus for a, b in zip(self.integers, other.integers, strict=True))
        return replace(self, integers=tuple(sums))

    def __sub__(self, other: Shares) -> Shares:
        return self + -other

    def open(self) -> Any:
        """The signed values, once every party's share has been added in."""
        return decode([signed(value, self.modulus) for value in self.integers], self.precision, self.scalar)


def limit_of(bound: Number | None, precision: int) -> int:
    """The largest magnitude of an integer that stands for a value within `bound`."""
    if not 0 <= precision <= MAX_PRECISION:
        raise InputError(f"precision counts fraction bits, from 0 to {MAX_PRECISION}")
    if bound is None:
        return DEFAULT_BOUND << precision
    if bound < 0:
        raise InputError("a bound limits magnitude, so it cannot be negative")
    return _scaled(bound, precision)


def signed(value: int, modulus: int) -> int:
    return value - modulus if 2 * value > modulus else value


def decode(integers: list[int], precision: int, scalar: bool) -> Any:
    one = 1 << precision
    try:
        values = [integer / one for integer in integers] if precision else integers
    except OverflowError:
        raise InputError("a value is too large for a float; is a share still missing?") from None
    return values[0] if scalar else values


def _scaled(number: Any, precision: int) -> int:
    if isinstance(number, Integral | np.bool_):
        return int(number) << precision
    if isinstance(number, Rational):
        return round(Fraction(number) * (1 << precision))
    if not math.isfinite(number):
        raise InputError("NaN and infinity cannot be encrypted")
    numerator, denominator = number.as_integer_ratio()
    return int(((numerator << (precision + 1)) // denominator + 1) >> 1)
