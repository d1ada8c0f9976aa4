import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit.cli import main

PUMP = str(Path(__file__).parents[3] / "examples" / "pump.csv")


def test_the_example_prints_the_front_and_ranks_the_inputs(capsys, tmp_path):
    assert main(["rbf", PUMP, "--plot", str(tmp_path / "fit.png")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert any("<- chosen" in line for line in lines)
    assert lines[lines.index("") - 1].split()[0] == "ambient_c"
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_moga_on_a_grid_reports_chromosomes(capsys):
    flags = ["--x", "1,2", "--grid", "5,4", "--width", "20,400", "--search", "moga", "--json"]
    assert main(["rbf", PUMP, *flags]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["centers"]) == result["chosen"] > 0
    for size, bits in result["chromosomes"].items():
        assert (len(bits), bits.count("1")) == (20, int(size))


def test_an_average_saved_with_intervals_predicts_bands(capsys, tmp_path):
    saved = str(tmp_path / "m.json")
    assert main(["rbf", PUMP, "--max-size", "3", "--average", "--intervals", "--save", saved]) == 0
    capsys.readouterr()
    assert main(["predict", saved, PUMP]) == 0
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out))
    low, high = (predicted.filter(regex=f"[^f]{end}|^{end}").to_numpy() for end in ("low", "high"))
    assert low.size
    assert np.all(low < high)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grid", "5"], "go together"),
        (["--search", "moga"], "needs them"),
        (["--grid", "five", "--width", "1"], "whole numbers"),
        (["--grid", "50", "--width", "1"], "limit is 5,000"),
    ],
)
def test_bad_flags_name_the_cause(capsys, flags, message):
    assert main(["rbf", PUMP, *flags]) == 2
    assert message in capsys.readouterr().err
