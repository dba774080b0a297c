"""What a host does with callers and parcels that it should not take. All of it runs on loopback."""

from pathlib import Path

import grpc
import pytest
from consortium import Consortium
from staging import wait_until

import naisho
from naisho.runtime.folder import Folder
from naisho.runtime.identity import TLS_NAME, Identity
from naisho.runtime.transports.channel import CHUNK_BYTES, METHOD, SERVICE
from naisho.v1 import host_pb2 as pb
from naisho.v1.value_pb2 import Typed


@pytest.fixture
def group(tmp_path):
    """Alice and the runner are up, and Alice waits for Bob."""
    with Consortium(tmp_path, "axy") as group:
        group.start("alice", "runner")
        wait_until(lambda: "waits for bob" in naisho.status(group / "alice").waiting)
        yield group


def call(group, identity, chunks, digest=None, tls=True):
    """Call Alice's host. Returns the status code and its details."""
    card = group.agreement.roster.by_host["alice"]
    own = (identity.private_pem, identity.card.certificate.encode()) if identity else ()
    options = [("grpc.default_authority", TLS_NAME), ("grpc.enable_http_proxy", 0)]
    credentials = grpc.ssl_channel_credentials(card.certificate.encode(), *own)
    channel = (
        grpc.secure_channel(card.address, credentials, options) if tls else grpc.insecure_channel(card.address, options)
    )
    metadata = [("naisho-agreement", digest or group.agreement.digest), ("naisho-process", "test")]
    with channel:
        try:
            channel.stream_unary(f"/{SERVICE}/{METHOD}")(iter(chunks), metadata=metadata, timeout=30)
        except grpc.RpcError as error:
            return error.code(), error.details()
    return grpc.StatusCode.OK, ""


def whole(**parcel):
    return [pb.Chunk(data=pb.Parcel(**parcel).SerializeToString(), last=True).SerializeToString()]


def reply(sender="bob", receiver="alice", payload=b"", number=0):
    message = Typed(type="naisho.v1.axy.Reply", payload=payload)
    return pb.Envelope(sender=sender, receiver=receiver, round=1, number=number, message=message)


def test_strangers_and_impostors_are_refused_and_the_run_goes_on(group):
    bob, forged = Folder(group / "bob").identity(), whole(envelopes=[reply()])
    unlisted = Identity.generate("bob", bob.card.address, 1)
    for identity, tls in ((None, False), (None, True), (unlisted, True)):
        assert call(group, identity, forged, tls=tls)[0] == grpc.StatusCode.UNAVAILABLE
    for chunks, digest, reason in [
        (forged, "another run", "do not hold the same scenario"),
        (whole(envelopes=[reply(sender="alice")]), None, "bob may not speak for 'alice'"),
        (whole(envelopes=[reply(receiver="bob")]), None, "alice does not host 'bob'"),
        (whole(directive=pb.Directive(dismissed=True)), None, "bob may not speak for the runner"),
        (whole(failure="stop!"), None, "alice is not the runner"),
    ]:
        code, details = call(group, bob, chunks, digest)
        assert (code, reason in details) == (grpc.StatusCode.PERMISSION_DENIED, True)
    # Too large for gRPC itself, which drops the call before naisho reads it.
    call(group, bob, [bytes(3 * CHUNK_BYTES)])
    wait_until(lambda: "link from bob broke off" in group.log("alice"))
    group.start("bob")
    group.finish()
    assert naisho.replay(group.root).unchecked == []


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        (lambda: [b"\xff\xff"], "bob sent a parcel that is not valid protobuf"),
        (lambda: whole(envelopes=[reply(payload=b"\xff")]), "bob sent a malformed naisho.v1.axy.Reply"),
        (
            lambda: whole(envelopes=[reply(number=5), reply(payload=b"x", number=5)]),
            "bob sent a message of round 1 twice",
        ),
        (lambda: [pb.Chunk(data=bytes(CHUNK_BYTES + 1)).SerializeToString()], "bob sent more than the limit"),
    ],
    ids=["garbage", "malformed", "differing repeat", "large chunk"],
)
def test_a_bad_message_from_a_member_ends_the_run_with_its_name(group, chunks, message):
    call(group, Folder(group / "bob").identity(), chunks())
    assert group.wait(30) == {"alice": 1, "runner": 1}
    assert message in group.log("alice").splitlines()[-1]
    assert message in group.log("runner").splitlines()[-1]


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's account of peak memory")
def test_an_endless_parcel_is_refused_in_bounded_memory(group):
    status, peaks = Path(f"/proc/{group.processes['alice'].pid}/status"), []
    chunk = pb.Chunk(data=bytes(CHUNK_BYTES)).SerializeToString()

    def chunks():
        for _ in range(1000):
            peaks.extend(int(line.split()[1]) for line in status.read_text().splitlines() if "VmHWM" in line)
            yield chunk

    call(group, Folder(group / "bob").identity(), chunks())
    assert group.processes["alice"].wait(30) == 1
    assert "bob sent more than the limit" in group.log("alice")
    assert 250 < len(peaks) < 400
    assert max(peaks) < 600_000
