import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import load

X = np.arange(20.0)


def write(corners, extra=""):
    parts = [pd.DataFrame({"id": key, "x": X, "y": abs(X - at)}) for key, at in corners.items()]
    Path("data.csv").write_text(pd.concat(parts).to_csv(index=False) + extra)


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_groups_give_a_table_and_a_model_each(command):
    write({"NA": 5, "007": 6, "../up": 7, "=cmd": 8, "na": 9}, extra="lone,1,1\n")
    status, out, err = command("spline data.csv --by id --degree 1 --save models")
    rows = table(out)
    assert rows["key"].tolist() == ["NA", "007", "../up", "'=cmd", "na", "lone"]
    assert rows["knots"][:5].astype(float).tolist() == pytest.approx([5, 6, 7, 8, 9])
    assert (status, rows["failure"].astype(bool).tolist()) == (1, [False] * 5 + [True])
    assert "lone failed: " in err
    saved = {path.stem: round(load(path).knots[0]) for path in Path("models").iterdir()}
    assert saved == {"NA": 5, "007": 6, "_up": 7, "_cmd": 8, "na~2": 9}


def test_each_y_column_keeps_its_own_rows(command):
    columns = {"t": X, "a": abs(X - 5), "b": np.where(X < 3, np.nan, abs(X - 9)), "c": np.nan}
    pd.DataFrame(columns).to_csv("data.csv", index=False)
    status, out, _ = command("spline data.csv --y a,b,c --degree 1 --json --report fit.html")
    result = json.loads(out)
    found = [(fit["key"], fit["rows"], fit["size"]) for fit in result["fits"]]
    assert (status, found) == (1, [("a", 20, 1), ("b", 17, 1)])
    assert [failure["key"] for failure in result["failures"]] == ["c"]
    assert sorted(path.name for path in Path().glob("*.html")) == ["fit-a.html", "fit-b.html"]


def test_keys_that_would_collide_are_refused(command):
    rows = [f"{labels},{x},{x}\n" for labels in ("a/b,c", "a,b/c") for x in X]
    Path("data.csv").write_text("one,two,x,y\n" + "".join(rows))
    status, _, err = command("spline data.csv --by one,two")
    assert (status, "Two fits would have the key 'a/b/c'" in err) == (2, True)


def test_a_label_cannot_command_the_terminal(command, monkeypatch):
    write({"a\x1b[2J": 5})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert table(command("spline data.csv --by id --degree 1").out)["key"][0] == "a?[2J"


def test_a_bad_setting_is_one_error(command):
    write({"a": 5, "b": 6})
    status, out, err = command("spline data.csv --by id --degree 99")
    assert (status, out, err.count("degree must be")) == (2, "", 1)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_finished_results_survive_ctrl_c(command):
    write({f"k{n}": 3.3 + n / 100 for n in range(900)})
    line = "-m leanfit spline data.csv --by id --degree 1 --save models --output fits.csv"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(list(Path().glob("models/*.json"))) < 3:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    keys = table(Path("fits.csv").read_text())["key"]
    assert process.returncode == 130
    assert 3 <= len(keys) < 900
    assert {path.stem for path in Path("models").glob("*.json")} <= set(keys)


def write_specimen(path, corner):
    Path(path).parent.mkdir(exist_ok=True)
    pd.DataFrame({"x": X, "y": abs(X - corner)}).to_csv(path, index=False)


def test_several_files_are_fitted_one_by_one(command):
    write_specimen("a.csv", 5)
    write_specimen("lab/b.txt", 9)
    Path("notes.txt").write_text("Nothing broke.")
    status, out, _ = command("spline a.csv notes.txt lab/b.txt gone.csv --degree 1 --save models")
    rows = table(out).set_index("key")
    assert (status, rows.index.tolist()) == (1, ["a", "notes", "b", "gone"])
    assert "no rows of numbers" in rows.failure["notes"]
    assert "No such file" in rows.failure["gone"]
    assert {path.stem: round(load(path).knots[0]) for path in Path("models").iterdir()} == {
        "a": 5,
        "b": 9,
    }


def test_files_combine_with_groups_and_keep_distinct_keys(command):
    write({"p": 5, "q": 6})
    Path("old").mkdir()
    Path("old/data.csv").write_text(Path("data.csv").read_text())
    result = json.loads(command("spline data.csv old/data.csv --by id --degree 1 --json").out)
    keys = [f"{file}/{group}" for file in ("data.csv", "old/data.csv") for group in "pq"]
    assert ([fit["key"] for fit in result["fits"]], result["rows_used"]) == (keys, 80)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("a.csv", "a.csv is given twice"),
        ("b.csv --output b.csv", "would overwrite"),
        ("b.csv --y z", "No file can be fitted. a.csv has no column 'z'"),
    ],
)
def test_several_files_are_checked_first(rest, message, command):
    write_specimen("a.csv", 5)
    write_specimen("b.csv", 9)
    status, _, err = command(f"spline a.csv {rest}")
    assert (status, message in err) == (2, True), err
