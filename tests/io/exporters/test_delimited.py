import csv
import io

import numpy as np
import pytest

from leanfit.io.exporters import delimited
from leanfit.io.readers import Column


def written(*arrays):
    columns = [Column("c", (), values, ~np.isnan(values)) for values in map(np.asarray, arrays)]
    return delimited.columns_to_csv(columns).splitlines()[1:]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((text, "'" + text) for text in ("@SUM(A1)", " +x", "-A1", "-1-2")),
        ("-1.5e-07", "-1.5e-07"),
        ("-3.0 -2.0", " -3.0 -2.0"),
    ],
)
def test_text_cannot_become_a_formula(cell, expected):
    assert delimited.rows_to_csv([[cell, -3.0]]) == f"{expected},-3.0\n"


def test_numbers_keep_every_digit():
    floats = np.random.default_rng(0).integers(0, 2**64, 2000, np.uint64).view(float)
    floats = np.r_[floats[np.isfinite(floats)], 5e-324, np.inf, -np.inf][::-1]
    assert list(map(float, written(floats))) == floats.tolist()
    assert written([2**63 - 1, 1], [np.nan, 0.5]) == ["9223372036854775807,", "1,0.5"]


def test_a_column_of_dates_has_one_spelling(monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK", 1)
    dates = np.array(["2024-03-01", "NaT", "2024-03-01T06:00"], "M8[us]")
    assert written(dates, [1, 2, 3]) == ["2024-03-01T00:00:00,1", ",2", "2024-03-01T06:00:00,3"]


AWKWARD = ["a;=1+1;", "a\r=1+1", "a\n@b", "a\t+1", 'a;"=1+1"', "a,=1", 'say "=1"', "\uff1d1+1"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text", AWKWARD)
def test_no_separator_uncovers_a_formula(text, separator):
    lines = io.StringIO(delimited.rows_to_csv([[text, 1], ["key", text]]), newline="")
    cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip('"').startswith(tuple("=+-@\uff1d"))]


def test_text_reads_back():
    rows = [[text, "a;b\rc", ""] for text in AWKWARD[:-1]]
    assert list(csv.reader(io.StringIO(delimited.rows_to_csv(rows), newline=""))) == rows
