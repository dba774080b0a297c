"""A differentially private classifier over rows that several members hold, with no trusted curator.

1. Each member charges ε. A secure sum of their numbers of rows gives n; where those are private, they are noisy.
2. Each fits its own rows, weights the fit by nᵢ/n, and adds √W·Z, its slice of output perturbation's noise.
3. A second secure sum gives every member the model.

With m members of whom c may collude, any m − c slices make the whole noise. That is as small as for one curator
with all n rows, and nobody sees another's fit.

    naisho run dp-classifier
"""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from naisho.errors import RunError
from naisho.privacy.model import Classifier, Task
from naisho.privacy.perturbation import Recipe
from naisho.privacy.slices import LIMIT, Average
from naisho.protocols import summing
from naisho.protocols.consortium import members
from naisho.protocols.consortium.members import MEMBER
from naisho.protocols.dp import collusion, holding
from naisho.protocols.pairing import pair_up
from naisho.randomness import Random
from naisho.runtime import Cast, Cost, Disclosure, History, Model, Party, Protocol, Request, Role, Score
from naisho.v1 import paillier_pb2, pairing_pb2

MODULUS = summing.modulus_for(LIMIT)


class Choices(Model):
    target: str
    # By default, all other declared columns.
    features: tuple[str, ...] = ()
    loss: Literal["logistic", "huber"] = "logistic"
    regularisation: float | None = Field(default=None, ge=1e-12, le=1e12)


class Params(collusion.Params, Choices):
    pass


class Settings(collusion.Settings, Choices):
    @cached_property
    def task(self) -> Task:
        recipe = {"epsilon": self.epsilon, "loss": self.loss, "regularisation": self.regularisation}
        return Task(self, self.target, self.features, Recipe.parse(recipe | {"perturbation": "output"}))

    def average(self, rows: int) -> Average:
        return Average(self.task, rows, self.members, self.honest)


async def open_table(me: Party, settings: Settings) -> list[Any]:
    return [await pair_up(me, me.parties(MEMBER)), await me.input()]


async def member(me: Party, settings: Settings, state: list[Any]) -> None:
    (pairs, table), task = state, settings.task
    if refusal := await holding.charge(me, settings, table, settings.epsilon, f"classifier of {task.target}"):
        raise RunError(refusal)
    rows = holding.rows_of(settings, table)
    size = task.size(rows, me.random)
    (total_size,) = await summing.total(me, pairs, [size], MODULUS)
    average, random = settings.average(total_size), me.random.fork("slice")
    # A fit's last bits differ between machines, so a replay takes it from the journal.
    share = await me.record(lambda: average.share(rows, size, random))
    await me.output(_plain(average.classifier(await summing.total(me, pairs, share, MODULUS))), "model")


def _plain(model: Classifier) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_none=True)


def cast(request: Request) -> Cast:
    data, settings = request.data, Settings(**collusion.settled(request))
    # A target or feature that is not declared is refused here, before anything runs.
    settings.average(settings.members)
    files = data.tables or {}
    inputs = {name: {0: holding.read(settings, request.folder / file, data.decimal)} for name, file in files.items()}
    return Cast(dict.fromkeys(members.names(data), MEMBER), settings, inputs, spends=holding.spends(inputs))


def twin(settings: Settings, history: History, random: Random) -> dict[str, dict[int, Any]]:
    tables = holding.tables_of(settings, history, MEMBER)
    sizes = [settings.task.size(rows, random) for rows in tables]
    average = settings.average(sum(sizes))
    shares = [average.share(rows, size, random) for rows, size in zip(tables, sizes, strict=True)]
    model = _plain(average.classifier(list(map(sum, zip(*shares, strict=True)))))
    return {name: {1: model} for name in history.roles}


def score(settings: Settings, history: History) -> Score:
    model = Classifier.parse(history.outputs[next(iter(history.roles))][1])
    tables = holding.tables_of(settings, history, MEMBER)
    error = model.error({name: np.concatenate([rows[name] for rows in tables]) for name in settings.columns})
    return Score({"features": len(model.names), "regularisation": model.regularisation, "exact_training_error": error})


def disclosures(settings: Settings) -> list[Disclosure]:
    size = "the number of all rows" if settings.neighbours == "replace" else "a noisy number of all rows"
    learns = f"the model and {size}, with ε = {settings.epsilon:g} for {settings.definition}"
    return [Disclosure((MEMBER,), learns), *collusion.disclosures(settings), holding.PUBLIC]


PROTOCOL = Protocol(
    summary="A differentially private classifier over several members' rows, with no curator",
    version=1,
    roles={MEMBER: Role(member, open_table, accept=holding.refuse_value, input_once=True, read=holding.submitted)},
    schema=[pairing_pb2.DESCRIPTOR, paillier_pb2.DESCRIPTOR],
    data=members.Data,
    params=Params,
    settings=Settings,
    cast=cast,
    disclosures=disclosures,
    twin=twin,
    score=score,
    cost=lambda settings, plan: Cost(4 * (settings.members - 1)),
)
