"""What a run leaves for people to read: summary.json, rounds.csv and, from a simulation, outputs.csv."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from naisho import files
from naisho.paillier import KeyShare
from naisho.runner.record import PublicRecord
from naisho.runtime import History, Plan, Score
from naisho.runtime.codec import Codec
from naisho.runtime.journal import Reader, RecordedRound
from naisho.runtime.outputs import cell
from naisho.runtime.protocol import protocol_of
from naisho.tables import csv_text

FORMAT = 1


@dataclass(frozen=True)
class Result:
    path: Path
    plan: Plan = field(repr=False)
    # The content of summary.json.
    summary: dict[str, Any]
    # In a simulation: each party's main output in each round.
    outputs: dict[str, dict[int, Any]] = field(repr=False)

    @property
    def result(self) -> dict[str, Any]:
        return dict(self.summary["result"])


class Ledger:
    """Inputs, outputs and traffic, collected from all the journals of a simulation."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, dict[int, Any]]] = {
            "input": defaultdict(dict),
            "output": defaultdict(dict),
        }
        self._codec = Codec()
        self.messages: Counter[tuple[str, str]] = Counter()
        self.bytes: Counter[tuple[str, str]] = Counter()

    def add(self, recorded: RecordedRound) -> None:
        for party, entries in recorded.entries.items():
            for _, entry in entries:
                effect = entry.WhichOneof("effect")
                if effect == "sent":
                    self.messages[party, entry.sent.receiver] += 1
                    self.bytes[party, entry.sent.receiver] += entry.sent.size
                elif effect in self._values:
                    self._values[effect][entry.member or party].setdefault(
                        recorded.begin.round, getattr(entry, effect).SerializeToString()
                    )
        # An output may be a ciphertext, whose key is in the last checkpoint.
        for checkpoint in recorded.end.checkpoints if recorded.end and recorded.begin.closing else ():
            for key in checkpoint.public_keys:
                self._codec.read(key)

    def history(self, record: PublicRecord) -> History:
        inputs, outputs = (
            {party: {n: self._codec.decode_value(v) for n, v in values.items()} for party, values in by_party.items()}
            for by_party in self._values.values()
        )
        roles = {name: seat.role for name, seat in record.plan.parties.items()}
        return History(roles, record.rounds_played, inputs, outputs)


def write(path: Path, failure: str | None = None) -> Result:
    """Write the files of the run whose transcript is in `path`."""
    record, ledger = PublicRecord(path), None
    if record.plan.simulation and not failure:
        ledger = Ledger()
        for host in record.plan.hosts:
            for recorded in Reader(path / "parties" / host / "journal").rounds():
                ledger.add(recorded)
    summary, tables, outputs = render(record, ledger, failure)
    for name, text in (tables | {"summary.json": json.dumps(summary, indent=2) + "\n"}).items():
        files.replace(path / name, text.encode(), private=name == "outputs.csv")
    return Result(path, record.plan, summary, outputs)


def render(
    record: PublicRecord, ledger: Ledger | None, failure: str | None = None
) -> tuple[dict[str, Any], dict[str, str], dict[str, dict[int, Any]]]:
    """The summary, the text of each table, and the outputs. With no ledger, only what is public."""
    plan, played = record.plan, record.rounds[1 : record.rounds_played + 1]
    ends = [entry.finished_at for entry in record.rounds[: len(played) + 1]] or [record.started_at]
    closing = record.rounds[-1].figures if record.end else {}
    score, tables, outputs = Score(dict(closing)), {}, {}
    if ledger:
        protocol, history = protocol_of(plan), ledger.history(record)
        outputs = {party: dict(values) for party, values in history.outputs.items()}
        if history.rounds:
            score = protocol.score(protocol.settings.model_validate(plan.settings), history)
        last = {name: outputs[name][max(outputs[name])] for name in plan.parties if name in outputs}
        shown = [(name, cell(value)) for name, value in last.items() if not isinstance(value, KeyShare)]
        tables["outputs.csv"] = csv_text([("party", "value"), *shown])
        links = [(*link, ledger.messages[link], ledger.bytes[link]) for link in sorted(ledger.messages)]
        tables["traffic.csv"] = csv_text([("sender", "receiver", "messages", "bytes"), *links])
    figures = sorted({name for entry in played for name in entry.figures}.difference(score.columns))
    columns = {
        "round": [entry.number for entry in played],
        "messages": [entry.messages for entry in played],
        "bytes": [entry.bytes for entry in played],
        "seconds": [round(max(0, end - start), 4) for start, end in pairwise(ends)],
        **{name: [_tidy(entry.figures.get(name)) for entry in played] for name in figures},
        **{name: list(map(_tidy, column)) for name, column in score.columns.items()},
    }
    tables["rounds.csv"] = csv_text([columns, *zip(*columns.values(), strict=True)])
    summary = {
        "format": FORMAT,
        "protocol": plan.protocol,
        "status": failure or ("complete" if record.signatures is not None else "unfinished"),
        "run": plan.run,
        "simulation": plan.simulation,
        "seeded": plan.seeded,
        "key_bits": plan.key_bits,
        "parties": len(plan.parties),
        "rounds": len(played),
        "messages": sum(entry.messages for entry in record.rounds),
        "bytes": sum(entry.bytes for entry in record.rounds),
        "seconds": {"setup": round(ends[0] - record.started_at, 3), "rounds": round(ends[-1] - ends[0], 3)},
        "result": score.result,
    }
    return summary, tables, outputs


def _tidy(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
