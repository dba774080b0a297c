"""The code in the docs runs, and their links lead somewhere."""

import re
import sys

import pytest
from manual import PROJECT, blocks, run

PAGES = [PROJECT / "README.md", PROJECT / "examples" / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


@pytest.mark.parametrize("code", [*blocks("README.md", "python"), *blocks("docs/paillier.md", "python")], ids=len)
def test_python_examples(tmp_path, code):
    run(tmp_path, sys.executable, "-c", code)


def test_the_commands_on_the_first_page(tmp_path):
    run(tmp_path, "sh", "-ec", blocks("README.md", "sh")[1])


def test_the_protocol_of_the_tutorial(tmp_path):
    page = "docs/writing-a-protocol.md"
    for language, ending in {"proto": "proto", "python": "py", "toml": "toml"}.items():
        (tmp_path / f"adding.{ending}").write_text(*blocks(page, language))
    assert sum(len(path.read_text().splitlines()) for path in tmp_path.iterdir()) < 60
    run(tmp_path, "sh", "-ec", *blocks(page, "sh"))


@pytest.mark.parametrize("page", ["docs/reports.md", "docs/sweeps.md", "examples/README.md"])
def test_reports_sweeps_and_examples(tmp_path, page):
    run(tmp_path, "sh", "-ec", *blocks(page, "sh"))
    for code in blocks(page, "python"):
        run(tmp_path, sys.executable, "-c", code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(errors="replace"), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
