import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import load, save
from tests.narx.systems import lagging, model, noisy, rms, two_outputs
from tests.pages import Page

QUICK = "--input-lags 1 --output-lags 1 --max-size 2 --effort 0.1"


def recording(seed, n=200):
    u, y = lagging(seed, n)
    return pd.DataFrame({"time": np.arange(n) / 10, "valve": u, "T": noisy(y, 0.01, seed)})


def write(name, frame):
    frame.to_csv(name, index=False)


def test_fit_test_save_plot_and_report(command):
    write("a.csv", recording(0))
    write("b.csv", recording(1)[["T", "valve"]])
    write("c.csv", test := recording(2))
    files = "--save m.json --plot fit.png --report fit.html"
    run = command(f"narx a.csv b.csv --u valve --y t --test c.csv {QUICK} {files} --json")
    result, saved = json.loads(run.out), load("m.json")
    assert (result["rows_used"], result["n_samples"]) == (400, 398)
    assert result["terms"] == ["T[t-1]", "valve[t-1]"]
    errors = saved.simulate(test.valve, test["T"][:1]) - test["T"]
    assert result["test"]["rmse"] == pytest.approx(rms(errors[1:]))
    assert result["test"]["rmse"] < 0.03
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    page = Page(Path("fit.html").read_text("utf-8"))
    drawn = page.views[result["chosen"]]["figures"]["RMSE on the rows drawn"]
    assert float(drawn) == pytest.approx(result["test"]["rmse"], rel=1e-5)
    assert page.facts["Fitted to"] == "a.csv, b.csv"
    assert page.facts["Drawn"].startswith("c.csv")
    untested = json.loads(command(f"narx a.csv b.csv {QUICK} --json").out)
    assert untested["front"] == result["front"]


def test_a_range_fits_only_its_rows_and_the_picture_may_leave_out_the_front(command):
    write("whole.csv", whole := recording(0, 300))
    write("part.csv", whole[50:251])
    run = command(f"narx whole.csv --range row=50.. --range time=..25 {QUICK} --json")
    assert "201 rows used, 99 outside --range" in run.err
    part = command(f"narx part.csv {QUICK} --json --plot fit.svg --no-front")
    assert json.loads(run.out)["front"] == json.loads(part.out)["front"]
    picture = Path("fit.svg").read_text("utf-8")
    assert "error with earlier input" in picture
    assert "training RMSE" not in picture


def test_several_outputs_are_fitted_saved_drawn_and_predicted(command):
    u, y = two_outputs(0, 300)
    write("a.csv", pd.DataFrame({"valve": u, "top": y[:, 0], "base": y[:, 1]}))
    files = "--save m.json --plot fit.png --report fit.html"
    run = command(f"narx a.csv --u valve --y top,base --test a.csv --max-size 0 {files} --json")
    result, saved = json.loads(run.out), load("m.json")
    assert (result["y"], result["states"]) == (["top", "base"], 2)
    free = saved.simulate(u, y[: saved.memory])
    errors = (free - y)[saved.memory :]
    assert result["test"]["rmse_by_output"]["base"] == pytest.approx(rms(errors[:, 1]))
    assert len(Page(Path("fit.html").read_text("utf-8")).views[0]["panels"]) >= 2
    for flags, expected in (("", free), ("--y 2,3 --steps 3", saved.predict(u, y, 3))):
        table = pd.read_csv(io.StringIO(command(f"predict m.json a.csv {flags}").out))
        assert table[["predicted top", "predicted base"]].to_numpy() == pytest.approx(expected)
    assert "a column for each output" in command("predict m.json a.csv --y top").err


def test_a_delay_beyond_the_search_is_named_with_its_remedy(command):
    u = np.random.default_rng(1).normal(size=600)
    write("a.csv", pd.DataFrame({"u": u, "y": noisy(np.roll(u, 150), 0.1)}))
    said = command("narx a.csv --max-size 0").err
    assert "u seems to act after about 150 samples" in said
    assert "explains only" in said
    assert "input lags 149-151" in said
    assert "explains only" not in command("narx a.csv --max-size 0 --input-lags 149-151").err


@pytest.mark.parametrize("gap", ["cell", "row", "time"])
def test_no_lag_crosses_a_gap(command, gap):
    frame = recording(3)
    if gap == "time":
        frame = frame.drop(100)
    else:
        frame.loc[100, "T" if gap == "cell" else frame.columns] = np.nan
    write("a.csv", frame if gap == "time" else frame[["valve", "T"]])
    run = command(f"narx a.csv {QUICK} --json")
    assert json.loads(run.out)["n_samples"] == 197
    assert "2 recordings" in run.err


def test_text_shows_the_front_and_the_lags(command):
    write("a.csv", recording(4))
    out = command("narx a.csv --input-lags 0,2-3 --output-lags 2 --size 0 --max-size 0").out
    assert "free-run RMSE" in out
    assert "  T      1, 2\n  valve  0, 2, 3\n" in out


def test_predict_runs_freely_or_some_steps_ahead(command):
    system, frame = model((1, 2), ((1,),), u_names=("valve",), y_name="T"), recording(5, 30)
    save(system, "m.json")
    write("whole.csv", frame)
    write("start.csv", frame.assign(T=frame["T"][:2]))

    def predicted(line):
        return pd.read_csv(io.StringIO(command(line).out))["predicted T"].to_numpy()

    free = system.simulate(frame.valve, frame["T"][:2])
    assert predicted("predict m.json whole.csv") == pytest.approx(free)
    assert predicted("predict m.json start.csv --u 2 --y 3") == pytest.approx(free)
    ahead = system.predict(frame.valve, frame["T"], 3)
    assert predicted("predict m.json whole.csv --steps 3") == pytest.approx(ahead)

    write("gap.csv", frame.assign(valve=frame.valve.drop(10)))
    restarted = system.simulate(frame.valve[11:], frame["T"][11:13])
    expected = np.r_[free[:10], np.nan, restarted]
    assert predicted("predict m.json gap.csv") == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        ("narx a.csv", lambda f: f.assign(other=f.valve**2), "with --u and the outputs with --y"),
        ("narx a.csv --u T --y T", lambda f: f, "used twice"),
        ("narx a.csv", lambda f: f.assign(valve=1), "valve is constant"),
        ("narx a.csv", lambda f: f[::-1], "runs backwards"),
        ("narx a.csv --input-lags 3-1", lambda f: f, "a range (4-6)"),
        ("narx a.csv --test b.csv --save b.csv", lambda f: f, "would overwrite"),
        ("predict m.json a.csv", lambda f: f[["valve"]], "2 measured values of T"),
        ("predict m.json a.csv", lambda f: f.assign(T=f["T"][:1]), "Too few start values"),
    ],
)
def test_bad_input_names_its_cause(command, line, change, message):
    write("a.csv", change(recording(6)))
    save(model((1, 2), ((1,),), u_names=("valve",), y_name="T"), "m.json")
    run = command(line)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
