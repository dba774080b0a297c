"""Figures that a scenario chooses to reveal: the learner's total loss, and its regret.

Regret needs the best expert's total, which the learner gets from a secure minimum.
"""

from naisho.protocols.contest import Contest, Seat
from naisho.protocols.online.game import EXPERT, LEARNER, ONE, Game
from naisho.runtime import Disclosure, Party, message
from naisho.v1 import online_pb2 as pb


@message(pb.Figures)
class Figures:
    values: tuple[float, ...]


def is_due(game: Game, number: int) -> bool:
    return bool(game.reveal and game.reveal.every and number % game.reveal.every == 0)


def needs_contest(game: Game) -> bool:
    return bool(game.reveal and "regret" in game.reveal.figures)


def figures(game: Game) -> list[str]:
    return list(game.reveal.figures) if game.reveal and game.reveal.to == "everyone" else []


def _contest(me: Party, game: Game) -> Contest:
    worst = (game.earlier_rounds + me.round) * ONE
    return Contest(LEARNER, me.parties(EXPERT), worst.bit_length(), labels=worst + 1)


async def as_learner(me: Party, game: Game, seat: Seat | None, loss: int) -> None:
    if not game.reveal:
        return
    me, known = me.scope("reveal"), {"learner_loss": loss / ONE}
    if seat and needs_contest(game):
        known["regret"] = (loss - await _contest(me, game).decide(me, seat)) / ONE
    for name in game.reveal.figures:
        await me.output(known[name], name)
        if game.reveal.to == "everyone":
            await me.publish(name, known[name])
    if game.reveal.to != "learner":
        await me.send(me.parties(EXPERT), Figures(tuple(known[name] for name in game.reveal.figures)))


async def as_expert(me: Party, game: Game, seat: Seat | None, loss: int) -> None:
    if not game.reveal:
        return
    me = me.scope("reveal")
    if seat and needs_contest(game):
        await _contest(me, game).enter(me, seat, loss, loss)
    if game.reveal.to != "learner":
        values = (await me.receive(LEARNER, Figures)).values
        me.require(len(values) == len(game.reveal.figures), LEARNER, "the wrong number of figures")
        for name, value in zip(game.reveal.figures, values, strict=True):
            await me.output(value, name)


def disclosures(game: Game) -> list[Disclosure]:
    if not (reveal := game.reveal):
        return []
    when = f"every {reveal.every} rounds and at the end" if reveal.every else "at the end"
    meanings = {"learner_loss": "the learner's total loss", "regret": "the regret"}
    what = f"{' and '.join(meanings[name] for name in reveal.figures)}, {when}"
    found = [] if reveal.to == "learner" else [Disclosure((EXPERT,) if reveal.to == "members" else (), what)]
    if needs_contest(game):
        found.append(Disclosure((LEARNER,), f"the best expert's total loss, not its name, {when}"))
        found.append(Disclosure((LEARNER, EXPERT), f"each expert's total loss {when}, if that expert is the first"))
    return found
