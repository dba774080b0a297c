"""Scenario files: finding, reading, overriding and checking them."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import Field, ValidationError

from naisho.errors import InputError, nearest
from naisho.paillier.keys import MAX_BITS, MIN_BITS, SECURE_BITS
from naisho.runtime.plan import HostName, Model, Seconds

M = TypeVar("M", bound=Model)

BUNDLED = Path(str(files("naisho") / "scenarios"))
MAX_BYTES = 16 << 20

Count = Annotated[int, Field(ge=1, le=10**9, strict=True)]


class Scenario(Model):
    protocol: str
    about: str = ""
    rounds: Count | Literal["all"] = "all"
    key_bits: int = Field(SECURE_BITS, ge=MIN_BITS, le=MAX_BITS)
    insecure: bool = False
    # How many hosts to spread the parties over, or the parties of each host.
    hosts: Count | dict[HostName, list[str]] | None = None
    # A local run's hosts listen on this port and those after it. By default, on any that are free.
    port: int | None = Field(None, ge=1, le=65535)
    patience: Seconds = 60
    # The folder of an earlier run, from which parties carry on with their losses or their shares of a key.
    follows: str | None = None
    data: dict[str, Any] = Field(default_factory=dict)
    params: dict[str, Any] = Field(default_factory=dict)


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}


def read_scenario(source: str | PathLike[str], overrides: Mapping[str, Any] | None = None) -> tuple[Scenario, Path]:
    """A bundled scenario by name, or a file; and where it was found."""
    path = Path(source) if Path(source).is_file() else bundled().get(str(source))
    if path is None:
        raise InputError(f'"{source}" is neither a file nor a bundled scenario; {nearest(str(source), bundled())}')
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    for key, value in (overrides or {}).items():
        _override(content, key, value)
    scenario = validated(Scenario, content, path)
    if scenario.key_bits < SECURE_BITS and not scenario.insecure:
        raise InputError(f"{path.name}: key_bits below {SECURE_BITS} needs insecure = true")
    return scenario, path


def parse_override(assignment: str) -> tuple[str, Any]:
    """KEY=VALUE, in which the value is TOML or else plain text."""
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f'--set takes KEY=VALUE, not "{assignment}"')
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key.strip(), text


def validated(model: type[M], content: Mapping[str, Any], path: Path, section: str = "") -> M:
    try:
        return model.model_validate(content)
    except ValidationError as invalid:
        # A misspelt key also makes the right one missing, and is the better thing to report.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    keys: list[str] = []
    known: dict[str, Any] = model.model_fields
    for part in map(str, error["loc"]):
        if part not in known:
            break
        keys.append(part)
        kinds = (known[part].annotation, *get_args(known[part].annotation))
        known = next((kind.model_fields for kind in kinds if hasattr(kind, "model_fields")), {})
    prefix = ".".join(filter(None, (section, *keys)))
    if error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        raise InputError(f'{path.name}: unknown key "{prefix}{"." if prefix else ""}{key}"; {nearest(key, known)}')
    if error["type"] == "missing":
        raise InputError(f"{path.name}: {prefix} is missing or incomplete")
    reason = re.sub(r"^(Input|Value error,|String|Tuple|List) ", "", error["msg"])
    raise InputError(f"{path.name}: {prefix} = {error['input']!r:.60}: {reason}")


def _override(content: dict[str, Any], key: str, value: Any) -> None:
    *sections, last = key.split(".")
    for section in sections:
        content = content.setdefault(section, {})
        if not isinstance(content, dict):
            raise InputError(f'"{key}" cannot be set, since {section} is not a table')
    # A file named on the command line is looked for where the user stands, not beside the scenario.
    if (sections == ["data"] or key == "protocol") and isinstance(value, str | Path) and Path(value).suffix:
        value = str(Path(value).resolve() if Path(value).is_file() else value)
    content[last] = str(Path(value).resolve()) if key == "follows" and isinstance(value, str | Path) else value
