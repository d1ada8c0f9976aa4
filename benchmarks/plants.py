"""Simulated plants, whose noise-free output is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import cos, exp, sin, tanh
from scipy.signal import butter, lfilter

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

# What a sensor reads of a signal with standard deviation 1.
SENSORS: dict[str, Callable[[Floats], Floats]] = {
    "flattening": lambda z: tanh(1.5 * z),
    "cubic": lambda z: z + 0.3 * z**3,
    "exponential": lambda z: exp(0.6 * z),
    "square": lambda z: z**2 + 0.5 * z,
    "dead band": lambda z: z - np.clip(z, -0.5, 0.5),
    "rectifier": np.abs,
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
    u = _excitation(seed, count, rng)
    y = np.zeros(count)
    for t in range(20, count):
        y[t] = PLANTS[name](y[t::-1], u[t::-1])
    return _measured(u, y, noise, rng)


def wiener(name: str, seed: int, noise: float = 0.05, samples: int = 1200) -> Experiment:
    """The same for a random linear plant of order 2 or 3, seen through one of `SENSORS`."""
    rng = np.random.default_rng([seed, *name.encode()])
    u = _excitation(seed, samples + _SETTLING, rng)
    pair = rng.uniform(0.7, 0.92) * exp(np.array([1j, -1j]) * rng.uniform(0.2, 0.9))
    poles = np.poly([*pair, rng.uniform(0.3, 0.8) * rng.integers(2)]).real
    hidden = lfilter([0] * rng.integers(1, 4) + [1, rng.uniform(-0.5, 0.8)], poles, u)
    return _measured(u, SENSORS[name](hidden / hidden.std()), noise, rng)


def resonant(order: int, seed: int, noise: float = 0.05, samples: int = 1200) -> Experiment:
    """The same for a linear plant of even order, whose modes have damping ratios of 1 to 3%."""
    rng = np.random.default_rng([seed, order])
    u = lfilter(*butter(2, 0.7), rng.normal(size=samples + _SETTLING))
    y = np.zeros(len(u))
    for frequency in np.linspace(0.2, 2, order // 2) * rng.uniform(0.9, 1.1, order // 2):
        radius = exp(-rng.uniform(0.01, 0.03) * frequency)
        mode = lfilter([0, 1], [1, -2 * radius * cos(frequency), radius**2], u)
        y += rng.choice([-1, 1]) * rng.uniform(0.5, 1) * mode / mode.std()
    return _measured(u, y, noise, rng)


def controlled(
    gains: tuple[float, float] | None, set_point: float, seed: int, pole: float = 0.95
) -> tuple[Experiment, Experiment]:
    """Return a log of a first-order plant under PI control, and an open-loop test without noise.

    A disturbance with this `pole` adds to the output. The set point steps within ±`set_point`.
    With no `gains`, the loop is open and the set point is the input.
    """
    rng, count = np.random.default_rng(seed), 1000
    wanted = set_point * np.repeat(rng.uniform(-1, 1, count // 50), 50)
    disturbance = lfilter([1], [1, -pole], 0.02 * rng.normal(size=count))
    u, truth, integral = wanted.copy(), np.zeros(count), 0.0
    for t in range(count):
        truth[t] = 0.9 * truth[t - 1] + 0.1 * u[t - 1] if t else 0.0
        if gains:
            integral += (error := wanted[t] - truth[t] - disturbance[t])
            u[t] = gains[0] * error + gains[1] * integral
    test = np.repeat(rng.uniform(-1, 1, count // 10), 10) * u.std()
    response = lfilter([0, 0.1], [1, -0.9], test)
    log = Experiment(u, truth + disturbance, truth, float(disturbance.std()))
    return log, Experiment(test, response, response, 0.0)


def _excitation(seed: int, count: int, rng: np.random.Generator) -> Floats:
    u = rng.uniform(-1, 1, count)
    if seed % 3 == 0:
        return np.repeat(u, rng.integers(2, 9, count))[:count]
    return tanh(lfilter([0.9], [1, -0.7], u)) if seed % 3 == 1 else u


def _measured(u: Floats, y: Floats, noise: float, rng: np.random.Generator) -> Experiment:
    u, truth = u[_SETTLING:], y[_SETTLING:]
    sigma = noise * truth.std()
    return Experiment(u, truth + rng.normal(0, sigma, len(truth)), truth, sigma)
