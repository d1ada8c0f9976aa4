"""Generated tables, and a model built by hand that has every kind of factor."""

import numpy as np
import pandas as pd

from leanfit import AdditiveModel
from leanfit.additive.factors import CurveFactor, GapFactor, KnotVector, LevelFactor, Product
from leanfit.core.variables import Variable
from tests.samples import HOSTILE

LEVELS = ("7", "a+-b", HOSTILE, "tin")


def friedman(rows, seed, inputs=10):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, inputs))
    a, b, c, d, e = X.T[:5]
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def noisy(values, sigma, seed=0):
    return values + np.random.default_rng(seed + 1000).normal(0, sigma, len(values))


def by_hand(start=0.0, **fields):
    curves = [
        CurveFactor(0, "ramp", (0, 4, 4)),
        CurveFactor(0, "ramp", (1, 4, 4)),
        CurveFactor(0, "ramp", (4, 2, 2)),
        CurveFactor(0, "ramp", (3, 1, 1)),
        CurveFactor(0, "bump", (0, 2, 3)),
        CurveFactor(0, "bend", (3, 2, 0)),
    ]
    metal, rare = LevelFactor(2, (3,), 0.3, 0.0), LevelFactor(2, (1, 2), 0.1, 1.0)
    factors = [(each,) for each in (*curves, metal, rare, GapFactor(0))]
    factors += [(curves[4], metal), (curves[1], CurveFactor(3, "bump", (0, 1, 2)))]
    coefficients = np.random.default_rng(0).normal(size=len(factors)).tolist()
    return AdditiveModel(
        (Variable(HOSTILE), Variable("id", ()), Variable("E", LEVELS), Variable("beta")),
        {
            0: KnotVector(start + np.array([-2, -0.5, 1, 2.5, 8]), start + 0.5),
            3: KnotVector(np.array([0, 0.25, 1]), 0.5),
        },
        -0.75,
        tuple(map(Product, coefficients, factors)),
        **fields,
    )


def probes(start=0.0, rows=30):
    """Rows for `by_hand`: inside and outside its range, with gaps and an unseen level."""
    rng = np.random.default_rng(1)
    x = np.where(np.arange(rows) % 7 == 3, np.nan, start + rng.uniform(-3, 9, rows))
    labels = np.resize(np.array([*LEVELS, "unseen", None], object), rows)
    return pd.DataFrame({HOSTILE: x, "id": "x", "E": labels, "beta": rng.uniform(-0.1, 1.1, rows)})
