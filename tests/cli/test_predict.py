import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import Network, Spline, save
from leanfit.core.axis import Axis
from tests.pages import Page

RAMP = Spline(1, [0, 10], [0, 20], x_name="Load", y_name="strain")


def predict(command, model, text, flags=""):
    save(model, "m.json")
    Path("new.csv").write_text(text)
    return command(f"predict m.json new.csv {flags}")


def test_rows_keep_their_order_and_their_gaps(command):
    _, out, err = predict(command, RAMP, "id,load\na,5\nb,n/a\nc,20\nd,0\n")
    assert out == "load,predicted strain\n5.0,10.0\n,\n20.0,40.0\n0.0,0.0\n"
    assert "3 rows predicted, 1 of them outside the training range; 1 left empty (line 3" in err


@pytest.mark.parametrize(
    ("text", "flags"),
    [("5\n", ""), ("force,z\n5,1\n", "--x force"), ("load\n5,0\n", "--decimal comma")],
)
def test_other_ways_to_find_the_column(text, flags, command):
    assert predict(command, RAMP, text, flags).out.endswith(",10.0\n")


def test_a_column_of_another_name_is_not_guessed_at(command):
    status, _, err = predict(command, RAMP, "speed\n5\n")
    assert status == 2
    assert "The model takes Load; name other columns with --x" in err


def test_a_network_finds_its_columns_in_any_order(command):
    bump = Network([[1, 2]], [[1, 1]], [3], 1, [[0, 0], [4, 4]], ("a", "b"), "z")
    _, out, err = predict(command, bump, "b,z,a\n2,0,1\n99,0,1\n", "--output out.csv")
    assert (out, Path("out.csv").read_text()) == ("", "a,b,predicted z\n1,2,4.0\n1,99,1.0\n")
    assert "1 of them outside" in err


def test_a_network_takes_dates_as_days(command):
    rows = "".join(f"2024-03-{day:02},{abs(day - 15) ** 2}\n" for day in range(1, 31))
    Path("data.csv").write_text("day,level\n" + rows)
    assert "x = day (days since 1970)" in command("rbf data.csv --size 2 --save m.json").err
    day, level = command("predict m.json data.csv").out.splitlines()[5].split(",")
    assert (day, float(level)) == ("2024-03-05", pytest.approx(100, abs=5))


def test_the_inverse_reads_the_y_column(command):
    _, out, err = predict(command, RAMP, "load,strain\n0,5\n0,\n0,30\n", "--inverse")
    assert out == "strain,predicted Load\n5.0,2.5\n,\n30.0,15.0\n"
    assert "1 of them outside" in err
    hill = Spline(1, [0, 1, 2], [0, 1, 0])
    assert "no inverse" in predict(command, hill, "y\n0.5\n", "--inverse").err


def test_saved_intervals_give_bands(command):
    x = np.linspace(0, 3, 60)
    noisy = np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 60)
    pd.DataFrame({"a": x, "b": noisy}).to_csv("data.csv", index=False)
    assert command("rbf data.csv --size 1 --intervals --save m.json --report r.html").status == 0
    assert {"low", "high"} <= set(Page(Path("r.html").read_text("utf-8")).series(1))
    wide, narrow = (
        pd.read_csv(io.StringIO(command(f"predict m.json data.csv {flags}").out))
        for flags in ("", "--level 0.5")
    )
    order = ["observation low", "curve low", "predicted b", "curve high", "observation high"]
    assert (np.diff(wide[order]) > 0).all()
    assert (narrow["curve low"] > wide["curve low"]).all()
    assert "--intervals" in predict(command, RAMP, "load\n1\n", "--level 0.5").err


def test_a_model_on_log_scales_works_in_the_files_units(command):
    square = Spline(1, [0, 3], [0, 6], axis=Axis("log"), link="log")
    _, out, err = predict(command, square, "x\n3\n100\n")
    assert list(pd.read_csv(io.StringIO(out))["predicted y"]) == pytest.approx([9, 1e4])
    assert "1 of them outside" in err
    _, out, err = predict(command, square, "y\n9\n1e4\n", "--inverse")
    assert list(pd.read_csv(io.StringIO(out))["predicted x"]) == pytest.approx([3, 100])
    assert "1 of them outside" in err
    assert "which is 0 on line 4" in predict(command, square, "x\n3\nNA\n0\n").err


def test_dates(command):
    day = Spline(1, [0, 86_400], [0, 24], axis=Axis("datetime", 0), x_name="Date+Time")
    assert predict(command, day, "Date,Time\n1970-01-01,06:00\n").out.endswith("T06:00:00,6.0\n")
    assert predict(command, day, "Date\n1970-01-02\n").out.endswith("\n1970-01-02,24.0\n")
    assert "must hold dates" in predict(command, day, "Date\n5\n").err
