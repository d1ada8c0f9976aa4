import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leanfit

X = np.arange(21.0)
Y = np.abs(X - 8)


def write(**columns):
    pd.DataFrame(columns).to_csv("data.csv", index=False)


def fitted(command, flags=""):
    status, out, err = command(f"spline data.csv --degree 1 --json {flags}")
    assert status == 0, err
    return json.loads(out)


@pytest.mark.parametrize(
    ("columns", "flags", "expected"),
    [
        ({"a": X, "b": Y}, "", ("a", "b")),
        ({"Y": Y, "X": X}, "", ("X", "Y")),
        ({"a": Y, "b": X}, "--y A", ("b", "a")),
        ({"a": X, "site": "north", "b": Y}, "", ("a", "b")),
        ({"": range(21), "a": X, "b": Y}, "", ("a", "b")),
        ({"a": X, "w": 2.0, "b": Y}, "--weights w", ("a", "b")),
        ({"c": 1, "b": Y, "a, mm": X}, "--x 'a, mm' --y 2", ("a, mm", "b")),
    ],
)
def test_choosing_columns(columns, flags, expected, command):
    write(**columns)
    result = fitted(command, flags)
    assert (result["x"], result["y"]) == expected
    assert result["knots"] == pytest.approx([8])


def test_dates_are_x_wherever_they_stand(command):
    write(level=Y, day=pd.date_range("2024-03-01", periods=21))
    assert fitted(command)["x"] == "day"


def test_skipped_rows_are_counted_and_explained(command):
    write(a=X, b=[*Y[:3], "oops", -200, None, *Y[6:]])
    _, out, err = command("spline data.csv --degree 1 --missing -200 --json")
    assert "x = a; y = b; 18 rows used, 3 skipped (first on line 5: b is 'oops')\n" in err
    assert [json.loads(out)[key] for key in ("rows_used", "rows_skipped", "chosen")] == [18, 3, 1]


def test_sigma_gives_chi_squared(command):
    sigma = 0.1 + X / 50
    y = X + np.random.default_rng(0).normal(0, sigma)
    write(x=X, y=y, s=sigma)
    expected = np.polyfit(X, y, 1, w=1 / sigma, full=True)[1][0] / 19
    assert fitted(command, "--sigma s --size 0")["chi_squared_per_dof"] == pytest.approx(expected)
    printed = command("spline data.csv --degree 1 --sigma s --size 0").out
    assert f"{expected:.4g} per degree of freedom" in printed


def test_dates_from_file_to_prediction(command):
    write(day=pd.date_range("2024-03-01", periods=21).strftime("%d/%m/%Y"), level=Y)
    knot = fitted(command, "--save m.json --report r.html --plot p.png")["knots"][0]
    assert abs(pd.Timestamp(knot) - pd.Timestamp("2024-03-09")) < pd.Timedelta(1, "s")
    assert leanfit.load("m.json")("2024-03-12") == pytest.approx(3)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "<title>data.csv</title>" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Name them with --x and --y. The columns are:\n   1  a"),
        ("--x a --y z", "no column 'z'"),
        ("--x a --y site", "site holds no numbers"),
        ("--x a --y a", "used twice"),
        ("--x a,b --y c", "--x takes one column"),
        ("--x a --y b --sigma c", "--sigma must be above zero, but c is -1 on line 2"),
        ("--x a --y b --sigma c --weights c", "only one"),
        ("--x a --y c --missing -1", "holds no numbers"),
        ("--x a --y b --save nowhere/m.json", "there is no folder"),
        ("--x a --y b --save data.csv", "would overwrite"),
        ("--x a --y b --save same --report same", "would overwrite"),
        ("--x a --y b --save older.csv", "what looks like data"),
        ("--x a --y b --plot fit.doc", "must end in"),
        ("--x a --y b --output fit.csv", "for many fits"),
    ],
)
def test_refusals_come_before_the_search(flags, message, command, monkeypatch):
    monkeypatch.setattr(leanfit.SplineRegressor, "fit", lambda *_: pytest.fail("it searched"))
    write(a=X, b=Y, c=-1, site="north")
    Path("older.csv").touch()
    status, out, err = command(f"spline data.csv {flags}")
    assert (status, out) == (2, "")
    assert message in err
