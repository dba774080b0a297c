"""Arithmetic on the vector kernel: compiling it, and calling it on rows of a numpy array."""

import mmap
import re
import sys
from collections.abc import Callable, Sequence
from ctypes import CDLL, CFUNCTYPE, addressof, c_char, c_uint64
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from gmpy2 import mpz
from llvmlite import binding

from naisho.paillier.arithmetic import kernel
from naisho.paillier.arithmetic.kernel import MAX_ENTRIES
from naisho.paillier.arithmetic.lanes import LANES
from naisho.paillier.arithmetic.montgomery import LIMB_BITS, MASK, row_words
from naisho.paillier.arithmetic.ring import Indices, Residues
from naisho.paillier.arithmetic.threads import share_out
from naisho.paillier.arithmetic.windows import as_octets, digits

# A limb's total gathers 6L products of 52 bits, which must fit in 64. Past this GMP is as quick anyway.
MAX_LIMBS = 330
_ARGUMENTS = {"multiply": 5, "fold": 7, "power": 8, "enter": 4, "leave": 4}


@cache
def has_ifma() -> bool:
    return bool(binding.get_host_cpu_features().get("avx512ifma"))


def limbs_for(base: int, power: int) -> int:
    # Digits stay below 2b, and a product's bound needs R ≥ 16b.
    return max(6, -(-((base ** ((power + 1) // 2)).bit_length() + 4) // LIMB_BITS))


@cache
def compiled(limbs: int, ifma: bool) -> tuple[dict[str, Callable[..., None]], Any]:
    """The entry points, and the engine that owns their code. ctypes releases the GIL around each call."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name(), features=binding.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(kernel.emit(limbs, ifma)), machine)
    engine.finalize_object()
    _unmap_compiler()
    return {n: CFUNCTYPE(None, *[c_uint64] * k)(engine.get_function_address(n)) for n, k in _ARGUMENTS.items()}, engine


def _unmap_compiler() -> None:
    """Compiling pages in 60 MB of LLVM that are of no further use. They are read again if they are needed."""
    if sys.platform == "linux":
        # Only mappings with no page of their own, which are the same as the file.
        pattern = r"^(\w+)-(\w+) r.*libllvmlite.*\n(?:[A-Z].*\n)*?Anonymous: +(\d+) kB"
        for start, stop, own in re.findall(pattern, Path("/proc/self/smaps").read_text(), re.MULTILINE):
            if own == "0":
                CDLL(None).madvise(
                    c_uint64(int(start, 16)), c_uint64(int(stop, 16) - int(start, 16)), mmap.MADV_DONTNEED
                )


def _address(array: Any) -> int:
    """Several times quicker than `array.ctypes.data`, and it refuses an array that is not contiguous."""
    return addressof(c_char.from_buffer(array))


def _aligned(array: np.ndarray) -> np.ndarray:
    spare = np.empty(array.size + LANES, np.uint64)
    copy = spare[-_address(spare) // 8 % LANES :][: array.size].reshape(array.shape)
    copy[:] = array
    return copy


class VectorRing:
    """Works modulo b², for the least power b of the base whose square the modulus divides."""

    def __init__(self, base: int, power: int, ifma: bool = True) -> None:
        self.modulus: int = base**power
        self._modulus, self._base = mpz(self.modulus), mpz(base) ** ((power + 1) // 2)
        self._limbs = limbs = limbs_for(base, power)
        self._words = row_words(limbs)
        self._row_bytes = 8 * self._words
        # Nanoseconds for one product, roughly.
        self._cost = limbs * limbs // 6
        self._calls, _ = compiled(limbs, ifma)
        b, r = int(self._base), 1 << (LIMB_BITS * limbs)
        numbers = [b, -(r - 1) % b, *(d for v in (r * r, r, 1) for d in divmod(v % (b * b), b)[::-1])]
        column = [number >> (LIMB_BITS * j) & MASK for number in numbers for j in range(limbs)]
        column.append(-pow(b, -1, MASK + 1) & MASK)
        self._constants = _aligned(np.repeat(np.array(column, np.uint64)[:, None], LANES, axis=1))
        self._at = _address(self._constants)

    def load(self, values: Sequence[int]) -> Residues:
        size, base = 8 * self._limbs, self._base
        rest = self._row_bytes - size
        pairs = (divmod(value, base) for value in values)
        packed = bytearray().join([low.to_bytes(size, "little") + high.to_bytes(rest, "little") for high, low in pairs])
        return self._run("enter", 2, np.frombuffer(packed, np.uint64).reshape(-1, self._words))

    def store(self, residues: Residues) -> list[int]:
        size, base, modulus, read = 8 * self._limbs, self._base, self._modulus, mpz.from_bytes
        packed = self._run("leave", 2, residues).tobytes()
        return [
            int(
                (read(packed[at : at + size], "little") + read(packed[at + size : at + 2 * size], "little") * base)
                % modulus
            )
            for at in range(0, len(packed), self._row_bytes)
        ]

    def multiply(self, left: Residues, right: Residues) -> Residues:
        if left.shape != right.shape:
            raise ValueError("the vectors differ in length")
        if not 0 < len(left) <= 64 * LANES:
            return self._run("multiply", 1, left, right)
        # This is every addition of ciphertexts, and a short one costs less than `_run` itself.
        out = np.empty(left.shape, np.uint64)
        self._calls["multiply"](self._at, _address(out), len(out), _address(left), _address(right))
        return out

    def power(self, bases: Residues, exponents: Sequence[int], bits: int, terms: int = 1) -> Residues:
        return self._power(self._at, bases, exponents, bits, terms)

    def power_beside(
        self, bases: Residues, exponent: int, other: Any, other_bases: Residues, other_exponent: int
    ) -> tuple[Residues, Residues]:
        count, bits = len(bases), max(exponent, other_exponent).bit_length()
        exponents = [exponent] * count + [other_exponent] * len(other_bases)
        if len(exponents) > LANES or not count or getattr(other, "_limbs", None) != self._limbs:
            return self.power(bases, exponents[:count], bits), other.power(other_bases, exponents[count:], bits)
        # Each lane has its own modulus, so a few numbers under two moduli take one pass.
        constants = _aligned(np.where(np.arange(LANES) < count, self._constants, other._constants))
        both = self._power(_address(constants), np.concatenate([bases, other_bases]), exponents, bits)
        return both[:count], both[count:]

    def fold(self, table: Residues, picks: Indices, squarings: Sequence[int]) -> Residues:
        if not len(picks):
            return table[:0]
        picks, counts = np.array(picks, np.int64, order="C"), np.array(squarings, np.int64)
        # The kernel checks no index.
        if counts.shape != picks.shape[1:] or picks.view(np.uint64).max() >= len(table):
            raise IndexError("a pick lies outside the table")
        out, steps = np.empty((len(picks), self._words), np.uint64), len(counts)

        def part(start: int, stop: int) -> None:
            arguments = _address(table), _address(picks[start:]), steps, _address(counts)
            self._calls["fold"](self._at, _address(out[start:]), stop - start, *arguments)

        share_out(part, len(out), self._cost * (steps + sum(squarings)), LANES)
        return out

    def _power(self, constants: int, bases: Residues, exponents: Sequence[int], bits: int, terms: int = 1) -> Residues:
        if len(exponents) != len(bases):
            raise ValueError("the vectors differ in length")
        window = _window(bits, terms)
        places = np.ascontiguousarray(digits(as_octets(exponents, bits), bits, window))
        rows = (part.reshape(len(part) // terms, terms * part.shape[1]) for part in (bases, places))
        tail = (places.shape[1], window, terms)
        return self._run("power", bits + terms * bits // window, *rows, tail=tail, at=constants)

    def _run(self, name: str, products: int, *rows: np.ndarray, tail: tuple[int, ...] = (), at: int = 0) -> Residues:
        out, call = np.empty((len(rows[0]), self._words), np.uint64), self._calls[name]

        def part(start: int, stop: int) -> None:
            call(at or self._at, _address(out[start:]), stop - start, *[_address(r[start:]) for r in rows], *tail)

        share_out(part, len(out), self._cost * products, LANES)
        return out


@cache
def _window(bits: int, terms: int) -> int:
    # A place costs a product, and a scan of the table at about a fiftieth of a product for each entry.
    return min(
        range(1, (MAX_ENTRIES // terms).bit_length()), key=lambda w: (1 << w) + -(-bits // w) * (1 + (1 << w) / 50)
    )
