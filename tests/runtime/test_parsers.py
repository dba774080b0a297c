"""Damaged messages, parcels and journals: never a crash, and never taken for good ones."""

import shutil
from contextlib import closing, suppress

import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import scenario, simulate

from naisho import paillier
from naisho.errors import NaishoError, PeerError, VerificationError
from naisho.protocols.axy import Offer
from naisho.protocols.online.roulette import Batch
from naisho.randomness import Random
from naisho.runner.record import PublicRecord
from naisho.runner.verification import check_transcript
from naisho.runtime import mailroom
from naisho.runtime.codec import Codec
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.journal import Reader
from naisho.v1 import axy_pb2, host_pb2
from naisho.v1.value_pb2 import Typed

KEY = paillier.generate_key(256, Random(b"p" * 32), insecure=True)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3)


def edited(content, changes):
    for share, removed, added in changes:
        at = int(share * len(content))
        content = content[:at] + added + content[at + removed :]
    return content


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return simulate(scenario(tmp_path_factory.mktemp("parsers"), "axy", data={"x": [1, 2], "a": 3})).path


def valid_message(kind):
    c = KEY.public.import_ciphertexts([2, 3, 5], bound=9)
    return Codec().encode(Offer(KEY.public, c) if kind is Offer else Batch(paillier.pack(c)[0]))


@settings(max_examples=1500)
@given(st.sampled_from([valid_message(Offer), valid_message(Batch)]), edits)
def test_a_damaged_message_is_refused_or_well_formed(valid, changes):
    codec = Codec(key_bits=256)
    codec.remember(KEY.public)
    try:
        message = codec.decode(Typed(type=valid.type, payload=edited(valid.payload, changes)))
    except (ValueError, OverflowError):
        return
    c = message.x if isinstance(message, Offer) else message.answers.ciphertext
    assert c.key.bits >= 255
    assert all(0 < value < c.key.ring.modulus for value in c.key.ring.store(c.residues))
    assert c.limit is None or 2 * c.limit < c.key.plain_modulus


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: setattr(m.x, "residues", b"\xff" * 64), "out of range"),
        (lambda m: setattr(m.x, "residues", bytes(64)), "out of range"),
        (lambda m: setattr(m.x, "residues", b"\x01" * 65), "length does not fit"),
        (lambda m: setattr(m.x, "bound", b"\xff" * 32), "could need"),
        (lambda m: setattr(m.x, "precision", 2**31), "precision exceeds"),
        (lambda m: setattr(m.x, "key", "another"), "not sent first"),
        (lambda m: setattr(m.key, "n", b"\xff" * 100_000), "up to 16384 bits"),
        (lambda m: setattr(m.key, "s", 10**6), "s must be"),
        (lambda m: (setattr(m.key, "n", b"\xff" * 16), m.key.ClearField("h")), "128 bits, and the plan asks for 256"),
        (lambda m: m.ClearField("x"), 'lacks the field "x"'),
        (lambda m: m.MergeFromString(b"\x78\x01"), "unknown or repeated fields"),
    ],
)
def test_each_range_is_checked_on_arrival(edit, message):
    valid = valid_message(Offer)
    parsed = axy_pb2.Offer.FromString(valid.payload)
    edit(parsed)
    with pytest.raises((ValueError, OverflowError), match=message):
        Codec(key_bits=256).decode(Typed(type=valid.type, payload=parsed.SerializeToString()))


@settings(max_examples=500)
@given(changes=edits)
def test_a_damaged_journal_never_yields_a_record_that_was_not_written(run, changes):
    original, path = run / "parties" / "bob" / "journal", run / "damaged"
    path.write_bytes(damaged := edited(original.read_bytes(), changes))
    try:
        reader = Reader(path)
        list(reader.rounds())
    except VerificationError:
        return
    intact = reader.position.offset
    assert damaged[:intact] == original.read_bytes()[:intact]
    assert reader.torn or intact == len(damaged)


@settings(max_examples=500)
@given(changes=edits)
def test_a_damaged_transcript_never_verifies(run, changes):
    (run / "copy").mkdir(exist_ok=True)
    (run / "copy" / "transcript.jsonl").write_bytes(edited((run / "transcript.jsonl").read_bytes(), changes))
    try:
        check_transcript(record := PublicRecord(run / "copy"))
    except NaishoError:
        return
    assert record.transcript.chain == PublicRecord(run).transcript.chain


@settings(max_examples=150)
@given(changes=edits, receiver=st.sampled_from(["runner", "bob"]))
def test_a_damaged_parcel_never_crashes_a_host(run, changes, receiver):
    folder = run / "fresh"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(
        run / "parties" / receiver, folder, ignore=shutil.ignore_patterns("journal", "bookmark.json", "receipt.json")
    )
    if receiver == "runner":
        reports = [host_pb2.Report(round=n, messages=1, figures={"x": 1}, digests={"alice": b"d"}) for n in range(3)]
        sender, parcel = "alice", host_pb2.Parcel(status=host_pb2.Status(reports=reports, signature=b"s", stop=True))
    else:
        ending = host_pb2.Ending(index=3, body=b'{"end":{"run":"seed-1","rounds":1,"digests":{}}}')
        sender, parcel = "runner", host_pb2.Parcel(directive=host_pb2.Directive(granted=2, closing=2, ending=ending))
    with closing(Host(Folder(folder), durable=False)) as host, suppress(DecodeError, PermissionError, NaishoError):
        host.accept(sender, host_pb2.Parcel.FromString(edited(parcel.SerializeToString(), changes)))
        host.advance(0, tick=True)
    assert not (folder / "receipt.json").exists()


def test_a_queue_has_a_limit(run, monkeypatch):
    monkeypatch.setattr(mailroom, "MAX_QUEUE_BYTES", 100_000)
    room = mailroom.Mailroom("alice", PublicRecord(run).plan)
    with pytest.raises(PeerError, match="bob sent more than the 100,000 bytes"):
        for number in range(100):
            room.accept("bob", host_pb2.Envelope(sender="bob", receiver="alice", round=10**9 + number))
