"""What each party of the race can see. Every check is also shown to catch a planted leak."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare
from staging import advice_scenario, predictions, rows, simulate, view
from views import public_record

import naisho
from naisho.errors import InputError
from naisho.protocols import contest
from naisho.protocols.contest import Circuit, Contest, Entry
from naisho.protocols.online import race
from naisho.protocols.sharing import transfer
from naisho.protocols.sharing.garbling import Evaluator, Garbler
from naisho.protocols.sharing.hashing import Hash
from naisho.runtime import Party

LEVEL = 0.0005


def play(tmp_path, leader="b", wrong="x", rounds=200, seed=1):
    columns = {name: [wrong] * rounds for name in "ab"} | {leader: ["hit"] * rounds, "outcome": ["hit"] * rounds}
    return simulate(advice_scenario(tmp_path, columns, "oblivious-race", params={"labels": ["hit", "x", "y"]}), seed)


def received(result, party, kind):
    return [step.value for step in view(result, party)[0] if isinstance(step.value, kind) and step.effect == "received"]


def assert_coins(samples):
    """A row for each round. Every column is fair, and no row comes again."""
    width = min(map(len, samples))
    bits = np.unpackbits(np.array([list(sample[:width]) for sample in samples], np.uint8), axis=1)
    worst = int(np.abs(2 * bits.sum(axis=0, dtype=int) - len(bits)).max() + len(bits)) // 2
    assert binomtest(worst, len(bits)).pvalue * bits.shape[1] > LEVEL
    assert len({row.tobytes() for row in bits}) >= len(bits) - 1


def entries_are_noise_to_the_mixer(tmp_path):
    assert_coins([entry.bits for entry in received(play(tmp_path), "a", Entry)])


def the_mixer_cannot_read_the_pads_from_the_choices(tmp_path):
    """With what the learner's choices give away, if anything, the mixer would take the pad off b's advice."""
    chosen, choose = [], transfer.choose
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transfer, "choose", lambda *given: chosen.append(given[3]) or choose(*given))
        result = play(tmp_path)
    sent = [
        np.frombuffer(choices.rows, np.uint8).reshape(128, -1) for choices in received(result, "a", transfer.Choices)
    ]
    assert_coins(
        [(rows ^ np.packbits(bits, bitorder="little"))[:, :5].ravel() for rows, bits in zip(sent, chosen, strict=True)]
    )


def the_learner_holds_one_key_of_each_wire_and_cannot_read_it(tmp_path):
    """Expert b nearly always wins, so the wires are far from fair. Their keys, and the gates, must not show it."""
    result, rounds = play(tmp_path), {Garbler: [], Evaluator: []}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Contest, "_winning_label", tapped(rounds))
        circuits, _ = received(result, "learner", Circuit), view(result, "a")
    # Scores grow a bit longer now and then. These rounds have the last length.
    late = range(100, 200)
    assert len({len(circuits[at].gates) for at in late}) == 1
    assert_coins([circuits[at].gates for at in late])
    assert_coins([rounds[Evaluator][at][1].tobytes() for at in late])
    for at in late:
        (delta, zeros), (_, keys) = rounds[Garbler][at], rounds[Evaluator][at]
        assert set(map(tuple, zeros ^ keys)) == {(0, 0), tuple(delta)}
        known = {*map(tuple, keys), *map(tuple, np.frombuffer(circuits[at].gates, "<u8").reshape(-1, 2))}
        assert tuple(delta) not in known
        assert not known & set(map(tuple, keys ^ delta))


def tapped(rounds, winning_label=Contest._winning_label):
    """Notes each side's Δ, if it has one, and its keys of the input wires and of every gate's output."""

    async def tap(self, side, keys):
        wires = [keys]

        async def conjoin(a, b):
            wires.append((made := await side.conjoin(a, b)).copy())
            return made

        result = await winning_label(self, SimpleNamespace(conjoin=conjoin, one=side.one), keys)
        rounds[type(side)].append((side.one, np.concatenate([layer.reshape(-1, 2) for layer in wires])))
        return result

    return tap


def nothing_else_depends_on_who_leads_or_what_it_says(tmp_path):
    first, second = play(tmp_path, "b", "x", 30), play(tmp_path, "a", "y", 30)
    assert predictions(first) != predictions(second)
    assert public_record(first) == public_record(second)
    for name in ("b", "market"):
        assert received(first, name, object) == received(second, name, object)


CHECKS = [
    entries_are_noise_to_the_mixer,
    the_mixer_cannot_read_the_pads_from_the_choices,
    the_learner_holds_one_key_of_each_wire_and_cannot_read_it,
    nothing_else_depends_on_who_leads_or_what_it_says,
]


@pytest.mark.parametrize("check", CHECKS)
def test_views(tmp_path, check):
    check(tmp_path)


def telling_everyone(decide=Contest.decide):
    async def leaky(self, me, seat):
        await me.send("b", contest.PadSecret(bytes([label := await decide(self, me, seat)])))
        return label

    return leaky


def listening(enter=Contest.enter):
    async def curious(self, me, *entry):
        await enter(self, me, *entry)
        if me.name == "b":
            await me.receive("learner", contest.PadSecret)

    return curious


def stretching(change, fair=transfer._stretched):
    return transfer, "_stretched", lambda seeds, nonce, size: fair(*change(seeds, nonce), size)


LEAKS = {
    "no pad": (CHECKS[0], (Contest, "_pad", lambda self, secret, nonce: bytes(self._entry_bytes))),
    "a pad used twice": (CHECKS[0], (Party, "nonce", lambda self: b"")),
    "transfers from no seed": (CHECKS[1], stretching(lambda seeds, nonce: (bytes(len(seeds)), nonce))),
    "transfers used twice": (CHECKS[1], stretching(lambda seeds, nonce: (seeds, b""))),
    "keys used twice": (CHECKS[2], stretching(lambda seeds, nonce: (seeds, b""))),
    "no hash in the gates": (CHECKS[2], (Hash, "__call__", lambda self, *alternatives: np.array(alternatives))),
    "the winner is told": (CHECKS[3], (Contest, "decide", telling_everyone()), (Contest, "enter", listening())),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_caught(tmp_path, monkeypatch, leak):
    check, *patches = LEAKS[leak]
    for patch in patches:
        monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        check(tmp_path)


def test_the_message_pattern_depends_on_no_secret(tmp_path):
    runs = [play(tmp_path, "b", "x", 40, seed=1), play(tmp_path, "a", "y", 40, seed=2)]
    first, second = ([(r["messages"], r["bytes"]) for r in rows(run.path / "rounds.csv")] for run in runs)
    assert first == second


def test_ties_are_broken_fairly(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "score", lambda *_: 7)
    columns = {name: [name] * 300 for name in "abc"} | {"outcome": ["a"] * 300}
    result = simulate(advice_scenario(tmp_path, columns, "oblivious-race", params={"labels": list("abc")}))
    assert chisquare([predictions(result).count(name) for name in "abc"]).pvalue > LEVEL


def test_learner_and_an_expert_may_not_share_a_host():
    with pytest.raises(InputError, match="bank may not host both learner and expert"):
        naisho.check("classroom", {"protocol": "oblivious-race", "hosts.bank": ["learner", "almanac"]})
