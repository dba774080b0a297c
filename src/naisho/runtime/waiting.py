"""How a role pauses. It yields what it waits for, and looks again whenever it is resumed."""

import types
from collections.abc import Coroutine, Generator, Mapping
from dataclasses import dataclass
from typing import Any

from naisho.errors import ProtocolError


@dataclass(frozen=True, slots=True)
class Wait:
    senders: tuple[str, ...] = ()
    input: bool = False
    until: float | None = None

    def __str__(self) -> str:
        more = f" and {len(self.senders) - 3} more" if len(self.senders) > 3 else ""
        return "its input" if self.input else ", ".join(self.senders[:3]) + more


@types.coroutine
def pause(wait: Wait) -> Generator[list[Wait], None, None]:
    yield [wait]


def resume(coroutine: Coroutine[Any, Any, Any]) -> list[Wait]:
    """Run until the next pause. Raises StopIteration, with the result, at the end."""
    waits = coroutine.send(None)
    if not isinstance(waits, list):
        raise ProtocolError("a role may await only its handle; use me.together() in place of asyncio")
    return waits


@types.coroutine
def interleave(
    branches: Mapping[str, Coroutine[Any, Any, Any]],
) -> Generator[list[Wait], None, dict[str, Any]]:
    results: dict[str, Any] = {}
    while True:
        waits = []
        for name, branch in branches.items():
            if name not in results:
                try:
                    waits += resume(branch)
                except StopIteration as stop:
                    results[name] = stop.value
        if not waits:
            return {name: results[name] for name in branches}
        yield waits
