"""The random n^s-th powers that hide a plaintext.

The k-th randomiser of a kind depends only on the source's seed, the key, the kind and k. Computing some
ahead of time therefore never changes a ciphertext.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Protocol

import numpy as np
from gmpy2 import gcd, mpz

from naisho.paillier.arithmetic import Residues, Ring
from naisho.paillier.arithmetic.windows import ROWS_AT_ONCE, digits, small_powers
from naisho.randomness import Random

if TYPE_CHECKING:
    from naisho.paillier.keys import PublicKey

TABLE_BYTES = 38_000_000
GROUP = 8
MAX_AHEAD = 1024


class Kind(StrEnum):
    # H^α with α half as long as n (Damgård, Jurik and Nielsen). Hides from all but the key's holder.
    FRESH = "fresh"
    # H^α with α 64 bits longer than n, so uniform in the group of H whatever it multiplies.
    SEALING = "sealing"
    # r^(n^s) for a uniform r, for what may lie outside that group.
    FULL = "full"


class Base(Protocol):
    def powers(self, octets: np.ndarray) -> Residues: ...


class FixedBase:
    """Powers of one base from a table of its small powers at each place, which grows with use."""

    def __init__(self, ring: Ring, base: int, bits: int, budget: int = TABLE_BYTES) -> None:
        self._ring, self._base, self._bits = ring, base, bits
        entries = budget // (ring.modulus.bit_length() * 10 // 64)
        self._widest = max(w for w in range(1, 13) if w == 1 or -(-bits // w) << w <= entries)
        self._served = 0
        self._table: tuple[int, Residues] | None = None

    def powers(self, octets: np.ndarray) -> Residues:
        """The base raised to the low bits of each row of little-endian bytes."""
        self._served += len(octets)
        window, table = self._table_for(self._served)
        places, parts = len(table) >> window, []
        for start in range(0, len(octets), ROWS_AT_ONCE):
            picks = digits(octets[start : start + ROWS_AT_ONCE], self._bits, window) * places + np.arange(places)
            parts.append(self._ring.fold(table, picks, [0] * places))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _table_for(self, demand: int) -> tuple[int, Residues]:
        # Expect as much use again as there has been, and rebuild only for a wider window by two.
        # With its copies and new pages, an entry costs about two products.
        window = min(range(self._widest, 0, -2), key=lambda w: ((2 << w) + demand) / w)
        if self._table is None or window > self._table[0]:
            self._table = None
            modulus = mpz(self._ring.modulus)
            squares = accumulate(range(1, self._bits), lambda x, _: x * x % modulus, initial=mpz(self._base))
            bases = self._ring.load(list(islice(squares, 0, None, window)))
            self._table = window, small_powers(self._ring, bases, window)
        return self._table


@dataclass
class _Stock:
    """Randomisers of one key and kind that are ready and not yet taken."""

    compute: Callable[[range], Residues]
    ready: Residues
    # The most that were taken between two chances to work ahead, and how many since the last.
    burst: int = 0
    recent: int = 0


class Source:
    """Hands out each randomiser of one seed once."""

    def __init__(self, random: Random, taken: Mapping[str, int] | None = None) -> None:
        self._random = random
        self._stocks: dict[str, _Stock] = {}
        self.taken = Counter(taken)

    def take(self, key: PublicKey, kind: Kind, count: int, base: Base | None = None) -> Residues:
        kind = kind if key.h else Kind.FULL
        name = f"{key.fingerprint} {kind}"
        if (stock := self._stocks.get(name)) is None:
            compute = partial(self._compute, key, kind, name, base)
            self._stocks[name] = stock = _Stock(compute, key.ring.load([]))
        if (missing := count - len(stock.ready)) > 0:
            # The kernel makes a whole group in the time of five, which is worth it once there is a next time.
            self._restock(name, -(-missing // GROUP) * GROUP if self.taken[name] else missing)
        given, stock.ready = stock.ready[:count], stock.ready[count:]
        self.taken[name] += count
        stock.recent += count
        return given

    def work_ahead(self) -> bool:
        """Make a few more of what is likely to be asked for next. False if there are enough."""
        for name, stock in self._stocks.items():
            stock.burst, stock.recent = min(max(stock.burst, stock.recent), MAX_AHEAD), 0
            if len(stock.ready) < stock.burst:
                self._restock(name, GROUP)
                return True
        return False

    def _restock(self, name: str, count: int) -> None:
        stock = self._stocks[name]
        first = self.taken[name] + len(stock.ready)
        made = stock.compute(range(first, first + count))
        stock.ready = np.concatenate([stock.ready, made]) if len(stock.ready) else made

    def _compute(self, key: PublicKey, kind: Kind, name: str, base: Base | None, numbers: range) -> Residues:
        if kind is Kind.FULL:
            return key.randomisers_from([_unit(key.n, self._random.fork(name, k)) for k in numbers])
        return (base or key.fixed_base(kind)).powers(self._exponents(name, numbers, key.exponent_bits(kind)))

    def _exponents(self, name: str, numbers: range, bits: int) -> np.ndarray:
        # Each page of 16 exponents has its own stream, so any k can be reached directly.
        width, pages = (bits + 7) // 8, range(numbers.start // 16, (numbers.stop + 15) // 16)
        stream = b"".join(self._random.fork(name, page).bytes(16 * width) for page in pages)
        return np.frombuffer(stream, np.uint8).reshape(-1, width)[numbers.start % 16 :][: len(numbers)]


_current: ContextVar[Source | None] = ContextVar("randomisers", default=None)


def current() -> Source:
    """The running party's source. Outside a party, a new one from the operating system."""
    return _current.get() or Source(Random())


def draw_from(source: Source) -> None:
    """Switch sources inside `drawn_from`."""
    _current.set(source)


@contextmanager
def drawn_from(source: Source) -> Iterator[None]:
    token = _current.set(source)
    try:
        yield
    finally:
        _current.reset(token)


def _unit(n: int, random: Random) -> int:
    while gcd(root := random.below(n), n) != 1:
        pass
    return root
