"""The oblivious roulette (after Sakuma and Arai): exponential weights with advice and losses hidden.

The learner gets the advice y_i of one expert, drawn with probability ∝ w_i = exp(−η L_i), and does not
learn whose it is. It holds the key. The first expert is also the mixer. In trial k:

1. The learner draws j uniformly from 0 .. N − 1, and sends Enc(−j).
2. Expert i takes a = (i + s_k) mod N with probability w_i / B, and a = N otherwise. The rotation s_k comes
   from a seed that the experts share. It answers Enc((a − j) r + y_i): its advice if a = j, else noise.
3. The mixer shuffles the N answers. The learner decrypts them, and stops at a trial that holds advice.

At most one answer of a trial is advice, so the draw is exact. Experts answer a batch of trials at once; see
`wheel`. The mixer locks the batch and unlocks one trial at a time, since more advice would be a second sample.

    naisho run stocks
"""

from collections.abc import Sequence
from dataclasses import replace

from naisho.paillier import Ciphertext, Packed, PrivateKey, PublicKey
from naisho.protocols import pairing
from naisho.protocols.contest import Seat
from naisho.protocols.online import revealing, scale, steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, WEIGHT_BITS, Game, weight
from naisho.protocols.online.wheel import MAX_BATCH, Wheel
from naisho.randomness import SEED_BYTES, Random, derive
from naisho.runtime import Cost, Disclosure, Party, Plan, View, message
from naisho.v1 import online_pb2 as pb


@message(pb.LearnerKey)
class LearnerKey:
    key: PublicKey


@message(pb.SharedSeed)
class SharedSeed:
    seed: bytes


@message(pb.Picks)
class Picks:
    picks: Ciphertext


@message(pb.Answers)
class Answers:
    answers: Packed


@message(pb.Batch)
class Batch:
    answers: Packed


@message(pb.Trial)
class Trial:
    slot: int
    seed: bytes


@message(pb.Verdict)
class Verdict:
    found: bool


@message(pb.RouletteLearner)
class Learner:
    key: PrivateKey
    loss: int
    halvings: int = 0
    usual_trials: int = 16
    seat: Seat | None = None


@message(pb.RouletteExpert)
class Expert:
    key: PublicKey
    loss: int
    shared_seed: bytes
    pairs: pairing.Pairs
    halvings: int = 0
    seat: Seat | None = None


async def learner_setup(me: Party, game: Game) -> Learner:
    key = me.generate_key()
    await me.scope("key").send(me.parties(EXPERT), LearnerKey(key.public))
    await pairing.introduce(me.scope("pairing"), me.parties(EXPERT))
    start = await steps.start(me, game)
    return Learner(key, start.loss, seat=start.seat)


