"""The release commands work as their manual says, and overwrite nothing."""

import subprocess
import sys

import pytest
from manual import blocks, run

from naisho.findings import Findings
from naisho.privacy.release import write_examples

PATIENTS = ["examples/patients.csv", "--quasi", "age,sex", "--quasi", "Postcode, job", "--sensitive", "diagnosis"]


def naisho(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "naisho", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("page", "folder"), [("anonymisation", "findings"), ("audits", "friends-audit")])
def test_the_manual(tmp_path, page, folder):
    run(tmp_path, "sh", "-ec", "".join(blocks(f"docs/{page}.md", "sh")))
    run(tmp_path, sys.executable, "-c", "".join(blocks(f"docs/{page}.md", "python")))
    assert Findings.load(tmp_path / folder).charts
    assert (tmp_path / folder).stat().st_mode & 0o077 == 0


def test_the_audit_fails_a_table_until_it_is_anonymised(tmp_path):
    write_examples(tmp_path / "examples")
    failed = naisho(tmp_path, "audit", "table", *PATIENTS, "--k", "5")
    assert failed.returncode == 1 and "Not met: k is 1, not 5" in failed.stdout
    assert naisho(tmp_path, "anonymize", *PATIENTS, "--k", "5", "--drop-others", "--out", "o.csv").returncode == 0
    assert naisho(tmp_path, "audit", "table", "o.csv", *PATIENTS[1:], "--k", "5").returncode == 0
    assert "P0001" not in (tmp_path / "o.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["anonymize", *PATIENTS, "--k", "5", "--out", "o.csv"], "columns with no role: patient"),
        (["anonymize", *PATIENTS, "--k", "5", "--drop-others", "--out", PATIENTS[0]], "exists already"),
        (["anonymize", *PATIENTS, "--k", "5", "--out", "r/o.csv", "--report", "r"], "different folders"),
        (["audit", "graph", "examples/friends.csv", "--out", "examples"], "exists already"),
        (["audit", "graph", "examples/friends.csv", "--k-degree", "5,x"], '"x" is not a whole number'),
        (["audit", "recommender", "examples/friends.csv"], "say with --user"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tmp_path, arguments, message):
    paths = write_examples(tmp_path / "examples")
    before = [path.read_bytes() for path in paths]
    refused = naisho(tmp_path, *arguments)
    assert refused.returncode == 2 and message in refused.stderr and refused.stderr.count("\n") == 1
    assert [path.read_bytes() for path in paths] == before and len(list(tmp_path.iterdir())) == 1
