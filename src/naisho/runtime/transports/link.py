"""The sending end of a link: one stream to one peer, opened again whenever it breaks."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from typing import Any

import grpc

from naisho.runtime.host import Host
from naisho.runtime.transports.channel import METHOD, SERVICE, chunks, dial, explain
from naisho.v1 import host_pb2 as pb


class Link:
    def __init__(self, host: Host, peer: str, process: str) -> None:
        self._host, self._peer = host, peer
        self._metadata = (("naisho-agreement", host.agreement.digest), ("naisho-process", process))
        self._channel = dial(host.identity, host.cards[peer])
        self._queue: list[pb.Parcel] = []
        self._wake = asyncio.Event()
        self._farewell: pb.Parcel | None = None
        # None while the stream is up.
        self.down_since: float | None = time.monotonic()
        self.trouble = "no answer yet"
        self._task = asyncio.create_task(self._keep_up())

    def send(self, parcel: pb.Parcel) -> None:
        # While the stream is down nothing is queued, since the next one begins with the backlog.
        if self.down_since is None:
            self._queue.append(parcel)
            self._wake.set()

    async def close(self, farewell: pb.Parcel, grace: float) -> None:
        """Try for `grace` seconds to deliver what is queued, and a last parcel."""
        self._farewell = farewell
        self._wake.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._task, grace)
        await self._channel.close()

    async def _keep_up(self) -> None:
        method = self._channel.stream_unary(f"/{SERVICE}/{METHOD}", pb.Chunk.SerializeToString, pb.Goodbye.FromString)
        pause = 0.02
        while True:
            # No wait_for_ready: it would hide a failed handshake behind a timeout.
            call = method(metadata=self._metadata)
            call.add_done_callback(lambda _: self._wake.set())
            try:
                if "naisho-accepted" in dict(tuple(await call.initial_metadata() or ())):
                    pause = 0.02
                    await self._stream(call)
                    if self._farewell is not None:
                        await call
                        return
                await call
            except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
                self.trouble = explain(await call.details())
                if self._farewell is not None and self.down_since is None:
                    return
            finally:
                call.cancel()
            self.down_since = self.down_since or time.monotonic()
            await asyncio.sleep(pause := min(2 * pause, 0.5))

    async def _stream(self, call: grpc.aio.StreamUnaryCall[Any, pb.Goodbye]) -> None:
        self.down_since, self._queue = None, [self._host.backlog(self._peer)]
        while not call.done():
            parcels, self._queue, farewell = self._queue, [], self._farewell
            self._wake.clear()
            for chunk in chunks(parcels if farewell is None else [*parcels, farewell]):
                await call.write(chunk)
            if farewell is not None:
                await call.write(pb.Chunk(goodbye=True))
                await call.done_writing()
                return
            await self._wake.wait()
