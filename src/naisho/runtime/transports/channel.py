"""gRPC channels and servers as naisho sets them up: mutual TLS with pinned certificates."""

from collections.abc import Iterable, Iterator
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from naisho.errors import InputError
from naisho.runtime.folder import Agreement
from naisho.runtime.handle import MAX_MESSAGE_BYTES
from naisho.runtime.identity import TLS_NAME, Card, Identity
from naisho.v1 import host_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Host"].full_name
METHOD = "Link"
CHUNK_BYTES = 1 << 20
MAX_PARCEL_BYTES = MAX_MESSAGE_BYTES + 2 * CHUNK_BYTES

_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 2 * CHUNK_BYTES),
]


def dial(identity: Identity, peer: Card) -> grpc.aio.Channel:
    credentials = grpc.ssl_channel_credentials(
        peer.certificate.encode(), identity.private_pem, identity.card.certificate.encode()
    )
    options = [
        *_KEEPALIVE,
        ("grpc.default_authority", TLS_NAME),
        # Otherwise https_proxy captures even 127.0.0.1.
        ("grpc.enable_http_proxy", 0),
        # A link sends its backlog again by itself, so gRPC need not keep copies for retries.
        ("grpc.enable_retries", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        # A container's name may resolve only later, or to a new address after a restart.
        ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ]
    return grpc.aio.secure_channel(f"dns:///{peer.address}", credentials, options)


async def listen(identity: Identity, agreement: Agreement, address: str, link: Any = None) -> grpc.aio.Server:
    """A running server that only the agreement's hosts can reach. It is healthy under that one's digest."""
    options = [
        *_KEEPALIVE,
        # Otherwise a second server binds the same port without an error.
        ("grpc.so_reuseport", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ]
    server = grpc.aio.server(options=options)
    credentials = grpc.ssl_server_credentials(
        [(identity.private_pem, identity.card.certificate.encode())],
        root_certificates="".join(card.certificate for card in agreement.roster.cards).encode(),
        require_client_auth=True,
    )
    try:
        server.add_secure_port(address, credentials)
    except RuntimeError:
        raise InputError(
            f"{identity.card.host} cannot listen on {address}: the port is in use, or the address is not this machine's"
        ) from None
    if link:
        handler: Any = grpc.stream_unary_rpc_method_handler(link, None, pb.Goodbye.SerializeToString)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, {METHOD: handler})])
    checks = health.aio.HealthServicer()
    await checks.set(agreement.digest, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    await server.start()
    return server


def explain(details: str | None) -> str:
    """Why a call failed, in gRPC's words, after a plain reading of them where there is one."""
    details = details or "the connection was closed"
    if "CERTIFICATE_VERIFY_FAILED" in details:
        return "it does not show the certificate of its card; it may have been made anew"
    if "Connection refused" in details:
        return "nothing is listening there"
    if "failed to connect" in details and any(sign in details for sign in ("Socket closed", "ALERT", "reset by peer")):
        return "it hung up after the handshake; its roster may lack this host's certificate"
    return details


def chunks(parcels: Iterable[pb.Parcel]) -> Iterator[pb.Chunk]:
    """Small parcels are joined, and large ones are split between envelopes and then into chunks."""
    joined, size = pb.Parcel(), 0
    for parcel in parcels:
        for envelope in parcel.envelopes:
            if size > CHUNK_BYTES:
                yield from _cut(joined)
                joined, size = pb.Parcel(), 0
            joined.envelopes.append(envelope)
            size += envelope.ByteSize()
        if parcel.HasField("directive"):
            joined.directive.CopyFrom(parcel.directive)
        if parcel.HasField("status"):
            earlier = list(joined.status.reports)
            joined.ClearField("status")
            joined.status.reports.extend(earlier)
            joined.status.MergeFrom(parcel.status)
        joined.failure = parcel.failure or joined.failure
    yield from _cut(joined)


def _cut(parcel: pb.Parcel) -> Iterator[pb.Chunk]:
    data = parcel.SerializeToString()
    for start in range(0, len(data), CHUNK_BYTES):
        yield pb.Chunk(data=data[start : start + CHUNK_BYTES], last=start + CHUNK_BYTES >= len(data))
