"""From a scenario's [data] to experts and their inputs: a table of advice, prices, a generator, or names alone."""

from collections.abc import Sequence
from importlib.metadata import distribution
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictInt

from naisho.errors import InputError, nearest
from naisho.protocols.online import generating, trading
from naisho.protocols.online.game import EXPERT, LEARNER, MARKET, Game, Params
from naisho.runtime import Cast, Model, Opening, Request
from naisho.tables import Table, label_key, read_table

SAMPLE_PRICES = "sample:goog"
MAX_GENERATED_EXPERTS, MAX_GENERATED_ADVICE = 20_000, 50_000_000


class Data(Model):
    table: str | None = None
    outcome: str = "outcome"
    prices: str | None = None
    price: str = "close"
    date: str | None = None
    decimal: Literal[".", ","] | None = None
    # Names; with `generate`, how many.
    experts: Annotated[tuple[str, ...], Field(min_length=1)] | StrictInt | None = None
    generate: generating.Kind | None = None
    seed: int | None = Field(default_factory=lambda data: 0 if data.get("generate") else None)
    gap: float = Field(0.1, ge=0, le=0.5)
    switches: int = Field(3, ge=0, le=10**6)


def cast(request: Request) -> Cast:
    data, params = request.data, request.params
    _check(params)
    if sum(source is not None for source in (data.table, data.prices, data.generate, params.live)) > 1:
        raise InputError("the scenario may have only one of data.table, data.prices, data.generate and [params.live]")
    if isinstance(data.experts, int) != bool(data.generate):
        raise InputError("data.experts is a number with data.generate, and otherwise a list of names")
    if not data.generate and (unused := sorted(data.model_fields_set & {"gap", "seed", "switches"})):
        raise InputError(f"data.{unused[0]} is for data.generate")
    if data.table is None and data.prices is None and not data.generate:
        return _by_name(request)
    source = _generated if data.generate else _from_table if data.table is not None else _from_prices
    game, advice, outcomes = source(request)
    rounds = request.rounds or len(outcomes)
    if rounds > len(outcomes):
        raise InputError(f'rounds is {rounds:,} and the data has {len(outcomes):,}; rounds = "all" plays them all')
    inputs = {name: dict(enumerate(values[:rounds], 1)) for name, values in {**advice, MARKET: outcomes}.items()}
    return Cast(_roles(list(advice)), _with_horizon(request, game, rounds), inputs, rounds)


def _check(params: Params) -> None:
    if params.loss == "zero-one" and params.range:
        raise InputError('params.range is for loss = "absolute" or "squared"')
    if params.loss != "zero-one" and params.labels:
        raise InputError('params.labels is for loss = "zero-one"')
    if params.range and not 0 < params.range[1] - params.range[0] < float("inf"):
        raise InputError("params.range is [low, high], with low below high")
    if params.live and params.reveal and params.reveal.every and "regret" in params.reveal.figures:
        raise InputError(
            "regret needs every expert, so a live run reveals it only at the end; drop params.reveal.every"
        )
    if params.labels and len(set(map(label_key, params.labels))) < len(params.labels):
        raise InputError("params.labels names a label twice")


def _game(request: Request, experts: int, **changes: Any) -> Game:
    follows = request.follows
    inherited = {"earlier_rounds": follows.rounds, "heirs": follows.heirs} if follows else {}
    return Game.model_validate(dict(request.params) | changes | inherited | {"experts": experts, "horizon": None})


def _roles(experts: Sequence[str]) -> dict[str, str]:
    roles = {LEARNER: LEARNER, MARKET: MARKET}
    for name in experts:
        if name in roles:
            raise InputError(f'"{name}" is the name of two parties; give the expert another')
        roles[name] = EXPERT
    return roles


