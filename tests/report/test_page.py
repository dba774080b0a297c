"""Reports as a browser shows them: complete, offline, with users' text as text, and no secret of a deployment."""

import json
import os
import re
import shutil
import stat
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from consortium import Consortium
from playwright.sync_api import sync_playwright
from staging import advice_scenario, command, rows, scenario, simulate

import naisho
from naisho.errors import InputError, VerificationError
from naisho.findings import Chart, Findings, Grid, Series
from naisho.runner import deployment
from naisho.runner.scenario import read_scenario
from naisho.runtime.folder import Folder
from naisho.runtime.host import Host
from naisho.runtime.transports.memory import run_in_memory

HOSTILE = "</script><img src=x onerror=alert(1)>$\\frac$ {{7*7}} 内緒"
RINGS = """
from naisho.runtime import Cast, Model, Protocol, Role, Score
class Params(Model):
    size: int
    scores: bool = False
async def setup(me, params):
    return len((await me.input())["links"])
async def play(me, params, degree):
    await me.output(degree / 10 if params.scores else me.name[0])
def cast(request):
    size = request.params.size
    links = {f"{c}{i}": {f"{c}{(i + step) % size}": 1 for step in (1, 2, 5)} for c in "ab" for i in range(size)}
    links["a0"]["b0"] = 1
    return Cast(dict.fromkeys(links, "node"), request.params, {n: {0: {"links": out}} for n, out in links.items()})
PROTOCOL = Protocol(
    summary="Two rings", version=1, roles={"node": Role(play, setup)}, schema=[], data=Model, params=Params,
    settings=Params, cast=cast, disclosures=lambda settings: [], twin=lambda *_: {},
)
"""


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a report with no network. It must ask for nothing else, and log no error."""
    context, troubles = browser.new_context(offline=True), []

    def opened(path):
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert not troubles


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    columns = {"ann": [0, 1] * 20, HOSTILE: [1] * 40, "outcome": [1, 1, 0, 1] * 10}
    return simulate(advice_scenario(tmp_path_factory.mktemp("lesson"), columns))


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def grid(page, title):
    lines = page.locator("figure", has=page.get_by_text(title, exact=True)).first.locator("tbody tr").all()
    return [line.locator("td").all_text_contents() for line in lines]


def test_a_simulation_has_every_part_and_the_runs_own_figures(lesson, show):
    path = naisho.write_report(lesson.path)
    page = show(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert {"Regret", "Step by step", "Traffic", "Time", "Who learns what", "Parties"} <= {
        *page.locator("nav a").all_inner_texts()
    }
    tiles = dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))
    assert (float(tiles["regret"]), tiles["messages"]) == (lesson.result["regret"], f"{lesson.summary['messages']:,}")
    traffic = {(r["sender"], r["receiver"], f"{int(r['bytes']):,}") for r in rows(lesson.path / "traffic.csv")}
    assert {(sender, receiver, size) for sender, receiver, _, size, _ in grid(page, "By link")} == traffic
    assert sum(int(row[2].replace(",", "")) for row in grid(page, "By type")) == lesson.summary["bytes"]
    assert [row[2] for row in grid(page, "After the last round")] == ["7.45", "7.45", "19.52"]
    assert len(grid(page, "Computing in a round, by party")) == 4


def test_stepping_through_a_round_and_on_to_the_next(lesson, show):
    page, told = show(naisho.write_report(lesson.path)), []
    while page.input_value("#round") == "round 1":
        assert page.locator("#diagram g.now").count() == 1
        told.append(page.inner_text("#detail"))
        page.keyboard.press("ArrowRight")
    assert "ann reads its input: 0" in told and f"learner outputs prediction: {lesson.outputs['learner'][1]}" in told
    assert any("it reads: unlocks 2 shuffled answers" in step and "To learner it reads:" in step for step in told)
    page.click("#back")
    assert page.inner_text("#detail") == told[-1]
    page.select_option("#round", "round 40")
    page.fill("#search", "ONERROR")
    page.click("#roster tbody tr")
    assert page.inner_text("#party figcaption") == HOSTILE and "What it saw in round 40" in page.inner_text("#party")
    assert page.locator("img").count() == 0


def test_the_diagram_holds_each_message_once_and_none_arrives_before_it_left(lesson, tmp_path):
    shown = data_of(naisho.write_report(lesson.path, tmp_path / "chosen.html", rounds=[3, 35]))["rounds"]["shown"]
    assert [each["number"] for each in shown] == [3, 35]
    for each in shown:
        under_way, sent = Counter(), 0
        for party, _, effect, peer, kind, size, content in each["steps"]:
            under_way[party, peer, kind, size] += effect == "sent"
            under_way[peer, party, kind, size] -= effect == "received"
            sent += effect == "sent"
            assert min(under_way.values()) == 0 and (content or effect == "silent")
        assert sent == int(rows(lesson.path / "rounds.csv")[each["number"] - 1]["messages"]) and not under_way.total()


def test_a_deployment_shows_what_is_public_and_is_the_same_with_the_hosts_folders_gone(tmp_path, show):
    with Consortium(tmp_path, "classroom", {"params.reveal": {"to": "everyone", "every": 5}}) as group:
        group.in_memory()
    beside = naisho.write_report(tmp_path)
    public = shutil.copytree(group / "runner" / "public", tmp_path / "elsewhere")
    assert beside.read_bytes() == naisho.write_report(public).read_bytes()
    assert data_of(beside)["rounds"] is None and not any(row[3] or row[4] for row in data_of(beside)["parties"]["rows"])
    text = show(beside).inner_text("main")
    assert "Regret against its bound" in text and "not public" in text
    assert not re.search("Step by step|By link|Information models", text)
    with pytest.raises(InputError, match="public files"):
        naisho.write_report(tmp_path, rounds=[1])


@pytest.mark.parametrize("scores", [False, True])
def test_a_graph_is_drawn_by_result_with_linked_nodes_together(tmp_path, show, scores):
    path = scenario(tmp_path, "rings.py", params={"size": 40, "scores": scores})
    (path.parent / "rings.py").write_text(RINGS)
    report = naisho.write_report(simulate(path).path, parties=["b33"])
    data, page = data_of(report), show(report)
    graph, box = data["graph"], page.locator("canvas").bounding_box()
    assert "b33" in data["rounds"]["lanes"] and len(graph["edges"]) == 2 * 241
    places = [complex(*place) for place in zip(graph["x"], graph["y"], strict=True)]
    middles = [sum(places[:40]) / 40, sum(places[40:]) / 40]
    assert all(abs(p - middles[at // 40]) < abs(p - middles[1 - at // 40]) for at, p in enumerate(places) if at % 40)
    if scores:
        assert graph["sizes"][:2] == [1, pytest.approx(0.75**0.5, abs=0.001)]
    else:
        assert page.locator(".legend li").all_inner_texts() == ["a (40)", "b (40)"]
    x, y = (50 + graph["x"][47] * 2140, 50 + graph["y"][47] * 1140)
    page.click("canvas", position={"x": x * box["width"] / 2240, "y": y * box["width"] / 2240})
    assert page.inner_text("#party figcaption") == "b7"


def test_a_deployed_graph_shows_neither_links_nor_traffic(tmp_path, show):
    deployment.deploy("infection", tmp_path, {"key_bits": 512, "insecure": True, "params.iterations": 2})
    with ExitStack() as opened:
        folders = (tmp_path / "parties").iterdir()
        run_in_memory(
            {f.name: opened.enter_context(closing(Host(Folder(f), durable=False))) for f in folders}, lambda: None
        )
    path = naisho.write_report(tmp_path)
    assert data_of(path)["graph"] is None and not any(row[3] or row[4] for row in data_of(path)["parties"]["rows"])
    assert (
        not re.search("Messages by round|error rate", text := show(path).inner_text("main")) and "only totals" in text
    )


def test_a_strangers_protocol_is_reported_as_stored_and_not_run(tmp_path):
    path = scenario(tmp_path, "rings.py", params={"size": 6})
    (path.parent / "rings.py").write_text(
        RINGS.replace("twin=", "score=lambda *_: Score({'girth': 3}), twin=")
        + f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    )
    result = simulate(path)
    (tmp_path / "ran").unlink()
    assert command("report", result.path, env=os.environ | {"XDG_STATE_HOME": str(tmp_path)}).returncode == 0
    text = (result.path / "report.html").read_text()
    assert "naisho trust" in text and "<dt>girth</dt><dd>3</dd>" in text and not (tmp_path / "ran").exists()


def test_findings_are_drawn_with_their_bands_and_text_stays_text(tmp_path, show):
    numbers = list(range(1, 100_001))
    lines = [
        Series(name=HOSTILE, x=[1, 2], y=[1, 2], low=[0, 1], high=[2, 3]),
        Series(name="_long", x=numbers, y=numbers),
    ]
    Findings(
        title=HOSTILE,
        figures={HOSTILE: HOSTILE},
        grids=[Grid(title="Rows", header=[HOSTILE, "share"], rows=[[HOSTILE, 0.25], [None, True]])],
        charts=[Chart(title=HOSTILE, x_label=HOSTILE, y_label="y", series=lines, log_x=True)],
        notes=[HOSTILE],
    ).save(tmp_path)
    path = naisho.write_report(tmp_path, plots=tmp_path / "plots")
    page = show(path)
    assert page.inner_text("h1") == HOSTILE and page.locator("img, script").count() == 0
    assert {HOSTILE, "_long"} <= {text.strip() for text in page.locator("svg text").all_text_contents()}
    assert grid(page, "Rows") == [[HOSTILE, "25.0%"], ["", "yes"]]
    assert page.locator('svg [id*="PolyCollection"]').count() == 1 and path.stat().st_size < 100_000
    assert sorted(file.suffix for file in (tmp_path / "plots").iterdir()) == [".png", ".svg"]


def test_an_unfinished_run_is_reported_as_such(tmp_path):
    def interrupt(done, total):
        if done > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        overrides = {"protocol": "exp3", "rounds": 5000}
        naisho.run("synthetic", tmp_path, overrides, transport="memory", progress=interrupt)
    assert "has not finished" in naisho.write_report(tmp_path).read_text()


def test_bad_input_is_named_and_nothing_is_overwritten(lesson, tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    for arguments, cause in [
        ({"out": tmp_path / "mine.html"}, "is not a report"),
        ({"rounds": [42]}, "there is no round 42"),
        ({"parties": ["anne"]}, 'did you mean "ann"'),
        ({"folder": tmp_path}, "neither a run nor"),
    ]:
        with pytest.raises(InputError, match=cause):
            naisho.write_report(**{"folder": lesson.path} | arguments)
    assert (tmp_path / "mine.html").read_text() == "mine"
    (tmp_path / "transcript.jsonl").write_text(
        (lesson.path / "transcript.jsonl").read_text().replace('"bytes":', '"bytes":1')
    )
    with pytest.raises(VerificationError, match="record 1"):
        naisho.write_report(tmp_path)


@pytest.mark.parametrize("name", ["axy", "dp-service", "forecast", "infection", "threshold-key"])
def test_each_family_of_protocols_has_a_page_that_works(tmp_path, show, name):
    rounds = {"rounds": 3} if isinstance(read_scenario(name)[0].rounds, int) else {}
    result = naisho.run(name, tmp_path, {"key_bits": 512, "insecure": True} | rounds, transport="memory", seed=1)
    page = show(naisho.write_report(result.path))
    page.click("#forward")
    assert page.inner_text("#detail") and page.locator("#roster tbody tr").count() == min(100, len(result.plan.parties))
    assert page.locator("canvas").count() == ("node" in result.plan.roles)
