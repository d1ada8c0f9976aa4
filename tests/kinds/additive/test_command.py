import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import leanfit
from tests.additive.tables import noisy


@pytest.fixture
def frame(command):
    rng, rows = np.random.default_rng(0), 160
    x, kind = rng.random(rows).round(3), rng.choice(["7", "$b^$"], rows, p=[0.15, 0.85])
    frame = pd.DataFrame({"site": ["n", "s"] * 80, "x": x, "kind": kind})
    frame["day"] = pd.date_range("2024-01-01", periods=rows)
    frame["y"] = noisy(x * (2 + 4 * (kind == "7")) + np.arange(rows) / 80, 0.05)
    frame.loc[3, "x"] = np.nan
    frame.to_csv("t.csv", index=False)
    return frame


def test_fit_save_draw_report_and_predict(command, frame):
    run = command("additive t.csv --max-size 6 --save m.json --plot m.png --report m.html")
    assert run.status == 0
    assert "x × kind" in run.out
    assert "Not used: site" in run.out
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")
    assert "<html" in Path("m.html").read_text("utf-8")
    predicted = pd.read_csv(io.StringIO(command("predict m.json t.csv --terms").out))
    assert_allclose(predicted["predicted y"], leanfit.load("m.json")(frame.drop(columns="y")))
    assert_allclose(predicted.filter(regex="^term|^baseline").sum(axis=1), predicted["predicted y"])

    Path("new.csv").write_text("day,kind,x\n2024-02-01,7,\n2024-02-02,7,\n")
    predicted = pd.read_csv(io.StringIO(command("predict m.json new.csv").out))
    new = frame.drop(columns="y")[31:33].assign(kind="7", x=np.nan)
    assert_allclose(predicted["predicted y"], leanfit.load("m.json")(new))


def test_a_y_of_two_labels_is_classified(command, frame):
    frame.assign(y=np.where(frame["x"] > 0.5, "pass", "fail")).to_csv("c.csv", index=False)
    line = "additive c.csv --max-size 4 --shape X=increasing --json --save m.json --report m.html"
    found = json.loads(command(line).out)
    assert found["classes"] == ["fail", "pass"]
    assert [term["inputs"] for term in found["terms"]] == [["x"]]
    predicted = pd.read_csv(io.StringIO(command("predict m.json c.csv").out))
    assert np.mean((predicted["predicted y"] == "pass") == (frame["x"] > 0.5)) > 0.95


def test_by(command, frame):
    run = command("additive t.csv --by site --max-size 5 --interactions 0 --n-jobs 1")
    fits = pd.read_csv(io.StringIO(run.out))
    assert fits["key"].tolist() == ["n", "s"]
    assert [set(terms.split("; ")) for terms in fits["terms"]] == [{"x", "kind", "day"}] * 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--shape increasing", "as in age=increasing"),
        ("--intervals", "saves no intervals"),
        ("--loss binomial", "y is continuous"),
    ],
)
def test_bad_flags_are_refused(command, frame, flags, cause):
    run = command(f"additive t.csv {flags}")
    assert run.status == 2
    assert cause in run.err


def test_a_panel_draws_its_term():
    X = np.random.default_rng(0).random((100, 2))
    fit = leanfit.AdditiveRegressor(max_size=4).fit(X, noisy(X[:, 0] * X[:, 1], 0.01))
    _, *panels = fit.plot(X, ax=Figure().add_subplot()).figure.axes
    titles = [panel.get_title(loc="left").rsplit(maxsplit=1)[0] for panel in panels]
    assert titles == fit.ranking().index.tolist()
    x, y = panels[titles.index("x1")].lines[0].get_data()
    assert_allclose(y, fit.model_.terms["x1"](x))


def test_counts_take_an_exposure(command):
    rng = np.random.default_rng(0)
    x, years = rng.random(200), rng.uniform(10, 1000, 200)
    table = pd.DataFrame({"x": x, "years": years, "claims": rng.poisson(years * np.exp(x - 2))})
    table.loc[0, "years"] = np.nan
    table.to_csv("t.csv", index=False)
    run = command("additive t.csv --exposure years --max-size 3 --save m.json --report m.html")
    assert "199 rows used" in run.err
    assert_allclose(leanfit.load("m.json")(table[["x"]]), np.exp(x - 2), rtol=0.04)
    assert "belongs to --loss poisson" in command("additive t.csv --exposure x --loss huber").err
