"""A scenario in which each member has a table of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from naisho.errors import InputError
from naisho.runtime import Cast, Disclosure, History, Model, Request

MEMBER = "member"

# (settings, a member's file, its decimal mark if declared) → that member's input.
Reader = Callable[[Any, Path, str | None], Any]

PUBLIC = Disclosure((), "the members' names, the settings, and counts of messages and bytes")


class Data(Model):
    """Each member's file; or else their names alone, and each owner submits its own table."""

    tables: dict[str, str] | None = Field(None, min_length=2)
    members: tuple[str, ...] | None = Field(None, min_length=2)
    decimal: Literal[".", ","] | None = None


def names(data: Data) -> list[str]:
    if (data.tables is None) == (data.members is None):
        raise InputError("the scenario needs either data.tables, with a file for each member, or data.members")
    if len(set(listed := list(data.members or data.tables or ()))) < len(listed):
        raise InputError("data.members names a member twice")
    return listed


def cast(request: Request, settings: Model, read: Reader) -> Cast:
    data = request.data
    inputs = {name: {1: read(settings, request.folder / f, data.decimal)} for name, f in (data.tables or {}).items()}
    return Cast(dict.fromkeys(names(data), MEMBER), settings, inputs)


def own_table(read: Reader) -> Callable[[Any, Sequence[str], Sequence[Path], str | None], dict[str, dict[int, Any]]]:
    """A role's `read`, for `naisho submit --table`."""

    def submitted(settings: Any, parties: Sequence[str], files: Sequence[Path], decimal: str | None) -> Any:
        if len(files) != 1:
            raise InputError("a member has one table")
        return {parties[0]: {1: read(settings, files[0], decimal)}}

    return submitted


def inputs_of(history: History) -> list[Any]:
    return [history.inputs[name][1] for name in history.roles]
