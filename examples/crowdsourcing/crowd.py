"""Crowdsourcing: a requester gets the likeliest answer to each task, and sees no answer and no reliability.

Worker i is right with probability p_i, which is its secret, and otherwise gives one of the K − 1 wrong labels.
The likeliest label then has the largest total of the weights w_i = ln(p_i (K − 1) / (1 − p_i)) of those who gave it.

1. A worker's vote is w_i at its label, and 0 at the others and in tasks that it skipped. Votes are additive shares
   of the totals.
2. All parties find each task's largest total on those shares. The totals stay closed: they would give away weights.
3. The workers pass their shares of its place to the requester, in a secure sum.

    naisho run examples/crowdsourcing/scenario.toml
"""

from math import log
from numbers import Real

import numpy as np
from pydantic import Field

from naisho.errors import InputError
from naisho.protocols import sharing, summing
from naisho.runtime import Cast, Disclosure, Model, Protocol, Role, Score
from naisho.tables import label_key, read_table
from naisho.v1 import axy_pb2, sharing_pb2

# Weights are kept in hundredths, and nobody counts as more reliable than this.
SCALE, SUREST = 100, 0.999


class Params(Model):
    tasks: tuple[str, ...] = Field(min_length=1)
    labels: tuple[str, ...] = Field(min_length=2)


class Settings(Params):
    workers: int

    def weight(self, reliability):
        """One who is no better than a guess has none."""
        p = min(max(reliability, 1 / len(self.labels)), SUREST)
        return round(SCALE * log(p * (len(self.labels) - 1) / (1 - p)))

    @property
    def bits(self):
        return max(8, (self.workers * self.weight(SUREST)).bit_length() + 2)


def votes(settings, sheet):
    return [[sheet["weight"] * (answer == label) for label in settings.labels] for answer in sheet["answers"]]


async def join(me, settings):
    return await sharing.join(me, ("requester", *me.parties("worker")))


async def worker(me, settings, circle):
    places = await sharing.largest(me.scope("largest"), circle, votes(settings, await me.input()), settings.bits, 0)
    pairs = circle.pairs.among(me.parties("worker"))
    await summing.contribute(me.scope("result"), pairs, "requester", places, 1 << settings.bits)
    return circle


async def requester(me, settings, circle):
    tasks, modulus = settings.tasks, 1 << settings.bits
    own = await sharing.largest(
        me.scope("largest"), circle, [[0] * len(settings.labels)] * len(tasks), settings.bits, 0
    )
    theirs = await summing.collect(me.scope("result"), me.parties("worker"), len(tasks), modulus)
    places = [(one + other) % modulus for one, other in zip(own, theirs, strict=True)]
    me.require(max(places) <= len(settings.labels), "a worker", "a share of no label")
    await me.output(named(settings, places), "answers")
    return circle


def named(settings, places):
    """Places count from 1. A task that nobody with any weight answered has place 0, and no answer."""
    return {task: (None, *settings.labels)[place] for task, place in zip(settings.tasks, places, strict=True)}


def accept(settings, value):
    """A worker's input, from {"reliability": p, "answers": {task: label}}. The logarithm is taken here, once."""
    if not isinstance(value, dict) or not isinstance(answers := value.get("answers"), dict):
        raise InputError('is not of the form {"reliability": ..., "answers": {task: label}}')
    if not isinstance(reliability := value.get("reliability"), Real) or not 0 <= reliability <= 1:
        raise InputError("has a reliability that is not from 0 to 1")
    labels, tasks = {label_key(label): label for label in settings.labels}, set(settings.tasks)
    for task, answer in answers.items():
        if task not in tasks or label_key(answer) not in labels:
            raise InputError(f'answers "{answer}" to "{task}", which is not among params.labels and params.tasks')
    given = [labels[label_key(answers[task])] if task in answers else None for task in settings.tasks]
    return {"weight": settings.weight(reliability), "answers": given}


class Data(Model):
    # A row for each worker, with the columns "worker", "reliability", and one for each task. A blank skips the task.
    table: str | None = None
    # Or else their names alone, and each gives its own answers to `naisho submit`.
    workers: tuple[str, ...] = ()


def cast(request):
    data, params = request.data, request.params
    table = data.table and read_table(request.folder / data.table, ["worker", "reliability"])
    names = table.texts(table.find("worker")) if table else data.workers
    if not names or len({"requester", *names}) <= len(names):
        raise InputError('data.table or data.workers must name the workers, each once, and none "requester"')
    settings, inputs = Settings(**dict(params), workers=len(names)), {}
    sharing.refuse_too_many(len(params.tasks) * len(params.labels) * settings.bits, len(names) + 1, "use fewer tasks")
    columns = {task: table.texts(table.find(task)) for task in params.tasks} if table else {}
    for row, reliability in enumerate(table.numbers(table.find("reliability")) if table else ()):
        answers = {task: column[row] for task, column in columns.items() if column[row]}
        try:
            inputs[names[row]] = {1: accept(settings, {"reliability": reliability, "answers": answers})}
        except InputError as problem:
            raise InputError(f"{table.name}: {names[row]} {problem}") from None
    return Cast({"requester": "requester"} | dict.fromkeys(names, "worker"), settings, inputs)


def twin(settings, history, random):
    totals = np.sum([votes(settings, sheets[1]) for sheets in history.inputs.values()], axis=0)
    return {"requester": {1: named(settings, (totals.argmax(axis=1) + 1) * totals.any(axis=1))}}


PROTOCOL = Protocol(
    summary="The likeliest answer to each task, from workers whose answers and reliabilities stay secret",
    version=1,
    roles={"requester": Role(requester, join), "worker": Role(worker, join, accept=accept)},
    schema=[axy_pb2.DESCRIPTOR, sharing_pb2.DESCRIPTOR],
    data=Data,
    params=Params,
    settings=Settings,
    cast=cast,
    disclosures=lambda settings: [
        Disclosure(("requester",), "the winning label of each task, and not its margin or who gave it"),
        Disclosure(("worker",), "nothing, not even the result"),
        Disclosure(("requester", "worker"), "only what the result and their own votes imply, however many they are"),
        Disclosure((), "the tasks, the labels and the workers' names"),
    ],
    twin=twin,
    score=lambda settings, history: Score({"answers": history.outputs["requester"][1]}),
)
