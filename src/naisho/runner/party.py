"""Running one organisation's host on this machine."""

import asyncio
import logging
import signal
import time
from contextlib import closing, suppress
from pathlib import Path

from naisho import files
from naisho.errors import NaishoError
from naisho.runner import planning, results
from naisho.runner.agreeing import refuse_simulation
from naisho.runner.operating import FINISHED, Status, status
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.protocol import protocol_of
from naisho.runtime.transports.service import Service

QUIET_SECONDS = 2

log = logging.getLogger("naisho")


def serve(path: Path, listen: str | None = None) -> None:
    """Run the host until the run ends. Started again after any break, it goes on where it was."""
    folder = Folder(path)
    plan = folder.agreement().plan
    refuse_simulation(plan)
    planning.refuse_forbidden(plan, protocol_of(plan))
    if status(path).state == FINISHED:
        return
    with closing(Host(folder)) as host:
        service = Service(host, listen or host.identity.card.listening_address)
        service.watch = reporter = _Reporter(service)
        log.info("%s listens on %s, in run %s", host.name, service.address, plan.run)
        try:
            asyncio.run(_until_signalled(service))
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        except (NaishoError, OSError) as error:
            # A full disk may be the very cause, and must not hide it.
            with suppress(OSError):
                reporter.write(f"failed: {error}")
                if host.conductor:
                    results.write(folder.public, str(error))
            raise
        if host.conductor:
            results.write(folder.public)
        reporter.write(FINISHED)


async def _until_signalled(service: Service) -> None:
    task = asyncio.ensure_future(service.run())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await task


class _Reporter:
    """Keeps status.json current, and logs whatever has stayed so for a moment."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._status: Status | None = None
        self._logged: tuple[object, ...] = ()
        self._next_log = time.monotonic() + QUIET_SECONDS

    def __call__(self) -> None:
        with suppress(OSError):
            self.write("running")
        if (now := self._status) and time.monotonic() >= self._next_log:
            self._next_log = time.monotonic() + QUIET_SECONDS
            if (news := (now.waiting, now.unreachable)) != self._logged:
                self._logged, cards = news, self._service.host.cards
                log.info("%s", now.waiting)
                for peer, why in now.unreachable.items():
                    log.warning("cannot reach %s: %s", cards[peer], why)

    def write(self, state: str) -> None:
        host, links = self._service.host, self._service.links
        unreachable = {peer: link.trouble for peer, link in links.items() if link.down_since is not None}
        number = host.stage.round - 2 * host.stage.closed
        current = Status(host=host.name, state=state, round=number, waiting=host.waiting(), unreachable=unreachable)
        if current != self._status:
            self._status = current
            files.replace(host.folder / "status.json", current.model_dump_json().encode(), private=True)
