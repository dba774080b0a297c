"""Montgomery products modulo b², of eight numbers at once or of one, as LLVM IR for AVX-512 IFMA.

A residue is two digits, x = x₀ + x₁b, each below 2b and in L limbs of 52 bits; R = 2^(52L). Montgomery's
step on the low digits gives x₀y₀ + qb = tR, so

    xy / R = t + b · ((x₀y₁ + x₁y₀ − q) / R mod b)    (mod b²).

That is five products of L limbs where arithmetic on 2L limbs needs eight, and 3.6 for a square.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

from llvmlite import ir

from naisho.paillier.arithmetic.lanes import LANES, POINTER, VECTOR, WORD, LaneBuilder, every_lane

LIMB_BITS = 52
MASK = (1 << LIMB_BITS) - 1
# The constants that every entry point takes first: vectors of L limbs, in this order, and then −1/b mod 2^52.
BASE, COMPLEMENT, R_SQUARED, R, ONE, INVERSE = 0, 1, 2, 4, 6, 8

# Products to add: a limb, times a number that is given limb by limb.
_Terms: TypeAlias = Sequence[tuple[Any, Callable[[int], Any]]]


def row_words(limbs: int) -> int:
    return -(-2 * limbs // LANES) * LANES


class ProductBuilder(LaneBuilder):
    def __init__(self, limbs: int, ifma: bool) -> None:
        super().__init__(row_words(limbs))
        self.limbs, self.ifma = limbs, ifma
        self._lone = self._emit_lone_product()
        self._times, self._square = self._emit_product(square=False), self._emit_product(square=True)

    @contextmanager
    def _passes(self, constants: Any, count: Any) -> Iterator[tuple[Any, Callable[[Any, Any, Any], None]]]:
        """Row numbers, eight at a time, and `times(out, x, y)` for the lanes that they fill."""
        with self._groups(count) as (rows, remaining):

            def times(out: Any, x: Any, y: Any) -> None:
                self.b.call(self._square if x is y else self._times, [constants, out, x, y, remaining])

            yield rows, times

    def _emit_product(self, square: bool) -> Any:
        name, limbs = "square" if square else "times", self.limbs
        with self._function(name, [POINTER] * 4 + [WORD], internal=True) as (constants, out, x, y, in_use):
            b, totals, doubled = self.b, self._buffer(), self._buffer()
            # Shorter numbers gain less from a pass each, because its rows wait for one another.
            with b.if_then(b.icmp_unsigned("<=", in_use, WORD(min(4, 1 + limbs // 13)))):
                with self._loop(0, in_use) as lane:
                    b.call(self._lone, [constants, out, x, y, lane])
                b.ret_void()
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
            extra = self._negated(q, self._get(self._at(constants, COMPLEMENT * limbs), i))
        for j in range(1, limbs + 1):
            for digit, terms, carry in digits:
                total = self._get(digit, j) if j < limbs else every_lane(0)
                self._set(digit, j - 1, self._add_terms(b.add(total, carry) if j == 1 else total, terms, j))

    def _emit_lone_product(self) -> Any:
        """The product in one lane, whose limbs are spread over all eight meanwhile."""
        limbs = self.limbs
        with self._function("lone", [POINTER] * 4 + [WORD], internal=True) as (constants, out, x, y, lane):
            b, blocks, zero = self.b, range(0, limbs, LANES), every_lane(0)
            # A slot for each vector, so that the compiler keeps them in registers.
            totals = [[b.alloca(VECTOR) for _ in blocks] for _ in (0, 1)]

            def word(number: Any, j: Any, start: int = 0) -> Any:
                return b.gep(b.bitcast(self._at(self._at(number, start), j), WORD.as_pointer()), [lane])

            def spread(number: Any, start: int) -> list[Any]:
                vectors = [zero] * len(blocks)
                for j in range(limbs):
                    at, place = divmod(j, LANES)
                    vectors[at] = b.insert_element(vectors[at], b.load(word(number, j, start)), WORD(place))
                return vectors

            y0, y1, base = spread(y, 0), spread(y, limbs), spread(constants, BASE * limbs)
            inverse = self._splat(b.load(word(constants, INVERSE * limbs)))
            for slot in (*totals[0], *totals[1]):
                b.store(zero, slot)
            with self._loop(0, limbs) as i:
                x0, x1 = (self._splat(b.load(word(x, i, start))) for start in (0, limbs))
                q = self._lone_row(totals[0], zero, [(x0, y0)], base, inverse)
                minus_q = self._negated(q, self._splat(b.load(word(constants, i, COMPLEMENT * limbs))))
                self._lone_row(totals[1], self._first_lane(minus_q), [(x0, y1), (x1, y0)], base, inverse)
            for start, slots in zip((0, limbs), totals, strict=True):
                vectors, carry = [b.load(slot) for slot in slots], WORD(0)
                for j in range(limbs):
                    total = b.add(b.extract_element(vectors[j // LANES], WORD(j % LANES)), carry)
                    b.store(b.and_(total, WORD(MASK)), word(out, j, start))
                    carry = b.lshr(total, WORD(LIMB_BITS))
        return self.module.get_global("lone")

    def _lone_row(self, slots: list[Any], extra: Any, terms: list[Any], base: list[Any], inverse: Any) -> Any:
        """As `_row`, for one digit whose limbs lie across the lanes. Returns the multiple of b, in every lane."""
        b, zero = self.b, every_lane(0)

        def plus(half: str, totals: list[Any], terms: list[Any]) -> list[Any]:
            for factor, number in terms:
                totals = [self._add_half(half, total, factor, part) for total, part in zip(totals, number, strict=True)]
            return totals

        first, *rest = (b.load(slot) for slot in slots)
        low = plus("l", [b.add(first, extra), *rest], terms)
        q = self._shuffle(self._add_half("l", zero, low[0], inverse), zero, [0] * LANES)
        low = plus("l", low, [(q, base)])
        high = plus("h", [zero] * len(slots), [*terms, (q, base)])
        high[0] = b.add(high[0], self._first_lane(b.lshr(low[0], every_lane(LIMB_BITS))))
        for slot, own, above, halves in zip(slots, low, [*low[1:], zero], high, strict=True):
            b.store(b.add(self._shuffle(own, above, range(1, LANES + 1)), halves), slot)
        return q

    def _negated(self, limb: Any, complement: Any) -> Any:
        """−q is its limb-wise complement, plus the constant −(R − 1) mod b."""
        return self.b.add(self.b.xor(limb, every_lane(MASK)), complement)

    def _first_lane(self, vector: Any) -> Any:
        return self._shuffle(vector, every_lane(0), [0, *range(LANES + 1, 2 * LANES)])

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
