"""Signed decimal fixed point under a public bound, as scenarios declare it."""

import math
from decimal import Context, Decimal
from functools import cached_property
from typing import Any

from pydantic import Field

from naisho.errors import InputError
from naisho.runtime import Model
from naisho.tables import Table, exactly

_EXACT = Context(prec=100)


class Fixed(Model):
    # No value is larger in magnitude.
    bound: int | float = Field(10**9, gt=0, le=10**30)
    # Values are rounded to this many places. With none, a fraction is an error.
    decimals: int = Field(0, ge=0, le=18)

    @cached_property
    def limit(self) -> int:
        """The bound, in units of the last place."""
        return math.ceil(exactly(self.bound) * int(10**self.decimals))

    def encode(self, value: Any) -> int:
        """A number, or its exact `text`. The error completes a sentence about the value."""
        try:
            units = Decimal(value if isinstance(value, int | str) else repr(float(value))).scaleb(self.decimals, _EXACT)
            beyond = units.copy_abs() > self.limit
        except (TypeError, ArithmeticError):
            raise InputError("is not a number") from None
        if beyond:
            raise InputError(f"is beyond params.bound, which is {self.bound:,}")
        if not self.decimals and units != round(units):
            raise InputError("is not a whole number; params.decimals says how many places to keep")
        return round(units)

    def column(self, table: Table, column: int) -> list[int]:
        return table.converted(column, table.numerals(column), self.encode)

    def text(self, units: int) -> str:
        """The value with every digit, which a float may not hold."""
        return f"{Decimal(units).scaleb(-self.decimals, _EXACT):f}"

    def decode(self, units: int, factors: int = 1) -> int | float:
        """A sum of values, or of products of that many."""
        return units / 10 ** (self.decimals * factors) if self.decimals else units
