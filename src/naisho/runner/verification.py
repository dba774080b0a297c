"""Replay: checking as much of a run as the files at hand allow, and saying how much that was."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

from naisho.errors import InputError, VerificationError, nearest
from naisho.runner import results
from naisho.runner.record import PublicRecord, Round, public_folder
from naisho.runtime import Plan
from naisho.runtime.folder import Folder
from naisho.runtime.journal import Reader, RecordedRound
from naisho.runtime.protocol import protocol_of
from naisho.runtime.reenactment import Reenactment


@dataclass
class Verdict:
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    # The parties that were run again.
    parties: list[str] = field(default_factory=list)


class Evidence:
    """The transcript and the hosts' folders that are in a run's folder, or in one host's."""

    def __init__(self, path: Path, party: str | None) -> None:
        alone = (path / "journal").exists() or (path / "seed").exists()
        self.record = None if alone and not public_folder(path) else PublicRecord(path)
        if alone:
            reader = Reader(path / "journal")
            self.folders = {reader.header.host: Folder(path)}
        self.plan: Plan = self.record.plan if self.record else reader.plan
        if not alone:
            present = [host for host in self.plan.hosts if (path / "parties" / host).is_dir()]
            self.folders = {host: Folder(path / "parties" / host) for host in present}
        self.parties = {host: self.plan.players(host) for host in self.folders}
        if party is not None:
            if party not in self.plan.parties:
                raise InputError(f'this run has no party "{party}"; {nearest(party, self.plan.parties)}')
            if (host := self.plan.parties[party].host) not in self.folders:
                raise InputError(f"replaying {party} needs the folder of its host, {host}, which is not in {path}")
            self.folders, self.parties = {host: self.folders[host]}, {host: [self.plan.speakers[party]]}
        # Why the roles cannot be run again, if they cannot.
        self.obstacle = ""
        try:
            protocol_of(self.plan)
        except InputError as error:
            self.obstacle = str(error)

    def reader(self, host: str) -> Reader:
        reader = Reader(self.folders[host] / "journal")
        if (reader.header.host, reader.plan) != (host, self.plan):
            raise VerificationError(f"{reader.path} is the journal of another host or run")
        return reader


def replay(
    run: str | PathLike[str],
    party: str | None = None,
    *,
    progress: Callable[[int, int | None], None] | None = None,
) -> Verdict:
    """Verify a run's folder, or one host's. Raises VerificationError, which names the first bad record."""
    path, verdict = Path(run), Verdict()
    evidence = Evidence(path, party)
    plan, record = evidence.plan, evidence.record
    everyone = party is None and len(evidence.folders) == len(plan.hosts)
    if record:
        verdict.checked.append(check_transcript(record))
    readers = {host: evidence.reader(host) for host in evidence.folders}
    pruned = [host for host, reader in readers.items() if reader.gap]
    ledger = results.Ledger() if everyone and plan.simulation and not (evidence.obstacle or pruned) else None
    shows = {} if evidence.obstacle else {h: Reenactment(f, evidence.parties[h]) for h, f in evidence.folders.items()}
    messages = 0
    for number, by_host in _in_step(readers):
        for host, recorded in by_host.items():
            if shows:
                shows[host].play(recorded)
            if ledger:
                ledger.add(recorded)
        public = record.rounds[number] if record and everyone and number < len(record.rounds) else None
        messages += _check_links(plan, number, by_host, public if len(by_host) == len(readers) else None)
        if progress:
            progress(min(number, plan.rounds or number), record.rounds_played if record else plan.rounds)
    for host, show in shows.items():
        _check_digests(show, evidence.folders[host], record)
        verdict.parties += [name for speaker in show.drivers for name in plan.members[speaker]]
    if verdict.parties:
        who = f"all {len(plan.parties)} parties" if everyone else _some(verdict.parties)
        verdict.checked.append(f"{who}, run again from seed and journal: every send, output and checkpoint")
    elif readers:
        verdict.checked.append(f"the hash chain of each journal ({len(readers)})")
        verdict.unchecked.append(f"the parties' work: {evidence.obstacle}")
    if len(readers) > 1:
        verdict.checked.append(f"{messages:,} messages, each the same in the sender's journal and the receiver's")
    if pruned:
        first = max(readers[host].first_round for host in pruned)
        verdict.unchecked.append(f"the rounds before {first} in the journals of {_some(pruned)}, which were pruned")
    present = {name for names in evidence.parties.values() for name in names}
    if absent := [name for name, speaker in plan.speakers.items() if speaker not in present]:
        verdict.unchecked.append(f"the journals of {_some(absent)}" + ("" if party else ", which are not here"))
    if record:
        verdict.checked += _check_files(record.folder, record, ledger)
    else:
        verdict.unchecked.append("the transcript, which is not here")
    return verdict


