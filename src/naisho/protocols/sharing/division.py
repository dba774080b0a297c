"""The ratio of two sums, by long division on shares. One party learns the rounded quotient, and nobody the sums.

For each digit, from the highest, the parties compare the remainder with the multiples of the divisor. The
receiver learns the results, which are that digit, and all take digit × divisor from the remainder.

A precise quotient would give both sums away: continued fractions recover 137/20011 from 32 bits of it. So
the denominator has a declared lower bound D, which is checked, and a step finer than 1/D is refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from naisho.errors import InputError
from naisho.protocols.sharing.signs import is_negative, prepare
from naisho.protocols.sharing.transfer import Circle, cross
from naisho.protocols.sharing.words import BITS, Ring
from naisho.runtime import Party


@dataclass(frozen=True)
class Division:
    """round(steps · Σx / Σy), with halves going up, for integers with `least` ≤ Σy and |Σy| ≤ `most`.

    The caller vouches that the quotient then lies from `low` to `high`.
    """

    least: int
    most: int
    low: int
    high: int
    steps: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.steps <= self.least:
            raise InputError(
                f"a ratio to 1/{self.steps:,} could give both sums away, since its denominator may be as small as "
                f"{self.least:,} units; ask for fewer digits, or declare a larger lower bound"
            )

    @property
    def _places(self) -> int:
        return max(1, (self.high - self.low).bit_length())

    @property
    def bits(self) -> int:
        return max(8, max(self.most, self.least).bit_length() + self._places + 2)

    def stages(self, count: int, members: int) -> list[tuple[int, int]]:
        """The lowest bit of each digit, and its length. Few values in a small circle go quicker in a larger base."""
        size = max(1, min(4, (48 // (count * members)).bit_length() - 1))
        return [(at, min(size, self._places - at)) for at in reversed(range(0, self._places, size))]

    def comparisons(self, count: int, members: int) -> int:
        return count * (1 + sum((1 << size) - 1 for _, size in self.stages(count, members)))

    def in_the_clear(self, x: int, y: int) -> int:
        return (2 * self.steps * x + y) // (2 * y)

    async def run(
        self, me: Party, circle: Circle, x: Sequence[int], y: Sequence[int], names: Sequence[str] = ()
    ) -> list[int] | None:
        """Every member calls this with its terms or shares, and the first gets the quotients.

        All learn which denominators are under the bound. If any is, the run ends, with its entry of `names`.
        """
        ring, count, members = Ring(self.bits), len(x), circle.members
        first = me.name == members[0]
        stock = await prepare(me, circle, ring, self.comparisons(count, len(members)))
        short = await is_negative(me, circle, stock, ring.of([term - first * self.least for term in y]))
        if (failed := await BITS.open(me, members, short)).any():
            which = f" of {names[int(failed.argmax())]}" if names else ""
            raise InputError(f"the denominator{which} is under its declared lower bound")
        divisor, quotient = 2 * ring.of(y)[:, None], np.full(count, self.low, object)
        left = ring.of([[2 * self.steps * a + (1 - 2 * self.low) * b] for a, b in zip(x, y, strict=True)])
        for at, size in self.stages(count, len(members)):
            trials = left - divisor * ring.of([multiple << at for multiple in range(1, 1 << size)])
            signs = await BITS.open(me, members, await is_negative(me, circle, stock, trials.ravel()), to_all=False)
            digits = (1 - signs.reshape(count, -1)).sum(axis=1, dtype=np.uint8)
            quotient += digits.astype(object) << at
            if at:
                bits = np.unpackbits(digits[:, None], axis=1, count=size, bitorder="little").ravel()
                parts = (divisor * ring.of([1 << (at + bit) for bit in range(size)])).reshape(-1, 1)
                taken = await cross(me, circle, ring, members[:1], bits, members, parts)
                left = left - taken.reshape(count, size).sum(axis=1, keepdims=True)
        return quotient.tolist() if first else None
