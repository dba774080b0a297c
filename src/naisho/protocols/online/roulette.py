"""The oblivious roulette (after Sakuma and Arai): exponential weights with advice and losses hidden.

The learner gets the advice y_i of one expert, drawn with probability ∝ w_i = exp(−η L_i), and does not
learn whose it is. It holds the key. The first expert is also the mixer. In trial k:

1. The learner draws j uniformly from 0 .. N − 1, and sends Enc(−j).
2. Expert i takes a = (i + s_k) mod N with probability w_i / B, and a = N otherwise. The rotation s_k comes
   from a seed that the experts share. It answers Enc((a − j) r + y_i): its advice if a = j, else noise.
3. The mixer shuffles the N answers. The learner decrypts them, and stops at a trial that holds advice.

At most one answer of a trial is advice, so the draw is exact. Experts answer a batch of trials at once,
but the mixer releases one at a time, since a second piece of advice would be a second sample.

    naisho run stocks
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import ceil

from gmpy2 import next_prime

from naisho.paillier import MASK_BITS, Ciphertext, Packed, Plain, PrivateKey, PublicKey, concatenate, pack
from naisho.protocols import pairing
from naisho.protocols.online import revealing, scale, steps
from naisho.protocols.online.declaration import online_protocol
from naisho.protocols.online.game import EXPERT, HALVING_BITS, LEARNER, WEIGHT_BITS, Game, weight
from naisho.randomness import SEED_BYTES, Random, derive
from naisho.runtime import Cost, Disclosure, Party, Plan, message
from naisho.v1 import online_pb2 as pb


@message(pb.SharedSeed)
class SharedSeed:
    seed: bytes


@message(pb.Picks)
class Picks:
    picks: Ciphertext | None = None


@message(pb.Answers)
class Answers:
    answers: Ciphertext


@message(pb.Trial)
class Trial:
    answers: Packed


@message(pb.Verdict)
class Verdict:
    found: bool


@message(pb.RouletteLearner)
class Learner:
    key: PrivateKey
    loss: int
    halvings: int = 0
    usual_trials: int = 16


@message(pb.RouletteExpert)
class Expert:
    key: PublicKey
    loss: int
    shared_seed: bytes
    pairs: pairing.Pairs
    halvings: int = 0


@lru_cache
def field(codes: int) -> int:
    """The prime u that answers are read modulo. Noise passes for advice once in 2^64."""
    return int(next_prime(codes << 64))


async def learner_setup(me: Party, game: Game) -> Learner:
    start = await steps.learner_with_key(me, game)
    await pairing.introduce(me.scope("pairing"), me.parties(EXPERT))
    return Learner(steps.key_of(start), start.loss)


async def learner(me: Party, game: Game, state: Learner) -> Learner:
    prediction = None
    if experts := await steps.call_roll(me, game):
        halvings = await scale.find(me.scope("scale"), game, experts, state.halvings)
        batch = min(_batch(state.usual_trials / 16), 2 * len(experts))
        prediction, trials = await spin(me.scope("trials"), game, state.key, experts, batch)
        await me.publish("trials", trials)
        state = replace(state, halvings=halvings, usual_trials=(15 * state.usual_trials + 16 * trials) // 16)
    return replace(state, loss=state.loss + await steps.predict(me, game, prediction))


def _batch(usual: float) -> int:
    """Spare answers are wasted, and a further batch costs messages. Eight cost little more than one."""
    return ceil(usual) if usual <= 3 else 8 * ceil(usual / 12)


async def spin(me: Party, game: Game, key: PrivateKey, experts: Sequence[str], batch: int) -> tuple[int, int]:
    """The drawn advice, and the number of trials that it took."""
    count, mixer, u, trials = len(experts), experts[0], field(game.codes), 0
    while True:
        picks = [-me.random.below(count) for _ in range(batch)]
        await me.send(experts, Picks(key.encrypt(picks, bound=count)))
        for _ in picks:
            trials += 1
            answers = (await me.receive(mixer, Trial)).answers
            me.require(
                answers.ciphertext.is_integer_under(key.public) and len(answers) == count, mixer, "a malformed trial"
            )
            advice = [value % u for value in key.decrypt(answers) if value % u < game.codes]
            await me.send(mixer, Verdict(found=bool(advice)))
            if advice:
                await me.send(experts, Picks())
                return advice[0], trials


async def expert_setup(me: Party, game: Game) -> Expert:
    first, *others = experts = me.parties(EXPERT)
    pairs = await pairing.pair_up(me.scope("pairing"), experts, LEARNER)
    if me.name == first:
        await me.scope("seed").send(others, shared := SharedSeed(me.random.bytes(SEED_BYTES)))
    else:
        shared = await me.scope("seed").receive(first, SharedSeed)
        me.require(len(shared.seed) == SEED_BYTES, first, "a seed of the wrong length")
    start = await steps.expert_with_key(me, game)
    return Expert(steps.key_of(start), start.loss, shared.seed, pairs)


async def expert(me: Party, game: Game, state: Expert) -> Expert:
    advice, experts = await steps.attend(me, game)
    if advice is not None:
        own = game.halvings(state.loss, me.round)
        halvings = await scale.follow(me.scope("scale"), game, state.pairs.among(experts), state.halvings, own)
        await play(me.scope("trials"), game, state, experts, advice, weight(own - (halvings << HALVING_BITS)))
        state = replace(state, halvings=halvings)
    return replace(state, loss=state.loss + await steps.suffer(me, game, advice))


async def play(me: Party, game: Game, state: Expert, experts: Sequence[str], advice: int, chance: int) -> None:
    """Answer batches of trials until the learner has its advice. `chance` is w_i / B."""
    count, i = len(experts), experts.index(me.name)
    rotations = Random(derive(state.shared_seed, me.nonce().hex()))
    while (picks := (await me.receive(LEARNER, Picks)).picks) is not None:
        sound = picks.is_integer_under(state.key) and picks.limit == count and 0 < len(picks) <= 2 * count
        me.require(sound, LEARNER, "malformed picks")
        seats = [(i + rotations.below(count)) % count for _ in range(len(picks))]
        a = [seat if me.random.bits(WEIGHT_BITS) < chance else count for seat in seats]
        answers = answer(picks, a, advice, count, field(game.codes), me.random)
        if i == 0:
            await mix(me, experts, answers)
        else:
            await me.send(experts[0], Answers(answers))


def answer(picks: Ciphertext, a: list[int], y: int, count: int, u: int, random: Random) -> Ciphertext:
    """Enc((a − j) r + y) modulo u. A random multiple of u hides the quotient, which is within ±N."""
    masks = (2 * count + 1) << MASK_BITS
    r = Plain([random.below(u) for _ in a], bound=u)
    masked_y = Plain([y + u * random.below(masks) for _ in a], bound=u * masks)
    return (picks + Plain(a, bound=count)) * r + masked_y


async def mix(me: Party, experts: Sequence[str], own: Ciphertext) -> None:
    theirs, batch = await me.gather(experts[1:], Answers), len(own)
    for name, sent in theirs.items():
        alike = sent.answers.is_integer_under(own.key) and (len(sent.answers), sent.answers.limit) == (
            batch,
            own.limit,
        )
        me.require(alike, name, "answers that do not fit the picks")
    answers = concatenate([own, *(sent.answers for sent in theirs.values())])
    shuffled = answers[[i * batch + k for k in range(batch) for i in me.random.permutation(len(experts))]]
    for trial in pack(shuffled, groups=batch):
        await me.send(LEARNER, Trial(trial))
        if (await me.receive(LEARNER, Verdict)).found:
            return


def disclosures(game: Game) -> list[Disclosure]:
    scale_leak = "the scale, whose changes give the leader's total loss but not its name"
    return [
        Disclosure((LEARNER,), f"one expert's advice in each round, not whose; the number of trials; {scale_leak}"),
        Disclosure((EXPERT,), f"{scale_leak}; the number of trials; that it was not drawn, if it declined them"),
        Disclosure((LEARNER, EXPERT), "whom each trial named, so whose advice was drawn and, over time, the weights"),
        Disclosure((), "the number of trials, which estimates the sum of the weights over the scale"),
        *steps.disclosures(game),
    ]


def cost(game: Game, plan: Plan) -> Cost:
    # About 0.7 N trials, and half as many again that are answered and never released.
    count, trials = game.experts, max(1, 0.7 * game.experts)
    answers = 1.5 * trials * count
    return Cost(7 * count + 2 * trials, 2 * answers + trials, 520 * answers + 1000 * trials * (1 + count // 18))


def caption_trial(game: Game, trial: Trial, key: PrivateKey | None) -> str:
    if key is None:
        return f"{len(trial.answers)} shuffled answers, encrypted"
    values = [value % field(game.codes) for value in key.decrypt(trial.answers)]
    return ", ".join(f"advice {game.decode(v)}" if v < game.codes else f"noise {v % 16**4:04x}…" for v in values)


def caption_picks(game: Game, sent: Picks, key: PrivateKey | None) -> str:
    if sent.picks is None:
        return "the draw is over"
    return f"j = {key.decrypt(-sent.picks)}, encrypted" if key else f"{len(sent.picks)} encrypted"


PROTOCOL = online_protocol(
    summary="Private online prediction: the learner gets one piece of advice, and not whose",
    version=1,
    roles=steps.roles(learner, learner_setup, expert, expert_setup),
    disclosures=disclosures,
    cost=cost,
    figures=lambda game: ["trials", *revealing.figures(game)],
    captions=steps.CAPTIONS | {Trial: caption_trial, Picks: caption_picks},
)
