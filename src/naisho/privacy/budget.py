"""A data set's ε on disk. Charges add up exactly, and each is durable before its answer exists."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from os import PathLike
from pathlib import Path

from naisho.errors import InputError, NaishoError
from naisho.privacy.declaration import Checked, Epsilon
from naisho.tables import exactly

FORMAT = 1


class BudgetSpentError(NaishoError):
    """A release that needs more ε than is left. Nothing was charged for it."""

    def __init__(self, needed: Fraction, left: Fraction) -> None:
        super().__init__(f"the budget has ε = {float(left):.12g} left, and this needs {float(needed):.12g}")


@dataclass(frozen=True)
class Charge:
    at: str
    epsilon: float
    release: str


class _Amount(Checked):
    epsilon: Epsilon


def _amount(epsilon: float) -> Fraction:
    return exactly(_Amount.parse({"epsilon": epsilon}).epsilon)


class Budget:
    """An SQLite file, which any number of processes may share.

    The first charge fixes the total and the definition of neighbours, since ε adds up under only one.
    """

    def __init__(self, path: str | PathLike[str], epsilon: float) -> None:
        self.path, self._total = Path(path).absolute(), _amount(epsilon)

    @property
    def epsilon(self) -> float:
        return float(self._total)

    @property
    def left(self) -> float:
        with self._locked() as ledger:
            return float(self._left(ledger))

    def charges(self) -> list[Charge]:
        with self._locked() as ledger:
            lines = ledger.execute("SELECT at, epsilon, release FROM charges ORDER BY rowid").fetchall()
        return [Charge(at, float(Fraction(epsilon)), release) for at, epsilon, release in lines]

    def charge(self, epsilon: float, release: str, neighbours: str) -> float:
        """Take ε for a release, and return what is left; or raise BudgetSpentError."""
        needed = _amount(epsilon)
        with self._locked() as ledger:
            left = self._left(ledger, neighbours)
            if needed > left:
                raise BudgetSpentError(needed, left)
            terms = (FORMAT, str(self._total), neighbours, str(left - needed))
            ledger.execute("INSERT OR REPLACE INTO terms VALUES (?, ?, ?, ?)", terms)
            now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
            ledger.execute("INSERT INTO charges VALUES (?, ?, ?)", (now, str(needed), release))
        return float(left - needed)

    def _left(self, ledger: sqlite3.Connection, neighbours: str | None = None) -> Fraction:
        terms = ledger.execute("SELECT format, total, neighbours, remaining FROM terms").fetchone()
        if terms is None:
            return self._total
        if terms[0] != FORMAT:
            raise InputError(f"{self.path} is a budget of format {terms[0]}, and this version reads {FORMAT}")
        if Fraction(terms[1]) != self._total:
            raise InputError(f"{self.path} began with ε = {float(Fraction(terms[1])):g}, which cannot be changed")
        if neighbours not in (None, terms[2]):
            raise InputError(f"{self.path} counts ε for {terms[2]}, and cannot add ε for {neighbours}")
        return Fraction(terms[3])

    @contextmanager
    def _locked(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as ledger, ledger:
                # EXTRA also syncs the folder, without which a power cut could roll a charge back.
                ledger.execute("PRAGMA synchronous = EXTRA")
                ledger.execute("BEGIN IMMEDIATE")
                ledger.execute("CREATE TABLE IF NOT EXISTS terms (format PRIMARY KEY, total, neighbours, remaining)")
                ledger.execute("CREATE TABLE IF NOT EXISTS charges (at, epsilon, release)")
                yield ledger
        except sqlite3.Error as error:
            raise InputError(f"the budget {self.path} cannot be used: {error}") from None
