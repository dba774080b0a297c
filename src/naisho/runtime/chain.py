"""The hash chain that journals and transcripts share."""

from dataclasses import dataclass
from hashlib import sha256

from naisho.errors import VerificationError


@dataclass(slots=True)
class Chain:
    """The number of the next record, and the link of the one before it."""

    index: int = 0
    link: bytes = bytes(32)

    def extend(self, body: bytes) -> bytes:
        self.link = sha256(self.link + self.index.to_bytes(8) + body).digest()
        self.index += 1
        return self.link

    def verify(self, where: object, index: int, body: bytes, link: bytes) -> None:
        if index != self.index:
            raise VerificationError(
                f"{where}: record {self.index} is missing or out of order; record {index} is in its place"
            )
        if self.extend(body) != link:
            raise VerificationError(f"{where}: record {index} has been changed")
