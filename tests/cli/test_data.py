import pytest

from leanfit import read_table
from leanfit.cli.data import select
from leanfit.cli.flags import ColumnFlags


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "loans.csv").write_text(
        "job,age,income,paid\ncook,30,1.5,yes\n,41,2.5,no\nnurse,,3.5,yes\ncook,52,4.5,\n"
    )
    return read_table(path)


def test_raw_inputs_keep_their_text_and_gaps_and_y_its_labels(table):
    columns = select(table, ColumnFlags(), "raw")
    data = columns.dataset(*columns.outputs)
    assert (list(data.x), data.y.tolist()) == (["job", "age", "income"], ["yes", "no", "yes"])
    assert list(data.x["job"].cat.categories) == ["cook", "nurse"]
    assert data.x.isna().sum().tolist() == [1, 1, 0]
    assert columns.summary().endswith("3 rows used, 1 skipped (line 5: paid is missing)")


def test_numeric_inputs_leave_out_text_and_rows_with_gaps(table):
    columns = select(table, ColumnFlags(), "numbers")
    data = columns.dataset(*columns.outputs)
    assert (data.x.to_dict("list"), data.y.name) == ({"age": [30, 41, 52]}, "income")


def test_a_range_needs_numbers_even_among_raw_inputs(table):
    with pytest.raises(ValueError, match="job holds no numbers"):
        select(table, ColumnFlags(range=("job=1..2",)), "raw")
