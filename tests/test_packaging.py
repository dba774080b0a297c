"""What pip installs, from a wheel or from git, runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from manual import PROJECT


def call(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git would keep, as they are now."""
    copy = tmp_path_factory.mktemp("repository")
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a git checkout")
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=PROJECT).split("\0")[:-1]:
        if os.path.lexists(PROJECT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, copy / name, follow_symlinks=False)
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Test", cwd=copy)
    return copy


@pytest.mark.parametrize(
    ("source", "fresh"), [("wheel", False), ("git", False), pytest.param("wheel", True, marks=pytest.mark.machines)]
)
def test_an_installed_copy_runs_the_demo(repository, tmp_path, source, fresh):
    """A fresh environment installs the declared dependencies. The others borrow this one's, to be quick."""
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, naisho = (tmp_path / "env" / "bin" / name for name in ("python", "naisho"))
    pip, wanted = [sys.executable, "-m", "pip", "--python", python], f"git+{repository.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "-w", tmp_path, repository)
        [wanted] = tmp_path.glob("*.whl")
    call(*pip, "install", *(["-c", PROJECT / "constraints.txt"] if fresh else ["--no-deps"]), "--no-compile", wanted)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    if not fresh:
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-c", "import naisho; print(naisho.__file__)", cwd=tmp_path).startswith(str(packages))

    short = [] if fresh else ["--set", "rounds=3"]
    assert "regret bound" in call(naisho, "run", "stocks", "--out", "demo", *short, cwd=tmp_path)
    if source == "wheel":
        example = shutil.copytree(PROJECT / "examples" / "link-prediction", tmp_path / "example")
        call(
            naisho, "sweep", example / "scenario.toml", "--mode", "twin", "--seeds", "2", "--out", "swept", cwd=tmp_path
        )
        assert "neighbours" in (tmp_path / "swept" / "report.html").read_text()


def test_help_imports_nothing_heavy():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "naisho", "--help"], capture_output=True, text=True
    )
    names = {line.rpartition("|")[2].strip() for line in imported.stderr.splitlines()}
    assert "typer" in names and "sweep" in imported.stdout
    assert not names & {"grpc", "matplotlib", "numpy", "pydantic", "scipy", "jinja2"}
