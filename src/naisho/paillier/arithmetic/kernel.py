"""Montgomery arithmetic modulo b² on eight numbers at once, as LLVM IR for AVX-512 IFMA.

A residue is two digits, x = x₀ + x₁b, each below 2b and in L limbs of 52 bits; R = 2^(52L). Montgomery's
step on the low digits gives x₀y₀ + qb = tR, so

    xy / R = t + b · ((x₀y₁ + x₁y₀ − q) / R mod b)    (mod b²).

That is five products of L limbs where arithmetic on 2L limbs needs eight, and 3.6 for a square.

In memory a residue is a row of words. The kernel transposes eight rows so that each vector holds one limb
of all eight. No branch and, in `power`, no address depends on a value.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

from llvmlite import ir

from naisho.paillier.arithmetic.lanes import LANES, POINTER, VECTOR, WORD, LaneBuilder, as_word, every_lane

LIMB_BITS = 52
# Of the tables of small powers, which are on the stack.
MAX_ENTRIES = 32
MASK = (1 << LIMB_BITS) - 1
# The constants that every entry point takes first: vectors of L limbs, in this order, and then −1/b mod 2^52.
BASE, COMPLEMENT, R_SQUARED, R, ONE, INVERSE = 0, 1, 2, 4, 6, 8


# Products to add: a limb, times a number that is given limb by limb.
_Terms: TypeAlias = Sequence[tuple[Any, Callable[[int], Any]]]


def row_words(limbs: int) -> int:
    return -(-2 * limbs // LANES) * LANES


def emit(limbs: int, ifma: bool) -> str:
    """The module's text. Without `ifma`, plain IR stands in for the two instructions, for tests on any CPU."""
    return str(_Emitter(limbs, ifma).module)


