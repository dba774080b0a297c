"""Replay verifies a run, says how much of it, and names what has been tampered with."""

import json
import shutil
from dataclasses import replace

import pytest
from staging import command, predictions, rows

import naisho
from naisho.errors import InputError, VerificationError
from naisho.protocols.online import roulette
from naisho.runner.walkthrough import walk_through
from naisho.runtime import journal, transcript
from naisho.runtime.chain import Chain
from naisho.runtime.identity import Identity
from naisho.v1.journal_pb2 import Record


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    overrides = {"key_bits": 512, "insecure": True}
    return naisho.run("classroom", tmp_path_factory.mktemp("replay") / "run", overrides, transport="memory")


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original.path, tmp_path / "run")


def frames_of(path):
    content, frames = path.read_bytes(), []
    while content:
        size = int.from_bytes(content[:4]) + 48
        frames.append(content[:size])
        content = content[size:]
    return frames


def rewrite_journal(path, edit):
    """Change records and mend the hash chain, as someone would who knows the format."""
    records, chain = [Record.FromString(frame[16:-32]) for frame in frames_of(path)], Chain()
    found = edit(records)
    path.write_bytes(b"".join(journal._frame(chain, record) for record in records))
    return found


def first(records, effect, party=None):
    return next(i for i, r in enumerate(records) if r.entry.HasField(effect) and party in (None, r.entry.party))


def test_it_says_what_it_checked(run, tmp_path):
    everything = naisho.replay(run)
    assert (len(everything.parties), everything.unchecked) == (5, [])

    one = naisho.replay(run, "almanac")
    assert (one.parties, len(one.unchecked)) == (["almanac"], 1)

    alone = naisho.replay(shutil.move(run / "parties" / "almanac", tmp_path / "elsewhere"))
    assert alone.parties == ["almanac"]
    assert "the transcript, which is not here" in alone.unchecked
    assert naisho.replay(run).unchecked == ["the journals of almanac, which are not here"]
    with pytest.raises(InputError, match="needs the folder of its host"):
        naisho.replay(run, "almanac")

    shutil.rmtree(run / "parties")
    public = naisho.replay(run)
    assert public.parties == []
    assert "hash chain" in public.checked[0]


def swapped(items, at):
    return [*items[:at], items[at + 1], items[at], *items[at + 2 :]]


def flipped(items, at, position):
    item = bytearray(items[at])
    item[position] ^= 1
    return [*items[:at], bytes(item), *items[at + 1 :]]


@pytest.mark.parametrize("file", ["transcript.jsonl", "parties/barometer/journal"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda items: flipped(items, 5, 1), "record 5 has been changed"),
        (lambda items: flipped(items, 5, 31), "record 5 has been changed"),
        (lambda items: items[:5] + items[6:], "record 5 is missing or out of order; record 6"),
        (lambda items: swapped(items, 5), "record 5 is missing or out of order; record 6"),
        (lambda items: items[:6] + items[5:], "record 6 is missing or out of order; record 5"),
        (lambda items: items[:9], "record 9 is missing"),
        (lambda items: [*items[:-1], items[-1][:-9]], r"record \d+ is missing or cut short"),
        (lambda items: [], "record 0.* is missing"),
    ],
    ids=["frame", "body", "missing", "reordered", "repeated", "truncated", "torn", "emptied"],
)
def test_a_damaged_record_is_named(run, file, damage, message):
    path = run / file
    items = path.read_bytes().splitlines(keepends=True) if path.suffix else frames_of(path)
    path.write_bytes(b"".join(damage(items)))
    with pytest.raises(VerificationError, match=f"{file}: {message}"):
        naisho.replay(run)


def change_an_input(records):
    entry = records[first(records, "input")].entry
    entry.input.text = {"sun": "rain", "rain": "sun"}[entry.input.text]


def drop_a_send(records):
    del records[first(records, "sent")]


def reorder(records):
    records[:] = swapped(records, first(records, "input"))


def change_an_output(records):
    records[first(records, "output")].entry.output.real = -1


@pytest.mark.parametrize("edit", [change_an_input, drop_a_send, reorder, change_an_output])
@pytest.mark.parametrize("where", [".", "parties/barometer"])
def test_a_forged_journal_with_a_mended_chain_is_caught(run, edit, where):
    rewrite_journal(run / "parties" / "barometer" / "journal", edit)
    with pytest.raises(VerificationError, match=r"journal of barometer, round \d+: record \d+"):
        naisho.replay(run / where)


