import numpy as np
import pandas as pd
import pytest

X = np.linspace(0, 1, 200)
NOISE = np.random.default_rng(0).normal(0, 0.01, 200)


@pytest.mark.parametrize(
    ("y", "flags", "suggested"),
    [
        (np.exp(X), "", True),
        (np.exp(X), "--tolerance 1e-5", False),
        (np.exp(X) + NOISE, "", False),
        (np.abs(X - 0.3), "", False),
        (0 * X, "", False),
    ],
)
def test_a_tolerance_is_suggested_only_where_it_would_help(command, y, flags, suggested):
    pd.DataFrame({"x": X, "y": y}).to_csv("f.csv", index=False)
    run = command(f"spline f.csv --degree 1 {flags}")
    assert run.status == 0
    assert ("--tolerance 0.001" in run.err) == suggested
