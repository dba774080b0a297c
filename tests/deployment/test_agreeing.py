"""From cards to a finished run by the commands alone, and what an owner's approval refuses."""

import json
import subprocess
from contextlib import ExitStack

import pytest
from consortium import Consortium
from staging import COMMAND, command, rows, scenario, simulate, wait_until

import naisho
from naisho.errors import InputError
from naisho.runner import agreeing, probing
from naisho.runner.local import reserve_port
from naisho.runtime.folder import Folder
from naisho.runtime.identity import Identity


def test_two_organisations_and_a_runner_with_their_own_data(tmp_path):
    def naisho_(*arguments, **more):
        finished = command(*arguments, cwd=tmp_path, **more)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    hosts = ("bob", "runner", "alice")
    (tmp_path / "dot.toml").write_text('protocol = "axy"\ndata.length = 2\nparams.dot = true\n')
    with ExitStack() as held:
        for host in hosts:
            naisho_("identity", host, "--host", host, "--address", f"127.0.0.1:{reserve_port(held, 0)}")
        naisho_("propose", "dot.toml", *(f"{host}/card.json" for host in hosts))
        assert command("approve", "alice", "agreement.json", cwd=tmp_path, input="n\n").returncode == 1
        assert "has approved no scenario" in command("party", "alice", cwd=tmp_path).stderr
        for host in hosts:
            assert "Who learns what" in naisho_("approve", host, "agreement.json", input="y\n")
        assert "nothing is listening there" in command("probe", "alice", cwd=tmp_path).stdout

        def at_once(*arguments):
            started = [subprocess.Popen([*COMMAND, arguments[0], h, *arguments[1:]], cwd=tmp_path) for h in hosts]
            for process in started:
                held.callback(process.kill)
            return started

        assert [process.wait(60) for process in at_once("probe", "--wait", "30")] == [0, 0, 0]
        assert "Stored" in naisho_("submit", "alice", "--round", 1, "[3, -4]")
        assert "Already had" in naisho_("submit", "alice", "--round", 1, "[3, -4]")
        parties = at_once("party")
        wait_until(lambda: "bob waits for its input" in naisho.status(tmp_path / "bob").waiting)
        assert json.loads(naisho_("status", "bob", "--json"))["state"] == "running"
        naisho_("submit", "bob", "--round", 1, '{"a": [10, 1], "y": 100}')
        assert [process.wait(60) for process in parties] == [0, 0, 0]

    first, second = (json.loads(rows(tmp_path / host / "output.csv")[0]["value"]) for host in ("alice", "bob"))
    assert (int(first["shares"][0], 16) + int(second["shares"][0], 16)) % int(first["modulus"], 16) == 126
    assert "finished" in naisho_("status", "alice")
    assert "alice, run again" in naisho_("replay", "alice")
    assert "signatures of its 3 hosts" in naisho_("replay", "runner/public")
    assert "Finished" in naisho_("party", "alice")


@pytest.fixture
def group(tmp_path):
    with Consortium(tmp_path, "classroom", {"patience": 4}) as group:
        yield group


def changed(agreement, **changes):
    return agreement.model_copy(update={"plan": agreement.plan.model_copy(update=changes)})


@pytest.mark.parametrize("changes", [{"key_bits": 256}, {"protocol": "exponential-weights"}, {"run": "another"}])
def test_the_runner_cannot_change_what_was_approved(group, changes):
    (group / "runner" / "agreement.json").write_text(changed(group.agreement, **changes).model_dump_json())
    group.start("runner", "optimist")
    wait_until(lambda: naisho.status(group / "runner").state == "running")
    assert "it holds another scenario, roster or run" in probing.probe(group / "optimist").values()
    assert group.wait(30) == {"runner": 1, "optimist": 1}
    assert "do not hold the same scenario" in group.log("optimist").splitlines()[-1]
    assert naisho.status(group / "optimist").round == 0
    assert b"naisho.v1.pairing.PairingKeys" not in (group / "optimist" / "journal").read_bytes()


def test_what_approval_refuses(group):
    folder, agreement = Folder(group / "optimist"), group.agreement
    with pytest.raises(InputError, match="approved another agreement"):
        agreeing.review(folder, changed(agreement, run="another"), insecure=True)
    (folder / "agreement.json").unlink()
    for proposal, insecure, message in [
        (agreement, False, "512 bits, which are not secure"),
        (changed(agreement, seeded=True), True, "made with --seed"),
        (changed(agreement, version=0), True, "needs version 0"),
        (changed(agreement, settings={}), True, "settings are not those"),
    ]:
        with pytest.raises(InputError, match=message):
            agreeing.review(folder, proposal, insecure)
    agreeing.make_identity(group.root / "new", "optimist", "127.0.0.1:1", 1)
    with pytest.raises(InputError, match="does not hold the card of optimist"):
        agreeing.review(Folder(group.root / "new"), agreement, insecure=True)
    with pytest.raises(InputError, match="almanac has 0 cards"):
        agreeing.propose("classroom", [group / host / "card.json" for host in group.hosts if host != "almanac"])


def test_a_party_refuses_a_seeded_run(tmp_path):
    result = simulate(scenario(tmp_path, "axy", data={"x": 1, "a": 2}))
    refused = command("party", result.path / "parties" / "alice")
    assert (refused.returncode, "made with --seed" in refused.stderr) == (2, True)


def replace_identity(group, host, days):
    """The host makes itself a new identity, and tells nobody."""
    old = group.agreement.roster.by_host[host]
    new, folder = Identity.generate(host, old.address, days), Folder(group / host)
    for name in ("identity.key", "card.json"):
        (folder / name).unlink()
    folder.install(new)
    path = folder / "agreement.json"
    path.write_text(path.read_text().replace(json.dumps(old.certificate), json.dumps(new.card.certificate)))
    return old, new.card


def test_a_certificate_that_was_made_anew_is_named(group):
    old, _ = replace_identity(group, "almanac", 30)
    group.start("almanac")
    wait_until(lambda: naisho.status(group / "almanac").state == "running")
    line = next(line for line in command("probe", group / "learner").stdout.splitlines() if line.startswith("almanac"))
    for part in (old.fingerprint[:16], "valid until 20", "does not show the certificate of its card"):
        assert part in line


def test_an_expired_certificate_is_named(group):
    _, new = replace_identity(group, "almanac", -0.5)
    refused = command("party", group / "almanac").stderr
    assert f"almanac at {new.address} (certificate {new.fingerprint[:16]}, valid until" in refused
    assert "has expired" in refused
