"""Any host can be killed at any moment, and the run ends as it would have."""

import os
import random
import resource
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from consortium import Consortium
from staging import advice_scenario, command, wait_until

import naisho
from naisho.runtime.driver import Driver
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host

KILLS = int(os.environ.get("NAISHO_KILLS", "20"))


def scenario_of(tmp_path, rounds, **keys):
    draws = random.Random(rounds)
    return advice_scenario(tmp_path, {name: draws.choices("01", k=rounds) for name in ("a", "b", "outcome")}, **keys)


def undisturbed(group):
    """The files that each host ends with if nothing happens, given the same secret seeds."""
    for host in group.hosts:
        Folder(group / host).seed()
    calm = shutil.copytree(group.root / "parties", group.root / "calm")
    group.in_memory(parties=calm)
    return files_of(calm)


def files_of(parties):
    return {(f.name, name): (f / name).read_bytes() for f in parties.iterdir() for name in ("journal", "output.csv")}


def size_of(group):
    path = group / "learner" / "journal"
    return path.stat().st_size if path.exists() else 0


@pytest.mark.parametrize("seed", range(KILLS // 10))
def test_ten_kills_at_random_points_change_nothing(tmp_path, seed):
    draws = random.Random(seed)
    protocol = ("oblivious-roulette", "oblivious-race")[seed % 2]
    with Consortium(tmp_path, scenario_of(tmp_path, 120), {"protocol": protocol}) as group:
        expected = undisturbed(group)
        total = len(expected["learner", "journal"])
        group.start()
        # The first kill falls in the set-up, and the last among the signatures.
        for share in [0, *sorted(draws.random() for _ in range(8)), 1]:
            wait_until(lambda share=share: size_of(group) >= max(1, share * total))
            time.sleep(draws.random() * 0.03)
            victims = draws.sample(group.hosts, draws.choice([1, 1, 1, 2, 4]))
            group.kill(*victims)
            group.start(*victims)
        # A host that was killed as the others left cannot know that; its own patience would end the wait.
        wait_until(lambda: naisho.status(group / "runner").state == "finished")
        assert all((group / host / "receipt.json").exists() for host in group.hosts)
        assert files_of(tmp_path / "parties") == expected
    assert len(naisho.replay(tmp_path).parties) == 4


@pytest.fixture
def halfway(tmp_path):
    """A run whose hosts were all killed in the middle, and the files that it should end with."""
    with Consortium(tmp_path, scenario_of(tmp_path, 400), {"patience": 8}) as group:
        expected = undisturbed(group)
        group.start()
        wait_until(lambda: all((group / host / "bookmark.json").exists() for host in group.hosts))
        wait_until(lambda: naisho.status(group / "a").round > 40)
        group.kill(*group.hosts)
        assert not (group / "a" / "receipt.json").exists()
        yield group, expected


def test_a_host_that_stays_away_is_named_and_the_run_goes_on_later(halfway):
    group, expected = halfway
    group.start("learner", "a", "runner")
    assert set(group.wait(30).values()) == {1, -9}
    for host in ("learner", "a", "runner"):
        assert "could not reach b at 127.0.0.1:" in group.log(host).splitlines()[-1]
    assert "could not reach b" in (group / "runner" / "public" / "summary.json").read_text()
    assert naisho.status(group / "a").state.startswith("failed: ")
    group.start()
    group.finish()
    assert files_of(group.root / "parties") == expected


def test_torn_records_and_a_deleted_output_lose_nothing(halfway):
    group, expected = halfway
    journal, transcript = group / "a" / "journal", group / "runner" / "public" / "transcript.jsonl"
    journal.write_bytes(expected["a", "journal"][: journal.stat().st_size + 21])
    with (group / "b" / "journal").open("ab") as file:
        file.write(bytes(5000))
    with transcript.open("ab") as file:
        file.write(b'{"index":')
    (group / "learner" / "output.csv").unlink()
    group.start()
    group.finish()
    assert "ends in a record that was cut short" in group.log("a")
    assert files_of(group.root / "parties") == expected
    assert naisho.replay(group.root).unchecked == []


def test_a_disk_that_takes_no_more_is_named_and_loses_nothing(halfway):
    group, expected = halfway
    limit = (group / "a" / "journal").stat().st_size + 20_000
    group.start("learner", "b", "runner")
    group.start("a", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert set(group.wait(30).values()) == {1}
    assert "at a: the journal cannot be written (File too large)" in group.log("learner")
    group.start()
    group.finish()
    assert files_of(group.root / "parties") == expected


def test_changes_under_a_journal_are_refused(halfway):
    group, _ = halfway
    before = group.journals()
    with closing(sqlite3.connect(group / "a" / "inputs.db")) as database, database:
        database.execute("UPDATE inputs SET value = x'0801'")
    assert "has changed since it was used" in command("party", group / "a").stderr

    agreement = group / "b" / "agreement.json"
    agreement.write_text(agreement.read_text().replace('"horizon": 400', '"horizon": 401'))
    assert "was written under another scenario" in command("party", group / "b").stderr

    (group / "learner" / "seed").unlink()
    assert "seed is missing or damaged" in command("party", group / "learner").stderr
    assert group.journals() == before


def test_a_host_that_has_lost_its_journal_says_so(halfway):
    group, _ = halfway
    for name in ("journal", "bookmark.json"):
        (group / "b" / name).unlink()
    group.start("runner", "b")
    assert group.processes["b"].wait(30) == 1
    assert "put its newest folder back" in group.log("b")


def test_a_second_copy_of_a_host_is_refused(tmp_path):
    with Consortium(tmp_path, scenario_of(tmp_path, 5)) as group:
        copy = shutil.copytree(group / "a", tmp_path / "copy")
        group.start("runner", "a")
        wait_until(lambda: "waits for learner" in naisho.status(group / "a").waiting)
        assert "another process is running the host" in command("party", group / "a").stderr
        assert "the port is in use" in command("party", copy).stderr
        shutil.move(copy, tmp_path / "parties" / "second")
        group.start("second", options=["--listen", "127.0.0.1:0"])
        wait_until(lambda: "another copy of a is connected" in group.log("second"))
        group.kill("second")
        del group.processes["second"]
        group.start("learner", "b")
        group.finish()


def test_a_restart_plays_only_the_rounds_since_a_checkpoint(halfway, monkeypatch):
    group, _ = halfway
    begun, begin = [], Driver.begin
    monkeypatch.setattr(
        Driver, "begin", lambda self, at, *rest, **more: begin(self, begun.append(at.round) or at, *rest, **more)
    )
    with closing(Host(Folder(group / "a"))) as host:
        host.advance(0)
    assert begun[0] % 16 == 1
    assert begun == list(range(begun[0], host.stage.round + host.stage.playing))
