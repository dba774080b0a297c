"""The parts of a run's report.

Only a simulation's journals are ever opened. A deployment is reported from its transcript alone, even where
hosts' folders lie beside it, so that report holds nothing that is not public.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import ConfigDict
from rich import filesize

from naisho.errors import InputError
from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.paillier.keys import SECURE_BITS
from naisho.progress import Progress
from naisho.protocols.online.game import Game
from naisho.report import network, regret
from naisho.runner import observing
from naisho.runner.checking import who_learns_what
from naisho.runner.observing import Observation
from naisho.runner.record import PublicRecord
from naisho.runner.verification import Evidence, check_transcript
from naisho.runner.walkthrough import describe
from naisho.runtime import History, Model, Protocol, Score
from naisho.runtime.folder import read_model
from naisho.runtime.journal import Reader
from naisho.runtime.protocol import protocol_of

MAX_LINKS, MAX_STEPS, MAX_TEXT = 200, 1200, 300


@dataclass
class Page:
    title: str
    lead: str = ""
    warnings: list[str] = field(default_factory=list)
    sections: list[Findings] = field(default_factory=list)
    # For the page's script: "graph", "rounds" and "parties".
    data: dict[str, Any] = field(default_factory=dict)
    # It shows parties' inputs and results.
    private: bool = False


class Summary(Model):
    """The part of summary.json that only the protocol's code could work out again."""

    model_config = ConfigDict(extra="ignore")
    result: dict[str, Any]


def page_of(path: Path, rounds: Collection[int], parties: Sequence[str], progress: Progress | None) -> Page:
    record = PublicRecord(path)
    plan, seen, history, protocol = record.plan, None, None, None
    page = Page(plan.protocol, warnings=_warnings(record))
    try:
        protocol = protocol_of(plan)
        page.lead = protocol.summary
    except InputError as obstacle:
        page.warnings.append(f"Shown as stored, and not run again: {obstacle}.")
    journals = (path / "parties" / host / "journal" for host in plan.hosts)
    if plan.simulation and all(journal.exists() and not Reader(journal).gap for journal in journals):
        seen, page.private = observing.observe(Evidence(path, None), record, rounds, parties, progress), True
        history = seen.ledger.history(record) if protocol else None
        page.warnings.append("A simulation: this page shows every party's secrets.")
    elif rounds or parties:
        raise InputError("rounds and parties are shown from a simulation's journals, and these are public files")
    settings = protocol.settings.model_validate(plan.settings) if protocol else None
    whole = history if record.end and record.rounds_played else None
    if protocol and whole:
        score = protocol.score(settings, whole)
    elif seen and (path / "summary.json").exists():
        score = Score(read_model(path / "summary.json", Summary).result)
    else:
        score = Score(record.rounds[-1].figures if record.end else {})
    lines = _lines(record, score)
    page.sections.append(_overview(record, score, seen is not None))
    if isinstance(settings, Game) and record.rounds_played:
        page.sections.append(
            regret.section(plan.protocol, settings, record.rounds_played, lines.pop("regret", None), whole)
        )
    if lines:
        page.sections.append(_figures_by_round(lines))
    page.sections += [_traffic(record, seen), _time(record, seen)]
    if protocol:
        learns: list[list[Cell]] = [[who, "; ".join(what)] for who, what in who_learns_what(plan, protocol).items()]
        page.sections.append(
            Findings(title="Who learns what", grids=[Grid(title="", header=["who", "learns"], rows=learns)])
        )
    page.sections.append(_agreement(record))
    page.data = {
        "parties": _parties(record, protocol, seen, history),
        "rounds": _rounds(record, seen) if seen else None,
    }
    page.data["graph"] = network.picture(history) if history else None
    return page


def _warnings(record: PublicRecord) -> list[str]:
    plan, found = record.plan, []
    if record.signatures is None:
        found.append(f"This run has not finished: it has played {record.rounds_played:,} rounds, and is not signed.")
    else:
        check_transcript(record)
    found += ["Not private: every secret follows from --seed."] * plan.seeded
    return found + [f"Not secure: the keys have {plan.key_bits} bits."] * (plan.key_bits < SECURE_BITS)


