"""Which code this machine's user has allowed to run, by digest.

The list is kept with the user, and never in a run's or a host's folder, since those can come from anyone.
"""

import os
from contextlib import suppress
from pathlib import Path

from naisho.runtime.plan import Code

# Digests, with spaces between them: for containers, which keep no list.
VARIABLE = "NAISHO_TRUST"

_granted: set[str] = set()


def grant(code: Code) -> None:
    _granted.add(code.digest)
    # Where the home folder is read-only, the trust ends with this process.
    with suppress(OSError):
        _store().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_store() / code.digest).touch()


def is_granted(code: Code) -> bool:
    if code.digest in _granted or code.digest in os.environ.get(VARIABLE, "").split():
        return True
    return os.access(_store() / code.digest, os.F_OK)


def environment(code: Code | None) -> dict[str, str]:
    """What another process needs in order to run that code too."""
    return {VARIABLE: code.digest} if code else {}


def _store() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "naisho" / "trusted"
