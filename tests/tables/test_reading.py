"""A table as people really save it gives the clean table's values, or a message that names the cause."""

import gzip
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naisho.errors import InputError
from naisho.tables import read_table, reading

CLOSES = [1234.5, 1240.25, 999.0]
SAVED = {
    "clean": "date,close\n2024-01-31,1234.5\n2024-02-01,1240.25\n2024-02-02,999\n",
    "windows": "\ufeffDate,Close\r\n2024-01-31,1234.5\r\n2024-02-01,1240.25\r\n2024-02-02,999\r\n\r\n",
    "german": "sep=;\nDATE;CLOSE\n31.01.2024;1.234,50\n01.02.2024;1.240,25\n02.02.2024;999,00\n",
    "french": "date\tclose\n31/01/2024\t1\u202f234,5\n01/02/2024\t1\u202f240,25\n02/02/2024\t999\n",
    "newest first": 'Date, Close\n02/02/2024, $999.00\n02/01/2024, "$1,240.25"\n01/31/2024, "$1,234.50"\n',
    "titled": "Prices, daily,,\n,,,\ndate,close,,\n2024/1/31,1234.5,,\n,,,\n2024/2/1,1240.25,,\n2024/2/2,999,,\n",
    "named months": '|date|close\n1|Feb 1, 2024|1240.25\n2|31-Jan-24|1234.5\n3|"2 February 2024"|9.99e2\n',
    "japanese": "date,close\n2024年1月31日,1234.5\n2024年2月1日,１２４０．２５\n2024年2月2日,999\n",
}


def closes(path, **options):
    table = read_table(path, ["close"], **options)
    return table.oldest_first(table.find("date")).numbers(table.find("close"))


def written(tmp_path, content, name="prices.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@pytest.mark.parametrize("form", SAVED)
def test_text_files(tmp_path, form):
    assert closes(written(tmp_path, SAVED[form])) == CLOSES


def test_gzip_and_excel(tmp_path):
    assert closes(written(tmp_path, gzip.compress(SAVED["german"].encode()), "prices.csv.gz")) == CLOSES
    book = openpyxl.Workbook()
    days = [datetime(2024, 1, 31), datetime(2024, 2, 1), datetime(2024, 2, 2)]
    for row in (["Prices"], [], ["Date", "Close"], *zip(days, CLOSES, strict=True)):
        book.active.append(row)
    book.save(tmp_path / "prices.xlsx")
    assert closes(tmp_path / "prices.xlsx") == CLOSES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "date;close\n2024-01-01;1,234\n", 'row 2, column "close": "1,234" may have a decimal mark'),
        ("p.csv", "date,close\n01/02/2024,1\n02/01/2024,2\n", '"01/02/2024" may have the day or the month first'),
        ("p.csv", "date,close\n2024-01-01,1\n2024-02-30,2\n", 'row 3, column "date": "2024-02-30" is not a date'),
        ("p.csv", "date,close\n1,1\n2,2\n3,3,5\n", "row 4: 3 cells under a header of 2"),
        ("p.csv", "date,close\n1,1\n2,#N/A\n", '"#N/A" is not a number'),
        ("p.csv", "date,close\n1,1\n".encode("utf-16"), "is not UTF-8"),
        ("p.csv", "date,close\n30,1\n31,2\n1,3\n", 'row 4, column "date": "1" is out of order'),
        ("p.gz", b"plain", "cannot be read"),
        ("p.xlsx", b"plain", "cannot be read"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        closes(written(tmp_path, content, name))


def test_a_declared_decimal_mark_settles_it(tmp_path):
    path = written(tmp_path, "date;close\n2024-01-01;1,234\n")
    assert (closes(path, decimal=","), closes(path, decimal=".")) == ([1.234], [1234])


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(written(tmp_path, gzip.compress(b"1,2\n" * 10**6), "p.gz"))


@given(st.text('date,close;\n\r"01.-/ e\0', max_size=60))
def test_no_text_crashes_the_reader(tmp_path_factory, text):
    try:
        values = closes(written(tmp_path_factory.getbasetemp(), "date,close\n" + text))
    except InputError as error:
        assert "prices.csv" in str(error)
    else:
        assert values
