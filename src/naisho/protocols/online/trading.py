"""Eight simple trading rules as experts. Each says "up" or "down" from the closes so far."""

from collections.abc import Callable, Sequence
from fractions import Fraction

UP, DOWN = "up", "down"
# No rule looks further back than this.
MEMORY = 21


def _above_average(closes: Sequence[Fraction], days: int) -> bool:
    recent = closes[-days:]
    return closes[-1] * len(recent) > sum(recent)


def _rose(closes: Sequence[Fraction], days: int) -> bool:
    return closes[-1] > closes[-days - 1 :][0]


RULES: dict[str, Callable[[Sequence[Fraction]], bool]] = {
    "bull": lambda closes: True,
    "bear": lambda closes: False,
    "momentum": lambda closes: _rose(closes, 1),
    "reversal": lambda closes: not _rose(closes, 1),
    "week-trend": lambda closes: _above_average(closes, 5),
    "month-trend": lambda closes: _above_average(closes, 20),
    "week-reversal": lambda closes: not _rose(closes, 5),
    "month-momentum": lambda closes: _rose(closes, 20),
}


def advice_and_outcomes(prices: Sequence[float]) -> tuple[dict[str, list[str]], list[str]]:
    """Round t asks whether close t + 1 is above close t. A rule is shown nothing after close t."""
    closes = [Fraction(repr(price)) for price in prices]
    days = range(1, len(closes))
    advice = {
        name: [UP if rule(closes[max(0, day - MEMORY) : day]) else DOWN for day in days] for name, rule in RULES.items()
    }
    return advice, [UP if closes[day] > closes[day - 1] else DOWN for day in days]
