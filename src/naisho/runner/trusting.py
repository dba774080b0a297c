"""Reading the code that someone else's agreement or run brings, before allowing it to run."""

from os import PathLike
from pathlib import Path

from naisho import files
from naisho.errors import InputError
from naisho.files import refuse_existing
from naisho.runner.record import PublicRecord
from naisho.runtime.code.trust import grant
from naisho.runtime.folder import Agreement, Folder, read_model
from naisho.runtime.plan import Code


def code_in(path: Path) -> Code:
    """The code of an agreement, a host's folder or a run's folder."""
    if path.is_file():
        plan = read_model(path, Agreement).plan
    else:
        plan = Folder(path).agreement().plan if (path / "card.json").exists() else PublicRecord(path).plan
    if plan.code is None:
        raise InputError(f"{path} names {plan.protocol}, and brings no code of its own")
    return plan.code


def unpack(code: Code, out: Path) -> None:
    """Write the files for a person to read. They are never run from there."""
    refuse_existing(out)
    for name, text in code.sources.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        files.create(out / name, text.encode())


def trust(path: str | PathLike[str]) -> str:
    """Allow the code of an agreement or a folder to run on this machine, with all your rights. Returns its digest."""
    grant(code := code_in(Path(path)))
    return code.digest
