"""Laying out a sweep's trials, playing those that its folder lacks, and writing what they found."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from naisho import files
from naisho.errors import InputError, NaishoError
from naisho.files import refuse_existing
from naisho.findings import Cell, Findings
from naisho.progress import Progress
from naisho.runner.scenario import parse_override
from naisho.runner.sweeping import summarising, workers
from naisho.runner.sweeping.summarising import Group
from naisho.runner.sweeping.trials import Outcome, Trial, point_of
from naisho.runtime.folder import read_model
from naisho.runtime.outputs import cell

MAX_TRIALS = 100_000
MODES = {"protocol": (False,), "twin": (True,), "both": (False, True)}


@dataclass(frozen=True)
class Sweep:
    path: Path
    # The rows of results.csv, one for each trial: pandas.DataFrame(sweep.rows).
    rows: list[dict[str, Cell]] = field(repr=False)
    findings: Findings = field(repr=False)
    # How many trials were played now, and not found in the folder.
    played: int


def sweep(
    scenario: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    seeds: int = 10,
    mode: str = "protocol",
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Play a scenario under seeds 1 to `seeds`, for each combination of the values in `vary`.

    `mode` is "protocol", "twin" or "both". Trials that `out` already holds are not played again.
    """
    axes = {key: list(values) for key, values in (vary or {}).items()}
    _check(axes, overrides or {}, seeds, mode, jobs, dask)
    cells: list[tuple[dict[str, Any], list[Trial]]] = []
    for values in (dict(zip(axes, chosen, strict=True)) for chosen in product(*axes.values())):
        try:
            point = point_of(Path(scenario), {**(overrides or {}), **values})
        except InputError as error:
            error.add_note(f"in the sweep at {_where(values)}" if values else "nothing was played")
            raise
        for twin in MODES[mode]:
            cells.append((values, [Trial(point=point, seed=seed, twin=twin) for seed in range(1, seeds + 1)]))
    name = point.path.stem
    path = Path(out) if out is not None else Path("runs") / f"{name}-sweep-{time.strftime('%Y%m%d-%H%M%S')}"
    played = _play_missing(path, cells, jobs, dask, progress)
    groups = [
        Group(
            {key: cell(value) for key, value in values.items()},
            trials[0].twin,
            [read_model(path / "trials" / trial.file, Outcome) for trial in trials],
        )
        for values, trials in cells
    ]
    for file, text in summarising.tables(groups).items():
        files.replace(path / file, text.encode())
    (findings := summarising.findings(name, groups, overrides or {})).save(path)
    return Sweep(path, summarising.rows(groups), findings, played)


def parse_axis(text: str) -> tuple[str, list[Any]]:
    """KEY=VALUE,VALUE,..., in which each value is TOML or else plain text."""
    key, equals, listed = text.partition("=")
    if not equals or not key.strip() or not listed.strip():
        raise InputError(f'--vary takes KEY=VALUE,VALUE,..., not "{text}"')
    key, values = parse_override(f"{key}=[{listed}]")
    if isinstance(values, list):
        return key, values
    return key, [parse_override(f"{key}={value.strip()}")[1] for value in listed.split(",")]


def _check(
    axes: dict[str, list[Any]], overrides: Mapping[str, Any], seeds: int, mode: str, jobs: int | None, dask: str | None
) -> None:
    if mode not in MODES:
        raise InputError(f'the mode is "protocol", "twin" or "both", not "{mode}"')
    if seeds < 1 or (jobs is not None and jobs < 1):
        raise InputError("a sweep needs at least one seed and one job")
    if jobs and dask:
        raise InputError("jobs are processes on this machine, and a Dask cluster has its own; give one or the other")
    if (count := math.prod(map(len, axes.values())) * seeds * len(MODES[mode])) > MAX_TRIALS:
        raise InputError(f"that is {count:,} trials, and the limit is {MAX_TRIALS:,}")
    for key, values in axes.items():
        if key in overrides:
            raise InputError(f"{key} is both set and varied")
        if not values or len(set(map(cell, values))) < len(values):
            raise InputError(f"{key} needs at least one value to vary over, and none twice")


def _play_missing(
    path: Path,
    cells: list[tuple[dict[str, Any], list[Trial]]],
    jobs: int | None,
    dask: str | None,
    progress: Progress | None,
) -> int:
    wanted, folder = {trial.file: (values, trial) for values, trials in cells for trial in trials}, path / "trials"
    if not folder.is_dir():
        refuse_existing(path)
    found = {file.name for file in folder.glob("[!.]*.json")}
    if strangers := found - wanted.keys():
        raise InputError(
            f"{path} holds {len(strangers):,} trials that are not of this sweep: its data, settings or code differ, "
            "or it has fewer seeds or values. Nothing is overwritten; choose another folder"
        )
    if not (missing := [trial for file, (_, trial) in wanted.items() if file not in found]):
        return 0
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(workers.on_dask(missing, dask) if dask else workers.locally(missing, jobs)) as outcomes:
            for done, (trial, outcome) in enumerate(outcomes, len(found) + 1):
                if isinstance(outcome, NaishoError):
                    outcome.add_note(f"at {_where(wanted[trial.file][0] | {'seed': trial.seed})}")
                    raise outcome
                files.replace(folder / trial.file, outcome.model_dump_json().encode())
                if progress:
                    progress(done, len(wanted))
    except (NaishoError, KeyboardInterrupt) as error:
        error.add_note(f"any finished trials are kept in {path}")
        raise
    return len(missing)


def _where(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {cell(value)}" for key, value in values.items())
