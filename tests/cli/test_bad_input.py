"""Bad input gets one clear line and a non-zero exit, before any party starts."""

import socket
import sys

import pytest

from naisho.cli import main

TABLE = "momentum,trend,outcome\n0,1,1\n1,1,0\n"


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def refuse(*arguments, table=TABLE):
        (tmp_path / "advice.csv").write_text(table)
        (tmp_path / "s.toml").write_text('protocol = "oblivious-roulette"\n[data]\ntable = "advice.csv"\n')
        before = sorted(tmp_path.rglob("*"))
        monkeypatch.setattr(sys, "argv", ["naisho", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code, printed.out, printed.err.count("\n")) == (2, "", 1)
        assert sorted(tmp_path.rglob("*")) == before
        return printed.err

    return refuse


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("round=3", 'unknown key "round"; did you mean "rounds"?'),
        ("data.tabel=x", 'unknown key "data.tabel"; did you mean "table"?'),
        ("params.live.quorom=2", 'unknown key "params.live.quorom"; did you mean "quorum"?'),
        ("protocol=oblivious-rulette", 'did you mean "oblivious-roulette"?'),
        ("protocol=nowhere:THING", "cannot be loaded"),
        ("params.loss=hinge", "params.loss = 'hinge': should be 'zero-one', 'absolute' or 'squared'"),
        ("params.range=[0, 5]", "params.range is for"),
        ("data.table=none.csv", "none.csv: there is no such file"),
        ("data.outcome=outcom", 'advice.csv has no column "outcom"; did you mean "outcome"?'),
        ('data.experts=["trend", "trend"]', '"trend" is the name of two parties'),
        ("data.prices=advice.csv", "only one of"),
        ("rounds=3", "rounds is 3 and the data has 2"),
        ("rounds=0", "rounds = 0: should be greater than or equal to 1"),
        ("key_bits=1024", "key_bits below 2048 needs insecure = true"),
        ("key_bits=1000000", "less than or equal to 16384"),
        ('hosts.bank=["nobody"]', '"nobody", which is no party'),
        ("rounds", "--set takes KEY=VALUE"),
    ],
)
@pytest.mark.parametrize("verb", ["run", "check"])
def test_a_bad_scenario(refusal, verb, assignment, message):
    assert message in refusal(verb, "s.toml", "--set", assignment)


@pytest.mark.parametrize(
    ("table", "loss", "message"),
    [
        ("", "zero-one", "advice.csv is empty"),
        ("a,outcome\n", "zero-one", "advice.csv has a header and no rows"),
        ("outcome\n1\n", "zero-one", "needs a column of advice"),
        (TABLE + "up?,1,1\n", "zero-one", 'advice.csv, row 4, column "momentum": "up?" is not 0 or 1'),
        (TABLE + "1,,1\n", "zero-one", 'row 4, column "trend": an empty cell is not 0 or 1'),
        (TABLE + "1,1.5,1\n", "squared", 'row 4, column "trend": "1.5" is outside the range 0 to 1'),
        (TABLE + "1,nan,1\n", "squared", '"nan" is not a number'),
        ("a,a,outcome\n1,1,1\n", "zero-one", '2 columns called "a"'),
        ("learner,outcome\n1,1\n", "zero-one", '"learner" is the name of two parties'),
    ],
)
def test_a_bad_table(refusal, table, loss, message):
    assert message in refusal("run", "s.toml", "--set", f"params.loss={loss}", table=table)


def test_a_missing_or_malformed_scenario(refusal):
    assert 'did you mean "stocks"?' in refusal("run", "stock")
    assert "advice.csv is not valid TOML" in refusal("run", "advice.csv")
    assert "is not a run" in refusal("replay", ".")
    assert '"grpc" or "memory"' in refusal("run", "s.toml", "--transport", "pigeon")


def test_a_port_in_use(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in refusal("run", "s.toml", "--set", f"port={port}")


def test_an_existing_run_folder_is_left_alone(refusal, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "summary.json").write_text("mine")
    assert "old exists already" in refusal("run", "s.toml", "--out", "old")
    assert (tmp_path / "old" / "summary.json").read_text() == "mine"