def test_a_forged_message_that_changes_nothing_for_its_receiver_is_caught(run):
    def edit(records):
        # Any void flag but true is false, so the market acts as before.
        entry = records[at := first(records, "received")].entry
        entry.received.message.payload = b"\x08\x00"
        return at

    rewrite_journal(run / "parties" / "runner" / "journal", edit)
    with pytest.raises(VerificationError, match="market"):
        naisho.replay(run)


def test_a_forged_transcript_with_a_mended_chain_lacks_the_signatures(run):
    path, chain = run / "transcript.jsonl", Chain()
    entries = [json.loads(line)["entry"] for line in path.read_text().splitlines()]
    entries[4]["round"]["figures"]["trials"] += 1
    path.write_bytes(b"".join(transcript._line(chain, transcript.body_of(*entry.popitem())) for entry in entries))
    shutil.rmtree(run / "parties")
    with pytest.raises(VerificationError, match="did not sign this transcript"):
        naisho.replay(run)


def test_a_transcript_that_was_signed_anew_by_strangers_is_not_the_hosts_own(run):
    path, chain = run / "transcript.jsonl", Chain()
    *entries, _ = [json.loads(line)["entry"].popitem() for line in path.read_text().splitlines()]
    cards = entries[0][1]["agreement"]["roster"]["cards"]
    strangers = [Identity.generate(card["host"], card["address"], 1) for card in cards]
    cards[:] = [stranger.card.model_dump() for stranger in strangers]
    lines = [transcript._line(chain, transcript.body_of(*entry)) for entry in entries]
    signatures = {stranger.card.host: stranger.sign(chain.link).hex() for stranger in strangers}
    path.write_bytes(b"".join([*lines, transcript._line(chain, transcript.body_of("signatures", signatures))]))
    with pytest.raises(VerificationError, match="is not the transcript that almanac signed"):
        naisho.replay(run, "almanac")


def test_another_seed_does_not_replay(run):
    (run / "parties" / "learner" / "seed").write_bytes(bytes(32))
    with pytest.raises(VerificationError, match="journal of learner, round 0"):
        naisho.replay(run)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [("summary.json", '"regret": ', '"regret": 1', '"result"'), ("rounds.csv", "\n3,", "\n3,1", "row 4")],
)
def test_changed_results_are_caught(run, file, old, new, message):
    (run / file).write_text((run / file).read_text().replace(old + "-", old).replace(old, new))
    with pytest.raises(VerificationError, match=f"{file}: {message}"):
        naisho.replay(run)


def test_a_round_is_shown_as_each_party_saw_it(original):
    views, _ = walk_through(original.path, 4)
    trials = [line.content for line in views["learner"] if line.kind == "Trial"]
    assert len(trials) == int(rows(original.path / "rounds.csv")[3]["trials"])
    assert [trial.count("advice") for trial in trials] == [0] * (len(trials) - 1) + [1]
    assert f"advice {predictions(original)[3]}" in trials[-1]
    assert not any("advice" in line.content or "j =" in line.content for line in views["optimist"])
    assert {line.scope for line in views["almanac"]} == {"", "scale", "trials", "outcome"}
    with pytest.raises(InputError, match="there is no round 12"):
        walk_through(original.path, 12)


@pytest.mark.parametrize("seed", range(4))
def test_a_round_is_shown_to_parties_that_hold_other_keys_too(tmp_path, seed):
    overrides = {"params.reveal.to": "learner", "key_bits": 256, "insecure": True}
    result = naisho.run("classroom", tmp_path, overrides, transport="memory", seed=seed)
    views, _ = walk_through(result.path, 4)
    last = {
        name: [line.content for line in views[name] if line.kind == "Trial"][-1] for name in ("learner", "optimist")
    }
    assert f"advice {predictions(result)[3]}" in last["learner"]
    assert last["optimist"] == "unlocks 3 shuffled answers"


def test_a_run_of_another_version_still_opens(run, monkeypatch):
    monkeypatch.setattr(roulette, "PROTOCOL", replace(roulette.PROTOCOL, version=99))
    verdict = naisho.replay(run)
    assert verdict.parties == []
    assert "needs version 1 of oblivious-roulette" in verdict.unchecked[0]
    views, _ = walk_through(run, 2, "learner")
    assert ("Outcome", "code: 0") in [(line.kind, line.content) for line in views["learner"]]


def test_the_command_exits_zero_only_if_all_verifies(run):
    shown = command("replay", run, "--party", "learner", "--round", 1)
    assert (shown.returncode, shown.stdout.count("advice")) == (0, 1)
    (run / "parties" / "almanac" / "journal").unlink()
    failed = command("replay", run)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.endswith("almanac/journal is missing\n")
