"""LLVM IR for working on eight rows of an array at once: loops, buffers, and moving rows into lanes and back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

LANES = 8

WORD = ir.IntType(64)
VECTOR = ir.VectorType(WORD, LANES)
POINTER = VECTOR.as_pointer()


def as_word(value: Any) -> Any:
    return WORD(value) if isinstance(value, int) else value


def every_lane(value: int) -> Any:
    return ir.Constant(VECTOR, [value] * LANES)


class LaneBuilder:
    """Builds a module whose rows have `words` words, a multiple of eight."""

    def __init__(self, words: int) -> None:
        self.words = words
        self.module = ir.Module()
        self.b: Any = None
        self._read, self._write = self._emit_transfer(reading=True), self._emit_transfer(reading=False)

    # Rows in memory.

    def _emit_transfer(self, reading: bool) -> Any:
        name = "read_rows" if reading else "write_rows"
        with self._function(name, [POINTER, VECTOR], internal=True) as (limbs, addresses):
            b = self.b
            rows = [b.inttoptr(b.extract_element(addresses, WORD(lane)), POINTER) for lane in range(LANES)]
            with self._loop(0, self.words // LANES) as block:
                in_rows = [self._at(row, block) for row in rows]
                in_limbs = [self._at(self._at(limbs, b.mul(block, WORD(LANES))), j) for j in range(LANES)]
                sources, targets = (in_rows, in_limbs) if reading else (in_limbs, in_rows)
                vectors = self._transposed([b.load(source, align=8) for source in sources])
                # Backwards, because a spare lane has the last row's address and may not have its value.
                for vector, target in zip(vectors[::-1], targets[::-1], strict=True):
                    b.store(vector, target, align=8)
        return self.module.get_global(name)

    def _prefetch(self, addresses: Any) -> None:
        b, flag = self.b, ir.IntType(32)
        hint = self.module.declare_intrinsic(
            "llvm.prefetch.p0", (), ir.FunctionType(ir.VoidType(), [POINTER, *[flag] * 3])
        )
        rows = [b.inttoptr(b.extract_element(addresses, WORD(lane)), POINTER) for lane in range(LANES)]
        with self._loop(0, self.words // LANES + 1) as block:
            for row in rows:
                # For reading, into the second-level cache, as data.
                b.call(hint, [self._at(row, block), flag(0), flag(2), flag(1)])

    def _transposed(self, vectors: list[Any]) -> list[Any]:
        for bit in (1, 2, 4):
            masks = [[(lane & ~bit | half) + LANES * bool(lane & bit) for lane in range(LANES)] for half in (0, bit)]
            vectors = [self._shuffle(vectors[i & ~bit], vectors[i | bit], masks[bool(i & bit)]) for i in range(LANES)]
        return vectors

    @contextmanager
    def _groups(self, count: Any) -> Iterator[tuple[Any, Any]]:
        """Row numbers, eight at a time, and how many remain with them. Spare lanes repeat the last row."""
        with self._loop(0, count, LANES) as first:
            rows = self.b.add(self._splat(first), ir.Constant(VECTOR, list(range(LANES))))
            last = self._splat(self.b.sub(count, WORD(1)))
            yield self.b.select(self.b.icmp_unsigned("<", rows, last), rows, last), self.b.sub(count, first)

    def _addresses(self, start: Any, rows: Any) -> Any:
        return self.b.add(self._splat(start), self.b.mul(rows, every_lane(8 * self.words)))

    def _column(self, matrix: Any, rows: Any, width: Any, column: Any) -> Any:
        b, result = self.b, every_lane(0)
        for lane in map(WORD, range(LANES)):
            index = b.add(b.mul(b.extract_element(rows, lane), width), as_word(column))
            result = b.insert_element(result, self._word_at(matrix, index), lane)
        return result

    # Plain IR.

    @contextmanager
    def _function(self, name: str, parameters: list[Any], internal: bool = False) -> Iterator[Any]:
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), parameters), name)
        function.linkage = "internal" if internal else ""
        self.b = ir.IRBuilder(function.append_basic_block())
        yield function.args
        self.b.ret_void()

    @contextmanager
    def _loop(self, start: int, stop: Any, step: int = 1) -> Iterator[Any]:
        b, before = self.b, self.b.block
        test, body, after = (b.append_basic_block() for _ in range(3))
        b.branch(test)
        b.position_at_end(test)
        index = b.phi(WORD)
        index.add_incoming(WORD(start), before)
        b.cbranch(b.icmp_unsigned("<", index, as_word(stop)), body, after)
        b.position_at_end(body)
        yield index
        index.add_incoming(b.add(index, WORD(step)), b.block)
        b.branch(test)
        b.position_at_end(after)

    def _buffer(self, count: int = 1) -> Any:
        buffer = self.b.alloca(VECTOR, count * self.words)
        buffer.align = 64
        return buffer

    def _at(self, pointer: Any, index: Any) -> Any:
        return self.b.gep(pointer, [as_word(index)])

    def _get(self, pointer: Any, index: Any) -> Any:
        return self.b.load(self._at(pointer, index), align=8)

    def _set(self, pointer: Any, index: Any, value: Any) -> None:
        self.b.store(value, self._at(pointer, index), align=8)

    def _copy(self, target: Any, source: Any) -> None:
        with self._loop(0, self.words) as j:
            self._set(target, j, self._get(source, j))

    def _word_at(self, address: Any, index: Any) -> Any:
        return self.b.load(self._at(self.b.inttoptr(address, WORD.as_pointer()), index))

    def _splat(self, value: Any) -> Any:
        first = self.b.insert_element(every_lane(0), value, WORD(0))
        return self._shuffle(first, first, [0] * LANES)

    def _shuffle(self, low: Any, high: Any, lanes: Iterable[int]) -> Any:
        """Eight of the sixteen lanes of two vectors."""
        return self.b.shuffle_vector(low, high, ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(lanes)))

    def _funnel(self, direction: str, high: Any, low: Any, shift: Any) -> Any:
        return self._intrinsic(f"llvm.{direction}.v8i64", high, low, shift)

    def _intrinsic(self, name: str, *arguments: Any) -> Any:
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(VECTOR, [VECTOR] * 3), name)
        return self.b.call(self.module.get_global(name), arguments)
