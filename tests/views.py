"""What can be read from a view or a transcript, in a form that two runs can be compared by."""

import json
from dataclasses import fields, is_dataclass

from naisho.paillier import Ciphertext, PublicKey


def readable(steps, keys):
    """All that was received, with each ciphertext opened if these keys, or no key at all, can open it."""

    def opened(value):
        if isinstance(value, Ciphertext):
            integers = value.key.ring.store(value.residues)
            content = [key.decrypt(value) for key in keys if key.public == value.key]
            bare = [c // value.key.n for c in integers if c % value.key.n == 1]
            return content, bare, len(set(integers)), value.limit, value.precision, value.foreign
        if is_dataclass(value) and not isinstance(value, PublicKey):
            return [opened(getattr(value, field.name)) for field in fields(value)]
        return value

    return [(step.round, step.scope, step.peer, opened(step.value)) for step in steps if step.effect == "received"]


def public_record(result):
    """The transcript, less what differs in any two runs: times, identities and keyed digests."""
    varying = {"started_at", "finished_at", "roster", "digests", "signatures", "link"}
    lines = (result.path / "transcript.jsonl").read_text().splitlines()
    return [json.loads(line, object_hook=lambda d: {k: v for k, v in d.items() if k not in varying}) for line in lines]
