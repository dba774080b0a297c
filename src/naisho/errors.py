"""The errors that users see, split by whose fault they are. Each reads as one line."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class NaishoError(Exception):
    """Any error that naisho explains itself."""


class InputError(NaishoError, ValueError):
    """A scenario, file or argument that the user can correct."""


class WouldOverflowError(NaishoError, OverflowError):
    """An operation whose plaintext could wrap around the modulus."""


class ProtocolError(NaishoError):
    """A role broke a rule of its handle. The text may be shown to other parties."""


class PeerError(NaishoError):
    """Another party sent something unacceptable. The text may be shown to other parties."""


class RunError(NaishoError):
    """A run that started and could not finish. The text may be shown to other parties."""


class VerificationError(NaishoError):
    """A stored record that is not what was written."""


def one_line(text: object) -> str:
    """Text from a file or a peer, with nothing that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def nearest(word: str, choices: Iterable[str]) -> str:
    """The tail of an error about an unknown word: the closest choice, or the first few."""
    known = list(choices)
    if close := get_close_matches(word, known, n=1):
        return f'did you mean "{close[0]}"?'
    return "the choices are " + ", ".join(known[:12]) + (", ..." if len(known) > 12 else "")