def _overview(record: PublicRecord, score: Score, opened: bool) -> Findings:
    figures = {_words(name): _cell(value) for name, value in score.result.items()}
    figures |= {"parties": len(record.plan.parties), "rounds": record.rounds_played}
    if messages := sum(entry.messages for entry in record.rounds):
        figures |= {"messages": messages, "bytes": filesize.decimal(sum(entry.bytes for entry in record.rounds))}
    figures["time"] = f"{sum(observing.durations(record)):,.1f} s"
    notes = [] if opened else ["Made from the transcript alone, which is public. It holds no input and no message."]
    return Findings(title="Result", figures=figures, notes=notes)


def _lines(record: PublicRecord, score: Score) -> dict[str, Series]:
    """The figures that were published in several rounds, and those of the result that are known for each."""
    points: dict[str, dict[int, float]] = defaultdict(dict)
    for entry in record.rounds:
        for name, value in entry.figures.items():
            points[name][min(entry.number, record.rounds_played)] = value
    for name, column in score.columns.items():
        if name in score.result and all(isinstance(value, int | float) for value in column):
            points[name] = dict(enumerate(column, 1))
    return {
        name: Series(name=_words(name), x=list(values), y=list(values.values()))
        for name, values in points.items()
        if (len(values) > 1 or name == "regret") and all(map(isfinite, values.values()))
    }


def _figures_by_round(lines: dict[str, Series]) -> Findings:
    """Figures whose names end alike, as in "learner loss" and "best expert loss", share a chart."""
    alike = defaultdict(list)
    for line in lines.values():
        alike[line.name.rpartition(" ")[2]].append(line)
    return Findings(title="By round", charts=[_by_round(what, series) for what, series in alike.items()])


def _by_round(what: str, series: list[Series]) -> Chart:
    return Chart(title=f"{what.capitalize()} by round", x_label="round", y_label=what, series=series)


def _played(record: PublicRecord, what: str, values: Sequence[float]) -> list[Chart]:
    numbers = range(1, record.rounds_played + 1)
    line = Series(name=what, x=list(numbers), y=[values[number] for number in numbers])
    return [_by_round(what, [line])] if len(numbers) > 1 else []


def _traffic(record: PublicRecord, seen: Observation | None) -> Findings:
    if record.plan.hides_traffic:
        return Findings(title="Traffic", notes=["Who wrote to whom is a secret here, so only totals are public."])
    charts = _played(record, "messages", [entry.messages for entry in record.rounds])
    charts += _played(record, "bytes", [entry.bytes for entry in record.rounds])
    phases = [(_phase(record, entry.number),) for entry in record.rounds]
    counts = [dict(enumerate(getattr(entry, what) for entry in record.rounds)) for what in ("messages", "bytes")]
    grids = [_shares("By phase", ["phase"], counts, phases.__getitem__)]
    notes = ["Bytes are those of the protocol's messages, without framing or TLS."]
    if seen:
        links, seats = (seen.ledger.messages, seen.ledger.bytes), record.plan.parties
        grids += [
            _shares("By role", ["from", "to"], links, lambda link: (seats[link[0]].role, seats[link[1]].role)),
            _shares("By type", ["type"], (seen.messages, seen.bytes), lambda key: (_type(key[1]),)),
            _shares("By link", ["from", "to"], links, tuple),
        ]
        if len(links[0]) > MAX_LINKS:
            notes.append(f"The busiest {MAX_LINKS} of {len(links[0]):,} links are listed; traffic.csv has them all.")
    else:
        notes.append("Counts by type and link are not public.")
    return Findings(title="Traffic", charts=charts, grids=grids, notes=notes)


def _shares(title: str, header: list[str], counts: Sequence[Mapping[Any, int]], group: Any) -> Grid:
    messages, size = Counter[Any](), Counter[Any]()
    for key, count in counts[0].items():
        messages[named := group(key)] += count
        size[named] += counts[1][key]
    total = size.total() or 1
    rows = [[*key, messages[key], count, count / total] for key, count in size.most_common(MAX_LINKS)]
    return Grid(title=title, header=[*header, "messages", "bytes", "share"], rows=rows)