class _Emitter(LaneBuilder):
    def __init__(self, limbs: int, ifma: bool) -> None:
        super().__init__(row_words(limbs))
        self.limbs, self.ifma = limbs, ifma
        self._times, self._square = self._emit_product(square=False), self._emit_product(square=True)
        self._emit_multiply()
        self._emit_fold()
        self._emit_power()
        self._emit_enter()
        self._emit_leave()

    # The entry points. Each takes the constants, then the address of its output rows and their count.

    def _emit_multiply(self) -> None:
        with self._function("multiply", [POINTER] + [WORD] * 4) as (constants, out, count, left, right):
            x, y = self._buffer(), self._buffer()
            with self._groups(count) as rows:
                self.b.call(self._read, [x, self._addresses(left, rows)])
                self.b.call(self._read, [y, self._addresses(right, rows)])
                self.b.call(self._times, [constants, x, x, y])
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
            with self._groups(count) as rows:
                b.call(self._read, [x, self._addresses(table, self._column(picks, rows, steps, 0))])
                with self._loop(1, steps) as step:
                    b.call(self._read, [y, self._addresses(table, self._column(picks, rows, steps, step))])
                    # A large table is not in the cache, so the next rows travel during this product.
                    following = b.add(step, b.zext(b.icmp_unsigned("<", b.add(step, WORD(1)), steps), WORD))
                    self._prefetch(self._addresses(table, self._column(picks, rows, steps, following)))
                    with self._loop(0, self._word_at(squarings, step)):
                        b.call(self._square, [constants, x, x, x])
                    b.call(self._times, [constants, x, x, y])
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
            with self._groups(count) as rows:
                with self._loop(0, terms) as term:
                    self._copy(entry(term, 0), one)
                    b.call(self._read, [base := entry(term, 1), self._addresses(bases, rows_of(term))])
                    with self._loop(2, entries) as index:
                        b.call(self._times, [constants, entry(term, index), entry(term, b.sub(index, WORD(1))), base])
                with self._loop(0, places) as place:
                    with self._loop(0, b.select(b.icmp_unsigned("==", place, WORD(0)), WORD(0), window)):
                        b.call(self._square, [constants, x, x, x])
                    with self._loop(0, terms) as term:
                        select(term, place)
                        with b.if_else(b.icmp_unsigned("==", b.or_(place, term), WORD(0))) as (at_first, later):
                            with at_first:
                                self._copy(x, y)
                            with later:
                                b.call(self._times, [constants, x, x, y])
                b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_enter(self) -> None:
        """From two digits of L little-endian words each, to limbs in Montgomery's form."""
        with self._function("enter", [POINTER] + [WORD] * 3) as (constants, out, count, source):
            b, x, packed = self.b, self._buffer(), self._buffer()
            with self._groups(count) as rows:
                b.call(self._read, [packed, self._addresses(source, rows)])
                for limb, word, shift in self._limb_places(x, packed):
                    joined = self._funnel("fshr", self._get(word, 1), self._get(word, 0), shift)
                    self._set(limb, 0, b.and_(joined, every_lane(MASK)))
                b.call(self._times, [constants, x, x, self._at(constants, R_SQUARED * self.limbs)])
                b.call(self._write, [x, self._addresses(out, rows)])

    def _emit_leave(self) -> None:
        with self._function("leave", [POINTER] + [WORD] * 3) as (constants, out, count, source):
            b, x, packed = self.b, self._buffer(), self._buffer()
            with self._groups(count) as rows:
                b.call(self._read, [x, self._addresses(source, rows)])
                b.call(self._times, [constants, x, x, self._at(constants, ONE * self.limbs)])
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

    # The arithmetic.

    def _emit_product(self, square: bool) -> Any:
        name, limbs = "square" if square else "times", self.limbs
        with self._function(name, [POINTER] * 4, internal=True) as (constants, out, x, y):
            b, totals, doubled = self.b, self._buffer(), self._buffer()
            for j in range(2 * limbs):
                self._set(totals, j, every_lane(0))
            y0, y1 = self._limbs(y), self._limbs(self._at(y, limbs))
            if square:
                self._square_rows(constants, totals, x, doubled)
            else:
                with self._loop(0, limbs) as i:
                    x0, x1 = self._get(x, i), self._get(self._at(x, limbs), i)
                    self._row(constants, totals, i, [(x0, y0)], [(x0, y1), (x1, y0)])
            carries = [every_lane(0), every_lane(0)]
            for j in range(limbs):
                for digit in (0, 1):
                    total = b.add(self._get(totals, digit * limbs + j), carries[digit])
                    self._set(out, digit * limbs + j, b.and_(total, every_lane(MASK)))
                    carries[digit] = b.lshr(total, every_lane(LIMB_BITS))
        return self.module.get_global(name)

    def _square_rows(self, constants: Any, totals: Any, x: Any, doubled: Any) -> None:
        """x₀² by blocks: a row multiplies its own block once, later blocks twice, and earlier ones not at all."""
        b, limbs = self.b, self.limbs
        # The limbs of 2x₀ and 2x₁. The top limb of x₀ has its high bit clear, so nothing passes between them.
        below = every_lane(0)
        for j in range(2 * limbs):
            limb = self._get(x, j)
            self._set(doubled, j, b.or_(b.shl(limb, every_lane(1)), b.lshr(below, every_lane(LIMB_BITS - 1))))
            below = limb
        # More blocks save more products, until their code outgrows the processor's cache of instructions.
        size = -(-limbs // (4 if limbs <= 24 else 2))
        for start in range(0, limbs, size):
            stop = min(limbs, start + size)

            def part(j: int, start: int = start, stop: int = stop) -> Any:
                if j == stop:
                    return b.shl(self._get(x, j), every_lane(1))
                return None if j < start else self._get(x if j < stop else doubled, j)

            with self._loop(start, stop) as i:
                twice_x1 = self._get(self._at(doubled, limbs), i)
                self._row(constants, totals, i, [(self._get(x, i), cache(part))], [(twice_x1, self._limbs(x))])

    def _row(self, constants: Any, totals: Any, i: Any, low_terms: _Terms, high_terms: _Terms) -> None:
        """Add each digit's terms and the multiple of b that clears its lowest limb, and move it down a limb.

        Carries wait in the 12 spare bits of each total.
        """
        b, limbs = self.b, self.limbs
        base, inverse = self._limbs(self._at(constants, BASE * limbs)), self._get(constants, INVERSE * limbs)
        digits, extra = [], every_lane(0)
        for digit, terms in ((totals, low_terms), (self._at(totals, limbs), high_terms)):
            lowest = self._add_terms(b.add(self._get(digit, 0), extra), terms, 0)
            q = self._add_half("l", every_lane(0), lowest, inverse)
            carry = b.lshr(self._add_half("l", lowest, q, base(0)), every_lane(LIMB_BITS))
            digits.append((digit, [*terms, (q, base)], carry))
            # −q is its limb-wise complement, plus the constant −(R − 1) mod b.
            extra = b.add(b.xor(q, every_lane(MASK)), self._get(self._at(constants, COMPLEMENT * limbs), i))
        for j in range(1, limbs + 1):
            for digit, terms, carry in digits:
                total = self._get(digit, j) if j < limbs else every_lane(0)
                self._set(digit, j - 1, self._add_terms(b.add(total, carry) if j == 1 else total, terms, j))

    def _add_terms(self, total: Any, terms: _Terms, j: int) -> Any:
        for factor, number in terms:
            for half, at in (("h", j - 1), ("l", j)):
                if 0 <= at < self.limbs and (limb := number(at)) is not None:
                    total = self._add_half(half, total, factor, limb)
        return total

    def _limbs(self, pointer: Any) -> Callable[[int], Any]:
        """Loads each limb once."""
        return cache(lambda j: self._get(pointer, j))

    def _add_half(self, half: str, total: Any, x: Any, y: Any) -> Any:
        """total + the low or high 52 bits of the product of the low 52 bits of x and y."""
        b = self.b
        if self.ifma:
            return self._intrinsic(f"llvm.x86.avx512.vpmadd52{half}.uq.512", total, x, y)
        wide = ir.VectorType(ir.IntType(128), LANES)
        product = b.mul(*(b.zext(b.and_(value, every_lane(MASK)), wide) for value in (x, y)))
        if half == "h":
            product = b.lshr(product, ir.Constant(wide, [LIMB_BITS] * LANES))
        return b.add(total, b.and_(b.trunc(product, VECTOR), every_lane(MASK)))
