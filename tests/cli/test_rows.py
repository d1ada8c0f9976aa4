import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROWS = np.arange(21)
Y = np.abs(ROWS - 8.0)


@pytest.fixture
def fit(command):
    def fit(flags, **columns):
        pd.DataFrame(columns).to_csv("data.csv", index=False)
        status, out, err = command(f"spline data.csv --degree 1 --json {flags}")
        assert status == 0, err
        return json.loads(out) | {"err": err}

    return fit


@pytest.mark.parametrize(
    ("flags", "knot"),
    [
        ("--x row", 8),
        ("--x-step 0.5", 4),
        ("--x ROW --x-start 100", 108),
        ("--x-start -2e-3 --x-step 1e-4", -1.2e-3),
        ("--x-start 700 --x-step -2", 684),
        ("--x-step 15min", 7200),
    ],
)
def test_the_row_number_as_x(flags, knot, fit):
    assert fit(flags, volts=Y)["knots"] == pytest.approx([knot])


def test_rows_can_count_from_a_date(fit):
    knot = fit("--x-start 2024-03-01 --x-step 6h", volts=Y)["knots"][0]
    assert abs(pd.Timestamp(knot) - pd.Timestamp("2024-03-03")) < pd.Timedelta(1, "s")


def test_skipped_and_unwanted_rows_keep_their_numbers(fit):
    result = fit("--x row --range row=2..", volts=[*Y[:4], "ERR", *Y[5:]])
    assert result["knots"] == pytest.approx([8])
    assert "18 rows used, 2 outside --range, 1 skipped (line 6" in result["err"]


def test_each_group_counts_its_own_rows(fit):
    fits = fit("--x row --by id", id=["a", "b"] * 21, volts=Y.repeat(2))["fits"]
    assert [each["knots"] for each in fits] == [pytest.approx([8])] * 2


def test_a_column_called_row_wins(fit):
    assert fit("--x row", row=10 * ROWS, volts=Y)["knots"] == pytest.approx([80])


def test_predict_counts_as_the_fit_did(fit, command):
    fit("--x-start 5 --x-step 2 --save m.json", volts=Y)
    x, y = np.loadtxt(command("predict m.json data.csv").out.splitlines()[1:], delimiter=",").T
    assert (x, y) == (pytest.approx(5 + 2 * ROWS), pytest.approx(Y, abs=1e-9))


def test_a_blank_line_among_counted_rows_is_mentioned(command):
    Path("data.csv").write_text("v\n1\n2\n\n3\n4\n")
    assert "line 4 holds no row" in command("spline data.csv --x row --degree 1").err


def test_a_range_of_another_column_drops_marker_rows(fit):
    result = fit(
        "--x t --y q --range time=0..", time=[-1, *ROWS, -1], t=[3, *ROWS, 9], q=[7, *Y, 7]
    )
    assert (result["rows_used"], result["rows_skipped"]) == (21, 2)
    assert result["knots"] == pytest.approx([8])


@pytest.mark.parametrize(
    ("x", "ranges", "rows"),
    [
        (ROWS - 10, "x=-5..2.5", 8),
        (ROWS, "1=..15 --range y=1..", 15),
        (2**60 + ROWS, f"x={2**60 + 1}..", 20),
        (pd.date_range("2024-03-01", periods=21, freq="6h"), "x=2024-03-02..2024-03-04", 12),
        ([f"{hour}:00" for hour in ROWS], "x=06:00..12:30", 7),
    ],
)
def test_a_range_includes_its_ends(x, ranges, rows, fit):
    assert fit(f"--range {ranges}", x=x, y=Y)["rows_used"] == rows


def test_a_group_outside_the_range_is_no_failure(fit):
    result = fit("--by id --range id=2..", id=[1, 2] * 21, x=ROWS.repeat(2), y=Y.repeat(2))
    assert [each["key"] for each in result["fits"]] == ["2"]


def test_each_groups_clock_passes_midnight(fit):
    clock = [f"{(20 + hour) % 24}:00" for hour in ROWS[:12]]
    fits = fit("--by id", id=np.repeat(["a", "b"], 12), x=clock * 2, y=[*Y[:12]] * 2)["fits"]
    assert [each["knots"] for each in fits] == [pytest.approx([28 * 3600])] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("spline data.csv --range a=1:5", "COL=LOW..HIGH"),
        ("spline data.csv --range a=50..60", "a runs from 0 to 20"),
        ("spline data.csv --range a=low..", "needs numbers"),
        ("spline data.csv --range a=..3 --range a=5..", "within every --range"),
        ("spline data.csv --x a --x-step 2", "Drop them, or --x"),
        ("spline data.csv --y b --x-step 0", "other than zero"),
        ("spline data.csv --y b --x-start 1/2/2024", "Write a date as"),
        ("rbf data.csv", "c, would be y but is empty"),
    ],
)
def test_refusals(line, message, command):
    pd.DataFrame({"a": ROWS, "b": Y, "c": None}).to_csv("data.csv", index=False)
    status, _, err = command(line)
    assert (status, message in err) == (2, True), err


def test_a_network_says_which_columns_it_leaves_out(command):
    pd.DataFrame({"a": ROWS, "site": "north", "c": None, "b": Y}).to_csv("data.csv", index=False)
    err = command("rbf data.csv --output stop-before-the-search").err
    assert "x = a; y = b; 21 rows used; left out, as they hold no numbers: site, c\n" in err
