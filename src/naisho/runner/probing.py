"""Trying the other hosts before a run: are they reachable, who they should be, and agreed?"""

import asyncio
import time
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from naisho.errors import InputError
from naisho.runtime.folder import Agreement, Folder
from naisho.runtime.identity import Card, Identity
from naisho.runtime.transports.channel import dial, explain, listen

ANSWER_SECONDS = 5
RETRY_SECONDS = 0.5


def probe(path: Path, wait: float = 0, address: str | None = None) -> dict[str, str | None]:
    """For each other host, what is wrong, or None.

    With `wait`, it goes on trying for that long, and answers the others' probes in place of its own host.
    """
    folder = Folder(path)
    identity, agreement = folder.identity(), folder.agreement()
    identity.card.check_dates()
    answer_at = (address or identity.card.listening_address) if wait and not folder.is_running() else None
    return asyncio.run(_probe_all(identity, agreement, wait, answer_at))


async def _probe_all(
    identity: Identity, agreement: Agreement, wait: float, address: str | None
) -> dict[str, str | None]:
    server = await listen(identity, agreement, address) if address else None
    others = [card for card in agreement.roster.cards if card.host != identity.card.host]
    deadline = time.monotonic() + wait
    troubles = await asyncio.gather(*(_probe(identity, card, agreement.digest, deadline) for card in others))
    if server:
        # Those who were waiting for this host need a few more tries to see it.
        await asyncio.sleep(6 * RETRY_SECONDS)
        await server.stop(grace=1)
    return dict(zip(map(str, others), troubles, strict=True))


async def _probe(identity: Identity, card: Card, digest: str, deadline: float) -> str | None:
    known = {
        grpc.StatusCode.NOT_FOUND: "it holds another scenario, roster or run",
        grpc.StatusCode.DEADLINE_EXCEEDED: f"no answer in {ANSWER_SECONDS} s; a firewall may be in the way",
    }
    while True:
        try:
            card.check_dates()
            async with dial(identity, card) as channel:
                request = health_pb2.HealthCheckRequest(service=digest)
                stub: Any = health_pb2_grpc.HealthStub(channel)
                await stub.Check(request, timeout=ANSWER_SECONDS)
            return None
        except InputError as error:
            return str(error)
        except grpc.aio.AioRpcError as error:
            if time.monotonic() >= deadline or error.code() == grpc.StatusCode.NOT_FOUND:
                return known.get(error.code()) or explain(error.details())
        await asyncio.sleep(RETRY_SECONDS)
