import os
import shutil
import sys
from pathlib import Path

import pytest
from grpc_tools import protoc
from hypothesis import settings
from staging import scenario

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """Keeps the list of trusted code out of the user's home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def public_data():
    """Public data sets that cannot be redistributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def outside(tmp_path_factory):
    """Makes the protocols of tests/outside importable, from a folder outside the project."""
    folder, tests = tmp_path_factory.mktemp("theirs"), Path(__file__).parent
    shutil.copy(tests / "outside" / "theirs.py", folder)
    includes = [f"-I{tests / 'outside'}", f"-I{tests.parent / 'proto'}"]
    assert protoc.main(["protoc", *includes, f"--python_out={folder}", "theirs.proto"]) == 0
    sys.path.append(str(folder))
    yield folder
    sys.path.remove(str(folder))


@pytest.fixture
def theirs(outside, tmp_path):
    """Writes a scenario for one of those protocols."""
    return lambda name, rounds=1, **params: scenario(tmp_path, f"theirs:{name}", rounds=rounds, params=params)