async def learner(me: Party, game: Game, state: Learner) -> Learner:
    prediction = None
    if experts := await steps.call_roll(me, game):
        halvings = await scale.find(me.scope("scale"), game, experts, state.halvings, scale.patience(game))
        # A further batch costs messages. Spare trials cost arithmetic, and a colluding mixer could open them.
        wheel = Wheel.of(state.key.public, len(experts), game.codes, 2 * state.usual_trials // 16)
        prediction, trials = await spin(me.scope("trials"), game, wheel, state.key, experts)
        await me.publish("trials", trials)
        state = replace(state, halvings=halvings, usual_trials=(15 * state.usual_trials + 16 * trials + 8) // 16)
    return replace(state, loss=state.loss + await steps.predict(me, game, prediction))


async def spin(me: Party, game: Game, wheel: Wheel, key: PrivateKey, experts: Sequence[str]) -> tuple[int, int]:
    """The drawn advice, and the number of trials that it took."""
    mixer, trials = experts[0], 0
    while True:
        picks = [-me.random.below(len(experts)) for _ in range(wheel.batch)]
        await me.send(experts, Picks(key.encrypt(wheel.spread(picks))))
        batch = (await me.receive(mixer, Batch)).answers
        me.require(wheel.holds(batch, len(experts)), mixer, "a malformed batch")
        locked = key.decrypt(batch)
        for slot in range(wheel.batch):
            trials += 1
            trial = await me.receive(mixer, Trial)
            me.require(trial.slot == slot and len(trial.seed) == SEED_BYTES, mixer, "a malformed trial")
            advice = [value for value in wheel.unlock(locked, slot, trial.seed) if value < game.codes]
            await me.send(mixer, Verdict(found=bool(advice)))
            if advice:
                return advice[0], trials


async def expert_setup(me: Party, game: Game) -> Expert:
    first, *others = experts = me.parties(EXPERT)
    pairs = await pairing.pair_up(me.scope("pairing"), experts, LEARNER)
    if me.name == first:
        await me.scope("seed").send(others, shared := SharedSeed(me.random.bytes(SEED_BYTES)))
    else:
        shared = await me.scope("seed").receive(first, SharedSeed)
        me.require(len(shared.seed) == SEED_BYTES, first, "a seed of the wrong length")
    key, start = (await me.scope("key").receive(LEARNER, LearnerKey)).key, await steps.start(me, game)
    return Expert(key, start.loss, shared.seed, pairs, seat=start.seat)


async def expert(me: Party, game: Game, state: Expert) -> Expert:
    advice, experts = await steps.attend(me, game)
    if advice is not None:
        own, voters = game.halvings(state.loss, me.round), state.pairs.among(experts)
        halvings = await scale.follow(me.scope("scale"), game, voters, state.halvings, own, scale.patience(game))
        await play(me, game, state, experts, advice, weight(own - (halvings << HALVING_BITS)))
        state = replace(state, halvings=halvings)
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


async def play(me: Party, game: Game, state: Expert, experts: Sequence[str], advice: int, chance: int) -> None:
    """Answer batches of trials until the learner has its advice. `chance` is w_i / B."""
    count, i, sequel, me = len(experts), experts.index(me.name), steps.sequel(me, game), me.scope("trials")
    rotations = Random(derive(state.shared_seed, me.nonce().hex()))
    while sent := await me.receive_unless(LEARNER, Picks, *sequel):
        wheel = Wheel.of(state.key, count, game.codes, len(sent.picks))
        me.require(wheel.takes(sent.picks), LEARNER, "malformed picks")
        seats = [(i + rotations.below(count)) % count for _ in range(wheel.batch)]
        a = [seat if me.random.bits(WEIGHT_BITS) < chance else count for seat in seats]
        answers = wheel.answer(sent.picks, a, advice, me.random)
        if i == 0:
            await mix(me, wheel, experts, answers)
        else:
            await me.send(experts[0], Answers(answers))


async def mix(me: Party, wheel: Wheel, experts: Sequence[str], own: Packed) -> None:
    theirs = await me.gather(experts[1:], Answers)
    for name, sent in theirs.items():
        alike = wheel.holds(sent.answers, 1) and sent.answers.ciphertext.limit == own.ciphertext.limit
        me.require(alike, name, "answers that do not fit the picks")
    answers = [own, *(sent.answers for sent in theirs.values())]
    # One order serves the whole batch, since the learner sees only one answer in it that is not noise.
    shuffled = [answers[at] for at in me.random.permutation(len(experts))]
    seeds = [me.random.bytes(SEED_BYTES) for _ in range(wheel.batch)]
    await me.send(LEARNER, Batch(wheel.lock(shuffled, seeds)))
    for slot, seed in enumerate(seeds):
        await me.send(LEARNER, Trial(slot, seed))
        if (await me.receive(LEARNER, Verdict)).found:
            return


def disclosures(game: Game) -> list[Disclosure]:
    scale_leak = "the scale, whose changes give the leader's total loss but not its name"
    return [
        Disclosure((LEARNER,), f"one expert's advice in each round, not whose; the number of trials; {scale_leak}"),
        Disclosure((EXPERT,), f"{scale_leak}; the number of trials; that it was not drawn, if it declined them"),
        Disclosure((LEARNER, EXPERT), "whom each trial named, so whose advice was drawn and, over time, the weights"),
        Disclosure((LEARNER, EXPERT), "if that expert is the mixer, also what a batch's spare trials would have drawn"),
        Disclosure((), "the number of trials, which estimates the sum of the weights over the scale"),
        *steps.disclosures(game),
    ]


def cost(game: Game, plan: Plan) -> Cost:
    count, trials = game.experts, max(1, 0.7 * game.experts)
    batches = max(1.15, 0.55 + trials / MAX_BATCH)
    answers = batches * count
    messages = count + 2 * count / scale.patience(game) + 2 * answers + 2 * trials
    return Cost(messages, answers * (min(2 * trials, MAX_BATCH) + 2), 4000 * answers)


def caption_trial(game: Game, trial: Trial, view: View) -> str:
    batch = view.latest[Batch].answers
    count, key = len(batch.ciphertext), view.keys.get(batch.ciphertext.key.fingerprint)
    if key is None:
        return f"unlocks {count} shuffled answers"
    wheel = Wheel.of(key.public, count, game.codes, len(batch) // count)
    values = wheel.unlock(key.decrypt(batch), trial.slot, trial.seed)
    return ", ".join(f"advice {game.decode(v)}" if v < game.codes else f"noise {v % 16**4:04x}…" for v in values)


def caption_batch(game: Game, sent: Batch, view: View) -> str:
    count = len(sent.answers.ciphertext)
    return f"{count} shuffled answers to each of {len(sent.answers) // count} trials, encrypted and locked"


def caption_picks(game: Game, sent: Picks, view: View) -> str:
    if (key := view.keys.get(sent.picks.key.fingerprint)) is None:
        return f"{len(sent.picks)} encrypted"
    count = len(view.latest[steps.Attendance].experts) if game.live else game.experts
    wheel = Wheel.of(key.public, count, game.codes, len(sent.picks))
    return f"j = {key.decrypt(wheel.packed(-sent.picks.sum()))}, encrypted"


PROTOCOL = online_protocol(
    summary="Private online prediction: the learner gets one piece of advice, and not whose",
    version=1,
    roles=steps.roles(learner, learner_setup, expert, expert_setup),
    disclosures=disclosures,
    cost=cost,
    figures=lambda game: ["trials", *revealing.figures(game)],
    captions=steps.CAPTIONS | {Trial: caption_trial, Batch: caption_batch, Picks: caption_picks},
)
