"""Comparison and division of values that m parties hold in additive shares, private against any m − 1.

A party's own term of a sum is its share of that sum, so these work on sums that nobody sees.

    circle = await join(me, members)                          # once, in the set-up
    greater = await exceeds(me, circle, x, y, limit)          # Σx > Σy, for the first member
"""

from naisho.protocols.sharing.costs import cost, refuse_too_many
from naisho.protocols.sharing.division import Division
from naisho.protocols.sharing.signs import announce, exceeds, largest
from naisho.protocols.sharing.transfer import Circle, join

__all__ = ["Circle", "Division", "announce", "cost", "exceeds", "join", "largest", "refuse_too_many"]
