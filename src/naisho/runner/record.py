"""A run as its transcript tells it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from naisho.errors import InputError, VerificationError
from naisho.runtime.folder import Agreement, Folder
from naisho.runtime.plan import RUNNER, Model
from naisho.runtime.transcript import NAME, Transcript


class Round(Model):
    number: int
    messages: int
    bytes: int
    finished_at: float
    figures: dict[str, float]
    digests: dict[str, str] | None = None


class End(Model):
    run: str
    rounds: int
    digests: dict[str, str]


def public_folder(path: Path) -> Path | None:
    """Where the transcript is, given a run, a deployment's runner, or the folder that `deploy` wrote."""
    places = (path, Folder(path).public, Folder(path / "parties" / RUNNER).public)
    return next((place for place in places if (place / NAME).is_file()), None)


class PublicRecord:
    def __init__(self, folder: Path) -> None:
        if (found := public_folder(folder)) is None:
            raise InputError(f"{folder} is not a run: it has no {NAME}")
        self.folder, self.transcript = found, Transcript(found / NAME)
        # From the set-up to the closing round.
        self.rounds: list[Round] = []
        self.end: End | None = None
        self.head = b""
        self.signatures: dict[str, bytes] | None = None
        self.closing: int | None = None
        self.refresh()
        if not self.transcript.chain.index:
            raise VerificationError(f"{self.transcript.path}: record 0 is missing")

    @property
    def rounds_played(self) -> int:
        settled = max(0, len(self.rounds) - 1)
        return settled if self.closing is None else min(settled, self.closing - 1)

    def refresh(self) -> None:
        """Read what has been added."""
        for kind, content in self.transcript.read():
            try:
                self._add(kind, content)
            except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
                where = f"{self.transcript.path}: record {self.transcript.chain.index - 1}"
                raise VerificationError(f"{where} is malformed or out of place") from None

    def _add(self, kind: str, content: Any) -> None:
        if kind == "start":
            self.agreement = Agreement.model_validate(content["agreement"])
            self.plan, self.started_at = self.agreement.plan, float(content["started_at"])
            self.closing = None if self.plan.rounds is None else self.plan.rounds + 1
        elif kind == "signatures" and self.end and self.signatures is None:
            self.signatures = {host: bytes.fromhex(signature) for host, signature in content.items()}
        elif self.end:
            raise ValueError
        elif kind == "round" and content["number"] == len(self.rounds):
            self.rounds.append(Round.model_validate(content))
        elif kind == "closing":
            self.closing = int(content)
        elif kind == "end" and content["rounds"] == len(self.rounds) - 2:
            self.end, self.head = End.model_validate(content), self.transcript.chain.link
        elif kind != "opened":
            raise ValueError
