"""Local runs: what they leave, and that no process outlives them."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from staging import (
    COMMAND,
    advice_scenario,
    command,
    lines_in,
    predictions,
    processes_about,
    rows,
    simulate,
    wait_until,
)

import naisho

LONG = ["run", "stocks", "--set", "rounds=250", "--set", "key_bits=256", "--set", "insecure=true", "--seed", "3"]


def test_the_run_folder(tmp_path):
    finished = command("run", "stocks", "--set", "rounds=6", cwd=tmp_path)
    [run] = (tmp_path / "runs").iterdir()
    assert finished.returncode == 0
    assert "round 6 of 6" in finished.stderr
    for shown in ("2048 bits", "regret bound", "messages", "Who learned what", f"Saved in runs/{run.name}"):
        assert shown in finished.stdout

    summary, table, traffic = (
        json.loads((run / "summary.json").read_text()),
        *map(rows, (run / "rounds.csv", run / "traffic.csv")),
    )
    assert (summary["format"], summary["status"], summary["rounds"]) == (1, "complete", 6)
    assert set(summary["seconds"]) == {"setup", "rounds"}
    # Google closed at 100.34, 108.31, 109.40, 104.87, 106.00, 107.91 and 106.15 on its first seven days.
    assert [row["outcome"] for row in table] == ["up", "up", "down", "up", "up", "down"]
    assert summary["result"]["learner_loss"] == sum(row["prediction"] != row["outcome"] for row in table)
    assert summary["result"]["regret"] == summary["result"]["learner_loss"] - summary["result"]["best_expert_loss"]
    assert {row["party"]: row["value"] for row in rows(run / "outputs.csv")}["bull"] == "2.0"
    for total in ("messages", "bytes"):
        assert summary[total] == sum(int(row[total]) for row in traffic) > sum(int(row[total]) for row in table)
    hosts = list((run / "parties").iterdir())
    assert {host.stat().st_mode & 0o777 for host in hosts} == {0o700}
    assert len({(host / "seed").read_bytes() for host in hosts}) == 10
    assert command("replay", run).returncode == 0


async def test_run_works_inside_an_event_loop(tmp_path):
    assert naisho.run("axy", tmp_path / "run").result["sum_of_shares"] == 40


def test_hostile_names_and_labels_stay_text(tmp_path):
    columns = {"../up": ["=1+1"], "[red]A": ["=1+1"], "[red]a": ["=1+1"], "@runner": ["=1+1"], "outcome": ["=1+1"]}
    path = advice_scenario(tmp_path, columns)
    run = simulate(path).path
    assert sorted(host.name for host in (run / "parties").iterdir()) == [
        "learner",
        "red-a",
        "red-a-2",
        "runner",
        "runner-2",
        "up",
    ]
    assert rows(run / "rounds.csv")[0]["prediction"] == "'=1+1"
    assert "'@runner" in [row["party"] for row in rows(run / "outputs.csv")]
    assert "[red]A, [red]a" in command("check", path).stdout


@pytest.fixture
def under_way(tmp_path):
    run = tmp_path / "run"
    with subprocess.Popen([*COMMAND, *LONG, "--out", run], stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: lines_in(run / "transcript.jsonl") > 5)
        yield process, run
        process.kill()


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_each_party_is_a_process_that_listens_on_loopback_only(under_way):
    _, run = under_way
    owners = {
        str(fd.readlink()): pid
        for pid in processes_about(run)
        for fd in Path(f"/proc/{pid}/fd").iterdir()
        if fd.exists()
    }
    sockets = [line.split() for name in ("tcp", "tcp6") for line in Path(f"/proc/net/{name}").read_text().splitlines()]
    listening = {owners[f"socket:[{s[9]}]"]: s[1] for s in sockets if s[3] == "0A" and f"socket:[{s[9]}]" in owners}
    assert len(listening) == 10
    assert all("0100007F:" in address for address in listening.values())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_command(under_way, how):
    process, run = under_way
    assert len(processes_about(run)) > 10
    process.send_signal(how)
    assert process.wait(30) != 0
    wait_until(lambda: not processes_about(run), 10)
    if how != signal.SIGKILL:
        assert json.loads((run / "summary.json").read_text())["status"] == "interrupted"
        assert "Traceback" not in process.stderr.read()


def test_a_party_that_dies_is_named_and_the_run_can_be_resumed(under_way, tmp_path):
    process, run = under_way
    os.kill(max(processes_about(run)), signal.SIGKILL)
    assert process.wait(30) == 1
    assert "was ended by SIGKILL" in process.stderr.read()
    assert not processes_about(run)
    assert "did not finish" in command("replay", run).stderr
    overrides = {"rounds": 250, "key_bits": 256, "insecure": True}
    undisturbed = naisho.run("stocks", tmp_path / "calm", overrides, transport="memory", seed=3)
    assert predictions(naisho.resume(run)) == predictions(undisturbed)
    assert (run / "outputs.csv").read_text() == (undisturbed.path / "outputs.csv").read_text()
