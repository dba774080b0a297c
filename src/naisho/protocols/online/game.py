"""The rules that all parties know: what advice is, what it loses, and how losses become weights.

Everything here is exact or correctly rounded, so each machine gets the same integers.
"""

from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, Literal

import gmpy2
from pydantic import Field

from naisho.errors import InputError
from naisho.runtime import Model, Seconds
from naisho.tables import exactly, label_key

LEARNER, MARKET, EXPERT = "learner", "market", "expert"
# A loss of 1, in the integers that losses are kept in.
ONE = 1 << 32
# Fraction bits of a count of halvings, and of a weight.
HALVING_BITS, WEIGHT_BITS = 96, 64
# Real-valued advice is kept to this many decimal places below the leading digit of the range's width.
DIGITS = 9

PRECISE = gmpy2.context(precision=192)


class Live(Model):
    """The rules of a run whose advice and outcomes are supplied as they arrive."""

    advice_deadline: Seconds
    outcome_deadline: Seconds
    # A round opens once this many experts have advice, and is void if fewer take part. Default: most.
    quorum: int | None = Field(None, ge=1)
    # An absent expert takes the worst loss, or else makes the round void.
    absent: Literal["worst", "void"] = "worst"


class Reveal(Model):
    """Figures that a run gives out beyond each party's own results."""

    figures: tuple[Literal["learner_loss", "regret"], ...] = Field(("learner_loss", "regret"), min_length=1)
    to: Literal["learner", "members", "everyone"]
    # In rounds. They are always given at the end.
    every: int | None = Field(None, ge=1)


class Params(Model):
    loss: Literal["zero-one", "absolute", "squared"] = "zero-one"
    labels: tuple[str | int | bool, ...] | None = Field(None, min_length=1)
    range: tuple[float, float] | None = None
    share_forecast: bool = False
    live: Live | None = None
    reveal: Reveal | None = None
    # In a successor run, a new expert starts as if it had lost this much in each earlier round.
    newcomer_loss: float = Field(0.5, ge=0, le=1)


class Game(Params):
    experts: int
    # None: the learning rate falls as the rounds go by.
    horizon: int | None
    earlier_rounds: int = 0
    heirs: tuple[str, ...] = ()

    @cached_property
    def codes(self) -> int:
        """Advice and outcomes travel as integers below this."""
        return len(self.labels) if self.labels else round(self._width / self._step) + 1

    def accept(self, value: Any) -> Any:
        """Advice or an outcome as its party's input. The error completes a sentence about the value."""
        if self.labels:
            if (code := self._label_codes.get(label_key(value))) is None:
                *others, last = map(str, self.labels[:12])
                raise InputError(f"is not {', '.join(others)}{' or ' if others else ''}{last}")
            return self.labels[code]
        low, high = self._range
        try:
            number = float(value) if isinstance(value, Real | str) else None
        except ValueError:
            number = None
        if number is None:
            raise InputError("is not a number")
        if not low <= number <= high:
            raise InputError(f"is outside the range {low:g} to {high:g}")
        return number

    def encode(self, value: Any) -> int:
        if self.labels:
            return self._label_codes[label_key(value)]
        return round((exactly(value) - self._low) / self._step)

    def decode(self, code: int) -> Any:
        return self.labels[code] if self.labels else float(self._low + code * self._step)

    def loss_of(self, advice: int, outcome: int) -> int:
        """From 0 to ONE: distances are measured against the width of the range."""
        if self.loss == "zero-one":
            return ONE if advice != outcome else 0
        power = 1 if self.loss == "absolute" else 2
        return int(ONE * abs(advice - outcome) ** power // (self.codes - 1) ** power)

    def halvings(self, loss: int, number: int) -> int:
        """x with exp(−η · loss) = 2^−x in that round, in fixed point."""
        return loss * _rate(self.experts, self.horizon or self.earlier_rounds + number)

    @cached_property
    def _label_codes(self) -> dict[str, int]:
        return {label_key(label): code for code, label in enumerate(self.labels or ())}

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self.range or (0, 1)

    @cached_property
    def _low(self) -> Fraction:
        return exactly(self._range[0])

    @cached_property
    def _width(self) -> Fraction:
        return exactly(self._range[1]) - self._low

    @cached_property
    def _step(self) -> Fraction:
        return Fraction(10) ** (Decimal(repr(float(self._width))).adjusted() - DIGITS)


def weight(halvings: int) -> int:
    """2^−halvings, with WEIGHT_BITS fraction bits."""
    exponent = PRECISE.div_2exp(PRECISE.sub(WEIGHT_BITS << HALVING_BITS, halvings), HALVING_BITS)
    return int(PRECISE.floor(PRECISE.exp2(exponent)))


def weights(game: Game, losses: list[int], number: int) -> list[int]:
    """Proportional to exp(−η · loss), and never all zero."""
    least = min(losses)
    return [weight(game.halvings(loss - least, number)) for loss in losses]


@lru_cache(maxsize=4)
def _rate(experts: int, horizon: int) -> int:
    return in_halvings(PRECISE.sqrt(PRECISE.div(PRECISE.mul(8, PRECISE.log(experts)), horizon)))


def in_halvings(eta: Any) -> int:
    """η / ln 2, scaled so that its product with a loss has HALVING_BITS."""
    return int(PRECISE.mul(PRECISE.div(eta, PRECISE.const_log2()), (1 << HALVING_BITS) // ONE))
