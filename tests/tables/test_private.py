"""In private reading, no row causes an error or changes how another is read."""

import pytest
from openpyxl import Workbook

from naisho.errors import InputError
from naisho.tables import read_private_columns


def read(tmp_path, content, *names):
    (tmp_path / "t.csv").write_bytes(content)
    return read_private_columns(tmp_path / "t.csv", names)


@pytest.mark.parametrize("odd", [b"1;2;3", b"\xff;\xfe", b"x" * 200_000, b"a,b,c,d", b"1;" * 30_000, b'1;"23'], ids=len)
def test_one_row_changes_no_other(tmp_path, odd):
    columns = read(tmp_path, b"Title\nage;Pay\n" + (odd + b"\n") * 3 + b" ;\n\n40 ;1,5;\n", "pay", "age")
    assert [(len(cells), cells[-1]) for cells in columns.values()] == [(4, "1,5"), (4, "40")]


def test_a_header_is_enough_and_a_missing_name_is_given(tmp_path):
    assert read(tmp_path, b"age,pay\n", "pay") == {"pay": []}
    assert read(tmp_path, b"pay\n1,5\n", "pay") == {"pay": ["1,5"]}
    with pytest.raises(InputError, match=r'^t.csv has no header that names "pay"$'):
        read(tmp_path, b"age\n40\n", "age", "pay")


def test_a_sheet(tmp_path):
    book = Workbook()
    for row in (["Title"], ["age", "pay"], [40, None], [], [None, 1.5]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_private_columns(tmp_path / "t.xlsx", ["age", "pay"]) == {"age": ["40", ""], "pay": ["", "1.5"]}


def test_a_stray_quotation_mark_costs_only_its_own_row(tmp_path):
    content = b'note,age\n"two\nlines",1\n"stray,2\nplain,3\n"a, b",4\n"spaced" ,5\n"stray again,6\nlast,7'
    assert read(tmp_path, content, "age") == {"age": ["1", "", "3", "4", "5", "", "7"]}


def test_a_total_is_no_person_unless_it_is_a_category(tmp_path):
    content = b"name,pay\nSum,1\nTotal:,1\nAnn,2\nGrand Total,3\n```\n"
    assert read(tmp_path, content, "pay") == {"pay": ["1", "2"]}
    assert read_private_columns(tmp_path / "t.csv", ["pay"], ["TOTAL"]) == {"pay": ["1", "1", "2"]}
