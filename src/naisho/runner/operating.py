"""What a host's owner does from day to day: supply inputs, see how things stand, and stop the run.

All of it goes through the host's folder, so it works whether or not the host is running.
"""

import json
from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from naisho.errors import InputError, nearest
from naisho.runtime.folder import Folder, read_model
from naisho.runtime.inputs import Inputs
from naisho.runtime.plan import Model
from naisho.runtime.protocol import protocol_of
from naisho.tables import read_table

FINISHED = "finished"


class Status(Model):
    host: str
    # "running", "finished", "not running", or "failed: " and why.
    state: str = "not running"
    # The round under way, or the next to begin. Round 0 is the set-up.
    round: int = 0
    waiting: str = ""
    unreachable: dict[str, str] = Field(default_factory=dict)
    # The last round for which each party has an input.
    inputs: dict[str, int] = Field(default_factory=dict)


class _Desk:
    """Takes inputs for one party of a host."""

    def __init__(self, path: str | PathLike[str], party: str | None) -> None:
        self._folder = Folder(Path(path))
        self._plan, takers = self._folder.agreement().plan, _takers(self._folder)
        if party is None and len(takers) != 1:
            raise InputError(f"name the party: {nearest('', takers)}" if takers else f"no party in {path} takes inputs")
        self.party = takers[0] if party is None else party
        if self.party not in takers:
            raise InputError(f'no party "{party}" takes inputs in {path}')
        protocol = protocol_of(self._plan)
        self._role = protocol.roles[self._plan.parties[self.party].role]
        self._settings = protocol.settings.model_validate(self._plan.settings)

    def accept(self, value: Any) -> Any:
        return self._role.accept(self._settings, value) if self._role.accept else value

    def store(self, values: Mapping[int, Any]) -> int:
        for number in (min(values), max(values)):
            if not 1 <= number <= (self._plan.rounds or 10**9):
                raise InputError(f"there is no round {number}; they go from 1 to {self._plan.rounds or 'the stop'}")
        with closing(Inputs(self._folder / "inputs.db")) as inputs:
            new = any(inputs.get(self.party, number) is None for number in values)
            if new and (self._folder / "receipt.json").exists():
                raise InputError("this run has ended")
            return inputs.add({self.party: values})


def submit(folder: str | PathLike[str], round: int, value: Any, party: str | None = None) -> bool:
    """Supply a party's input for a round. True if it is new; the same value again changes nothing."""
    desk = _Desk(folder, party)
    try:
        accepted = desk.accept(value)
    except InputError as problem:
        raise InputError(f"{json.dumps(value, default=str)[:60]} {problem}") from None
    return bool(desk.store({round: accepted}))


def submit_table(
    folder: str | PathLike[str], path: Path, column: str | None, first: int, party: str | None, decimal: str | None
) -> int:
    """Supply a column's values for the rounds from `first` on, all or none. Returns how many are new."""
    desk = _Desk(folder, party)
    table = read_table(path, [column or desk.party], decimal)
    at = table.find(column or desk.party)
    table = table.in_time_order(table.date_columns(besides=[at]))
    values = {}
    for row, cell in enumerate(table.values(at)):
        try:
            values[first + row] = desk.accept(cell)
        except InputError as problem:
            raise table.error(row, at, str(problem)) from None
    return desk.store(values)


def status(folder: str | PathLike[str]) -> Status:
    home = Folder(Path(folder))
    takers, path = _takers(home), home / "status.json"
    last = read_model(path, Status) if path.exists() else Status(host=home.identity().card.host)
    with closing(Inputs(home / "inputs.db")) as inputs:
        changes: dict[str, Any] = {"inputs": {party: inputs.last_round(party) for party in takers}}
    if not home.is_running():
        changes |= {"state": "not running" if last.state == "running" else last.state, "waiting": "", "unreachable": {}}
    return last.model_copy(update=changes)


def stop(folder: str | PathLike[str]) -> None:
    """Ask all hosts to close the run, after any round that has been allowed to begin."""
    home = Folder(Path(folder))
    home.agreement()
    (home / "stop").touch()


def _takers(folder: Folder) -> list[str]:
    plan = folder.agreement().plan
    roles = protocol_of(plan).roles
    return [name for name in plan.hosts[folder.identity().card.host] if roles[plan.parties[name].role].accept]
