"""Simulated nonlinear plants, whose noise-free output is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import cos, exp, sin, tanh
from scipy.signal import lfilter

from leanfit.core.arrays import Floats

_SETTLING = 100

# In a rule, y[k] is the output k samples ago, and u[k] the input k samples ago.
Rule = Callable[[Floats, Floats], float]

PLANTS: dict[str, Rule] = {
    "saturating input": lambda y, u: 1.4 * y[1] - 0.6 * y[2] + 0.3 * tanh(2 * u[3]) + 0.1 * u[4],
    "even input": lambda y, u: 0.9 * y[1] - 0.4 * y[2] + u[5] ** 2,
    "dead zone": lambda y, u: 1.2 * y[1] - 0.5 * y[2] + u[2] - np.clip(u[2], -0.3, 0.3),
    "bilinear": lambda y, u: 0.8 * y[1] - 0.3 * y[2] + 0.3 * y[1] * u[3] + 0.5 * u[2],
    "hardening spring": lambda y, u: 1.5 * y[1] - 0.75 * y[2] - 0.2 * y[1] ** 3 + 0.25 * u[2],
    "pendulum": lambda y, u: 1.55 * y[1] - 0.6 * y[2] - 0.25 * sin(y[2]) + 0.15 * u[7],
    "third order": lambda y, u: (
        1.1 * y[1] - 0.6 * y[2] + 0.3 * tanh(2 * y[3]) + 0.4 * u[4] + 0.3 * u[4] * u[5]
    ),
    "rational": lambda y, u: y[1] * y[2] * (y[1] + 2.5) / (1 + y[1] ** 2 + y[2] ** 2) + u[2],
    "state-dependent poles": lambda y, u: (
        (0.8 - 0.5 * exp(-(y[1] ** 2))) * y[1]
        - (0.3 + 0.5 * exp(-(y[1] ** 2))) * y[2]
        + u[3]
        + 0.2 * u[4]
    ),
    "varying gain": lambda y, u: (
        0.7 * y[1] + 0.2 * y[2] - 0.25 * y[3] + u[12] * (1 + cos(y[2])) / 2
    ),
}


class Experiment(NamedTuple):
    """A recording of a plant."""

    u: Floats
    y: Floats
    truth: Floats
    sigma: float


def experiment(name: str, seed: int, noise: float = 0.05, samples: int = 1200) -> Experiment:
    """Drive a plant with held, smooth or white input, by turns as the seed grows.

    The measurement noise is `noise` times the output's standard deviation.
    """
    rng, count = np.random.default_rng([seed, *name.encode()]), samples + _SETTLING
    u = rng.uniform(-1, 1, count)
    if seed % 3 == 0:
        u = np.repeat(u, rng.integers(2, 9, count))[:count]
    elif seed % 3 == 1:
        u = tanh(lfilter([0.9], [1, -0.7], u))
    y = np.zeros(count)
    for t in range(20, count):
        y[t] = PLANTS[name](y[t::-1], u[t::-1])
    u, truth = u[_SETTLING:], y[_SETTLING:]
    sigma = noise * truth.std()
    return Experiment(u, truth + rng.normal(0, sigma, samples), truth, sigma)
