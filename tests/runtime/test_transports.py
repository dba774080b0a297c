import socket

import pytest
from staging import rows, simulate

import naisho
from naisho.errors import InputError


@pytest.mark.parametrize("protocol", ["oblivious-roulette", "oblivious-race", "exponential-weights", "exp3"])
def test_one_seed_gives_identical_journals_over_grpc_and_memory(tmp_path, protocol):
    def journals(transport, seed):
        overrides = {"protocol": protocol, "rounds": 20, "key_bits": 512, "insecure": True}
        path = naisho.run("stocks", tmp_path / f"{transport}{seed}", overrides, transport=transport, seed=seed).path
        return {host.name: (host / "journal").read_bytes() for host in (path / "parties").iterdir()}

    in_memory = journals("memory", 5)
    assert len(in_memory) == 10
    assert journals("grpc", 5) == in_memory
    assert journals("memory", 6)["learner"][-2000:] != in_memory["learner"][-2000:]


def test_a_thousand_parties_on_two_hosts(theirs):
    result = simulate(theirs("CROWD", 3, members=999), transport="grpc", hosts=2)
    assert [len(names) for names in result.plan.hosts.values()] == [0, 500, 500]
    total = sum(10 * member + number for member in range(999) for number in (1, 2, 3))
    assert [row["value"] for row in rows(result.path / "outputs.csv")] == [str(total)] * 999
    assert len(naisho.replay(result.path).parties) == 1000


def test_a_message_larger_than_grpc_allows_arrives(theirs):
    result = simulate(theirs("FAULTY", 3, fault="large"), transport="grpc")
    assert result.outputs["head"] == {1: 0, 2: 9 << 20, 3: 0}


def test_a_proxy_in_the_environment_is_ignored(theirs, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert simulate(theirs("SUM"), transport="grpc", patience=10).summary["status"] == "complete"


def test_roles_that_must_not_collude_cannot_share_a_host(theirs):
    with pytest.raises(InputError, match="bank may not host both head and member"):
        naisho.check(theirs("SUM"), {"hosts": {"bank": ["head", "m1"]}})