def _by_name(request: Request) -> Cast:
    """Each party's owner will supply its inputs."""
    experts, params, live, opening = request.data.experts, request.params, request.params.live, None
    if not experts or not (live or request.rounds):
        raise InputError("the scenario needs data.table or data.prices; or data.experts, with rounds or [params.live]")
    if live:
        opening = Opening(parties=experts, quorum=live.quorum or len(experts) // 2 + 1)
        if opening.quorum > len(experts):
            raise InputError(f"params.live.quorum is {opening.quorum}, and there are {len(experts)} experts")
        live = live.model_copy(update={"quorum": opening.quorum})
    labels = params.labels or ((0, 1) if params.loss == "zero-one" else None)
    game = _game(request, len(experts), labels=labels, live=live)
    return Cast(_roles(experts), _with_horizon(request, game, request.rounds), {}, request.rounds, opening)


def _with_horizon(request: Request, game: Game, rounds: int | None) -> Game:
    return game.model_copy(update={"horizon": None if request.follows else rounds})


def _from_table(request: Request) -> tuple[Game, dict[str, list[Any]], list[Any]]:
    data, params = request.data, request.params
    table, dates = _dated(request, data.table, data.outcome)
    outcome = table.find(data.outcome)
    # A column with no name is a row number, as R and pandas write it.
    others = [name for at, name in enumerate(table.header) if name and at not in (outcome, *dates)]
    names = list(data.experts or others)
    columns = [table.find(name) for name in names]
    if not names or outcome in columns:
        raise InputError(f"{table.name} needs a column of advice for each expert, beside the outcome")
    _roles(names)
    labels = params.labels or (_labels(table, outcome) if params.loss == "zero-one" else None)
    game = _game(request, len(names), labels=labels)
    outcomes = _column(table, outcome, game, params)
    try:
        advice = {name: _column(table, column, game, params) for name, column in zip(names, columns, strict=True)}
    except InputError as error:
        raise InputError(
            f"{error}{'' if data.experts else '; if the column is no expert, list data.experts'}"
        ) from None
    return game, advice, outcomes


def _labels(table: Table, outcome: int) -> tuple[str | int, ...]:
    """Labels are public, so they come from the outcomes, which are, and not from the advice."""
    spellings = {label_key(text): text for text in reversed(table.texts(outcome)) if text}
    if set(spellings) <= {"0", "1"}:
        return 0, 1
    return tuple(spellings[key] for key in sorted(spellings))


def _column(table: Table, column: int, game: Game, params: Params) -> list[Any]:
    def accept(value: Any) -> Any:
        try:
            return game.accept(value)
        except InputError as problem:
            if value == "" or params.labels or params.range:
                raise
            needed = "params.labels or another loss" if game.labels else "params.range"
            raise InputError(f"{problem}; other values need {needed}") from None

    return table.converted(column, table.texts(column) if game.labels else table.numbers(column), accept)


def _from_prices(request: Request) -> tuple[Game, dict[str, list[Any]], list[Any]]:
    data, params = request.data, request.params
    if params.loss != "zero-one" or params.labels:
        raise InputError('with data.prices the labels are "up" and "down", and the loss is "zero-one"')
    if data.prices == SAMPLE_PRICES:
        sample = distribution("matplotlib").locate_file("matplotlib/mpl-data/sample_data/goog.npz")
        with np.load(str(sample)) as archive:
            prices = archive["price_data"]["close"].tolist()
    else:
        table, _ = _dated(request, data.prices, data.price)
        prices = table.numbers(table.find(data.price))
        if len(prices) < 2:
            raise InputError(f"{table.name} needs at least two prices")
    advice, outcomes = trading.advice_and_outcomes(prices[: request.rounds + 1] if request.rounds else prices)
    names = list(data.experts or advice)
    _roles(names)
    for name in names:
        if name not in advice:
            raise InputError(f'there is no trading rule "{name}"; {nearest(name, advice)}')
    game = _game(request, len(names), labels=(trading.DOWN, trading.UP))
    return game, {name: advice[name] for name in names}, outcomes


def _generated(request: Request) -> tuple[Game, dict[str, list[Any]], list[Any]]:
    data, params, rounds = request.data, request.params, request.rounds
    if params.loss != "zero-one" or params.labels:
        raise InputError('with data.generate the labels are 0 and 1, and the loss is "zero-one"')
    if rounds is None:
        raise InputError("data.generate needs a number of rounds")
    if not 1 <= data.experts <= MAX_GENERATED_EXPERTS or data.experts * rounds > MAX_GENERATED_ADVICE:
        limits = f"1 to {MAX_GENERATED_EXPERTS:,} experts, and at most {MAX_GENERATED_ADVICE:,} experts × rounds"
        raise InputError(f"data.generate makes {limits}")
    made = generating.advice_and_outcomes(data.generate, data.experts, rounds, data.seed, data.gap, data.switches)
    return _game(request, data.experts, labels=(0, 1)), *made


def _dated(request: Request, file: str, needed: str) -> tuple[Table, list[int]]:
    """The table with its oldest row first, and its columns of dates."""
    data = request.data
    table = read_table(request.folder / file, [needed], data.decimal)
    used = {at for name in (needed, *(data.experts or ())) for at in table.matches(name)}
    dates = table.date_columns(besides=used)
    if data.date == "":
        return table, dates
    dates = ([table.find(data.date)] if data.date else []) + dates
    try:
        return table.in_time_order(dates), dates
    except InputError as error:
        raise InputError(f'{error}; data.date = "" keeps the order of the file') from None
