"""How many members may collude, which sets the size of each one's slice of the noise."""

from typing import Any

from pydantic import Field

from naisho.errors import InputError
from naisho.protocols.consortium import members
from naisho.protocols.consortium.members import MEMBER
from naisho.protocols.dp.holding import Terms
from naisho.runtime import Disclosure, Request


class Params(Terms):
    # At least 1, since a member that sees the result knows its own slice. By default, all but one.
    colluders: int | None = Field(default=None, ge=1)


class Settings(Terms):
    colluders: int = Field(ge=1)
    members: int

    @property
    def honest(self) -> int:
        return self.members - self.colluders


def settled(request: Request) -> dict[str, Any]:
    """The fields of the settings."""
    count = len(members.names(request.data))
    colluders = request.params.colluders or count - 1
    if colluders >= count:
        raise InputError(f"params.colluders is {colluders}, and has to be fewer than the {count} members")
    return dict(request.params) | {"colluders": colluders, "members": count}


def disclosures(settings: Settings, *others: str) -> list[Disclosure]:
    """What members learn if they collude with each other, and with parties in those roles."""
    coalition = (*others, *[MEMBER] * settings.colluders)
    within = f"the same about the others' rows, still with ε = {settings.epsilon:g}"
    beyond = "results with less noise than ε needs, since they can take out their own slices"
    return [
        *([Disclosure(coalition, within)] if len(coalition) > 1 else []),
        *([Disclosure((*coalition, MEMBER), beyond, forbidden=True)] if settings.honest > 1 else []),
    ]
