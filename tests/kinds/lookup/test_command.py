import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import leanfit
from leanfit.kinds.lookup.report import chart

CODES = np.arange(200)
VOLTS = np.log1p(CODES / 10)


@pytest.fixture
def table(command):
    pd.DataFrame({"code": CODES, "volts": VOLTS}).to_csv("log.csv", index=False)
    return lambda flags: command(f"table log.csv {flags}")


def test_from_a_file_to_a_saved_table_and_its_counts(table, command):
    run = table("--tolerance 0.01 --y-step 0.001 --save t.json --plot t.png --report t.html")
    saved = leanfit.load("t.json")
    assert f"Table: {saved.size} bytes of data" in run.out
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    assert Path("t.html").read_text("utf-8").startswith("<!doctype html>")
    predicted = pd.read_csv(io.StringIO(command("predict t.json log.csv").out))
    assert predicted["counts"].tolist() == saved.counts(CODES).tolist()
    assert np.abs(predicted["predicted volts"] - VOLTS).max() <= 0.01
    assert "int32_t volts(int32_t x)" in command("export t.json --to c --name volts").out


def test_flags_reach_the_search(table):
    flags = "--tolerance 0.05 --degree 1 --spacing even --shape increasing,nonnegative --json"
    found = json.loads(table(flags).out)
    assert (found["degree"], found["spacing"], found["y_step"]) == (1, "even", 0.001)
    assert found["chosen"] == found["front"][-1]["size"]
    assert found["max_error"] <= 0.05 < found["front"][-2]["max_error"]


def test_a_table_for_each_group(command):
    rows = {"sensor": ["a"] * 200 + ["b"] * 200, "code": [*CODES] * 2, "y": [*VOLTS, *CODES]}
    pd.DataFrame(rows).to_csv("two.csv", index=False)
    run = command("table two.csv --by sensor --x code --y y --tolerance 0.1")
    assert pd.read_csv(io.StringIO(run.out))["max_error"].le(0.1).tolist() == [True, True]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tolerance 0.001 --y-step 0.01", "0.005 is reachable"),
        ("--x volts --y code", "whole-number codes"),
        ("--tolerance 1 --x code --y volts --weights code", "every code alike"),
    ],
)
def test_bad_input_names_its_cause(table, flags, message):
    run = table(flags)
    assert run.status == 2
    assert message in run.err


def test_pictures_show_the_error_against_the_tolerance():
    fit = leanfit.LookupTable(tolerance=0.02).fit(CODES, VOLTS)
    error, upper, lower = fit.plot(CODES, VOLTS, Figure().add_subplot()).lines
    np.testing.assert_array_equal(error.get_ydata(), fit.predict(CODES) - VOLTS)
    assert (upper.get_ydata()[0], lower.get_ydata()[0]) == (0.02, -0.02)
    panel = chart(fit, CODES, VOLTS).panels(fit.model_, slice(None))[1]
    np.testing.assert_array_equal(panel.points.y, error.get_ydata())
    assert panel.levels == {"tolerance": [-0.02, 0.02]}
