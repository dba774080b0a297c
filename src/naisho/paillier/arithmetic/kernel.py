"""The vector kernel's entry points, as LLVM IR.

In memory a residue is a row of words. The kernel transposes eight rows so that each vector holds one limb
of all eight. No branch and, in `power`, no address depends on a value.
"""

from collections.abc import Iterator
from typing import Any

from naisho.paillier.arithmetic.lanes import LANES, POINTER, WORD, as_word, every_lane
from naisho.paillier.arithmetic.montgomery import LIMB_BITS, MASK, ONE, R_SQUARED, ProductBuilder, R

# Of the tables of small powers, which are on the stack.
MAX_ENTRIES = 32


def emit(limbs: int, ifma: bool) -> str:
    """The module's text. Without `ifma`, plain IR stands in for the two instructions, for tests on any CPU."""
    return str(_Emitter(limbs, ifma).module)


class _Emitter(ProductBuilder):
    """Each entry point takes the constants, then the address of its output rows and their count."""

    def __init__(self, limbs: int, ifma: bool) -> None:
        super().__init__(limbs, ifma)
        self._emit_multiply()
        self._emit_fold()
        self._emit_power()
        self._emit_enter()
        self._emit_leave()

    def _emit_multiply(self) -> None:
        with self._function("multiply", [POINTER] + [WORD] * 4) as (constants, out, count, left, right):
            x, y = self._buffer(), self._buffer()
            with self._passes(constants, count) as (rows, times):
                self.b.call(self._read, [x, self._addresses(left, rows)])
                self.b.call(self._read, [y, self._addresses(right, rows)])
                times(x, x, y)
                self.b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_fold(self) -> None:
        with self._function("fold", [POINTER] + [WORD] * 6) as (
            constants,
            out,
            count,
            table,
            picks,
            steps,
            squarings,
        ):
            b, x, y = self.b, self._buffer(), self._buffer()
            with self._passes(constants, count) as (rows, times):
                b.call(self._read, [x, self._addresses(table, self._column(picks, rows, steps, 0))])
                with self._loop(1, steps) as step:
                    b.call(self._read, [y, self._addresses(table, self._column(picks, rows, steps, step))])
                    # A large table is not in the cache, so the next rows travel during this product.
                    following = b.add(step, b.zext(b.icmp_unsigned("<", b.add(step, WORD(1)), steps), WORD))
                    self._prefetch(self._addresses(table, self._column(picks, rows, steps, following)))
                    with self._loop(0, self._word_at(squarings, step)):
                        times(x, x, x)
                    times(x, x, y)
                b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_power(self) -> None:
        """Each output is a product of `terms` powers, which share their squarings."""
        with self._function("power", [POINTER] + [WORD] * 7) as (constants, out, count, bases, digits, *sizes):
            b, x, y, table = self.b, self._buffer(), self._buffer(), self._buffer(MAX_ENTRIES)
            places, window, terms = sizes
            entries, one = b.shl(WORD(1), window), self._at(constants, R * self.limbs)

            def entry(term: Any, index: Any) -> Any:
                return self._at(table, b.mul(b.add(b.mul(term, entries), as_word(index)), WORD(self.words)))

            def rows_of(term: Any) -> Any:
                return b.add(b.mul(rows, self._splat(terms)), self._splat(term))

            def select(term: Any, place: Any) -> None:
                wanted = self._column(digits, rows_of(term), places, b.sub(b.sub(places, WORD(1)), place))
                with self._loop(0, entries) as index:
                    matches, source = b.icmp_unsigned("==", wanted, self._splat(index)), entry(term, index)
                    with self._loop(0, self.words, LANES) as first:
                        to, of = self._at(y, first), self._at(source, first)
                        for j in range(LANES):
                            self._set(to, j, b.select(matches, self._get(of, j), self._get(to, j)))

            self._copy(y, one)
            with self._passes(constants, count) as (rows, times):
                with self._loop(0, terms) as term:
                    self._copy(entry(term, 0), one)
                    b.call(self._read, [base := entry(term, 1), self._addresses(bases, rows_of(term))])
                    with self._loop(2, entries) as index:
                        times(entry(term, index), entry(term, b.sub(index, WORD(1))), base)
                with self._loop(0, places) as place:
                    with self._loop(0, b.select(b.icmp_unsigned("==", place, WORD(0)), WORD(0), window)):
                        times(x, x, x)
                    with self._loop(0, terms) as term:
                        select(term, place)
                        with b.if_else(b.icmp_unsigned("==", b.or_(place, term), WORD(0))) as (at_first, later):
                            with at_first:
                                self._copy(x, y)
                            with later:
                                times(x, x, y)
                b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_enter(self) -> None:
        """From two digits of L little-endian words each, to limbs in Montgomery's form."""
        with self._function("enter", [POINTER] + [WORD] * 3) as (constants, out, count, source):
            b, x, packed = self.b, self._buffer(), self._buffer()
            with self._passes(constants, count) as (rows, times):
                b.call(self._read, [packed, self._addresses(source, rows)])
                for limb, word, shift in self._limb_places(x, packed):
                    joined = self._funnel("fshr", self._get(word, 1), self._get(word, 0), shift)
                    self._set(limb, 0, b.and_(joined, every_lane(MASK)))
                times(x, x, self._at(constants, R_SQUARED * self.limbs))
                b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_leave(self) -> None:
        with self._function("leave", [POINTER] + [WORD] * 3) as (constants, out, count, source):
            b, x, packed = self.b, self._buffer(), self._buffer()
            with self._passes(constants, count) as (rows, times):
                b.call(self._read, [x, self._addresses(source, rows)])
                times(x, x, self._at(constants, ONE * self.limbs))
                with self._loop(0, self.words) as j:
                    self._set(packed, j, every_lane(0))
                for limb, word, shift in self._limb_places(x, packed):
                    value = self._get(limb, 0)
                    self._set(word, 0, b.or_(self._get(word, 0), b.shl(value, shift)))
                    self._set(word, 1, b.or_(self._get(word, 1), self._funnel("fshl", every_lane(0), value, shift)))
                b.call(self._write, [packed, self._addresses(out, rows)])

    def _limb_places(self, limbs: Any, words: Any) -> Iterator[tuple[Any, Any, Any]]:
        """Inside a loop over each digit: a limb, the 64-bit word that it starts in, and at which bit."""
        b = self.b
        for start in (0, self.limbs):
            with self._loop(0, self.limbs) as j:
                bit = b.mul(j, WORD(LIMB_BITS))
                word = self._at(self._at(words, start), b.lshr(bit, WORD(6)))
                yield self._at(self._at(limbs, start), j), word, self._splat(b.and_(bit, WORD(63)))
