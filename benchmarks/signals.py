"""Test signals with a known truth, at x = (i + ½) / n.

ex1, ex3 and ex4 are Pittman's examples. Doppler, Blocks and Bumps are Donoho and Johnstone's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leanfit.core.arrays import Floats

_PLACES = np.array([0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81])
_STEPS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2])
_HEIGHTS = np.array([4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2])
_WIDTHS = np.array([5, 5, 6, 10, 10, 30, 10, 10, 5, 8, 5]) / 1000


@dataclass(frozen=True)
class Signal:
    """A true curve, with the rows, noise and number of draws on which it is judged."""

    truth: Callable[[Floats], Floats]
    rows: int
    sigma: float
    draws: int
    uniform_noise: bool = False

    def draw(self, seed: int, rows: int | None = None) -> tuple[Floats, Floats]:
        """Return x and noisy y."""
        rng, rows = np.random.default_rng(seed), rows or self.rows
        x = (np.arange(rows) + 0.5) / rows
        noise = (
            rng.uniform(-(3**0.5), 3**0.5, rows) if self.uniform_noise else rng.normal(size=rows)
        )
        return x, self.truth(x) + self.sigma * noise

    def mse(self, x: Floats, fitted: Floats) -> float:
        """Return the mean squared error against the truth."""
        return float(np.mean((fitted - self.truth(x)) ** 2))


def heavisine(x: Floats) -> Floats:
    return 2.2 * (4 * np.sin(4 * np.pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x))


def rational(x: Floats) -> Floats:
    return 10 * (4 * x - 2) / (1 + 100 * (4 * x - 2) ** 2)


def sine_and_peak(x: Floats) -> Floats:
    return np.sin(2 * (4 * x - 2)) + 2 * np.exp(-16 * (4 * x - 2) ** 2)


def doppler(x: Floats) -> Floats:
    return 22 * np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05))


def blocks(x: Floats) -> Floats:
    return 3.5 * (x[:, None] > _PLACES) @ _STEPS


def bumps(x: Floats) -> Floats:
    return 10 * (1 + np.abs(x[:, None] - _PLACES) / _WIDTHS) ** -4 @ _HEIGHTS


SIGNALS = {
    "ex1": Signal(heavisine, 2048, 1.0, 31),
    "ex3": Signal(rational, 128, 0.06, 400, uniform_noise=True),
    "ex4": Signal(sine_and_peak, 256, 0.3, 400),
    "sine": Signal(lambda x: np.sin(5 * np.pi * x), 256, 0.2, 50),
    "logistic": Signal(lambda x: 1 / (1 + np.exp(-8 * (x - 0.5))), 200, 0.1, 50),
    "Doppler": Signal(doppler, 2048, 1.0, 11),
    "Blocks": Signal(blocks, 2048, 1.0, 11),
    "Bumps": Signal(bumps, 2048, 1.0, 11),
}
EXAMPLES = {name: SIGNALS[name] for name in ("ex1", "ex3", "ex4")}

OTHERS = {
    "cusp": Signal(lambda x: 3 * np.sqrt(np.abs(x - 0.37)), 256, 0.1, 30),
    "narrow peaks": Signal(
        lambda x: x + sum(h / (1 + ((x - c) / 0.008) ** 2) for c, h in ((0.3, 3), (0.62, 2))),
        512,
        0.1,
        30,
    ),
    "jump on a trend": Signal(lambda x: np.exp(x) + (x > 0.6), 256, 0.1, 30),
    "sawtooth": Signal(lambda x: (3.3 * x) % 1, 512, 0.08, 30),
    "corners": Signal(
        lambda x: np.interp(x, [0, 0.3, 0.42, 0.8, 1], [0, 0, 2, 1, 2]), 384, 0.1, 30
    ),
    "damped wave": Signal(lambda x: np.exp(-3 * x) * np.cos(14 * x), 256, 0.05, 30),
}
