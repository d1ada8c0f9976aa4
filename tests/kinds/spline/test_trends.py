import io
import json
import math
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from leanfit import Centiles, Spline, SplineRegressor, export, load
from leanfit.core.variables import Variable
from leanfit.spline.terms import Covariates, Season

FLAGS = "--x year --y cases --exposure people --loss poisson --degree 1"
ADDED = {
    "link": "log",
    "season": Season(1.0, [0.2, -0.1, 0.0, 0.05]),
    "covariates": Covariates(
        (Variable("price"), Variable("site", ("a", "b"))), [-2, 0.5], [0.3, -1]
    ),
}
MODEL = Spline(1, [2000, 2004, 2010], [0, 1, 0.5], **ADDED)
PAIR = Centiles([0.1, 0.9], (MODEL, Spline(1, [2000, 2004, 2010], [0.1, 2, 0.6], **ADDED)))


@pytest.fixture
def table(command):
    rng, year = np.random.default_rng(0), 2000 + np.arange(120) / 12
    people, site = rng.integers(5000, 9000, 120), rng.choice(["north", "south"], 120)
    rate = 0.02 * np.exp(
        0.2 * abs(year - 2006) + 0.2 * np.sin(2 * np.pi * year) + (site == "south")
    )
    table = pd.DataFrame(
        {"year": year, "cases": rng.poisson(people * rate), "people": people, "site": site}
    )
    table.to_csv("cases.csv", index=False)
    return table


def test_the_command_gives_the_librarys_trend_and_its_model_predicts(command, table):
    line = f"spline cases.csv {FLAGS} --season 1 --covariates site"
    found = json.loads(command(f"{line} --json --intervals --save m.json --report r.html").out)
    fit = SplineRegressor(degree=1, loss="poisson", season=1)
    fit.fit(table.year, table.cases, exposure=table.people, covariates=table[["site"]])
    pd.testing.assert_frame_equal(pd.DataFrame(found["segments"]), fit.segments(), rtol=1e-3)
    assert found["effects"][0]["estimate"] == pytest.approx(1, abs=0.05)
    predicted = pd.read_csv(io.StringIO(command("predict m.json cases.csv").out))
    expected = fit.predict(table.year, table[["site"]])
    np.testing.assert_allclose(predicted["predicted cases per people"], expected, rtol=1e-6)
    assert (predicted["curve low"] < expected).all()
    text = command(f"{line} --plot fit.png").out
    for words in (f"{fit.segments().percent_change[0]:+.2f}%", "site=south", "1 harmonic"):
        assert words in text


def test_each_group_gets_its_percent_changes(command, table):
    found = pd.read_csv(io.StringIO(command(f"spline cases.csv {FLAGS} --season 1 --by site").out))
    for cell in found.percent_change:
        assert list(map(float, cell.split())) == pytest.approx([-18.1, 22.1], abs=2.5)
    assert (found.average_percent_change_low < found.average_percent_change).all()


def test_counts_get_a_suggestion_and_bad_ones_their_line(command, table):
    table.assign(cases=np.random.default_rng(1).poisson(9, 120)).to_csv("flat.csv", index=False)
    assert "Try --loss poisson" in command("spline flat.csv --x year --y cases").err
    table.assign(cases=table.cases > 400).astype({"cases": int}).to_csv("01.csv", index=False)
    assert "Try --loss binomial" in command("spline 01.csv --x year --y cases").err
    run = command("spline cases.csv --x year --y cases --loss binomial")
    assert run.status == 2
    assert "above the number of trials (--exposure, or else 1) on line 2" in run.err


def test_centiles_from_file_to_prediction(command, table):
    line = "spline cases.csv --x year --y people --quantile 0.9,0.1"
    assert (
        "Rows below each curve" in command(f"{line} --save m.json --plot p.png --report r.html").out
    )
    predicted = pd.read_csv(io.StringIO(command("predict m.json cases.csv").out))
    np.testing.assert_allclose(predicted[["people P10", "people P90"]], load("m.json")(table.year))
    assert command("export m.json --to csv").out.startswith("quantile,start,end")
    assert "one --quantile at a time" in command(f"{line} --intervals").err


@pytest.mark.parametrize("model", [MODEL, PAIR])
@pytest.mark.parametrize("x", [2003.3, 2020.1])
def test_python_adds_the_season_and_the_covariates(model, x):
    names = {}
    exec(export(model, "python", name="f"), names)
    assert names["f"](x, [1.5, 1]) == pytest.approx(model(x, covariates=[[1.5, "b"]]), rel=1e-9)


def test_sympy_adds_them():
    sympy = pytest.importorskip("sympy")
    value = sympy.sympify(export(MODEL, "sympy")).subs(
        {"x": 2003.3, "price": 1.5, sympy.Symbol("site=b"): 1}
    )
    assert float(value) == pytest.approx(MODEL(2003.3, covariates=[[1.5, "b"]]), rel=1e-9)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(("real", "error"), [("double", 1e-9), ("float", 1e-5)])
def test_c_adds_them_and_sorts_centiles(tmp_path, real, error):
    main = f"""#include <stdio.h>
int main(void) {{ const {real} c[2] = {{1.5, 1}}; {real} y[2]; f(2020.1, c, y);
printf("%.17g %.17g", (double)y[0], (double)y[1]); return 0; }}
"""
    (tmp_path / "f.c").write_text(export(PAIR, "c", name="f", precision=real) + main, "utf-8")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    subprocess.run(["cc", *strict, "f.c", "-o", "f", "-lm"], cwd=tmp_path, check=True)
    found = list(map(float, subprocess.check_output([tmp_path / "f"]).split()))
    assert found == pytest.approx(PAIR(2020.1, [[1.5, "b"]]), rel=error)


@pytest.mark.parametrize("options", [{"to": "csv"}, {"to": "c", "inverse": True}])
def test_an_export_with_no_place_for_a_season_is_refused(options):
    with pytest.raises(ValueError, match="with a season cannot be exported"):
        export(MODEL, **options)


def test_a_formula_takes_a_date_cell_for_a_covariate_and_never_overflows():
    built = Covariates((Variable("built", dates=True),), [11_000], [1e-3])
    model = Spline(1, [0, 1], [0, 1], link="logit", covariates=built)
    words = {"IF": np.where, "EXP": math.exp, "MIN": min, "DATE": lambda *_: 25_569}
    for x in (0.5, -1e4):
        cells = {"A2": x, "B2": 36_526}  # 1 January 2000
        expected = model(x, covariates=pd.DataFrame({"built": pd.to_datetime(["2000-01-01"])}))
        assert eval(export(model, "excel")[1:], words | cells) == pytest.approx(expected)
