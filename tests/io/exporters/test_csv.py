import csv
import io

import numpy as np
import pandas as pd
import pytest

from leanfit import Spline, export
from tests.samples import HOSTILE, MODELS, probes


def table(model):
    return pd.read_csv(io.StringIO(export(model, "csv")))


@pytest.mark.parametrize("key", ["degree 0", "linear", "degree 5", "epoch"])
def test_pieces_reproduce_the_curve(key):
    for start, end, *coefficients in table(MODELS[key]).to_numpy():
        x = np.linspace(start, end, 5, endpoint=False)
        found = np.polynomial.polynomial.polyval(x - start, coefficients)
        np.testing.assert_allclose(found, MODELS[key](x), atol=1e-9)


def test_a_jump_in_a_broken_line_is_two_corners_at_one_x():
    step = Spline(1, [0, 1, 1, 2], [0, 1, 5, 4], "constant", x_name="t")
    assert table(step).to_dict("list") == {
        "t": [0, 1, 1, 2],
        "y": [0, 1, 5, 4],
        "extrapolate": ["constant"] * 4,
    }


def test_log_scales_are_named_and_reproduce_the_curve():
    model = MODELS["log x and y"]
    rows = table(model)
    assert {*rows["x_scale"], *rows["y_scale"]} == {"log"}
    for start, end, *coefficients in rows.iloc[:, :6].to_numpy():
        x = np.geomspace(start, end, 5)[1:-1]
        found = np.exp(np.polynomial.polynomial.polyval(np.log(x / start), coefficients))
        np.testing.assert_allclose(found, model(x))
    corner = table(MODELS["log y"]).iloc[1]
    assert corner["y"] == pytest.approx(MODELS["log y"](corner["x"]))
    assert set(table(MODELS["nonnegative"])["floor"]) == {0}


def test_dates_stay_dates():
    assert table(MODELS["dates"])["start"][0] == "2023-11-14T22:13:20"


def test_units_reproduce_the_network():
    network, rows = MODELS["network"], table(MODELS["network"])
    x, units = probes(network), rows[1:]
    offsets = (x[:, None] - units.filter(like="center").values) / units.filter(like="width").values
    found = rows["weight"][0] + np.exp(-0.5 * (offsets**2).sum(axis=2)) @ units["weight"].values
    np.testing.assert_allclose(found, network(x), atol=1e-12)


def test_text_cannot_become_a_formula():
    assert (
        next(csv.reader(io.StringIO(export(MODELS["hostile spline"], "csv"))))[0] == "'" + HOSTILE
    )
