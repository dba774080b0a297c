"""A protocol in the user's own files runs like ours, and someone else's does not run until it is trusted."""

import json
import os
import shutil

import pytest
import yaml
from consortium import Consortium
from staging import command, rows, scenario, simulate

import naisho
from naisho.errors import InputError
from naisho.runner import deployment, planning

PROTO = """syntax = "proto3";
package mine;
import "naisho/v1/paillier.proto";
enum Mood { CALM = 0; GLAD = 1; }
message Inner { naisho.v1.Integer number = 1; }
message Word { Inner inner = 1; Mood mood = 2; }
"""
ROLES = """
import os, pathlib
import mine_pb2
from factor import FACTOR
from naisho.runtime import Cast, Model, Protocol, Role, message

pathlib.Path(os.environ.get("WITNESS", os.devnull)).write_text("it ran")

@message(mine_pb2.Inner)
class Inner:
    number: int

@message(mine_pb2.Word)
class Word:
    inner: Inner
    mood: int

async def speaker(me, settings):
    await me.send("listener", Word(Inner(await me.input() * FACTOR), mine_pb2.GLAD))

async def listener(me, settings):
    word = await me.receive("speaker", Word)
    await me.output(word.inner.number + word.mood)

PROTOCOL = Protocol(
    summary="", version=1, schema=[mine_pb2.DESCRIPTOR], data=Model, disclosures=lambda settings: [],
    roles={"speaker": Role(speaker, accept=lambda settings, value: value), "listener": Role(listener)},
    cast=lambda request: Cast({"speaker": "speaker", "listener": "listener"}, Model(), {"speaker": {1: 7}}),
    twin=lambda settings, history, random: {},
)
"""


def write(path, **files):
    for name, text in files.items():
        (path.parent / name).parent.mkdir(exist_ok=True)
        (path.parent / name).write_text(text)
    return path


@pytest.fixture(autouse=True)
def own_list(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def mine(tmp_path):
    files = {"mine.py": ROLES, "mine.proto": PROTO, "factor.py": "FACTOR = 3", "diary.py": "SECRET = 'swordfish'"}
    return write(scenario(tmp_path, "mine.py"), **files)


@pytest.fixture
def stranger(tmp_path):
    """Runs the command as another user, and says whether the protocol's code ran."""

    def run(*arguments, **more):
        witness = tmp_path / "witness"
        witness.unlink(missing_ok=True)
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path / "stranger"), "WITNESS": str(witness)}
        return command(*arguments, env=environment, **more), witness.exists()

    return run


def test_a_run_carries_what_its_protocol_imports_and_needs_the_files_no_more(mine, tmp_path):
    result = naisho.run(mine, tmp_path / "run")
    assert result.outputs["listener"] == {1: 22}
    assert list(result.plan.code.sources) == ["factor.py", "mine.proto", "mine.py"]
    assert "swordfish" not in (result.path / "transcript.jsonl").read_text()
    shutil.rmtree(mine.parent)
    assert "all 2 parties, run again" in command("replay", result.path).stdout


def test_an_edit_takes_effect_in_the_same_process_and_the_older_run_still_replays(mine):
    first = simulate(mine)
    write(mine, **{"factor.py": "FACTOR = 5", "mine.proto": PROTO.replace("mood = 2", "mood = 3")})
    second = simulate(mine, out="second")
    assert (first.outputs["listener"][1], second.outputs["listener"][1]) == (22, 36)
    assert first.plan.code.digest != second.plan.code.digest
    assert naisho.replay(first.path).parties == naisho.replay(second.path).parties != []


@pytest.mark.parametrize("name", ["kit", "kit.roles:PROTOCOL", "kit/roles.py"])
def test_a_package_beside_the_scenario(tmp_path, name):
    roles = ROLES.replace("import mine_pb2", "from . import mine_pb2").replace("from factor", "from kit.factor")
    files = {"kit/__init__.py": "from .roles import PROTOCOL", "kit/roles.py": roles, "kit/factor.py": "FACTOR = 2"}
    inner = 'syntax = "proto3"; package deep; message Unused { int32 x = 1; }'
    files |= {
        "kit/mine.proto": PROTO + 'import "kit/deep.proto"; message M { deep.Unused u = 1; }',
        "kit/deep.proto": inner,
    }
    assert simulate(write(scenario(tmp_path, name), **files)).outputs["listener"] == {1: 15}


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("mine.proto", PROTO.replace("Inner inner", "Outer inner"), r'mine.proto:6:\d+: "Outer" is not defined'),
        ("mine.py", "def broken(:", "mine.py: .*line 1"),
        ("factor.py", "\nFACTOR = 1 / 0", "factor.py, line 2: ZeroDivisionError"),
        ("mine.py", "", "has no attribute 'PROTOCOL'"),
        ("mine.py", "PROTOCOL = 3", "is not a naisho.runtime.Protocol"),
        ("mine.py", "#" * 2**21, "exceed 1 MiB"),
    ],
    ids=range(6),
)
def test_a_fault_in_the_code_is_named(mine, file, text, cause):
    with pytest.raises(InputError, match=cause):
        naisho.check(write(mine, **{file: text}))


