"""Look-up tables, monotone fits and outliers, beside their peers. All data are generated."""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time
from timeit import repeat
from typing import Any

import numpy as np
from scipy.interpolate import make_lsq_spline, splev, splrep
from scipy.optimize import isotonic_regression, minimize_scalar

from benchmarks.common import geometric_mean, print_table, run
from benchmarks.jobs import douglas_peucker
from benchmarks.signals import SIGNALS
from leanfit import SplineRegressor
from leanfit.core.arrays import Floats

SAMPLES = np.linspace(0, 1, 4096)
_RATIO = 0.0625 + 0.875 * SAMPLES
FUNCTIONS = {
    "sine": np.sin(2 * np.pi * SAMPLES),
    "exp": np.exp(3 * SAMPLES),
    "log": np.log(0.01 + SAMPLES),
    "square root": np.sqrt(SAMPLES),
    "tanh": np.tanh(8 * SAMPLES - 4),
    "thermistor": 1 / (1 / 298.15 + np.log(_RATIO / (1 - _RATIO)) / 3900) - 273.15,
}
TOLERANCES = {1: 1e-3, 2: 1e-4, 3: 1e-5}  # by degree, as shares of the range of y

MONOTONE: dict[str, Callable[[Floats], Floats]] = {
    "logistic": lambda x: 1 / (1 + np.exp(-8 * (x - 0.5))),
    "steep logistic": lambda x: 1 / (1 + np.exp(-40 * (x - 0.5))),
    "saturation": lambda x: 1 - np.exp(-6 * x),
    "ramp": lambda x: np.clip(3 * x - 1, 0, 1),
    "cube": lambda x: x**3,
    "terraces": lambda x: x + np.sin(4 * np.pi * x) / (4 * np.pi),
}


def tables(data: Path) -> None:
    """Knots needed to keep 4,096 samples within a tolerance."""
    rows = []
    for degree, share in TOLERANCES.items():
        for name, y in FUNCTIONS.items():
            tolerance = share * np.ptp(y)
            fit = SplineRegressor(degree=degree, loss="max", tolerance=tolerance).fit(SAMPLES, y)
            lines = [f(y, tolerance) if degree == 1 else None for f in (_bound, douglas_peucker)]
            peers = [_fitpack(y, degree, tolerance), _even(y, degree, tolerance)]
            rows.append([name, degree, fit.model_.size, *lines, *peers])
    savings = [
        geometric_mean(row[column] / row[2] for row in rows if row[column]) for column in (4, 5, 6)
    ]
    headings = [
        "function",
        "degree",
        "leanfit",
        "lower bound",
        "Douglas-Peucker",
        "FITPACK",
        "even",
    ]
    print_table(headings, [*rows, ["geometric mean of ratios", None, 1, None, *savings]])


def monotone(data: Path) -> None:
    """Median MSE against a rising truth, times 10,000: 200 rows, σ = 0.1, 50 draws."""
    from pygam import LinearGAM, s

    x = (np.arange(200) + 0.5) / 200

    def fits(y: Floats) -> Iterator[Floats]:
        yield SplineRegressor(shape="increasing").fit(x, y).predict(x)
        yield SplineRegressor().fit(x, y).predict(x)
        yield isotonic_regression(y).x
        yield LinearGAM(s(0, constraints="monotonic_inc")).fit(x, y).predict(x)
        gam = LinearGAM(s(0, constraints="monotonic_inc"))
        yield gam.gridsearch(x[:, None], y, progress=False).predict(x)

    rows = []
    for name, truth in MONOTONE.items():
        draws = (truth(x) + np.random.default_rng(seed).normal(0, 0.1, 200) for seed in range(50))
        errors = [[np.mean((fitted - truth(x)) ** 2) for fitted in fits(y)] for y in draws]
        rows.append([name, *1e4 * np.median(errors, axis=0)])
    means = [geometric_mean(column) for column in list(zip(*rows, strict=True))[1:]]
    headings = ["truth", "shaped", "unconstrained", "isotonic", "pyGAM", "pyGAM, grid search"]
    print_table(headings, [*rows, ["geometric mean", *means]])


