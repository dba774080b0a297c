"""What a host's owner does from day to day: supply inputs, see how things stand, and stop the run.

All of it goes through the host's folder, so it works whether or not the host is running.
"""

import json
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from naisho.errors import InputError, nearest
from naisho.runtime.folder import Folder, read_model
from naisho.runtime.inputs import Inputs
from naisho.runtime.plan import Model, Plan
from naisho.runtime.protocol import ByRound, protocol_of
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
    inputs: dict[str, int | None] = Field(default_factory=dict)


class _Desk:
    """Takes inputs for one party of a host, or for all of them if they are one pool."""

    def __init__(self, path: str | PathLike[str], party: str | None) -> None:
        self._folder = Folder(Path(path))
        self._plan = plan = self._folder.agreement().plan
        protocol = protocol_of(plan)
        takers = _takers(self._folder, plan)
        if party is None and len({plan.speakers[name] for name in takers}) != 1:
            raise InputError(f"name the party: {nearest('', takers)}" if takers else f"no party in {path} takes inputs")
        self.parties = takers if party is None else [party]
        if self.parties[0] not in takers:
            raise InputError(f'no party "{party}" takes inputs in {path}')
        self.role = protocol.roles[plan.parties[self.parties[0]].role]
        self.settings = protocol.settings.model_validate(plan.settings)

    @property
    def party(self) -> str:
        if len(self.parties) > 1:
            raise InputError(f"name the party: {nearest('', self.parties)}")
        return self.parties[0]

    def accept(self, value: Any) -> Any:
        return self.role.accept(self.settings, value) if self.role.accept else value

    def store(self, values: ByRound) -> int:
        first, last = (0, 0) if self.role.input_once else (1, self._plan.rounds)
        for number in {number for by_round in values.values() for number in by_round}:
            if number and not first:
                raise InputError(f"the one input of {self.parties[0]} is for round 0")
            if not first <= number <= (last or 10**9):
                raise InputError(f"there is no round {number}; they go from 1 to {last or 'the stop'}")
        with closing(Inputs(self._folder / "inputs.db")) as inputs:
            new = any(inputs.get(party, number) is None for party in values for number in values[party])
            if new and (self._folder / "receipt.json").exists():
                raise InputError("this run has ended")
            return inputs.add(values)


def submit(folder: str | PathLike[str], round: int, value: Any, party: str | None = None) -> bool:
    """Supply a party's input for a round. True if it is new; the same value again changes nothing."""
    desk = _Desk(folder, party)
    try:
        accepted = desk.accept(value)
    except InputError as problem:
        raise InputError(f"{json.dumps(value, default=str)[:60]} {problem}") from None
    return bool(desk.store({desk.party: {round: accepted}}))


def submit_table(
    folder: str | PathLike[str],
    *paths: str | PathLike[str],
    column: str | None = None,
    first: int = 1,
    party: str | None = None,
    decimal: str | None = None,
) -> int:
    """Supply inputs from files, all or none. Returns how many are new.

    Unless the protocol reads its own kind of file, a column's values go to the rounds from `first` on.
    """
    desk, files = _Desk(folder, party), list(map(Path, paths))
    if desk.role.read:
        if column or first != 1:
            raise InputError("the agreement says how this table is read, so it takes no column and no round")
        return desk.store(desk.role.read(desk.settings, desk.parties, files, decimal))
    if len(files) != 1:
        raise InputError(f"{desk.party} takes one table")
    table = read_table(files[0], [column or desk.party], decimal)
    at = table.find(column or desk.party)
    table = table.in_time_order(table.date_columns(besides=[at]))
    return desk.store({desk.party: dict(enumerate(table.converted(at, table.values(at), desk.accept), first))})


def status(folder: str | PathLike[str]) -> Status:
    home = Folder(Path(folder))
    takers, path = _takers(home, home.agreement().plan), home / "status.json"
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


def _takers(folder: Folder, plan: Plan) -> list[str]:
    roles = protocol_of(plan).roles
    return [name for name in plan.hosts[folder.identity().card.host] if roles[plan.parties[name].role].accept]