def _time(record: PublicRecord, seen: Observation | None) -> Findings:
    seconds, phases = observing.durations(record), defaultdict[str, float](float)
    for number, taken in enumerate(seconds):
        phases[_phase(record, number)] += taken
    rows: list[list[Cell]] = [[phase, round(taken, 3), taken / (sum(seconds) or 1)] for phase, taken in phases.items()]
    grids = [Grid(title="By phase", header=["phase", "seconds", "share"], rows=rows)]
    notes = ["A round ends when the runner has heard of it from every host, which may be several rounds at once."]
    usual = {}
    for name, by_round in seen.seconds.items() if seen else ():
        if played := [taken for number, taken in by_round.items() if 1 <= number <= record.rounds_played]:
            usual[name] = median(played)
    if usual:
        rows = [[name, round(1000 * taken, 2), taken / (sum(usual.values()) or 1)] for name, taken in usual.items()]
        grids.append(Grid(title="Computing in a round, by party", header=["party", "ms", "share"], rows=rows))
        notes.append("Computing is the median processor time of the rounds that were run again for this page.")
    return Findings(title="Time", charts=_played(record, "seconds", seconds), grids=grids, notes=notes)


def _agreement(record: PublicRecord) -> Findings:
    plan = record.plan
    rows: list[list[Cell]] = [
        ["agreement", record.agreement.digest[:32]],
        ["signed by", f"all {len(plan.hosts)} hosts, as checked for this page" if record.signatures else "nobody yet"],
        ["run", plan.run],
        ["protocol", f"{plan.protocol}, version {plan.version}"],
        ["key bits", str(plan.key_bits)],
    ]
    rows += [["code", plan.code.digest[:32]]] if plan.code else []
    rows += [[_words(name), _text(value)] for name, value in plan.settings.items() if value not in (None, [])]
    notes = ["naisho replay verifies the rest of a run."]
    return Findings(title="Agreement", grids=[Grid(title="", header=["what", "agreed"], rows=rows)], notes=notes)


def _parties(
    record: PublicRecord, protocol: Protocol | None, seen: Observation | None, history: History | None
) -> dict[str, Any]:
    plan, received = record.plan, defaultdict(list)
    types = {kind: at for at, kind in enumerate(dict.fromkeys(kind for _, kind in seen.messages))} if seen else {}
    for (name, kind), count in seen.messages.items() if seen else ():
        received[name].append((types[kind], count, seen.bytes[name, kind] if seen else 0))
    learns = who_learns_what(plan, protocol) if protocol else {}
    outputs = {name: _text(got[max(got)]) for name, got in history.outputs.items() if got} if history else {}
    return {
        "opened": seen is not None,
        # For each of those who play for several parties: for how many.
        "pools": [(name, len(members)) for name, members in plan.members.items() if len(members) > 1],
        "types": list(map(_type, types)),
        "learns": [(role, learns.get(role, [])) for role in plan.roles],
        "rows": [
            (name, seat.role, seat.host, outputs.get(name, ""), received[name], plan.speakers[name])
            for name, seat in plan.parties.items()
        ],
    }


def _rounds(record: PublicRecord, seen: Observation) -> dict[str, Any]:
    shown = []
    for number, by_party in sorted(seen.events.items()):
        events = list(observing.in_causal_order({name: by_party.get(name, []) for name in seen.parties}))
        steps = [
            (e.party, e.scope.strip("/"), e.effect, e.peer, _type(e.kind), e.size, e.content[:MAX_TEXT])
            for e in events[:MAX_STEPS]
        ]
        name = f"round {number}" if (phase := _phase(record, number)) == "rounds" else phase
        shown.append({"number": number, "name": name, "steps": steps, "omitted": len(events) - len(steps)})
    return {"lanes": seen.parties, "others": len(record.plan.members) - len(seen.parties), "shown": shown}


def _phase(record: PublicRecord, number: int) -> str:
    return "set-up" if number == 0 else "rounds" if number <= record.rounds_played else "closing"


def _cell(value: Any) -> Cell:
    return value if isinstance(value, int | float) and abs(value) < 1e15 else _text(value)


def _text(value: Any) -> str:
    return (f"{value:.6g}" if isinstance(value, float) else describe(value, {}))[:MAX_TEXT]


def _type(name: str) -> str:
    return name.rpartition(".")[2]


def _words(name: str) -> str:
    return name.replace("_", " ")
