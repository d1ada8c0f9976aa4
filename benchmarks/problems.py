"""Random everyday curve-fitting problems, each with a known truth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from leanfit.core.arrays import Floats

Curve = Callable[[Floats], Floats]
Rng = np.random.Generator


def _between(rng: Rng, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _decay(rng: Rng) -> tuple[Curve, str | None]:
    fast, share = _between(rng, 2, 30), rng.choice([0, 0.3])
    return lambda u: np.exp(-fast * u) + share * np.exp(-fast * u / 8), "decreasing"


def _growth(rng: Rng) -> tuple[Curve, str | None]:
    rate = _between(rng, 1, 10)
    return lambda u: np.exp(rate * u), rng.choice(["increasing", "convex"])


def _saturation(rng: Rng) -> tuple[Curve, str | None]:
    half = _between(rng, 0.01, 0.5)
    return lambda u: u / (u + half), rng.choice(["increasing", "concave"])


def _sigmoid(rng: Rng) -> tuple[Curve, str | None]:
    middle, rate = rng.uniform(0.3, 0.7), _between(rng, 6, 60)
    return lambda u: expit(rate * (u - middle)), "increasing"


def _titration(rng: Rng) -> tuple[Curve, str | None]:
    middle, width = rng.uniform(0.4, 0.8), _between(rng, 1e-3, 3e-2)
    return lambda u: np.arcsinh((u - middle) / width), "increasing"


def _peaks(rng: Rng) -> tuple[Curve, str | None]:
    count, lorentzian = rng.integers(1, 4), rng.random() < 0.5
    places, heights = rng.uniform(0.15, 0.85, count), rng.uniform(0.3, 1, count)
    widths = np.array([_between(rng, 0.02, 0.2) for _ in places])

    def curve(u: Floats) -> Floats:
        squares = ((u[:, None] - places) / widths) ** 2
        return (1 / (1 + squares) if lorentzian else np.exp(-squares)) @ heights

    return curve, "nonnegative"


def _corners(rng: Rng) -> tuple[Curve, str | None]:
    edges = np.cumsum(np.append(0, rng.uniform(1, 3, rng.integers(2, 5))))
    heights = rng.normal(size=len(edges))
    return lambda u: np.interp(u, edges / edges[-1], heights), None


def _cycles(rng: Rng) -> tuple[Curve, str | None]:
    turns, phase, damping = _between(rng, 1, 12), rng.uniform(0, 6.3), rng.choice([0, 2])
    return lambda u: np.exp(-damping * u) * np.sin(2 * np.pi * turns * u + phase), None


def _line(rng: Rng) -> tuple[Curve, str | None]:
    bend = rng.choice([0, 0.05])
    return lambda u: u + bend * u**2, "increasing"


SHAPES = {
    maker.__name__[1:]: maker
    for maker in (
        *(_decay, _growth, _saturation, _sigmoid, _titration),
        *(_peaks, _corners, _cycles, _line),
    )
}
DESIGNS = ("even", "random", "logarithmic", "replicated")
NOISES = (
    *("independent", "independent", "independent", "weighted", "weighted"),
    *("autoregressive", "filtered", "growing", "proportional", "long tails", "spikes", "rounded"),
)


def _design(name: str, rows: int, rng: Rng) -> Floats:
    if name == "random":
        return np.sort(rng.random(rows))
    if name == "logarithmic":
        return np.geomspace(10 ** -rng.uniform(1, 4), 1, rows)
    copies = max(min(int(rng.integers(2, 7)), rows // 6), 1) if name == "replicated" else 1
    return np.repeat(np.linspace(0, 1, rows // copies), copies)


def unit_noise(name: str, rows: int, rng: Rng, correlation: float = 0.8) -> Floats:
    """Return noise of a kind, with a standard deviation of 1 apart from any spikes."""
    white = rng.normal(size=rows + 500)
    if name == "autoregressive":
        return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white)[500:]
    if name == "filtered":
        width = int(rng.integers(3, 9))
        return lfilter(np.full(width, width**-0.5), 1, white)[500:]
    if name == "long tails":
        return rng.standard_t(3, rows) / np.sqrt(3)
    if name == "spikes":
        wild = rng.random(rows) < 0.02
        return white[500:] + wild * rng.uniform(8, 40, rows) * rng.choice([-1, 1], rows)
    return white[500:]


@dataclass(frozen=True)
class Problem:
    """Rows, the settings that their owner would give, and the truth between the rows."""

    labels: dict[str, str]
    x: Floats
    y: Floats
    weights: Floats | None
    degree: int
    shape: str | None
    level: float
    """The noise, as a share of the truth's range."""
    grid: Floats
    truth: Floats
    sigma: Floats

    def error(self, curve: Curve) -> float:
        """Return a curve's RMS error between the rows, in units of the local noise."""
        return float(np.sqrt(np.mean(((curve(self.grid) - self.truth) / self.sigma) ** 2)))

    def __str__(self) -> str:
        given = f", {self.shape}" if self.shape else ""
        return (
            "{curve}, {rows:,} {design} rows, {noise} noise of {level:.1g}, degree {degree}".format(
                **self.labels, rows=len(self.x), level=self.level, degree=self.degree
            )
            + given
        )


def draw(seed: int) -> Problem:
    """Return the problem with this seed."""
    rng = np.random.default_rng([seed, 2027])
    kind, design, noise = (str(rng.choice(list(each))) for each in (SHAPES, DESIGNS, NOISES))
    rows = int(8 * (50_000 / 8) ** (rng.random() ** 1.5))  # half have under 180 rows
    (curve, shape), x = SHAPES[kind](rng), _design(design, rows, rng)
    sites = np.unique(x)
    positions = (np.arange(4000) + 0.5) / 4000 * (len(sites) - 1)
    grid = np.interp(positions, np.arange(len(sites)), sites)
    low, spread, level = curve(grid).min(), np.ptp(curve(grid)), _between(rng, 1e-5, 0.2)
    decades, rising = rng.uniform(1, 4), rng.random() < 0.5

    def sigma(u: Floats) -> Floats:
        if noise == "proportional" or (noise == "weighted" and rising):
            return level * spread * np.hypot((curve(u) - low) / spread, 10**-decades)
        if noise == "weighted":
            return level * spread * 10 ** (-decades * u)
        return level * spread * (0.02 + 0.98 * u if noise == "growing" else np.ones(len(u)))

    errors = sigma(x) * unit_noise(noise, len(x), rng, rng.uniform(0.3, 0.8))
    y = curve(x) + errors
    if noise == "rounded":
        step = np.sqrt(12) * min(level, 0.04) * spread
        y = step * np.round((curve(x) + rng.choice([0, 0.5]) * errors) / step)
    return Problem(
        {"curve": kind, "design": design, "noise": noise},
        x,
        y,
        sigma(x) ** -2 if noise == "weighted" else None,
        int(rng.choice([1, 3, 3])),
        str(shape) if shape and rng.random() < 0.35 else None,
        level,
        grid,
        curve(grid),
        sigma(grid),
    )
