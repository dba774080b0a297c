"""Who a host is: a P-256 key and a self-signed certificate that the others pin. There is no authority."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import Field, field_validator

from naisho.errors import InputError
from naisho.runtime.plan import HostName, Model

# Every certificate bears this name, so a host can be dialled at any address. The pin says who it is.
TLS_NAME = "naisho"
# Keeps a signature on a transcript from being taken for one in a TLS handshake.
_PURPOSE = b"naisho transcript head\0"


class Card(Model):
    """What a host tells the others about itself. None of it is secret."""

    host: HostName
    address: str = Field(pattern=r"^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\]):[0-9]{1,5}$")
    certificate: str

    @field_validator("certificate")
    @classmethod
    def _canonical(cls, pem: str) -> str:
        return x509.load_pem_x509_certificate(pem.encode()).public_bytes(serialization.Encoding.PEM).decode()

    @cached_property
    def _parsed(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.certificate.encode())

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.certificate.encode())

    @property
    def listening_address(self) -> str:
        """Loopback if the card says so. Otherwise every interface, since its address may be a gateway's."""
        name, _, port = self.address.rpartition(":")
        return self.address if name.startswith("127.") or name in ("localhost", "[::1]") else f"0.0.0.0:{port}"

    def __str__(self) -> str:
        expiry = self._parsed.not_valid_after_utc
        return f"{self.host} at {self.address} (certificate {self.fingerprint[:16]}, valid until {expiry:%Y-%m-%d})"

    def check_dates(self) -> None:
        if not self._parsed.not_valid_before_utc <= datetime.now(UTC) <= self._parsed.not_valid_after_utc:
            raise InputError(f"the certificate of {self} has expired, or this machine's clock is wrong")

    def signed(self, head: bytes, signature: bytes) -> bool:
        key = self._parsed.public_key()
        if not isinstance(key, ec.EllipticCurvePublicKey):
            return False
        try:
            key.verify(signature, _PURPOSE + head, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            return False
        return True


class Roster(Model):
    cards: tuple[Card, ...]

    @cached_property
    def by_host(self) -> dict[str, Card]:
        return {card.host: card for card in self.cards}


@dataclass(frozen=True, repr=False)
class Identity:
    card: Card
    private_pem: bytes

    @staticmethod
    def generate(host: str, address: str, days: float) -> Identity:
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        # TLS looks a pinned certificate up by its subject, so no two may share one.
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"{host} {secrets.token_hex(4)}")])
        certificate = (
            x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=days))
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        card = Card(host=host, address=address, certificate=certificate.public_bytes(pem).decode())
        return Identity(card, key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))

    def sign(self, head: bytes) -> bytes:
        return self._key.sign(_PURPOSE + head, ec.ECDSA(hashes.SHA256()))

    def secret_with(self, other: Card) -> bytes:
        """What only these two hosts can work out."""
        theirs: Any = x509.load_pem_x509_certificate(other.certificate.encode()).public_key()
        return self._key.exchange(ec.ECDH(), theirs)

    @cached_property
    def _key(self) -> ec.EllipticCurvePrivateKey:
        key = serialization.load_pem_private_key(self.private_pem, password=None)
        if not isinstance(key, ec.EllipticCurvePrivateKey):
            raise InputError(f"the key of {self.card.host} is not a P-256 key")
        return key


def fingerprint(pem: bytes) -> str:
    return x509.load_pem_x509_certificate(pem).fingerprint(hashes.SHA256()).hex()
