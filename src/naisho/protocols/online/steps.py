"""The steps that open and close every round, whichever way the learner draws its advice.

learner: call_roll, (the draw), predict
expert:  attend,    (the draw), suffer
market:  tells the outcome, but only once the learner has predicted
"""

from typing import Any

from naisho.protocols import contest
from naisho.protocols.online import revealing
from naisho.protocols.online.game import EXPERT, LEARNER, MARKET, ONE, Game
from naisho.runtime import Disclosure, Party, Role, View, message
from naisho.v1 import online_pb2 as pb

# How long after the experts' own deadline the learner waits for a host that may be down.
GRACE_SECONDS = 2.0


@message(pb.Ready)
class Ready:
    has_advice: bool


@message(pb.Attendance)
class Attendance:
    experts: tuple[str, ...]


@message(pb.Predicted)
class Predicted:
    void: bool


@message(pb.Forecast)
class Forecast:
    code: int | None = None


@message(pb.Outcome)
class Outcome:
    code: int | None = None


@message(pb.Player)
class Player:
    """What the learner and each expert keep between rounds."""

    loss: int
    seat: contest.Seat | None = None


async def start(me: Party, game: Game, contests: bool = False) -> Player:
    seated = contests or revealing.needs_contest(game)
    seat = await contest.take_seat(me.scope("seat"), LEARNER, me.parties(EXPERT)) if seated else None
    return Player(await _opening_loss(me, game), seat)


async def _opening_loss(me: Party, game: Game) -> int:
    if me.name in game.heirs:
        return round(float(await me.input()) * ONE)
    return round(game.newcomer_loss * ONE) * game.earlier_rounds


async def call_roll(me: Party, game: Game) -> tuple[str, ...]:
    """The experts that take part in this round. None do in a void one."""
    experts, me = me.parties(EXPERT), me.scope("attendance")
    if not game.live:
        return experts
    answers = await me.gather(experts, Ready, deadline=game.live.advice_deadline + GRACE_SECONDS)
    present = tuple(name for name, ready in answers.items() if ready.has_advice)
    if len(present) < (len(experts) if game.live.absent == "void" else game.live.quorum or 1):
        present = ()
    await me.send(experts, Attendance(present))
    return present


async def attend(me: Party, game: Game) -> tuple[int | None, tuple[str, ...]]:
    """This expert's advice, or None if it is absent; and the experts that take part."""
    value, present = await me.input(game.live.advice_deadline if game.live else None), me.parties(EXPERT)
    if game.live:
        roll = me.scope("attendance")
        await roll.send(LEARNER, Ready(value is not None))
        named = (await roll.receive(LEARNER, Attendance)).experts
        present = tuple(name for name in present if name in named)
        me.require(present == named and (value is not None or me.name not in named), LEARNER, "a false attendance")
    return (game.encode(value) if me.name in present else None), present


async def predict(me: Party, game: Game, prediction: int | None) -> int:
    """Give the prediction, hear the outcome, and return the loss."""
    await me.output(None if prediction is None else game.decode(prediction), "prediction")
    if game.share_forecast:
        await me.scope("forecast").send(me.parties(EXPERT), Forecast(prediction))
    await me.scope("outcome").send(MARKET, Predicted(void=prediction is None))
    return await _loss(me, game, prediction)


def sequel(me: Party, game: Game) -> tuple[Party, str]:
    """The scope and sender of what an expert hears next, once the learner has predicted."""
    return (me.scope("forecast"), LEARNER) if game.share_forecast else (me.scope("outcome"), MARKET)


async def suffer(me: Party, game: Game, advice: int | None) -> int:
    """Hear the outcome, and return this expert's loss."""
    if game.share_forecast:
        code = checked(me, game, LEARNER, (await me.scope("forecast").receive(LEARNER, Forecast)).code)
        await me.output(None if code is None else game.decode(code), "prediction")
    return await _loss(me, game, advice)


async def tell_outcome(me: Party, game: Game) -> None:
    me, value = me.scope("outcome"), None
    if not (await me.receive(LEARNER, Predicted)).void:
        value = await me.input(game.live.outcome_deadline if game.live else None)
    await me.send((LEARNER, *me.parties(EXPERT)), Outcome(None if value is None else game.encode(value)))


def checked(me: Party, game: Game, sender: str, code: int | None) -> int | None:
    me.require(code is None or code < game.codes, sender, "a value outside the declared labels or range")
    return code


async def _loss(me: Party, game: Game, code: int | None) -> int:
    outcome = checked(me, game, MARKET, (await me.scope("outcome").receive(MARKET, Outcome)).code)
    if outcome is None:
        return 0
    return ONE if code is None else game.loss_of(code, outcome)


def roles(learner: Any, learner_setup: Any, expert: Any, expert_setup: Any) -> dict[str, Role]:
    """The three roles of a protocol. Its states have a `loss` and a `seat`, from which figures are revealed."""

    def role(play: Any, setup: Any, reveal: Any, accept: Any = None) -> Role:
        async def play_and_reveal(me: Party, game: Game, state: Any) -> Any:
            state = await play(me, game, state)
            if revealing.is_due(game, me.round):
                await reveal(me, game, state.seat, state.loss)
            return state

        async def finish(me: Party, game: Game, state: Any) -> None:
            # This comes first, as the main output, so that a successor run inherits it.
            await me.output(state.loss / ONE, "total_loss")
            await reveal(me, game, state.seat, state.loss)

        return Role(play_and_reveal, setup, finish, accept, inherits=True)

    return {
        LEARNER: role(learner, learner_setup, revealing.as_learner),
        EXPERT: role(expert, expert_setup, revealing.as_expert, Game.accept),
        MARKET: Role(tell_outcome, accept=Game.accept, public=True),
    }


def disclosures(game: Game) -> list[Disclosure]:
    return [
        Disclosure((MARKET,), "when the learner has predicted, and not what"),
        *([Disclosure((EXPERT,), "the learner's prediction")] if game.share_forecast else []),
        *([Disclosure((), "who supplied advice in time")] if game.live else []),
        *revealing.disclosures(game),
        Disclosure((), "the parties' names, the settings, and counts of messages and bytes"),
    ]


def caption_code(game: Game, sent: Any, view: View) -> str:
    return "void" if sent.code is None else str(game.decode(sent.code))


CAPTIONS: dict[type, Any] = {Outcome: caption_code, Forecast: caption_code}
