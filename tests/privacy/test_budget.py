"""The budget adds up exactly, refuses when spent, and survives crashes and other processes."""

import signal
import subprocess
import sys
import time

import pytest

from naisho.errors import InputError
from naisho.privacy import Budget, BudgetSpentError, Curator, noise

SPENDER = """
import sys
from naisho.privacy.budget import Budget, BudgetSpentError
budget = Budget(sys.argv[1], float(sys.argv[2]))
print(flush=True)
sys.stdin.readline()
try:
    while True:
        budget.charge(0.01, "count", "one row")
        print("released", flush=True)
except BudgetSpentError:
    pass
"""


def spenders(path, epsilon, count):
    command = [sys.executable, "-c", SPENDER, path, str(epsilon)]
    processes = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(count)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    return processes


def test_decimal_charges_add_up_exactly_and_a_refusal_costs_nothing(tmp_path):
    budget = Budget(tmp_path / "budget", 0.3)
    assert [budget.charge(0.1, "count", "one row") for _ in range(2)] == [0.2, 0.1]
    with pytest.raises(BudgetSpentError, match=r"has ε = 0\.1 left, and this needs 0\.100001"):
        budget.charge(0.100001, "sum", "one row")
    assert Budget(tmp_path / "budget", 0.3).charge(0.1, "mean", "one row") == 0
    assert [charge.release for charge in budget.charges()] == ["count", "count", "mean"]


def test_the_total_and_the_neighbours_are_fixed_by_the_first_charge(tmp_path):
    Budget(tmp_path / "budget", 1).charge(0.5, "count", "one row")
    with pytest.raises(InputError, match="began with ε = 1"):
        Budget(tmp_path / "budget", 2).charge(0.1, "count", "one row")
    with pytest.raises(InputError, match="cannot add ε for two rows"):
        Budget(tmp_path / "budget", 1).charge(0.1, "count", "two rows")
    with pytest.raises(InputError, match="greater"):
        Budget(tmp_path / "budget", 1).charge(-1, "a refund", "one row")


def test_a_damaged_ledger_refuses_and_is_left_as_it_is(tmp_path):
    (tmp_path / "budget").write_text("not a ledger" * 100)
    with pytest.raises(InputError, match="cannot be used"):
        Budget(tmp_path / "budget", 1).charge(0.1, "count", "one row")
    assert (tmp_path / "budget").read_text() == "not a ledger" * 100


def test_processes_at_once_get_exactly_the_budget_between_them(tmp_path):
    processes = spenders(tmp_path / "budget", 1, 3)
    assert sum(process.communicate()[0].count("released") for process in processes) == 100
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_whatever_was_released_before_a_kill_has_been_charged(tmp_path):
    released = 0
    for kills in range(1, 6):
        (process,) = spenders(tmp_path / "budget", 1000, 1)
        released += process.stdout.readline().count("released")
        time.sleep(0.007 * kills)
        process.send_signal(signal.SIGKILL)
        released += process.stdout.read().count("released")
        process.communicate()
        budget = Budget(tmp_path / "budget", 1000)
        assert kills <= released <= len(budget.charges()) <= released + kills
        assert budget.left == pytest.approx(1000 - 0.01 * len(budget.charges()), abs=1e-9)


def test_the_charge_is_on_disk_before_any_noise_is_drawn(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(noise, "laplace", lambda totals, scale: seen.append(Budget(tmp_path / "b", 1).left) or totals)
    curator = Curator({"x": [1]}, {"x": {"bounds": [0, 1]}}, Budget(tmp_path / "b", 1))
    curator.count(epsilon=0.75)
    with pytest.raises(BudgetSpentError):
        curator.count(epsilon=0.75)
    assert seen == [0.25]