def outliers(data: Path) -> None:
    """Median RMSE against the truth, over the plain fit's on the clean rows."""

    def row(name: str) -> list[Any]:
        signal, errors = SIGNALS[name], []
        for seed in range(min(signal.draws, 40 if signal.rows < 1000 else 6)):
            x, clean = signal.draw(seed)
            dirty = _spoiled(clean, signal.sigma, seed)
            good = dirty == clean
            fits = (
                SplineRegressor().fit(x, clean),
                SplineRegressor(loss="huber").fit(x, dirty),
                SplineRegressor().fit(x, dirty, sample_weight=good),
                SplineRegressor(loss="huber").fit(x, clean),
            )
            errors.append([signal.mse(x, fit.predict(x)) ** 0.5 for fit in fits])
        medians = np.median(errors, axis=0)
        return [name, *medians[1:] / medians[0]]

    headings = ["signal", "Huber", "told the bad rows", "Huber, no outliers"]
    print_table(headings, map(row, SIGNALS))


def cost(data: Path) -> None:
    """CPU time on one thread, beside the plain fit of the same rows."""

    def row(job: str, x: Floats, y: Floats, plain: dict[str, Any], **extra: Any) -> list[Any]:
        fits = (partial(SplineRegressor(n_jobs=1, **o).fit, x, y) for o in (plain, plain | extra))
        times = [median(repeat(fit, timer=process_time, repeat=7, number=1)) for fit in fits]
        return [job, len(x), *times, times[1] / times[0]]

    def rows() -> Iterator[list[Any]]:
        for count in (200, 4096, 100_000):
            x, y = SIGNALS["logistic"].draw(0, count)
            yield row("increasing", x, y, {}, shape="increasing")
            yield row("Huber", x, y, {}, loss="huber")
        for degree in (1, 3):
            y = FUNCTIONS["thermistor"]
            table = {"degree": degree, "tolerance": TOLERANCES[degree] * np.ptp(y)}
            yield row(f"minimax table, degree {degree}", SAMPLES, y, table, loss="max")

    print_table(["job", "rows", "plain, s", "this, s", "ratio"], rows())


def _spoiled(y: Floats, sigma: float, seed: int) -> Floats:
    """Move 5% of the rows by 8 to 40 σ: all upwards for even seeds, else either way."""
    rng, spoiled = np.random.default_rng([seed, 1]), y.copy()
    rows = rng.choice(len(y), len(y) // 20, replace=False)
    signs = rng.choice([-1, 1], len(rows)) if seed % 2 else 1
    spoiled[rows] += sigma * rng.uniform(8, 40, len(rows)) * signs
    return spoiled


def _bound(y: Floats, tolerance: float) -> int:
    """Return the fewest cuts that let separate lines, which need not meet, fit the samples."""

    def too_long(start: int, stop: int) -> bool:
        x, part = SAMPLES[start:stop], y[start:stop]
        slopes = np.diff(part) / np.diff(x)
        bounds = slopes.min() - 1e-9, slopes.max() + 1e-9
        narrowest = minimize_scalar(lambda slope: np.ptp(part - slope * x), bounds=bounds)
        return bool(narrowest.fun > 2 * tolerance)

    start, cuts = 0, -1
    while start < len(y):
        stops = range(start + 3, len(y) + 1)
        start += 2 + bisect_left(stops, True, key=lambda stop, start=start: too_long(start, stop))
        cuts += 1
    return cuts


def _fitpack(y: Floats, degree: int, tolerance: float) -> int:
    """Return the fewest knots within the tolerance, over 200 smoothing factors."""
    sizes = []
    for share in np.geomspace(1, 1e-4, 200):
        with warnings.catch_warnings(action="ignore"):
            spline = splrep(SAMPLES, y, k=degree, s=share * len(y) * tolerance**2)
        if np.abs(splev(SAMPLES, spline) - y).max() <= tolerance:
            sizes.append(len(spline[0]) - 2 * degree - 2)
    return min(sizes)


def _even(y: Floats, degree: int, tolerance: float) -> int | None:
    """Return the fewest even knots whose least-squares fit is within the tolerance, up to 2,000."""
    for size in range(2000):
        knots = np.pad(np.linspace(0, 1, size + 2), degree, mode="edge")
        if np.abs(make_lsq_spline(SAMPLES, y, knots, degree)(SAMPLES) - y).max() <= tolerance:
            return size
    return None


if __name__ == "__main__":
    run(__doc__, tables, monotone, outliers, cost)
