"""What comparisons cost. The unit is one bit of one comparison, which takes three transfers for each pair."""

from naisho.errors import InputError
from naisho.runtime import Cost

BYTES_PER_BIT = 58
# A party keeps a round's messages until it ends.
MAX_BYTES = 900 << 20


def cost(compared_bits: int, stages: int, members: int) -> Cost:
    pairs = members * (members - 1) // 2
    messages = 6 * pairs + 20 * stages * (members - 1)
    size = compared_bits * pairs * BYTES_PER_BIT
    return Cost(messages, products=pairs * (6000 + 3 * compared_bits), octets=size)


def refuse_too_many(compared_bits: int, members: int, advice: str) -> None:
    if (size := compared_bits * (members - 1) * BYTES_PER_BIT) > MAX_BYTES:
        raise InputError(f"comparing would take {size >> 20:,} MiB for each party, above {MAX_BYTES >> 20}; {advice}")
