"""Real containers and separate network addresses. `make test-machines` runs these, as root."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import networkx as nx
import pytest
from consortium import Consortium
from staging import command, rows, wait_until

import naisho

pytestmark = pytest.mark.machines
PROJECT = Path(__file__).parents[2]
NOT_EXPERTS = ("runner", "learner")
STAND_IN = "naisho-test-base"


def shell(*arguments, **options):
    finished = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, timeout=900, **options)
    assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-3000:]
    return finished.stdout


def succeeds(*arguments):
    return shutil.which(arguments[0]) and subprocess.run(arguments, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def compose():
    if not succeeds("docker", "info"):
        pytest.skip("there is no Docker engine")
    return ["docker", "compose"] if succeeds("docker", "compose", "version") else ["docker-compose"]


@pytest.fixture(scope="module")
def base(compose, tmp_path_factory):
    """Debian with Python, built here in place of the official image, with the wheels to install at hand."""
    pins = PROJECT / "constraints.txt"
    tag = f"{STAND_IN}:{uuid.uuid5(uuid.NAMESPACE_OID, pins.read_text()).hex[:12]}"
    if not succeeds("docker", "image", "inspect", tag):
        root = tmp_path_factory.mktemp("base")
        shell("debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", root)
        wheels = ["download", "-q", "--only-binary=:all:", "--python-version=3.11", "-d", root / "wheels", "-c", pins]
        shell(sys.executable, "-m", "pip", *wheels, "hatchling", PROJECT)
        root.chmod(0o755)
        settings = "ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels PATH=/usr/sbin:/usr/bin"
        shell("sh", "-c", f'tar -C "$0" -c . | docker import -c "{settings}" - {tag}', root)
        shutil.rmtree(root)
    return tag


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose") / f"naisho-{uuid.uuid4().hex[:8]}"
    for name in shell("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=PROJECT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, folder / name, follow_symlinks=False)
    return folder


def up(compose, folder, **environment):
    """Returns Docker's account of each container, once all have exited."""
    options = {"cwd": folder, "env": os.environ | environment}
    try:
        # Compose 1 does not know `pull_policy: build`, and would use an image left by older code.
        shell(*compose, "up", *(["--build"] if compose == ["docker-compose"] else []), **options)
        return json.loads(shell("docker", "inspect", *shell(*compose, "ps", "-aq", **options).split()))
    finally:
        shell(*compose, "down", "-v", **options)


@pytest.fixture(scope="module")
def stocks(compose, base, clone):
    return up(compose, clone, NAISHO_BASE=base)


def test_compose_up_runs_the_stock_scenario(stocks, clone):
    containers = {c["Config"]["Labels"]["com.docker.compose.service"]: c for c in stocks}
    assert [c["State"]["ExitCode"] for c in containers.values()] == [0] * 12
    for name in containers.keys() - {"prepare", "collect"}:
        assert containers[name]["Config"]["User"] == "10001:10001"
        assert [mount["Name"] for mount in containers[name]["Mounts"]] == [f"{clone.name}_{name}"]
    [run] = (clone / "runs").glob("stocks-*")
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["status"], summary["rounds"], summary["key_bits"]) == ("complete", 150, 2048)
    totals = [
        float(rows(f / "output.csv")[0]["value"]) for f in (run / "parties").iterdir() if f.name not in NOT_EXPERTS
    ]
    assert summary["result"]["regret"] == summary["result"]["learner_loss"] - min(totals)
    assert len(naisho.replay(run).parties) == 10
    search = "grep -rlIE '^-----BEGIN .*PRIVATE KEY' /opt /party /slots || true"
    assert shell("docker", "run", "--rm", "--network=none", "naisho", "sh", "-c", search) == ""


def test_one_variable_chooses_another_scenario(stocks, compose, base, clone):
    containers = up(compose, clone, NAISHO_BASE=base, NAISHO_SCENARIO="scenarios/classroom.toml rounds=4")
    assert {c["State"]["ExitCode"] for c in containers} == {0}
    [run] = (clone / "runs").glob("classroom-*")
    assert json.loads((run / "summary.json").read_text())["rounds"] == 4


def test_a_graph_and_its_trustees_run_in_containers(stocks, compose, base, clone):
    containers = up(compose, clone, NAISHO_BASE=base, NAISHO_SCENARIO="karate-pagerank hosts=3")
    assert {c["State"]["ExitCode"] for c in containers} == {0}
    [run] = (clone / "runs").glob("karate-pagerank-*")
    found = {row["party"]: float(row["value"]) for f in run.glob("parties/host-*/output.csv") for row in rows(f)}
    expected = nx.pagerank(nx.karate_club_graph(), tol=1e-14)
    assert sum(abs(found[str(node)] - score) for node, score in expected.items()) < 1e-6


def test_the_compose_file_that_deploy_writes(stocks, compose, tmp_path):
    out = tmp_path / f"naisho-{uuid.uuid4().hex[:8]}"
    assert command("deploy", "axy", "--out", out).returncode == 0
    assert [c["State"]["ExitCode"] for c in up(compose, out)] == [0, 0, 0]
    assert naisho.replay(out).parties == ["alice", "bob"]


@pytest.fixture
def network():
    """A namespace for each of five hosts, joined by a bridge in a sixth. The machine's own network is untouched."""
    if os.getuid() or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    hub, *spaces = names = [f"naisho-{uuid.uuid4().hex[:8]}" for _ in range(6)]
    try:
        for name in names:
            shell("ip", "netns", "add", name)
        shell("ip", "-n", hub, "link", "add", "name", "hub", "up", "type", "bridge")
        for at, space in enumerate(spaces):
            shell(
                "ip",
                "-n",
                hub,
                "link",
                "add",
                f"port{at}",
                "up",
                "master",
                "hub",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                space,
            )
            shell("ip", "-n", space, "address", "add", f"10.77.0.{at + 1}/24", "dev", "eth0")
            for device in ("eth0", "lo"):
                shell("ip", "-n", space, "link", "set", device, "up")
        yield hub, spaces
    finally:
        for name in names:
            succeeds("ip", "netns", "delete", name)


def test_separate_addresses_with_delay_and_a_partition(network, tmp_path):
    hub, spaces = network
    hosts = ["runner", "learner", "optimist", "barometer", "almanac"]
    addresses = {host: f"10.77.0.{at + 1}:7000" for at, host in enumerate(hosts)}
    with Consortium(tmp_path, "classroom", {"key_bits": 2048}, addresses=addresses) as group:
        for host, space in zip(hosts, spaces, strict=True):
            inside = ["ip", "netns", "exec", space]
            gateway = subprocess.Popen([*inside, sys.executable, Path(__file__).with_name("slow_gateway.py"), "0.04"])
            group.callback(gateway.wait)
            group.callback(gateway.kill)
            group.start(host, prefix=inside, options=["--listen", "127.0.0.1:7001"])
        wait_until(lambda: len(group.outputs("learner")) >= 3)
        # Off the bridge, the mixer's packets vanish without an error, as in a real partition.
        shell("ip", "-n", hub, "link", "set", "port2", "nomaster")
        wait_until(lambda: "optimist" in naisho.status(group / "learner").unreachable)
        stalled = len(group.outputs("learner"))
        time.sleep(2)
        assert len(group.outputs("learner")) == stalled < 10
        shell("ip", "-n", hub, "link", "set", "port2", "master", "hub")
        group.finish()
    assert len(naisho.replay(tmp_path).parties) == 5
