"""Breaks, steps and calibrations under noise that is not independent, even and Gaussian.

Run ``python -m benchmarks.noise DATA``. The environment's SEED moves every draw; the figures in
the docs use the default, which did not guide the design.
"""

import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import load, print_table, run
from benchmarks.problems import unit_noise
from benchmarks.signals import SIGNALS
from leanfit import SplineRegressor
from leanfit.core.arrays import Floats

SEED, DRAWS = int(os.environ.get("SEED", "10000")), int(os.environ.get("DRAWS", "200"))
NOISES = {
    "independent": ("independent", 0.0),
    "AR(1), 0.5": ("autoregressive", 0.5),
    "AR(1), 0.8": ("autoregressive", 0.8),
    "AR(1), 0.95": ("autoregressive", 0.95),
    "moving average": ("filtered", 0.0),
    "t, 3 degrees": ("long tails", 0.0),
    "grows fiftyfold": ("growing", 0.0),
    "rounded": ("rounded", 0.0),
}


def noisy(truth: Floats, name: str, rng: np.random.Generator) -> Floats:
    """Return the truth plus noise of a kind, whose standard deviation is at most about 1."""
    kind, correlation = NOISES[name]
    errors = unit_noise(kind, len(truth), rng, correlation)
    if kind == "rounded":
        return 3 * np.round((truth + rng.choice([0.3, 1]) * errors) / 3 + rng.random())
    return truth + errors * (np.linspace(0.02, 1, len(truth)) if kind == "growing" else 1)


def _draws(count: int) -> Iterator[tuple[Floats, np.random.Generator]]:
    for seed in range(SEED, SEED + count):
        rng = np.random.default_rng(seed)
        yield np.linspace(0, 1, int(100 * 20 ** rng.random())), rng


def _fit(x: Floats, y: Floats, w: Floats | None = None, **options: Any) -> SplineRegressor:
    return SplineRegressor(n_jobs=1, **options).fit(x, y, w)


def false_breaks(_: Path) -> None:
    """False breaks, % of draws."""

    def share(name: str, degree: int) -> float:
        fits = (
            _fit(x, noisy(degree * 10 * x, name, rng), degree=degree) for x, rng in _draws(DRAWS)
        )
        return 100 * np.mean([fit.model_.size > 0 for fit in fits])

    print_table(
        ("noise", "level", "line"), ((name, share(name, 0), share(name, 1)) for name in NOISES)
    )


def clear_breaks(_: Path) -> None:
    """One clear break: counted right, and covered by its 95% interval, % of draws."""

    def shares(name: str, degree: int) -> Iterator[float]:
        counted, covered = [], []
        for x, rng in _draws(DRAWS // 2):
            place = rng.uniform(0.3, 0.7)
            truth = 60 * np.maximum(x - place, 0) if degree else 6.0 * (x > place)
            fit = _fit(x, noisy(truth, name, rng), degree=degree)
            counted.append(fit.model_.size == 1)
            if counted[-1]:
                low, high = fit.knot_intervals()[0]
                covered.append(low <= place <= high)
        yield from (100 * np.mean(counted), 100 * np.mean(covered))

    headings = "noise", "step counted", "step covered", "corner counted", "corner covered"
    print_table(headings, ((name, *shares(name, 0), *shares(name, 1)) for name in NOISES))


def series(data: Path) -> None:
    """Real and simulated series."""
    rows = []
    for name, degree in (
        ("curves/global_temperature", 1),
        ("curves/nile", 0),
        ("trends/oil_well", 0),
    ):
        x, y = load(data / f"{name}.csv")
        fit = _fit(x, y, degree=degree)
        rows.append((Path(name).name, fit.model_.size, fit.model_.knots.round(), fit.noise_))
    import ruptures

    scale = np.median(np.abs(np.diff(y))) / 0.954  # of Gaussian noise
    found = ruptures.KernelCPD("linear").fit(y).predict(pen=3 * np.log(len(y)) * scale**2)
    rows.append(("oil_well, ruptures' PELT", len(found) - 1, "", ""))
    print_table(("series", "breaks", "at", "noise"), rows)

    def steps(count: int, drift: float) -> str:
        walks = (np.cumsum(rng.normal(drift, 1, count)) for _, rng in _draws(DRAWS // 5))
        sizes = [_fit(np.arange(count), walk, degree=0).model_.size for walk in walks]
        return "{:.0f} ({:.0f})".format(*np.quantile(sizes, [0.5, 0.9]))

    headings = "rows", "steps in a random walk: median (90%)", "with drift"
    print_table(headings, ((count, steps(count, 0), steps(count, 0.5)) for count in (50, 200, 800)))


def assay(_: Path) -> None:
    """Five decades with 3% noise, in triplicate."""
    levels = np.geomspace(0.01, 1000, 11)
    x = np.repeat(levels, 3)

    def response(x: Floats) -> Floats:
        return 1000 * x / (1 + x / 5000)

    def figures(bars: bool, logs: bool) -> Iterator[float]:
        worst, bands, inverses = [], [], []
        for _, rng in _draws(DRAWS // 2):
            y = response(x) * (1 + 0.03 * rng.normal(size=len(x)))
            fit = _fit(x, y, (0.03 * response(x)) ** -2 if bars else None, log_x=logs, log_y=logs)
            truth, (low, high) = response(levels), fit.predict_interval(levels)
            bands.append((low <= truth) & (truth <= high))
            try:
                worst.append(np.abs(fit.model_.inverse(truth) / levels - 1).max())
                low, high = fit.inverse_interval(truth * (1 + 0.03 * rng.normal(size=11)))
            except ValueError:  # the curve is not monotone
                worst.append(np.inf)
                low = high = np.zeros(11)
            inverses.append((low <= levels) & (levels <= high))
        yield from (100 * np.median(worst), 100 * np.mean(np.less(worst, 0.06)))
        yield from (100 * np.mean(each, axis=0).min() for each in (bands, inverses))

    headings = "error bars", "log axes", "worst read back, median %", "all within 6%, % of draws"
    cases = ((bars, logs) for bars in (True, False) for logs in (True, False))
    print_table(
        (*headings, "least band cover, %", "least inverse cover, %"),
        ((str(bars), str(logs), *figures(bars, logs)) for bars, logs in cases),
    )


def cost(_: Path) -> None:
    """On independent noise: "auto" over "independent"."""

    def ratios(name: str) -> Iterator[float]:
        signal, totals = SIGNALS[name], np.zeros((2, 2))
        for seed in range(SEED, SEED + min(signal.draws, DRAWS // 2)):
            x, y = signal.draw(seed)
            for total, noise in zip(totals, ("auto", "independent"), strict=True):
                start, fit = time.process_time(), _fit(x, y, noise=noise)
                total += signal.mse(x, fit.predict(x)), time.process_time() - start
        yield from totals[0] / totals[1]

    _fit(*SIGNALS["ex3"].draw(0))
    print_table(("signal", "MSE", "CPU time"), ((name, *ratios(name)) for name in SIGNALS))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run(__doc__, false_breaks, clear_breaks, series, assay, cost)
