import pytest
from manual import blocks, run


@pytest.mark.parametrize("page", ["docs/statistics.md", "docs/graphs.md"])
def test_the_commands_of_a_page(tmp_path, page):
    run(tmp_path, "sh", "-ec", *blocks(page, "sh"))
