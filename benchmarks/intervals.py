"""The average and the intervals of splines: accuracy, coverage and cost."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import splev, splrep

from benchmarks import common, smoothing
from benchmarks.common import geometric_mean, print_table, seconds
from benchmarks.signals import OTHERS, SIGNALS, Signal
from leanfit import SplineRegressor, degrees_of_freedom
from leanfit.core.arrays import Floats
from leanfit.io.plots import style

# Median MSE of the best of mgcv's adaptive smoother, SciPy's smoothing spline, FITPACK,
# SUREShrink, MARS, POLYMARS and pyBASS, recorded on other draws of the same signals.
RECORDED = {
    "ex1": ("SUREShrink", 0.0635),
    "ex3": ("mgcv", 0.000299),
    "ex4": ("mgcv", 0.0037),
    "sine": ("smoothing spline", 0.00219),
    "logistic": ("smoothing spline", 0.000218),
    "Doppler": ("FITPACK", 0.123),
    "Blocks": ("FITPACK", 0.208),
    "Bumps": ("FITPACK", 0.21),
}


def _average(x: Floats, y: Floats) -> smoothing.Curve:
    return SplineRegressor(average=True).fit(x, y).predict


def _median_mse(signal: Signal, fit: Callable[[Floats, Floats], smoothing.Curve]) -> float:
    return np.median(
        [signal.mse(x, fit(x, y)(x)) for x, y in map(signal.draw, range(signal.draws))]
    )


def _fitpack(sigma: float, x: Floats, y: Floats) -> smoothing.Curve:
    return partial(splev, tck=splrep(x, y, s=len(x) * sigma**2))


def accuracy(data: Path) -> None:
    """The average's median MSE against the truth."""
    others = {}
    for name, signal in OTHERS.items():
        peers = {
            "smoothing spline": smoothing.smoothing_spline,
            "FITPACK": partial(_fitpack, signal.sigma),
        }
        errors = [(peer, _median_mse(signal, fit)) for peer, fit in peers.items()]
        others[name] = min(errors, key=lambda pair: pair[1])
    for signals, best in ((SIGNALS, RECORDED), (OTHERS, others)):
        ours = {name: _median_mse(signal, _average) for name, signal in signals.items()}
        rows = [[name, mse, *best[name], mse / best[name][1]] for name, mse in ours.items()]
        rows.append(["geometric mean", None, None, None, geometric_mean(row[-1] for row in rows)])
        print_table(["signal", "average", "best peer", "its MSE", "ratio"], rows)


def coverage(data: Path) -> None:
    """The share of true values and of new readings inside 95% intervals."""

    def row(name: str, signal: Signal) -> list[object]:
        inside = []
        for seed in range(min(signal.draws, 60)):
            x, y = signal.draw(seed)
            fit, new = SplineRegressor().fit(x, y), signal.draw(10_000 + seed)[1]
            pairs = (signal.truth(x), "curve"), (new, "observation")
            inside.append(
                [_inside(values, *fit.predict_interval(x, kind=kind)) for values, kind in pairs]
            )
        return [name, *(f"{share:.1%}" for share in np.mean(inside, axis=0))]

    print_table(
        ["signal", "curve", "observations"], (row(*item) for item in (SIGNALS | OTHERS).items())
    )


def _inside(values: Floats, low: Floats, high: Floats) -> float:
    return np.mean((low <= values) & (values <= high))


def breakpoints(data: Path) -> None:
    """A break at 4 in 60 rows, 200 draws: coverage and median width of 95% intervals."""
    import piecewise_regression

    def peer(x: Floats, y: Floats) -> tuple[float, float]:
        estimates = piecewise_regression.Fit(x, y, n_breakpoints=1, n_boot=5).get_results()[
            "estimates"
        ]
        return estimates["breakpoint1"]["confidence_interval"] if estimates else (np.nan, np.nan)

    def row(sigma: float) -> list[object]:
        x, ours, theirs, slopes = np.linspace(0, 10, 60), [], [], []
        for seed in range(200):
            y = x - 1.5 * np.maximum(x - 4, 0) + np.random.default_rng(seed).normal(0, sigma, 60)
            fit = SplineRegressor(degree=1, size=1).fit(x, y)
            ours.append(fit.knot_intervals()[0])
            slopes.append(_inside(np.array([1, -0.5]), *fit.slope_intervals().T))
            theirs.append(peer(x, y))
        cells: list[object] = [sigma]
        for low, high in (np.transpose(ours), np.transpose(theirs)):
            cells += [f"{_inside(4, low, high):.1%}", np.nanmedian(high - low)]
        return [*cells, f"{np.mean(slopes):.1%}"]

    headings = ["σ", "leanfit", "width", "piecewise-regression", "width", "leanfit's slopes"]
    print_table(headings, map(row, (0.3, 1.0, 2.0)))


def freedom(data: Path) -> None:
    """Generalised degrees of freedom per knot, on pure noise. Draws freedom.png."""
    rows, figure = [], Figure(figsize=(6, 3.8), layout="constrained")
    ax = style.axes(figure.add_subplot())
    for degree, count in ((1, 100), (1, 1000), (3, 100), (3, 1000)):
        x, y = np.linspace(0, 1, count), np.random.default_rng(0).normal(size=count)
        found = degrees_of_freedom(SplineRegressor(degree=degree, max_size=8), x, y, draws=200)
        costs = np.array(list(found.values())) - found[0]
        ax.plot(list(found), costs, "o-", label=f"degree {degree}, {count:,} rows")
        rows.append([degree, count, *(costs[size] / size for size in (1, 4, 8))])
    ax.plot([0, 8], [0, 24], "--", color=style.DATA, label="GCV with d = 3")
    style.label(ax, "knots searched for in pure noise", "degrees of freedom added")
    ax.legend(frameon=False)
    figure.savefig("freedom.png")
    print_table(["degree", "rows", "1 knot", "4 knots", "8 knots"], rows)


def cost(data: Path) -> None:
    """Warm fits, in seconds."""

    def row(name: str) -> list[object]:
        x, y = SIGNALS[name].draw(1)
        _average(x, y)
        plain, average = (
            seconds(partial(SplineRegressor().fit, x, y), 9),
            seconds(partial(_average, x, y), 9),
        )
        return [name, plain, average, average / plain]

    print_table(["signal", "one model", "average", "ratio"], map(row, SIGNALS))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    common.run(__doc__, accuracy, coverage, breakpoints, freedom, cost)
