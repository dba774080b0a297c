"""One round as a party saw it, step by step, in words fit for showing a class."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format

from naisho.errors import InputError
from naisho.paillier import Ciphertext, KeyShare, Packed, PrivateKey, PublicKey, Shares, ciphertext_of
from naisho.runner.verification import Evidence, Verdict, check_transcript
from naisho.runtime import View
from naisho.runtime.codec import Codec
from naisho.runtime.journal import Reader, RecordedRound
from naisho.runtime.reenactment import Reenactment, Step, peer_of

SHOWN_ITEMS = 12


@dataclass(frozen=True)
class Line:
    scope: str
    effect: str
    peers: tuple[str, ...]
    # The type of a message.
    kind: str
    content: str


def walk_through(
    run: str | PathLike[str], number: int, party: str | None = None
) -> tuple[dict[str, list[Line]], Verdict]:
    """Each party's view of a round, run again from the checkpoint before it. Round 0 is the set-up."""
    evidence, verdict = Evidence(Path(run), party), Verdict()
    views: dict[str, list[Line]] = {}
    if not evidence.folders:
        raise InputError(f"{run} holds no party's folder, and the transcript holds no message")
    if evidence.record and evidence.record.signatures is not None:
        verdict.checked.append(check_transcript(evidence.record))
    for host, names in evidence.parties.items():
        reader = evidence.reader(host)
        rounds = _since_checkpoint(reader, number)
        if evidence.obstacle:
            views |= {name: _as_stored(reader, rounds[-1], name) for name in names}
            continue
        show = Reenactment(evidence.folders[host], names)
        if number:
            show.restore(rounds.popleft())
        steps = [show.play(recorded) for recorded in rounds][-1]
        views |= {name: _merged([line for _, line in lines_of(show, steps, name)]) for name in names}
        verdict.parties += names
    verdict.checked.append("the hash chain of each journal shown")
    if evidence.obstacle:
        verdict.unchecked.append(f"the parties' work, which is shown as stored: {evidence.obstacle}")
    else:
        verdict.checked.append(f"round {number}, run again from the checkpoint before it")
        verdict.unchecked.append("the other rounds; replay without --round runs them all")
    return {name: views[name] for name in evidence.plan.parties if name in views}, verdict


def _since_checkpoint(reader: Reader, number: int) -> deque[RecordedRound]:
    if 0 <= number < reader.first_round:
        raise InputError(f"{reader.path} has been pruned, and begins with round {reader.first_round}")
    kept = deque(filter(None, [reader.opening]))
    last = -1
    for recorded in reader.rounds():
        if recorded.end is not None:
            last = recorded.begin.round
            if last < number and recorded.end.checkpoints:
                kept.clear()
            if last <= number:
                kept.append(recorded)
    if not 0 <= number <= last:
        raise InputError(f"there is no round {number}: {reader.path} holds rounds 0 (the set-up) to {last}")
    return kept


def lines_of(show: Reenactment, steps: Iterable[Step], party: str) -> Iterator[tuple[Step, Line]]:
    """That party's steps among those of a round, each in words."""
    keys, latest = show.drivers[party].codec.private_keys, {}
    for step in (step for step in steps if step.party == party):
        latest[type(step.value)] = value = step.value
        if caption := show.protocol.captions.get(type(value)):
            content = caption(show.settings, value, View(keys, latest))
        else:
            content = "" if step.effect == "silent" else describe(value, keys)
        kind = type(value).__name__ if step.effect in ("sent", "received") else ""
        yield step, Line(step.scope.strip("/"), step.effect, (step.peer,) if step.peer else (), kind, content)


def _merged(lines: list[Line]) -> list[Line]:
    """A message to many parties is one line."""
    merged: list[Line] = []
    for line in lines:
        last = merged[-1] if merged else None
        if (
            last
            and line.effect == "sent"
            and replace(last, peers=line.peers) == line
            and line.peers[0] not in last.peers
        ):
            merged[-1] = replace(last, peers=last.peers + line.peers)
        else:
            merged.append(line)
    return merged


def describe(value: Any, keys: dict[str, PrivateKey]) -> str:
    """A short text for any value, with whatever these keys decrypt."""
    match value:
        case Ciphertext() | Packed():
            key = keys.get(ciphertext_of(value).key.fingerprint)
            return f"Enc({describe(key.decrypt(value), keys)})" if key else f"{len(value)} encrypted"
        case Shares():
            return "share " + describe(value.integers[0] if value.scalar else value.integers, keys)
        case PublicKey() | PrivateKey() | KeyShare():
            return repr(value)
        case bytes():
            return f"{value[:6].hex()}… ({len(value)} bytes)"
        case int() if value.bit_length() > 72:
            return f"{hex(value)[:10]}… ({value.bit_length()} bits)"
        case list() | tuple():
            more = [f"… {len(value)} in all"] if len(value) > SHOWN_ITEMS else []
            return "[" + ", ".join([describe(item, keys) for item in value[:SHOWN_ITEMS]] + more) + "]"
        case dict():
            return ", ".join(f"{name}: {describe(item, keys)}" for name, item in value.items())
    if is_dataclass(value):
        return describe({field.name: getattr(value, field.name) for field in fields(value)}, keys)
    return str(value)


def _as_stored(reader: Reader, recorded: RecordedRound, party: str) -> list[Line]:
    """Without the protocol's code, messages are read by the descriptors that the journal keeps."""
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(reader.header.descriptors).file)
    lines = []
    for _, entry in recorded.entries[party]:
        effect = str(entry.WhichOneof("effect"))
        content, kind = getattr(entry, effect), entry.sent.type or entry.received.message.type
        if effect in ("sent", "silent"):
            text = f"{content.size} bytes" if effect == "sent" else ""
        elif effect in ("input", "output", "recorded") and "typed" not in str(content):
            text = describe(Codec().read(content), {})
        else:
            content = classes[kind].FromString(content.message.payload) if kind in classes else content
            text = text_format.MessageToString(content, as_one_line=True)[:200]
        peers = (peer_of(entry),) if peer_of(entry) else ()
        lines.append(Line(entry.scope.strip("/"), effect, peers, kind.rpartition(".")[2], text))
    return _merged(lines)