def check_transcript(record: PublicRecord) -> str:
    path, count = record.transcript.path, record.transcript.chain.index
    if record.signatures is None or record.transcript.torn:
        raise VerificationError(
            f"{path}: record {count} is missing or cut short. The run did not finish, or its transcript has lost "
            f"its end; the chain holds up to round {record.rounds_played}"
        )
    cards = record.agreement.roster.by_host
    for host in {*record.plan.hosts, *record.signatures}:
        if host not in cards or not cards[host].signed(record.head, record.signatures.get(host, b"")):
            raise VerificationError(f"{path}: {host} did not sign this transcript; a record has been changed")
    return (
        f"the transcript's hash chain ({count:,} records) and the signatures of its {len(cards)} hosts, "
        f"under agreement {record.agreement.digest[:32]}"
    )


def _in_step(readers: dict[str, Reader]) -> Iterator[tuple[int, dict[str, RecordedRound]]]:
    """Each round of every journal together, up to the closing round, which all must hold."""
    streams = {host: reader.rounds() for host, reader in readers.items()}
    number, closed = min((reader.first_round for reader in readers.values()), default=0), not readers
    while not closed:
        rounds = {}
        for host in (host for host, reader in readers.items() if reader.first_round <= number):
            if (recorded := next(streams[host], None)) is None or recorded.end is None:
                raise _cut_short(readers[host])
            rounds[host], closed = recorded, recorded.begin.closing
        yield number, rounds
        number += 1
    for host, reader in readers.items():
        if next(streams[host], None) or reader.torn:
            raise _cut_short(reader)


def _cut_short(reader: Reader) -> VerificationError:
    return VerificationError(
        f"{reader.path}: record {reader.position.index} is missing or cut short, so it does not end as the run did"
    )


def _check_links(plan: Plan, number: int, by_host: dict[str, RecordedRound], public: Round | None) -> int:
    """Each message that was received was sent; and the transcript's counts are those of the journals."""
    sent: Counter[tuple[str, str, str, str, bytes]] = Counter()
    received, size, figures = [], 0, {}
    for party, entries in (item for recorded in by_host.values() for item in recorded.entries.items()):
        for index, entry in entries:
            if entry.HasField("sent"):
                sent[party, entry.sent.receiver, entry.scope, entry.sent.type, entry.sent.digest] += 1
                size += entry.sent.size
            elif entry.HasField("received"):
                sender, typed = entry.received.sender, entry.received.message
                received.append((index, (sender, party, entry.scope, typed.type, sha256(typed.payload).digest())))
            elif entry.HasField("published"):
                figures[entry.published.name] = entry.published.value
    if public and (public.messages, public.bytes, public.figures) != (sent.total(), size, figures):
        raise VerificationError(f"round {number}: the transcript's figures are not those of the journals")
    matched = 0
    for index, key in received:
        if key[0] not in plan.parties or plan.parties[key[0]].host in by_host:
            if not sent[key]:
                raise VerificationError(
                    f"the journal of {key[1]}, round {number}: record {index} is not what {key[0]} sent"
                )
            sent[key] -= 1
            matched += 1
    return matched


def _check_digests(show: Reenactment, folder: Folder, record: PublicRecord | None) -> None:
    signed = record.end.digests if record and record.end else _read_json(folder / "receipt.json").get("digests", {})
    if record and _read_json(folder / "receipt.json").get("head") != record.head.hex():
        raise VerificationError(f"{record.transcript.path} is not the transcript that {folder.path.name} signed")
    for name, driver in show.drivers.items():
        if signed.get(name) != driver.digest.hex():
            raise VerificationError(f"the journal of {name} is not the one that its host signed for")


def _check_files(path: Path, record: PublicRecord, ledger: results.Ledger | None) -> list[str]:
    if not (path / "summary.json").exists():
        return []
    stored = _read_json(path / "summary.json")
    summary, tables, _ = results.render(record, ledger)
    if record.plan.simulation and not ledger:
        del summary["result"], tables["rounds.csv"]
    for key, value in json.loads(json.dumps(summary)).items():
        if stored.get(key) != value:
            raise VerificationError(f'{path / "summary.json"}: "{key}" is not what the run gives')
    names = [name for name in tables if (path / name).exists()]
    for name in names:
        lines = zip_longest((path / name).read_bytes().splitlines(), tables[name].encode().splitlines())
        for number, (found, expected) in enumerate(lines, 1):
            if found != expected:
                raise VerificationError(f"{path / name}: row {number} is not what the run gives")
    return [", ".join(["summary.json" if "result" in summary else "the counts in summary.json", *names])]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise VerificationError(f"{path} is missing or damaged") from None


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")
