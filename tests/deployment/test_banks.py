"""The example in parties/banks: a year of daily forecasts, and the run that follows it."""

import json
import random
import time
from pathlib import Path

import pytest
from consortium import Consortium
from staging import command, rows, wait_until

import naisho
from naisho.errors import InputError
from naisho.runtime.folder import Folder
from naisho.runtime.journal import Reader
from naisho.runtime.reenactment import Reenactment

BANKS = Path(__file__).parents[2] / "parties" / "banks" / "scenario.toml"
BRISK = {"params.live.advice_deadline": 3, "params.live.outcome_deadline": 8, "patience": 60}
NOISE = {"north": 1, "south": 8, "east": 20}


def a_year():
    draws, days = random.Random(4), {}
    for day in range(1, 366):
        rate = round(150 + 10 * draws.random(), 3)
        days[day] = {"runner": rate} | {bank: round(rate + draws.uniform(-n, n), 3) for bank, n in NOISE.items()}
    return days


def test_a_year_with_late_and_absent_banks_and_a_successor(tmp_path):
    days, absent = a_year(), {(20, "east"), (200, "south"), (201, "south"), (202, "south")}
    with Consortium(tmp_path / "first", BANKS, BRISK) as group:

        def supply(first, last, skip=()):
            for day in range(first, last + 1):
                for host, value in days[day].items():
                    if (day, host) not in absent and host not in skip:
                        naisho.submit(group / host, day, value)

        def forecast(day, host="neutral"):
            return wait_until(lambda: day in group.outputs(host)) and group.outputs(host)[day]

        group.start()
        # Day 1, as on any day: every bank has the forecast while the outcome does not yet exist.
        for bank in NOISE:
            assert naisho.submit(group / bank, 1, days[1][bank])
        assert float(forecast(1, "east")) in [days[1][bank] for bank in NOISE]
        assert command("submit", group / "runner", "--round", 1, days[1]["runner"]).returncode == 0
        assert not naisho.submit(group / "north", 1, days[1]["north"])
        with pytest.raises(InputError, match="already has another input for round 1"):
            naisho.submit(group / "north", 1, 123)
        with pytest.raises(InputError, match="is outside the range 100 to 200"):
            naisho.submit(group / "north", 2, 99)

        # Day 2: one bank is late, but inside the deadline. Day 20: one is too late.
        supply(2, 2, skip=["east"])
        wait_until(lambda: "east waits for its input in round 2" in naisho.status(group / "east").waiting)
        supply(2, 99)
        forecast(21)
        with pytest.raises(InputError, match="round 20 has gone on without east"):
            naisho.submit(group / "east", 20, days[20]["east"])

        # Day 100 never gets an outcome. On days 200 to 202 one bank's machine is off.
        absent.add((100, "runner"))
        supply(100, 199)
        wait_until(lambda: naisho.status(group / "south").round == 200)
        group.kill("south")
        supply(200, 202)
        forecast(202)
        assert "south" in naisho.status(group / "neutral").unreachable
        group.start("south")
        wait_until(lambda: naisho.status(group / "south").round == 203)
        supply(203, 365)
        forecast(365)
        assert command("stop", group / "east").returncode == 0
        group.finish()

    forecasts = group.outputs("neutral")
    assert list(forecasts) == list(range(1, 366))
    assert all(group.outputs(bank) == forecasts for bank in NOISE)
    assert all(float(forecasts[d]) in [days[d][b] for b in NOISE if (d, b) not in absent] for d in days)
    totals = {bank: float(group.outputs(bank, "total_loss")[366]) for bank in NOISE}
    for bank, total in totals.items():
        losses = [1 if (d, bank) in absent else abs(v[bank] - v["runner"]) / 100 for d, v in days.items() if d != 100]
        assert total == pytest.approx(sum(losses), abs=1e-6)
    assert naisho.replay(tmp_path / "first").unchecked == []

    # The runner has the outcomes, and must have nothing else.
    public = group / "runner" / "public"
    assert json.loads((public / "summary.json").read_text())["result"] == {}
    assert list(rows(public / "rounds.csv")[0]) == ["round", "messages", "bytes", "seconds", "trials"]
    assert rows(group / "runner" / "output.csv") == []
    recorded = Reader(group / "runner" / "journal").rounds()
    received = {e.received.message.type for r in recorded for _, e in r.entries["market"] if e.HasField("received")}
    assert received == {"naisho.v1.online.Predicted"}

    members = BRISK | {"data.experts": ["north", "south", "west"], "rounds": 20}
    with Consortium(tmp_path / "second", BANKS, members, follows=group) as successor:
        table = tmp_path / "values.csv"
        table.write_text(
            "Day;North;South;West;Market\n" + "".join(f"{d};150,5;160;170;150\n" for d in range(20, 0, -1))
        )
        for host in ("north", "south", "west", "runner"):
            assert "Stored 20 new" in command("submit", successor / host, "--table", table).stdout
        successor.start()
        successor.finish()
    assert successor.agreement.plan.follows.rounds == 365
    for bank, total in {"north": totals["north"] + 0.1, "south": totals["south"] + 2, "west": 365 / 2 + 4}.items():
        assert float(successor.outputs(bank, "total_loss")[21]) == pytest.approx(total, abs=1e-6)
    # The draw is not seeded. North leads and south is not far behind, while the newcomer has next to no weight.
    drawn = list(successor.outputs("west").values())
    assert drawn.count("150.5") >= 10 and "170.0" not in drawn
    assert naisho.replay(tmp_path / "second").unchecked == []