def test_a_run_from_someone_else_is_not_executed_until_it_is_trusted(mine, stranger):
    result = simulate(mine)
    for arguments in (("replay",), ("replay", "--round", 1), ("resume",)):
        finished, ran = stranger(*arguments, result.path)
        assert "naisho trust" in " ".join((finished.stdout + finished.stderr).split()) and not ran
    assert not stranger("status", result.path / "parties" / "speaker")[1]
    assert not stranger("trust", result.path, "--out", mine.parent / "copy")[1]
    assert (mine.parent / "copy" / "mine.py").read_text() == ROLES
    assert stranger("trust", result.path, input="n\n")[0].returncode == 1
    assert stranger("trust", result.path, "--digest", "0" * 32)[0].returncode == 2
    assert not stranger("replay", result.path)[1]
    stranger("trust", result.path, "--digest", result.plan.code.digest[:32])
    finished, ran = stranger("replay", result.path)
    assert "all 2 parties, run again" in finished.stdout and ran


def test_an_owner_is_asked_about_the_code_first_and_again_if_it_changes(mine, stranger, tmp_path):
    with Consortium(tmp_path / "group", mine) as group:
        proposal, folder = tmp_path / "proposal.json", group / "listener"
        shutil.move(folder / "agreement.json", proposal)
        for arguments, answer in ((["--yes"], ""), ([], "n\n")):
            finished, ran = stranger("approve", folder, proposal, "--insecure", *arguments, input=answer)
            assert finished.returncode and not ran
        assert stranger("approve", folder, proposal, "--insecure", input="y\ny\n")[0].returncode == 0
        group.start()
        group.finish()
        assert rows(folder / "output.csv")[0]["value"] == "22"
    altered = json.loads(proposal.read_text())
    altered["plan"]["code"]["sources"]["factor.py"] = "FACTOR = 4"
    (folder / "agreement.json").write_text(json.dumps(altered))
    finished, ran = stranger("party", folder)
    assert "not trusted" in finished.stderr and not ran


def test_a_plan_cannot_name_a_module_to_import_or_a_file_outside_the_copy(mine, stranger, tmp_path):
    with Consortium(tmp_path / "group", mine) as group:
        path = group / "listener" / "agreement.json"
    agreement = json.loads(path.read_text())
    code = agreement["plan"]["code"]
    path.write_text(json.dumps(agreement | {"plan": agreement["plan"] | {"protocol": "mine:PROTOCOL", "code": None}}))
    (mine.parent / "mine.py").write_text("import os; open(os.environ['WITNESS'], 'w')")
    finished, ran = stranger("party", path.parent, cwd=mine.parent)
    assert "there is no protocol" in finished.stderr and not ran
    code["sources"]["../escaped.py"] = ""
    path.write_text(json.dumps(agreement))
    assert stranger("trust", path, "--out", tmp_path / "copy")[0].returncode == 2
    assert not (tmp_path / "escaped.py").exists()


def test_an_installed_module_must_be_the_one_that_was_named(theirs, outside, tmp_path):
    changed = shutil.copytree(outside, tmp_path / "changed")
    (changed / "theirs.py").write_text((outside / "theirs.py").read_text() + "# Changed.\n")
    result = simulate(theirs("CROWD"))
    assert not result.plan.code.sources
    for folder, words in ((outside, "run again"), (changed, "is not the one")):
        shown = command("replay", result.path, env=os.environ | {"PYTHONPATH": str(folder)}).stdout
        assert words in " ".join(shown.split())


def test_containers_are_told_the_digest(mine, tmp_path):
    deployment.deploy(mine, tmp_path / "out")
    digest = planning.draft(mine).plan.code.digest
    services = yaml.safe_load((tmp_path / "out" / "compose.yaml").read_text())["services"]
    assert [service["environment"] for service in services.values()] == [{"NAISHO_TRUST": digest}] * 3
    assert f"value: {digest}" in (tmp_path / "out" / "kubernetes" / "speaker.yaml").read_text()
