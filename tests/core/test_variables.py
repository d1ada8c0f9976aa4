import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from leanfit.core.variables import UNSEEN, Variable, describe, encode

NAN = np.nan
RAW = {
    "load": [1.5, None, 3.0],
    "alloy": ["tin", "brass", None],
    "day": [datetime.datetime(1970, 1, 2), None, datetime.datetime(1970, 1, 3, 12)],
    "coated": [True, False, None],
}
CODED = [[1.5, 1, 1, 1], [NAN, 0, NAN, 0], [3, NAN, 2.5, NAN]]
TABLES = {
    "pandas": pd.DataFrame(RAW),
    "nullable": pd.DataFrame(RAW).convert_dtypes(),
    "polars": pl.DataFrame(RAW),
    "rows": list(zip(*RAW.values(), strict=True)),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_library_gives_the_same_codes(table):
    variables = describe(table)
    assert [each.levels for each in variables] == [None, ("brass", "tin"), None, None]
    assert [each.dates for each in variables] == [False, False, True, False]
    assert_array_equal(encode(variables, table), CODED)


def test_declared_categories_may_be_numbers():
    (grade,) = describe(pd.Series([3, 1, 3], dtype="category", name="grade"))
    assert grade == Variable("grade", ("1", "3"))
    assert_array_equal(grade.encode([3.0, "1", 2, NAN, ""]), [1, 0, UNSEEN, NAN, NAN])


def test_numbers_in_an_array_of_text_are_numbers():
    table = np.array([["1.5", "a"], ["", "b"]])
    assert_array_equal(encode(describe(table), table), [[1.5, 0], [NAN, 1]])


def test_a_masked_cell_is_a_gap():
    table = np.ma.masked_equal([[1.0], [-9.0]], -9)
    assert_array_equal(encode(describe(table), table), [[1], [NAN]])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": [*map(str, range(50)), "?"]}), r"numbers, but also '\?'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns called 'a'"),
        ([[1.0], [np.inf]], "'x1' is infinite in 1 row: 1"),
        (np.zeros((2, 2, 2)), r"shape \(rows, columns\)"),
    ],
)
def test_a_bad_table_is_refused(table, cause):
    with pytest.raises(ValueError, match=cause):
        encode(describe(table), table)


def test_other_columns_are_refused():
    variables = describe(TABLES["pandas"])
    with pytest.raises(ValueError, match="in that order"):
        encode(variables, TABLES["pandas"].iloc[:, ::-1])
    with pytest.raises(ValueError, match="has 1 columns, but the model takes 4"):
        encode(variables, [1, 2])
    with pytest.raises(ValueError, match="'load' must hold only numbers"):
        variables[0].encode(["heavy"])
