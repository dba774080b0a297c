"""A party's table as its input for the set-up, and the budgets that its releases are charged to.

Each run has an ε of its own, which all have agreed on. A table that comes by its declaration file also has its
data set's budget on disk, which other runs and `naisho dp` draw on too.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from naisho.errors import InputError
from naisho.privacy.budget import Budget, BudgetSpentError
from naisho.privacy.declaration import DataSet, Declaration, Epsilon
from naisho.privacy.rows import Rows, read_rows
from naisho.runtime import Disclosure, History, Model, Party

Holding = dict[str, Any]

PUBLIC = Disclosure((), "the declared columns and ε, counts of messages and bytes, and how long each round took")


class Terms(Declaration, Model):
    """What is declared about every party's table, and all that the run may spend."""

    epsilon: Epsilon


def read(terms: Terms, path: Path, decimal: str | None) -> Holding:
    """From a table, or from the TOML file that declares one."""
    budget = None
    if _is_declaration(path):
        data = DataSet.load(path)
        if data.definition != terms.definition:
            raise InputError(f"{path.name} counts ε for {data.definition}, and the scenario for {terms.definition}")
        path, decimal, budget = data.table, decimal or data.decimal, [str(data.budget), data.epsilon]
    rows = read_rows(path, terms, decimal)
    return {"columns": [rows[name].astype(_layout(terms, name)).tobytes() for name in rows], "budget": budget}


def spends(inputs: Mapping[str, Mapping[int, Holding]]) -> str:
    """For a `Cast`."""
    names = [name for name, given in inputs.items() if given[0]["budget"]]
    return f"the budget of {names[0]}'s data set; name a plain table of trial data instead" if names else ""


def submitted(terms: Terms, parties: Sequence[str], files: Sequence[Path], decimal: str | None) -> Any:
    """A role's `read`. A real owner must name a budget, or each new run would spend its people's privacy afresh."""
    if len(files) != 1 or not _is_declaration(files[0]):
        raise InputError("give --table the TOML file that declares the table and its budget, as for naisho dp")
    return {parties[0]: {0: read(terms, files[0], decimal)}}


def refuse_value(terms: Terms, value: Any) -> Any:
    """A role's `accept`."""
    raise InputError("is not a table; give --table the TOML file that declares one")


def rows_of(terms: Terms, holding: Holding) -> Rows:
    columns = zip(terms.columns, holding["columns"], strict=True)
    return {name: np.frombuffer(column, _layout(terms, name)) for name, column in columns}


def tables_of(terms: Terms, history: History, role: str) -> list[Rows]:
    return [rows_of(terms, history.inputs[name][0]) for name in history.roles if history.roles[name] == role]


async def charge(me: Party, terms: Terms, holding: Holding, epsilon: float, release: str) -> str:
    """Pay from the data set's budget, if there is one. Returns the reason for a refusal, or nothing."""

    def pay() -> str:
        try:
            Budget(*holding["budget"]).charge(epsilon, f"{release}, in a run", terms.definition)
        except BudgetSpentError:
            # How much is left would tell of the owner's other releases.
            return f"the budget of {me.name}'s data set has less than ε = {epsilon:g} left"
        return ""

    return await me.record(pay) if holding["budget"] else ""


def _is_declaration(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _layout(terms: Terms, name: str) -> str:
    return "<f8" if terms.columns[name].bounds else "<i2"