@pytest.mark.parametrize("to", ["learner", "members", "everyone"])
def test_a_live_race_reveals_regret_to_those_named(tmp_path, to):
    reveal = {"figures": ["learner_loss", "regret"], "to": to}
    changes = {"protocol": "oblivious-race", "rounds": 3, "params.reveal": reveal}
    with Consortium(tmp_path, BANKS, BRISK | changes) as group:
        for day in (1, 2, 3):
            for host, value in {"runner": 150, "north": 200, "south": 125, "east": 100}.items():
                if (day, host) != (2, "north"):
                    naisho.submit(group / host, day, value)
        group.start()
        group.finish()
    # The first expert is absent on that day, so the second one is the mixer.
    assert group.outputs("neutral")[2] in ("125.0", "100.0")
    loss = sum(abs(float(value) - 150) / 100 for value in group.outputs("neutral").values())
    assert group.outputs("neutral", "regret") == {4: str(loss - 0.75)}
    assert group.outputs("east", "regret") == ({} if to == "learner" else {4: str(loss - 0.75)})
    result = json.loads((group / "runner" / "public" / "summary.json").read_text())["result"]
    assert result == ({"learner_loss": loss, "regret": loss - 0.75} if to == "everyone" else {})
    assert naisho.replay(tmp_path).unchecked == []


def test_the_leader_can_be_absent_and_come_back(tmp_path):
    with Consortium(tmp_path, BANKS, BRISK | {"rounds": 40}) as group:
        for day in range(1, 41):
            for host, value in {"runner": 100, "north": 100, "south": 200, "east": 200}.items():
                if (day, host) != (30, "north"):
                    naisho.submit(group / host, day, value)
        group.in_memory()
    assert [group.outputs("neutral")[day] for day in (29, 30, 31)] == ["100.0", "200.0", "100.0"]
    # Otherwise the runner could tell from the counts how far ahead the leader is.
    seen = Reenactment(Folder(group / "south")).steps()
    assert [step.round for step in seen if step.scope == "/scale" and step.effect == "sent"] == list(range(1, 41))


@pytest.mark.parametrize("ending", [{"rounds": 1}, {}], ids=["last round", "stopped"])
def test_the_final_round_keeps_its_deadlines(tmp_path, ending):
    with Consortium(tmp_path, BANKS, ending) as group:
        group.start()
        for bank in ("north", "south"):
            naisho.submit(group / bank, 1, 160)
        wait_until(lambda: "east waits for its input" in naisho.status(group / "east").waiting)
        naisho.stop(group / "north")
        time.sleep(2)
        naisho.submit(group / "east", 1, 160)
        wait_until(lambda: "market waits for its input" in naisho.status(group / "runner").waiting)
        naisho.submit(group / "runner", 1, 150)
        group.finish()
    assert float(group.outputs("east", "total_loss")[2]) == pytest.approx(0.1)


def test_a_round_is_void_if_the_scenario_says_so(tmp_path):
    with Consortium(tmp_path, BANKS, BRISK | {"params.live.absent": "void", "rounds": 2}) as group:
        for host in ("north", "south", "east", "runner"):
            for day in (2,) if host == "east" else (1, 2):
                naisho.submit(group / host, day, 150 if host == "runner" else 160)
        group.start()
        group.finish()
    assert group.outputs("north") == {1: "", 2: "160.0"}
    assert float(group.outputs("east", "total_loss")[3]) == pytest.approx(0.1)
