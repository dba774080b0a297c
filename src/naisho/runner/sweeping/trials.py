"""One trial: a point of the grid under one seed, played by the protocol or by its plaintext twin."""

import json
import math
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from naisho.errors import InputError, NaishoError, RunError
from naisho.findings import Cell
from naisho.randomness import Random, derive
from naisho.runner import local, planning
from naisho.runner.planning import Draft
from naisho.runtime import History, Model, Score
from naisho.runtime.outputs import cell

# A figure that is known for each round is kept for this many of them.
CURVE_POINTS = 200
DATA_SEED = "seed"


class Point(Model):
    """A scenario with one value for each key that varies."""

    path: Path
    # The whole scenario, as JSON, so that a worker reads neither its own folder nor its own copy of the file.
    content: str
    # The data is drawn from a seed that the scenario leaves open, so each trial draws its own.
    draws_data: bool
    # Of all that a result depends on, beside the seed: scenario, protocol, code and inputs.
    digest: str

    def overrides(self, seed: int) -> dict[str, Any]:
        return dict(json.loads(self.content)) | ({f"data.{DATA_SEED}": seed} if self.draws_data else {})


class Trial(Model):
    point: Point
    seed: int
    twin: bool

    @property
    def file(self) -> str:
        return f"{self.point.digest[:24]}-{'twin' if self.twin else 'protocol'}-{self.seed}.json"


class Outcome(Model):
    format: Literal[1] = 1
    figures: dict[str, Cell]
    # Some of the rounds, and the figures after each.
    rounds: list[int]
    curves: dict[str, list[float]]


def point_of(scenario: str | Path, overrides: Mapping[str, Any]) -> Point:
    draft = planning.draft(scenario, overrides, seed=0)
    if draft.plan.opening or not draft.cast.inputs:
        raise InputError(f"{draft.path.name} leaves the inputs to their owners, and a sweep needs them all")
    if draft.cast.spends:
        raise InputError(f"every trial of a sweep would spend {draft.cast.spends}")
    data = draft.scenario.data
    draws = DATA_SEED not in data and getattr(draft.protocol.data.model_validate(data), DATA_SEED, None) is not None
    content = draft.scenario.model_dump_json(exclude={"about", "port"})
    return Point(path=draft.path.resolve(), content=content, draws_data=draws, digest=_digest(content, draft))


def play(trial: Trial) -> Outcome:
    """Runs wherever the worker is, and leaves nothing there."""
    try:
        return _play(trial)
    except NaishoError:
        raise
    except Exception as error:
        raise RunError(f"the {'twin' if trial.twin else 'protocol'} failed: {error!r}") from error


def _play(trial: Trial) -> Outcome:
    point, draft, start = trial.point, _verified(trial.point), time.perf_counter()
    if point.draws_data:
        draft = planning.draft(point.path, point.overrides(trial.seed), seed=trial.seed)
    protocol, cast, random = draft.protocol, draft.cast, Random(derive(b"", "trial", trial.seed))
    history, costs = History(cast.roles, cast.rounds or 1, cast.inputs), {}
    if trial.twin:
        history = replace(history, outputs=protocol.twin(cast.settings, history, random.fork("twin")))
    else:
        with tempfile.TemporaryDirectory(prefix="naisho-trial-") as folder:
            result = local.run(point.path, folder, point.overrides(trial.seed), transport="memory", seed=trial.seed)
        history = replace(history, outputs=result.outputs)
        costs = {name: result.summary[name] for name in ("messages", "bytes")}
        costs["seconds"] = round(time.perf_counter() - start, 3)
    scores = [protocol.score(cast.settings, history), protocol.expected(cast.settings, history, random.fork("mean"))]
    return _outcome([*scores, Score(costs)], history.rounds)


def _outcome(scores: list[Score], rounds: int) -> Outcome:
    figures = {name: _plain(value) for score in scores for name, value in score.result.items()}
    kept = np.unique(np.linspace(1, rounds, CURVE_POINTS).round().astype(int)).tolist()
    columns = {name: column for score in scores for name, column in score.columns.items() if name in figures}
    curves = {name: [_plain(column[number - 1]) for number in kept] for name, column in columns.items()}
    numeric = {name: curve for name, curve in curves.items() if all(isinstance(value, Real) for value in curve)}
    return Outcome(figures=figures, rounds=kept, curves=numeric)


def _plain(value: Any) -> Any:
    plain = cell(value)
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain


@lru_cache(maxsize=1)
def _verified(point: Point) -> Draft:
    draft = planning.draft(point.path, json.loads(point.content), seed=0)
    if _digest(point.content, draft) != point.digest:
        raise InputError("the data or the protocol has changed since the sweep began, or differs on a worker")
    return draft


def _digest(content: str, draft: Draft) -> str:
    return sha256(
        (content + draft.plan.model_dump_json() + json.dumps(draft.cast.inputs, default=cell)).encode()
    ).hexdigest()
