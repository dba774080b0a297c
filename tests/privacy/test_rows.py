"""No cell causes an error, or changes how another is read."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naisho.errors import InputError
from naisho.privacy.declaration import Declaration
from naisho.privacy.rows import encode, read_rows

DECLARED = Declaration.parse({"columns": {"pay": {"bounds": [0, 5000]}, "g": {"categories": ["a", "b"]}}})
OTHERS = [["1.234", "a"], ["1,234", "B"], ["7", "b"]]
CELLS = st.one_of(
    st.text(st.characters(codec="utf-8")), st.sampled_from(["1,5", "1.5", "pay", ";;;", '"', "a\tb\n1,a"])
)


@given(row=st.lists(CELLS, max_size=4), at=st.integers(0, 3), separator=st.sampled_from(",;\t"))
def test_one_row_never_changes_how_the_others_are_read(tmp_path_factory, row, at, separator):
    path = tmp_path_factory.getbasetemp() / "one-row.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["pay", "g"], *OTHERS[:at], row, *OTHERS[at:]])
    rows = read_rows(path, DECLARED)
    read = list(zip(rows["pay"].tolist(), rows["g"].tolist(), strict=True))
    assert len(read) in (3, 4)
    assert read[:at] + read[at + len(read) - 3 :] == [(1.234, 0), (1234, 1), (7, 1)]


def test_a_missing_column_is_named_without_quoting_the_file(tmp_path):
    (tmp_path / "t.csv").write_text("pays,secret\n1,a\n")
    with pytest.raises(InputError) as error:
        read_rows(tmp_path / "t.csv", DECLARED)
    assert '"pay"' in str(error.value)
    assert "secret" not in str(error.value) and "pays" not in str(error.value)


@pytest.mark.parametrize(
    ("decimal", "expected"), [(None, [1.5, 1234.5, 1234, 9.999]), (",", [1.5, 1234.5, 1.234, 9.999])]
)
def test_a_decimal_mark_is_declared_or_follows_from_the_cell_and_its_bounds(decimal, expected):
    table = {"pay": ["1,5", "1.234,50 €", "1,234", "9,999"], "g": ["a"] * 4}
    assert encode(table, DECLARED, decimal)["pay"].tolist() == expected


def test_an_array_is_read_as_its_cells_would_be_one_by_one():
    values = [-1.0, 0.1, 6000.0, np.inf, np.nan, 1e-300]
    as_array, as_list = (encode({"pay": pay, "g": values}, DECLARED)["pay"] for pay in (np.array(values), values))
    np.testing.assert_array_equal(as_array, [0, 0.1, 5000, 5000, np.nan, 1e-300])
    np.testing.assert_array_equal(as_list, as_array)
