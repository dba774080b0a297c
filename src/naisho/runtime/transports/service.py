"""A host as a gRPC service: it takes parcels from its peers, and keeps a link to each that it writes to."""

from __future__ import annotations

import asyncio
import logging
import os
import secrets
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from naisho.errors import PeerError, RunError
from naisho.runtime.driver import shareable
from naisho.runtime.handle import REST_SECONDS
from naisho.runtime.host import Host, ReportedError
from naisho.runtime.identity import fingerprint
from naisho.runtime.plan import RUNNER
from naisho.runtime.transports.channel import CHUNK_BYTES, MAX_PARCEL_BYTES, listen
from naisho.runtime.transports.link import Link
from naisho.v1 import host_pb2 as pb

TICK_SECONDS = 0.2
TICKS_PER_HEARTBEAT = 4
FAREWELL_SECONDS = 5.0
# A host that has signed has all its results. It may merely have missed its dismissal.
SIGNED_PATIENCE_SECONDS = 120.0

log = logging.getLogger("naisho")


class Service:
    def __init__(self, host: Host, address: str) -> None:
        self.host, self.address = host, address
        # Called at each tick; and at a failure, with the cause that the other hosts are told.
        self.watch: Callable[[], None] = lambda: None
        self.on_failure: Callable[[str], None] = lambda cause: None
        self.links: dict[str, Link] = {}
        self._process = secrets.token_hex(8)
        self._by_fingerprint = {card.fingerprint: name for name, card in host.cards.items()}
        # For each peer, its process and the task that reads its stream.
        self._streams: dict[str, tuple[str, asyncio.Task[Any] | None]] = {}
        self._heard: dict[str, float] = {}
        self._last_move = (0, time.monotonic())
        self._last_refusal = ""
        self._pump_due = self._idle_due = False
        self._alarm: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Serve until the runner dismisses this host. Raises if the run fails, and tells the others why."""
        host = self.host
        for card in host.cards.values():
            card.check_dates()
        self._outcome: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        server = await listen(host.identity, host.agreement, self.address, self._serve_link)
        farewell, grace = pb.Parcel(), 0.2
        try:
            for peer in host.plan.hosts.keys() - {RUNNER} if host.conductor else [RUNNER]:
                self._link(peer)
            # A party of a simulation that has all its inputs has nothing to look for between heartbeats.
            quiet = host.plan.simulation and not host.plan.opening and not host.conductor
            ticks, step = 0, TICKS_PER_HEARTBEAT if quiet else 1
            while not self._outcome.done():
                self._guarded(self._tick, ticks % TICKS_PER_HEARTBEAT == 0)
                await asyncio.wait([self._outcome], timeout=step * TICK_SECONDS)
                ticks += step
            self._outcome.result()
            grace = FAREWELL_SECONDS if host.conductor else grace
        except Exception as error:
            host.log_failure(error)
            named = isinstance(error, ReportedError) or str(error).startswith((host.name, *host.stage.drivers))
            farewell.failure = shareable(error) if named else f"at {host.name}: {shareable(error)}"
            if host.discretion and not isinstance(error, ReportedError):
                farewell.failure = host.discretion.failure(host.stage.round)
            self.on_failure(farewell.failure)
            grace = 1.0
            raise
        finally:
            if not self._outcome.done():
                self._outcome.cancel()
            await asyncio.gather(
                *(
                    link.close(farewell if RUNNER in (peer, host.name) else pb.Parcel(), grace)
                    for peer, link in self.links.items()
                )
            )
            await server.stop(grace=0.2)

    async def _serve_link(self, chunks: AsyncIterator[bytes], context: Any) -> pb.Goodbye:
        metadata = dict(context.invocation_metadata())
        peer = self._by_fingerprint.get(fingerprint(context.auth_context()["x509_pem_cert"][0]), "")
        process = metadata.get("naisho-process", "")
        try:
            if peer in ("", self.host.name):
                raise PermissionError("the caller's certificate is not that of another host in the roster")
            if metadata.get("naisho-agreement") != self.host.agreement.digest:
                raise PermissionError(f"{peer} and {self.host.name} do not hold the same scenario, roster and run")
            other_process, other_reader = self._streams.get(peer, (process, None))
            if other_process != process:
                raise PermissionError(f"another copy of {peer} is connected to {self.host.name}")
            if other_reader:
                other_reader.cancel()
            self._streams[peer] = mine = (process, asyncio.current_task())
            parted = False
            try:
                await context.send_initial_metadata((("naisho-accepted", "1"),))
                parted = await self._read(peer, chunks)
            finally:
                if not parted and not self._outcome.done():
                    log.info("the link from %s broke off: it is down, cut off, or sent too large a chunk", peer)
                if self._streams.get(peer) is mine:
                    del self._streams[peer]
        except PermissionError as refusal:
            if str(refusal) != self._last_refusal:
                self._last_refusal = str(refusal)
                log.warning("refused a link: %s", refusal)
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, str(refusal))
        except Exception as error:
            self._end(error)
        return pb.Goodbye()

    async def _read(self, peer: str, chunks: AsyncIterator[bytes]) -> bool:
        """True if the peer said goodbye."""
        data = bytearray()
        try:
            async for serialised in chunks:
                chunk = pb.Chunk.FromString(serialised)
                if chunk.goodbye:
                    return True
                data += chunk.data
                if len(chunk.data) > CHUNK_BYTES or len(data) > MAX_PARCEL_BYTES:
                    limits = f"{CHUNK_BYTES:,} bytes for a chunk and {MAX_PARCEL_BYTES:,} for a parcel"
                    raise PeerError(f"{peer} sent more than the limit of {limits}")
                if chunk.last and not self._outcome.done():
                    self.host.accept(peer, pb.Parcel.FromString(bytes(data)))
                    self._heard[peer] = time.monotonic()
                    data.clear()
                    if not self._pump_due:
                        # Parcels that arrive together then share one commit.
                        self._pump_due = True
                        asyncio.get_running_loop().call_soon(self._guarded, self._pump)
        except DecodeError:
            raise PeerError(f"{peer} sent a parcel that is not valid protobuf") from None
        return False

    def _link(self, peer: str) -> Link:
        if peer not in self.links:
            self.links[peer] = Link(self.host, peer, self._process)
        return self.links[peer]

    def _pump(self, tick: bool = False, heartbeat: bool = False) -> None:
        self._pump_due = False
        for peer, parcel in self.host.advance(time.monotonic(), tick=tick, heartbeat=heartbeat).items():
            self._link(peer).send(parcel)
        if self._alarm:
            self._alarm.cancel()
        if (deadline := self.host.deadline()) is not None:
            delay = max(deadline - time.monotonic(), REST_SECONDS)
            self._alarm = asyncio.get_running_loop().call_later(delay, self._guarded, self._pump, True)
        if self.host.dismissed:
            self._end(None)
        elif not self._idle_due:
            self._idle_due = True
            asyncio.get_running_loop().call_soon(self._guarded, self._idle)

    def _idle(self) -> None:
        # Another host on this machine may have work that cannot wait.
        os.sched_yield()
        if self._pump_due or self.host.stage.work_ahead():
            asyncio.get_running_loop().call_soon(self._guarded, self._idle)
        else:
            self._idle_due = False

    def _tick(self, heartbeat: bool) -> None:
        self._pump(tick=True, heartbeat=heartbeat)
        if self._outcome.done():
            return
        self.watch()
        host, now = self.host, time.monotonic()
        for peer, link in self.links.items():
            # If the neighbours of a host that is down gave up, the runner would see who they are. It gives up itself.
            if host.discretion and peer != RUNNER:
                continue
            away = 0 if link.down_since is None else now - link.down_since
            if peer == RUNNER and away > min(host.plan.patience, SIGNED_PATIENCE_SECONDS) and host.has_signed:
                log.warning("%s has finished and signed, and the runner is gone", host.name)
                self._end(None)
                return
            if away > host.plan.patience and (host.conductor or not host.has_signed):
                raise RunError(
                    f"{host.name} could not reach {host.cards[peer]} for {host.plan.patience:g} s: {link.trouble}"
                )
        if host.conductor:
            self._check_for_deadlock(host.conductor.statuses, now)

    def _check_for_deadlock(self, statuses: dict[str, pb.Status], now: float) -> None:
        moves = sum(status.moves for status in statuses.values())
        # A host that is silent is computing or away, and not stuck.
        recent = now - 3 * TICK_SECONDS * TICKS_PER_HEARTBEAT
        heard = all(self._heard.get(peer, 0) > recent for peer in self.links)
        if moves != self._last_move[0] or not heard or not all(status.stuck for status in statuses.values()):
            self._last_move = (moves, now)
        # Longer than any link's own patience, since a broken link is the better explanation.
        elif now - self._last_move[1] > self.host.plan.patience + 3:
            raise RunError("deadlock: " + "; ".join([status.waiting for status in statuses.values()][:6]))

    def _guarded(self, step: Callable[..., None], *arguments: Any) -> None:
        try:
            if not self._outcome.done():
                step(*arguments)
        except Exception as error:
            self._end(error)

    def _end(self, error: Exception | None) -> None:
        if self._outcome.done():
            return
        if error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)
