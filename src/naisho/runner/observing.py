"""What a simulation's journals hold for a report: the traffic of every round, and some rounds step by step.

The journals are read once. Only the rounds and parties that are shown are kept, and run again.
"""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, zip_longest

from naisho.errors import InputError, nearest
from naisho.progress import Progress
from naisho.runner.record import PublicRecord
from naisho.runner.results import Ledger
from naisho.runner.verification import Evidence
from naisho.runner.walkthrough import lines_of
from naisho.runtime import Plan
from naisho.runtime.journal import RecordedRound
from naisho.runtime.reenactment import Reenactment, peer_of

SHOWN_PARTIES, SHOWN_ROUNDS, SHOWN_MESSAGES = 12, 24, 4000
# Rounds are run again until they add up to this much of the run's own time. Later ones are shown as stored.
REPLAY_SECONDS = 10


@dataclass(frozen=True)
class Event:
    """One use of a party's handle."""

    party: str
    scope: str
    effect: str
    # The other party of a message, or the name of a figure or an output.
    peer: str
    kind: str
    size: int
    # With whatever the party can decrypt. Empty if the round was not run again.
    content: str


@dataclass
class Observation:
    parties: list[str]
    asked: Sequence[str]
    ledger: Ledger = field(default_factory=Ledger)
    # By receiver and type of message.
    messages: Counter[tuple[str, str]] = field(default_factory=Counter)
    bytes: Counter[tuple[str, str]] = field(default_factory=Counter)
    # By round, then party.
    events: dict[int, dict[str, list[Event]]] = field(default_factory=lambda: defaultdict(dict))
    # The processor time that each shown party took to run a round again, by round.
    seconds: dict[str, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))


def durations(record: PublicRecord) -> list[float]:
    """Of each round, from the set-up on."""
    return [max(0, b - a) for a, b in pairwise([record.started_at, *(entry.finished_at for entry in record.rounds)])]


def observe(
    evidence: Evidence, record: PublicRecord, rounds: Collection[int], parties: Sequence[str], progress: Progress | None
) -> Observation:
    seen = Observation(_shown_parties(record.plan, parties), parties)
    shown, total = _shown_rounds(record, rounds), len(record.rounds) * len(evidence.folders)
    for done, host in enumerate(evidence.folders):
        names = [name for name in seen.parties if record.plan.parties[name].host == host]
        replayer = _Replayer(evidence, host, names, durations(record), bool(rounds), seen)
        for recorded in evidence.reader(host).rounds():
            if recorded.end is None or (number := recorded.begin.round) >= len(record.rounds):
                break
            seen.ledger.add(recorded)
            for _, entry in chain.from_iterable(recorded.entries.values()):
                if entry.HasField("sent"):
                    key = entry.sent.receiver, entry.sent.type
                    seen.messages[key] += 1
                    seen.bytes[key] += entry.sent.size
            if names:
                replayer.take(recorded, number in shown)
            if progress:
                progress(done * len(record.rounds) + number + 1, total)
    return seen


def in_causal_order(by_party: dict[str, list[Event]]) -> Iterator[Event]:
    """One order of a round's events in which no message is received before it is sent."""
    queues = {party: deque(events) for party, events in by_party.items()}
    under_way: Counter[tuple[str, str, str]] = Counter()
    moved = True
    while moved:
        moved = False
        for queue in queues.values():
            while queue:
                event = queue[0]
                if event.effect == "received" and event.peer in queues:
                    if not under_way[event.peer, event.party, event.scope]:
                        break
                    under_way[event.peer, event.party, event.scope] -= 1
                elif event.effect == "sent":
                    under_way[event.party, event.peer, event.scope] += 1
                moved = True
                yield queue.popleft()


class _Replayer:
    """Follows one host's journal, and runs its shown parties again in the rounds that are shown."""

    def __init__(
        self, evidence: Evidence, host: str, names: list[str], costs: list[float], asked: bool, seen: Observation
    ) -> None:
        self._folder, self._names, self._costs, self._seen = evidence.folders[host], names, costs, seen
        self._budget = -1 if evidence.obstacle else float("inf") if asked else REPLAY_SECONDS
        self._show: Reenactment | None = None
        # The checkpoint to go on from, unless `_show` has got that far; and the rounds since.
        self._checkpoint: RecordedRound | None = None
        self._unplayed: list[RecordedRound] = []

    def take(self, recorded: RecordedRound, shown: bool) -> None:
        self._unplayed.append(recorded)
        cost = sum(self._costs[each.begin.round] for each in self._unplayed) if shown else 0
        contents: dict[tuple[str, ...], deque[str]] = {}
        if shown and cost <= self._budget:
            self._budget -= cost
            contents = self._catch_up()
        elif recorded.end and recorded.end.checkpoints:
            self._show, self._checkpoint, self._unplayed = None, recorded, []
        for name in self._names if shown else ():
            events = self._seen.events[recorded.begin.round][name] = []
            # One who plays for many parties is shown with its own inputs and outputs, and with those asked for.
            for entry in (e for _, e in recorded.entries[name] if e.member in ("", name, *self._seen.asked)):
                key = name, entry.scope, str(entry.WhichOneof("effect")), peer_of(entry)
                kind, size = entry.sent.type or entry.received.message.type, len(entry.received.message.payload)
                events.append(Event(*key, kind, size or entry.sent.size, contents[key].popleft() if contents else ""))

    def _catch_up(self) -> dict[tuple[str, ...], deque[str]]:
        if self._show is None:
            self._show = Reenactment(self._folder, self._names)
            if self._checkpoint:
                self._show.restore(self._checkpoint)
        show, drivers = self._show, self._show.drivers
        contents: dict[tuple[str, ...], deque[str]] = defaultdict(deque)
        for name, driver in drivers.items():
            show.drivers = {name: driver}
            for recorded in self._unplayed:
                start = time.process_time()
                steps = show.play(recorded)
                self._seen.seconds[name][recorded.begin.round] = time.process_time() - start
            for step, line in lines_of(show, steps, name):
                contents[name, step.scope, step.effect, step.peer].append(line.content)
        show.drivers, self._unplayed = drivers, []
        return contents


def _shown_parties(plan: Plan, asked: Sequence[str]) -> list[str]:
    """Those who play for the parties that were asked for, then some of every role."""
    for name in asked:
        if name not in plan.parties:
            raise InputError(f'this run has no party "{name}"; {nearest(name, plan.parties)}')
    by_role = ([name for name in names if name in plan.members][:SHOWN_PARTIES] for names in plan.roles.values())
    wanted = [*(plan.speakers[name] for name in asked), *filter(None, chain.from_iterable(zip_longest(*by_role)))]
    chosen = set(list(dict.fromkeys(wanted))[: max(SHOWN_PARTIES, len(asked))])
    return [name for name in plan.members if name in chosen]


def _shown_rounds(record: PublicRecord, asked: Collection[int]) -> set[int]:
    """Those asked for; or else the first ones, the last, and the closing round."""
    last = len(record.rounds) - 1
    if outside := [number for number in asked if not 0 <= number <= last]:
        raise InputError(f"there is no round {outside[0]}: the run has rounds 0 (the set-up) to {last}")
    shown, messages = {0, 1, record.rounds_played, last}, 0
    for entry in record.rounds[1:SHOWN_ROUNDS]:
        if (messages := messages + entry.messages) <= SHOWN_MESSAGES:
            shown.add(entry.number)
    return set(asked) or shown
