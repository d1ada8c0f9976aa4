"""Seeded jobs for look-up tables, from the everyday to the edges of 32 bits."""

import numpy as np

from leanfit import IntegerTable
from leanfit.lookup.layouts import Even, Uneven
from leanfit.lookup.model import Domain

BY_HAND = {
    "uneven": IntegerTable(
        Domain(-2, 3, 0.5, x_name="*/ code", y_name='""" volts'),
        Uneven(np.array([0, 1]), 1, np.array([1, 0]), 2, np.array([[0, 8], [10, -4]])),
        *((2, 2), 2, 1, -1),
    ),
    "capped": IntegerTable(
        Domain(0, 5, 1.0, ("increasing",)),
        Uneven(np.array([0, 4]), 0, np.array([0, 0]), 2, np.array([[0, 16], [5, 4]])),
        *((1, 1), 2, 0, 0),
    ),
    "saturated": IntegerTable(
        Domain(0, 3, 1.0), Even(0, 1, 0, np.array([-3, -1, 1, 3])), (2**28,), 0, 0, 0, gain=4
    ),
    "wide": IntegerTable(
        Domain(-(2**31), 2**31 - 1, 1.0), Even(1, 1, 20, np.array([0, 200])), (1, 1), 15, 0, 0
    ),
    "constant": IntegerTable(
        Domain(5, 5, 1.0, ("nonnegative",)),
        Uneven(np.array([0]), 0, np.array([0]), 0, np.array([[1]])),
        *((1,), 0, 0, -3),
    ),
}

CURVES = (
    lambda s, rng: np.sin(rng.uniform(1, 12) * s),
    lambda s, rng: s ** rng.uniform(0.3, 3),
    lambda s, rng: -np.log(s + 10 ** rng.uniform(-3, 0)),
    lambda s, rng: np.tanh(rng.uniform(2, 40) * (s - 0.5)),
    lambda s, rng: np.abs(s - rng.random()) + (s > rng.random()),
    lambda s, rng: np.clip(3 * s - 1, 0, 1) + rng.normal(0, 1e-3, len(s)),
    lambda s, rng: np.ones_like(s),
)


def job(seed, most_codes=600):
    """Return codes, wanted values, and settings that can be met."""
    rng = np.random.default_rng(seed)
    count = int(most_codes ** rng.uniform(0, 1) if seed % 5 == 0 else rng.uniform(40, most_codes))
    first = rng.choice([0, 135, -300, -70_000, -(2**31), 2**31 - count])
    codes = first + np.arange(count)
    size = 2 ** rng.uniform(4, 30)
    curve = CURVES[seed % len(CURVES)](np.linspace(0, 1, count), rng)
    counts = size * curve / max(np.abs(curve).max(), 1e-9) + rng.choice([0, -1, 1]) * 2**30
    y_step = rng.choice([1, 0.01, 2**-15])
    tolerance = max(size * 10 ** rng.uniform(-4, -1), rng.choice([0.5, 0.6, 1]))
    shapes = [None]
    shapes += ["increasing"] * 2 * bool((np.diff(counts) >= 0).all())
    shapes += ["decreasing"] * 2 * bool((np.diff(counts) <= 0).all())
    shapes += ["nonnegative"] * bool(counts.min() >= 0)
    settings = {
        "tolerance": tolerance * y_step,
        "y_step": y_step,
        "degree": [None, 0, 1, 2, 3][rng.integers(5)] if tolerance > 2 else None,
        "spacing": [None, "even", "uneven"][rng.integers(3)],
        "shape": shapes[rng.integers(len(shapes))],
    }
    return codes, counts * y_step, settings


def thermistor():
    """Return the temperature from -40 to 125 °C at each code of a 12-bit converter."""
    codes = np.arange(135, 3978)
    return codes, 1 / (1 / 298.15 + np.log(codes / (4095 - codes)) / 3950) - 273.15
