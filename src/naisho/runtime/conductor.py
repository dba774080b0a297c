"""The runner's part: it lets rounds begin, and writes what hosts report into the transcript.

It sees no protocol message. All that it decides is in the transcript before any host hears of it, so it
can be restarted from that file alone.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from naisho.errors import InputError, PeerError
from naisho.runtime.discretion import COUNT_MODULUS
from naisho.runtime.folder import Agreement
from naisho.runtime.transcript import Transcript, body_of
from naisho.v1 import host_pb2 as pb

# How far the fastest host may run ahead of the slowest. This bounds every queue of messages.
WINDOW = 64


class Conductor:
    def __init__(self, path: Path, agreement: Agreement, durable: bool) -> None:
        self._plan, self._cards, self._durable = agreement.plan, agreement.roster.by_host, durable
        self._directive = pb.Directive(closing=0 if self._plan.rounds is None else self._plan.rounds + 1)
        self._opened = 0
        self._reports: dict[int, dict[str, pb.Report]] = defaultdict(dict)
        self._digests: dict[str, str] = {}
        self._signatures: dict[str, str] = {}
        self.statuses: dict[str, pb.Status] = {}
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            Transcript.create(path, agreement)
        self._transcript = Transcript(path)
        before = (0, b"")
        for kind, content in self._transcript.read():
            if kind == "start" and Agreement.model_validate(content["agreement"]).plan != self._plan:
                raise InputError(f"{path} is the transcript of another run or scenario")
            self._apply(kind, content, before)
            before = (self._transcript.chain.index, self._transcript.chain.link)

    def accept(self, host: str, status: pb.Status) -> None:
        self.statuses[host] = status
        for report in status.reports:
            if report.round > self._granted() or not set(report.digests) <= set(self._plan.hosts[host]):
                raise PeerError(f"{host} sent a report on a round or a party that is not its to report")
            if report.round >= self._directive.unsettled:
                self._reports[report.round][host] = report
        if status.signature and self._directive.HasField("ending") and not self._directive.dismissed:
            if not self._cards[host].signed(self._transcript.chain.link, status.signature):
                raise PeerError(f"{host} sent a signature that is not on this transcript")
            self._signatures[host] = status.signature.hex()

    def direct(self) -> pb.Directive:
        """Enter what is now known in the transcript, and say what the hosts may do."""
        directive, hosts = self._directive, self._plan.hosts
        while len(self._reports[directive.unsettled]) == len(hosts):
            self._settle(directive.unsettled, [self._reports[directive.unsettled][host] for host in hosts])
        if any(status.stop for status in self.statuses.values()) and not 0 < directive.closing <= self._granted() + 1:
            self._enter("closing", self._granted() + 1)
        if self._may_open():
            self._enter("opened", self._opened + 1)
        if 0 < directive.closing < directive.unsettled and not directive.HasField("ending"):
            self._enter("end", {"run": self._plan.run, "rounds": directive.closing - 1, "digests": self._digests})
        if len(self._signatures) == len(hosts) and not directive.dismissed:
            self._enter("signatures", {host: self._signatures[host] for host in hosts})
        self._transcript.commit(self._durable)
        directive.granted = self._granted()
        return pb.Directive.FromString(directive.SerializeToString())

    def _granted(self) -> int:
        closing, granted = self._directive.closing, self._directive.unsettled + WINDOW
        if self._plan.opening and closing != self._opened + 1:
            return self._opened
        return min(granted, closing) if closing else granted

    def _may_open(self) -> bool:
        opening, directive, statuses = self._plan.opening, self._directive, self.statuses.values()
        upcoming = self._opened + 1
        return (
            opening is not None
            and upcoming != directive.closing
            and upcoming <= directive.unsettled + WINDOW
            # The round before is over for most hosts, so its waits do not eat into this one's deadlines.
            and 2 * sum(status.round >= upcoming for status in statuses) > len(self._plan.hosts)
            and sum(status.ready for status in statuses if status.ready_round == upcoming) >= opening.quorum
        )

    def _settle(self, number: int, reports: list[pb.Report]) -> None:
        del self._reports[number]
        content = {
            "number": number,
            "messages": sum(report.messages for report in reports) % COUNT_MODULUS,
            "bytes": sum(report.bytes for report in reports) % COUNT_MODULUS,
            "finished_at": round(max(report.finished_at for report in reports), 4),
            "figures": {name: value for report in reports for name, value in sorted(report.figures.items())},
        }
        if digests := {name: bytes.hex(value) for report in reports for name, value in sorted(report.digests.items())}:
            content["digests"] = digests
        self._enter("round", content)

    def _enter(self, kind: str, content: Any) -> None:
        before = (self._transcript.chain.index, self._transcript.chain.link)
        self._transcript.append(kind, content)
        self._apply(kind, content, before)

    def _apply(self, kind: str, content: Any, before: tuple[int, bytes]) -> None:
        match kind:
            case "round":
                self._directive.unsettled = content["number"] + 1
                self._digests = content.get("digests", {})
            case "opened":
                self._opened = content
            case "closing":
                self._directive.closing = content
            case "end":
                ending = pb.Ending(index=before[0], previous_link=before[1], body=body_of(kind, content))
                self._directive.ending.CopyFrom(ending)
            case "signatures":
                self._directive.dismissed = True
