import pytest
from staging import advice_scenario, command, simulate

import naisho
from naisho.errors import InputError, VerificationError
from naisho.runner.walkthrough import walk_through


@pytest.fixture
def run(tmp_path):
    return simulate(advice_scenario(tmp_path, {"a": [0, 1] * 20, "b": [1] * 40, "outcome": [0] * 40})).path


def test_a_pruned_run_keeps_its_results_and_says_what_it_cannot_check(run):
    journals = list(run.glob("parties/*/journal"))
    before, outputs = sum(path.stat().st_size for path in journals), (run / "outputs.csv").read_text()
    assert command("prune", run).stdout.startswith("Freed")
    assert sum(path.stat().st_size for path in journals) < before / 2
    assert naisho.prune(run) == 0
    verdict = naisho.replay(run)
    assert len(verdict.parties) == 4 and "the rounds before 41" in verdict.unchecked[0]
    assert walk_through(run, 41)[0]["learner"]
    with pytest.raises(InputError, match="has been pruned"):
        walk_through(run, 40)
    with pytest.raises(InputError, match="has been pruned"):
        naisho.resume(run)
    assert (run / "outputs.csv").read_text() == outputs


@pytest.mark.parametrize("from_end", [40, 400, 700])
def test_damage_to_a_pruned_journal_is_found(run, from_end):
    naisho.prune(run)
    content = bytearray((path := run / "parties" / "learner" / "journal").read_bytes())
    content[-from_end] ^= 1
    path.write_bytes(content)
    with pytest.raises(VerificationError):
        naisho.replay(run)


def test_an_unfinished_simulation_is_not_pruned(run):
    (run / "outputs.csv").unlink()
    with pytest.raises(InputError, match="finish it first"):
        naisho.prune(run)


def test_a_journal_is_kept_while_it_is_the_only_copy_of_a_result(run):
    (run / "parties" / "learner" / "output.csv").write_text("round\n")
    journal = (run / "parties" / "learner" / "journal").read_bytes()
    with pytest.raises(InputError, match="has lost rows"):
        naisho.prune(run)
    assert (run / "parties" / "learner" / "journal").read_bytes() == journal
