import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import load
from tests.pages import Page

ASSAY = Path(__file__).parents[3] / "examples" / "assay.csv"
X = np.arange(100.0)
NOISE = np.random.default_rng(0).normal(0, 0.1, 100)


def write(**columns):
    pd.DataFrame(columns).to_csv("data.csv", index=False)


def cells(out):
    return [line.split() for line in out.splitlines()]


def test_the_answer_comes_first_and_fits_a_screen(command):
    write(x=np.arange(400), y=np.arange(400) // 10 % 2)
    out = command("spline data.csv --degree 0 --noise independent --size 39").out
    assert out.startswith("Steps with 39 knots, at 9.5, 19.5, ")
    assert ["9.5", "19.5", "1"] in cells(out)
    assert (len(cells(out)) <= 32, "<- chosen" in out) == (True, True)
    full = command("spline data.csv --degree 0 --noise independent --size 39 --full").out
    assert (["389.5", "399", "1"] in cells(full), "--full" in full) == (True, False)


def test_slopes_along_dates_are_in_a_unit_that_suits_them(command):
    write(day=pd.date_range("2024-01-01", periods=100), y=2 * X)
    out = command("spline data.csv --degree 1").out
    assert "slope per day" in out
    assert cells(out)[3][-1] == "2"


def test_a_row_set_aside_is_named_by_its_line_after_skipped_rows(command):
    write(x=X, y=np.where(X == 50, 999, np.where(X < 5, np.nan, X + NOISE)))
    out = command("spline data.csv --degree 1 --report r.html").out
    assert "1 row is set aside (line 52)." in out
    assert float(out.split("Worst error: ")[1].split(",")[0]) < 0.5
    result = json.loads(command("spline data.csv --degree 1 --json").out)
    assert (result["noise"]["lines_set_aside"], result["doubt"]) == ([52], None)
    marked = Page(Path("r.html").read_text("utf-8")).series(result["chosen"])["marked"]
    assert np.ravel(marked) == pytest.approx([50, 999])


def test_chi_squared_is_also_given_without_a_spike(command):
    write(x=X, y=np.where(X == 50, 999, X + NOISE), s=0.1)
    out = command("spline data.csv --degree 1 --sigma s").out
    kept = X != 50
    expected = np.polyfit(X[kept], NOISE[kept], 1, full=True)[1][0] / 0.01
    assert f"Without the rows set aside, it is {expected:.6g}." in out
    assert "weighted RMSE" in out


def test_doubt_reaches_the_text_the_json_and_the_table(command):
    write(x=[1, 2, 3, 4] * 2, y=[1, 3, 2, 5, 2, 1, 4, 3], run=[*"aaaabbbb"])
    one = "spline data.csv --degree 1 --range row=0..3 --x x --y y"
    assert command(one).out.startswith("Warning: The rows are too few")
    assert "too few" in json.loads(command(f"{one} --json").out)["doubt"]
    table = pd.read_csv(io.StringIO(command("spline data.csv --degree 1 --by run").out))
    assert table["doubt"].str.contains("too few").all()
    assert table["noise"].str.startswith("The noise").all()


def test_the_level_sets_the_intervals(command):
    write(x=X, y=abs(X - 40) / 20 + NOISE)
    wide, narrow = (
        json.loads(command(f"spline data.csv --degree 1 --json {flag}").out)["slope_intervals"]
        for flag in ("--intervals", "--level 0.5")
    )
    assert np.diff(narrow) / np.diff(wide) == pytest.approx(0.674 / 1.96, rel=0.2)
    assert "--level must lie" in command("spline data.csv --level 95").err


def test_logarithms_are_suggested_only_where_they_help(command):
    x = np.geomspace(0.01, 100, 100)
    write(x=x, y=np.log(x) + NOISE)
    assert "Try --log-x: it gives no knots" in command("spline data.csv --degree 1").err
    assert "Try" not in command("spline data.csv --degree 1 --log-x").err
    write(x=x, y=x + NOISE - 1)
    assert "Try" not in command("spline data.csv --degree 1").err


@pytest.mark.parametrize("flags", ["", "--by run"])
def test_a_value_with_no_logarithm_is_named_by_its_line(command, flags):
    write(x=X + 1, y=np.where(X < 3, np.nan, abs(X - 7)), run="a")
    status, _, err = command(f"spline data.csv --log-y {flags}")
    assert (status, "logarithm of y, which is 0 on line 9" in err) == (2, True)


def test_an_assay_from_file_to_intervals(command):
    line = f"spline {ASSAY} --log-x --log-y --intervals"
    standards = pd.DataFrame(json.loads(command(f"{line} --json --save m.json").out)["standards"])
    means = pd.read_csv(ASSAY).drop(16).groupby("ng_per_ml")["peak_area"].mean()
    back = load("m.json").inverse(means)
    np.testing.assert_allclose(standards["error_percent"], 100 * (back / means.index - 1))
    assert f"errors of up to {standards['error_percent'].abs().max():.2f}%" in command(line).out
    read = pd.read_csv(io.StringIO(command(f"predict m.json {ASSAY} --inverse").out))
    covered = pd.read_csv(ASSAY)["ng_per_ml"].between(read["ng_per_ml low"], read["ng_per_ml high"])
    assert (covered.sum() >= 30, covered[16]) == (True, False)


def test_a_standard_that_was_set_aside_whole_is_still_read_back(command):
    write(x=X[1:26], y=np.where(X == 12, 24, X + NOISE)[1:26])
    result = json.loads(command("spline data.csv --degree 1 --shape increasing --json").out)
    wrong = result["standards"][11]
    assert (wrong["readings"], wrong["error_percent"]) == (0, pytest.approx(100, abs=2))


def test_a_short_series_is_no_calibration_unless_it_is_said_to_rise(command):
    write(year=2000 + X[:20], y=X[:20] + NOISE[:20])
    assert "read back" not in command("spline data.csv --degree 1").out
    assert "read back" in command("spline data.csv --degree 1 --shape increasing").out


def test_a_refusal_of_the_library_names_flags(command):
    write(x=X, y=NOISE)
    assert "--size 9 is above --max-size 3" in command("spline data.csv --size 9 --max-size 3").err
