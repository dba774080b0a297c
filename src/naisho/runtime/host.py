"""A host as the other hosts meet it: parcels in, parcels out. A transport moves them."""

import json
import traceback
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from naisho import files
from naisho.errors import InputError, PeerError, RunError
from naisho.runtime.chain import Chain
from naisho.runtime.conductor import WINDOW, Conductor
from naisho.runtime.discretion import Discretion
from naisho.runtime.folder import Folder
from naisho.runtime.plan import RUNNER
from naisho.runtime.stage import Stage
from naisho.runtime.transcript import NAME
from naisho.v1 import host_pb2 as pb


class ReportedError(RunError):
    """Another host's failure, in its words."""


class Host:
    def __init__(self, folder: Folder, *, durable: bool = True, transcript: Path | None = None) -> None:
        """Open a host's folder. The runner's transcript is under `public` there, unless another path is given."""
        self.folder, self.identity, agreement = folder, folder.identity(), folder.agreement()
        self.name, self.plan, self.cards = self.identity.card.host, agreement.plan, agreement.roster.by_host
        self.agreement = agreement
        if self.name not in self.plan.hosts or self.cards[self.name].fingerprint != self.identity.card.fingerprint:
            raise InputError(f"this folder's identity, {self.identity.card}, is not in its agreement")
        with ExitStack() as undo:
            undo.enter_context(folder.lock())
            self.stage = Stage(folder, self.name, self.plan, durable)
            undo.callback(self.stage.close)
            self.conductor = (
                Conductor(transcript or folder.public / NAME, agreement, durable) if self.name == RUNNER else None
            )
            self.close = undo.pop_all().close
        discreet = self.plan.hides_traffic and not self.conductor
        self.discretion = Discretion(self.identity, agreement) if discreet else None
        self.directive: pb.Directive | None = None
        self._signature = b""
        self._told: pb.Status | None = None
        self._reported = -1
        self._durable_round = self.stage.round
        self._announced: pb.Directive | None = None

    @property
    def dismissed(self) -> bool:
        return self.directive is not None and self.directive.dismissed

    @property
    def has_signed(self) -> bool:
        """Every host has finished, so this one's own results are whole."""
        return (self.folder / "receipt.json").exists()

    def accept(self, peer: str, parcel: pb.Parcel) -> None:
        """Raises PermissionError for what that peer has no right to send, which leaves the run unharmed."""
        if parcel.HasField("directive") and peer != RUNNER:
            raise PermissionError(f"{peer} may not speak for the runner")
        if (parcel.HasField("status") and not self.conductor) or (parcel.failure and RUNNER not in (peer, self.name)):
            raise PermissionError(f"{self.name} is not the runner")
        if parcel.failure:
            raise ReportedError(parcel.failure[:2000])
        for envelope in parcel.envelopes:
            self.stage.mailroom.accept(peer, envelope)
            self.stage.wake(envelope.receiver)
        if parcel.HasField("directive"):
            self._obey(parcel.directive)
        if self.conductor and parcel.HasField("status"):
            self.conductor.accept(peer, parcel.status)

    def advance(self, now: float, *, tick: bool = False, heartbeat: bool = False) -> dict[str, pb.Parcel]:
        """Play on, and return the parcels for other hosts, once all that they depend on is on disk.

        At a tick, deadlines and inputs are looked at. A status waits for a heartbeat and a directive for a
        tick, unless the run cannot go on without it.
        """
        stage, parcels = self.stage, defaultdict[str, pb.Parcel](pb.Parcel)
        if tick:
            stage.poll()
        while True:
            granted, closing = (self.directive.granted, self.directive.closing) if self.directive else (-1, 0)
            stage.play(now, granted, closing)
            urgent = not stage.playing or self.plan.opening is not None or len(stage.reports) > WINDOW // 2
            if heartbeat or urgent or stage.mailroom.has_unsent or stage.outputs.pending:
                stage.commit()
                self._durable_round = stage.round
            if (heartbeat or urgent) and (status := self._news(heartbeat)):
                if self.conductor:
                    self.conductor.accept(self.name, status)
                else:
                    parcels[RUNNER].status.CopyFrom(status)
            if not self.conductor or (directive := self.conductor.direct()) == self.directive:
                break
            self._obey(directive)
        if self.conductor and self.directive != self._announced and (tick or urgent or self._stalls_others()):
            self._announced = self.directive
            for peer in self.plan.hosts.keys() - {RUNNER}:
                parcels[peer].directive.CopyFrom(directive)
        for peer, envelopes in stage.mailroom.release().items():
            parcels[peer].envelopes.extend(envelopes)
        return parcels

    def backlog(self, peer: str) -> pb.Parcel:
        """All that a peer may have missed, to open a new link with."""
        parcel = pb.Parcel(envelopes=self.stage.mailroom.backlog(peer))
        if self.conductor and self.directive:
            parcel.directive.CopyFrom(self.directive)
        elif peer == RUNNER:
            parcel.status.CopyFrom(self._status(after=-1))
        return parcel

    def waiting(self) -> str:
        """Whom this host waits for, in words."""
        stage = self.stage
        if not stage.playing:
            return f"{self.name} waits for " + (
                "the others to finish" if stage.closed else f"round {stage.round} to open"
            )
        busy = [driver for driver in stage.drivers.values() if driver.waits]
        return "; ".join(f"{d.name} waits for {d.waits[0]} in round {stage.round}" for d in busy[:3])

    def deadline(self) -> float | None:
        """When a party will next go on by itself."""
        waits = (wait for driver in self.stage.drivers.values() for wait in driver.waits)
        return min((wait.until for wait in waits if wait.until is not None), default=None)

    def log_failure(self, error: BaseException) -> None:
        """Keep the full story, which may hold secrets, in the host's own folder."""
        with suppress(OSError):
            files.replace(self.folder / "error.log", "".join(traceback.format_exception(error)).encode(), private=True)

    def _stalls_others(self) -> bool:
        old, new = self._announced, self.directive
        return old is None or new is None or new.granted - old.granted >= WINDOW // 4

    def _obey(self, directive: pb.Directive) -> None:
        if self.directive is None:
            # Play what the journal holds first, to know how far it goes.
            self.stage.play(self.stage.now, -1, 0)
        if directive.unsettled > self.stage.round:
            raise RunError(
                f"the journal of {self.name} ends before round {directive.unsettled - 1}, which it once reported; "
                "put its newest folder back"
            )
        self.directive = directive
        self.stage.settle(directive.unsettled)
        if directive.HasField("ending") and not self._signature:
            self._sign(directive.ending)

    def _sign(self, ending: pb.Ending) -> None:
        digests = {name: driver.digest.hex() for name, driver in self.stage.drivers.items()}
        try:
            end = json.loads(ending.body)["end"]
            agreed = end["run"] == self.plan.run and end["rounds"] == self.stage.round - 2
            agreed = agreed and digests.items() <= end["digests"].items()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            agreed = False
        if not agreed or not self.stage.closed:
            raise PeerError(f"{RUNNER} asked {self.name} to sign a transcript that does not match its journal")
        head = Chain(ending.index, ending.previous_link).extend(ending.body)
        files.replace(self.folder / "receipt.json", json.dumps({"head": head.hex(), "digests": digests}).encode())
        self._signature = self.identity.sign(head)

    def _news(self, heartbeat: bool) -> pb.Status | None:
        status = self._status(after=self._reported)
        self._reported = self._durable_round - 1
        # `moves` and `waiting` change all the time, and are fresh enough at each heartbeat.
        gist = pb.Status(
            round=status.round,
            ready=status.ready,
            ready_round=status.ready_round,
            stop=status.stop,
            signature=status.signature,
        )
        if gist == self._told and not status.reports and not heartbeat:
            return None
        self._told = gist
        return status

    def _status(self, after: int) -> pb.Status:
        stage, opening = self.stage, self.plan.opening
        upcoming = self.directive.granted + 1 if self.directive else 0
        openers = [party for party in opening.parties if party in stage.drivers] if opening else []
        waits = [wait for driver in stage.drivers.values() for wait in driver.waits]
        status = pb.Status(
            reports=[report for report in stage.reports if after < report.round < self._durable_round],
            round=self._durable_round,
            # Whom a party waits for can be a secret, and a deployment's runner has no right to those.
            waiting=self.waiting() if self.plan.simulation else f"{self.name} waits in round {stage.round}",
            stuck=all(not wait.input and wait.until is None for wait in waits) and (stage.playing or not opening),
            moves=stage.moves,
            ready=sum(stage.inputs.get(party, upcoming) is not None for party in openers),
            ready_round=upcoming if openers else 0,
            stop=(self.folder / "stop").exists(),
            signature=self._signature,
        )
        if self.discretion:
            self.discretion.veil(status)
        return status
