"""Each effect of the handle, in a protocol from outside the project, live and through replay."""

import pytest
from staging import rows, simulate, view

import naisho
from naisho.errors import RunError
from naisho.runner.walkthrough import walk_through

both_transports = pytest.mark.parametrize("transport", ["memory", "grpc"])


@both_transports
def test_every_effect_works_and_replays(theirs, tmp_path, transport):
    calls = tmp_path / "calls"
    result = simulate(theirs("EFFECTS", 20, members=3, calls=str(calls)), seed=None, transport=transport)
    outputs = result.outputs["head"]
    assert [output["heard"] for output in outputs.values()] == [["m0", "m1"]] * 20
    assert outputs[20]["total"] == sum(10 + 2 * number for number in range(1, 21))
    assert len({output["noise"] for output in outputs.values()}) == 20
    assert {row["heard"] for row in rows(result.path / "rounds.csv")} == {"2"}

    steps, [key] = view(result, "head")
    assert [step.value for step in steps if step.effect == "output"] == list(outputs.values())
    asked = {s.peer: key.decrypt(s.value.content) for s in steps if s.effect == "sent" and s.scope == f"/{s.peer}"}
    assert outputs[20]["doubled"] == {name: 2 * value for name, value in asked.items()}
    assert len({tuple(output["doubled"].values()) for output in outputs.values()}) > 15
    assert any(len(set(output["doubled"].values())) == 3 for output in outputs.values())

    assert sorted(naisho.replay(result.path).parties) == ["head", "m0", "m1", "m2"]
    views, _ = walk_through(result.path, 19, "head")
    assert f"total: {outputs[19]['total']}" in views["head"][-1].content
    assert calls.read_text() == "x" * 20


def test_branches_side_by_side_give_the_same_entries_on_both_transports(theirs):
    path = theirs("EFFECTS", 18, members=4)
    receipts = [
        {host.name: (host / "receipt.json").read_text().partition("digests")[2] for host in parties.iterdir()}
        for parties in (simulate(path, out=t, transport=t).path / "parties" for t in ("memory", "grpc"))
    ]
    assert receipts[0] == receipts[1]
    assert len(set(receipts[0].values())) == 6


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("deadlock", "deadlock: .*head waits for m0 in round 2; m0 waits for head in round 2"),
        ("asyncio", "m0 failed in round 2: a role may await only its handle"),
        ("type", "head failed in round 2: m0 sent a theirs.Count in place of a theirs.Note"),
        ("private key", "a private key, or a share of one, may not be sent"),
        ("stranger", 'there is no party "nobody"'),
        ("figure", '"secret" is not among the figures'),
        ("outer handle", "used from a branch"),
    ],
)
def test_a_broken_rule_is_named(theirs, fault, message):
    with pytest.raises(RunError, match=message):
        simulate(theirs("FAULTY", 3, fault=fault))


def test_a_deadlock_over_grpc_ends_in_bounded_time(theirs):
    with pytest.raises(RunError, match=r"deadlock: .*m0 waits for head in round 2"):
        simulate(theirs("FAULTY", 3, fault="deadlock"), transport="grpc", patience=3)


@both_transports
def test_an_exception_names_party_and_round_and_keeps_its_text_private(theirs, transport):
    path = theirs("FAULTY", 3, fault="raise")
    with pytest.raises(RunError, match=r"^m0 failed in round 2: ValueError at theirs.py:\d+\n"):
        simulate(path, transport=transport)
    run = path.parent / "run"
    holders = [file for file in run.rglob("*") if file.is_file() and b"swordfish" in file.read_bytes()]
    assert holders == [run / "parties" / "m0" / "error.log"]
    assert "m0 failed in round 2" in (run / "summary.json").read_text()
