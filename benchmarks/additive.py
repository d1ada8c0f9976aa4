"""Additive models: real tables beside their peers, selection, bands and scale."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from benchmarks.additive_peers import HELD_BACK, TUNED_ON, splits, stored
from benchmarks.common import geometric_mean, measure, print_table, run
from leanfit import AdditiveClassifier, AdditiveRegressor, SearchWarning
from leanfit.core.arrays import Floats

SEED = 1000  # above those of the draws that were tuned on
PEERS = {"ebm": "EBM", "aplr": "APLR", "pygam": "pyGAM", "boosting": "boosting", "linear": "linear"}


def friedman(X: Floats) -> Floats:
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def results(data: Path, names: Sequence[str]) -> pd.DataFrame:
    """Return our results and the peers', with a row for each table and fold."""
    peers = stored().pivot(index=["table", "fold"], columns="peer")
    ours = {}
    for split in (split for name in names for split in splits(data, name)):
        fit = (AdditiveClassifier if split.classes else AdditiveRegressor)(n_jobs=1)
        start, key = time.process_time(), (split.table, split.fold)
        fit.fit(split.X, split.y)
        seconds, matched = time.process_time() - start, int(peers.loc[key, ("numbers", "earth")])
        figures = {("error", "ours"): split.error(split.predict(fit)), ("seconds", "ours"): seconds}
        figures["numbers", "ours"] = fit.model_.size
        if matched > fit.front_.reach:
            fit.set_params(size=matched).fit(split.X, split.y)
        ours[key] = figures | {("error", "matched"): split.error(fit.front_[matched](split.X_test))}
    return pd.DataFrame.from_dict(ours, orient="index").rename_axis(peers.index.names).join(peers)


def tables(data: Path) -> None:
    """Sixteen real tables."""
    AdditiveRegressor().fit(np.eye(9), np.arange(9))  # loads the kernels
    found = results(data, TUNED_ON + HELD_BACK)
    error = found["error"].reindex(columns=[*PEERS, "ours", "matched", "earth"])
    numbers, seconds = found["numbers"], found["seconds"]
    columns = {
        "error": error["ours"],
        **{f"÷ {label}": error["ours"] / error[peer] for peer, label in PEERS.items()},
        "÷ earth, at its size": error["matched"] / error["earth"],
        "numbers": numbers["ours"],
        "EBM's ÷ ours": numbers["ebm"] / numbers["ours"],
        "CPU s": seconds["ours"],
        "EBM's s ÷ ours": seconds["ebm"] / seconds["ours"],
    }
    logs = np.log(pd.DataFrame(columns)).groupby("table", sort=False).mean()
    groups = {"tuned on": TUNED_ON, "held back": HELD_BACK, "all": TUNED_ON + HELD_BACK}
    for label, names in groups.items():
        logs.loc[f"**{label}**"] = logs.loc[names].mean().drop("error")
    cells = np.exp(logs).astype(object).where(logs.notna(), None)
    print_table(["table", *columns], cells.itertuples())


def _draws(count: int) -> Iterator[np.random.Generator]:
    return map(np.random.default_rng, range(SEED, SEED + count))


def selection(_: Path) -> None:
    """Noise inputs and spurious pairs."""

    def line(X: Floats) -> Floats:
        return 3 * X[:, 0] + 2 * X[:, 1]

    cases: dict[str, tuple[int, int, Callable[[Floats, Any], Any]]] = {
        "nothing but noise": (300, 0, lambda X, rng: rng.normal(size=len(X))),
        "two lines": (300, 2, lambda X, rng: rng.normal(line(X))),
        "the same, Student's t(3)": (
            300,
            2,
            lambda X, rng: line(X) + rng.standard_t(3, len(X)) / 2,
        ),
        "the same, uneven noise": (300, 2, lambda X, rng: rng.normal(line(X), 0.2 + 1.5 * X[:, 0])),
        "two classes": (500, 2, lambda X, rng: rng.random(len(X)) < expit(2 * line(X) - 5)),
        "Friedman 1": (300, 5, lambda X, rng: rng.normal(friedman(X))),
        "Friedman 1, more rows": (1000, 5, lambda X, rng: rng.normal(friedman(X))),
    }

    def row(name: str, rows: int, real: int, make: Callable[[Floats, Any], Any]) -> list[Any]:
        truth = {f"x{k + 1}" for k in range(real)} | ({("x1", "x2")} if real == 5 else set())
        models = []
        for rng in _draws(20):
            X = rng.random((rows, 10))
            y = make(X, rng)
            kind = AdditiveClassifier if y.dtype == bool else AdditiveRegressor
            models.append(kind(n_jobs=1).fit(X, y).model_)
        noise = sum(any(column >= real for column in model.columns) for model in models)
        exact = sum(set(model.terms) == truth for model in models)
        return [name, rows, noise, exact, int(np.median([model.size for model in models]))]

    headings = [
        "truth",
        "rows",
        "draws of 20 with a noise input",
        "with just the true terms",
        "size",
    ]
    print_table(headings, (row(name, *case) for name, case in cases.items()))


def linear(_: Path) -> None:
    """Small noisy tables whose truth is linear."""
    cases = {
        "10 equal weak slopes": (200, np.full(10, 0.2)),
        "8 slopes that fall as 1/k": (150, 0.8 / np.arange(1, 9)),
        "3 slopes among 20 inputs": (200, np.r_[0.6, 0.5, 0.4, np.zeros(17)]),
        "3 slopes among 5 inputs": (60, np.r_[0.6, 0.4, 0.3, 0, 0]),
    }

    def row(name: str, rows: int, slopes: Floats) -> list[Any]:
        ratios = []
        for rng in _draws(20):
            X = rng.normal(size=(rows + 5000, len(slopes)))
            y = rng.normal(X @ slopes)
            ours, theirs = (
                root_mean_squared_error(y[rows:], each.fit(X[:rows], y[:rows]).predict(X[rows:]))
                for each in (AdditiveRegressor(n_jobs=1), LinearRegression())
            )
            ratios.append(ours / theirs)
        return [name, rows, geometric_mean(ratios), max(ratios)]

    headings = ["truth", "rows", "RMSE ÷ least squares'", "worst of 20 draws"]
    print_table(headings, (row(name, *case) for name, case in cases.items()))


def bands(_: Path) -> None:
    """How often the 95% band holds the true term."""
    truths = {"x1": lambda x: np.sin(7 * x), "x2": lambda x: np.exp(-5 * x), "x3": lambda x: x}
    points, held = np.linspace(0.02, 0.98, 49), []
    for rng in _draws(30):
        X = rng.random((500, 3))
        y = rng.normal(sum(f(x) for f, x in zip(truths.values(), X.T, strict=True)), 0.3)
        fit = AdditiveRegressor(n_jobs=1).fit(X, y)
        for column, (name, f) in enumerate(truths.items()):
            low, high = fit.term_interval(name, points)
            truth = f(points) - f(fit.model_.knot_vectors[column].typical)
            held.append(np.mean((low <= truth) & (truth <= high)))
    print_table(["sin 7x", "exp(−5x)", "x"], [np.reshape(held, (-1, 3)).mean(axis=0)])


_LARGE = """
import sys, time, numpy as np, leanfit
from benchmarks.additive import friedman
rng = np.random.default_rng(0)
X = rng.random((1_000_000, 20))
y, classes = rng.normal(friedman(X)), sys.argv[1] == "AdditiveClassifier"
start = time.process_time()
fit = getattr(leanfit, sys.argv[1])(n_jobs=1).fit(X, y > 14 if classes else y)
print(time.process_time() - start, fit.model_.size, len(fit.model_.terms))
"""


def scale(_: Path) -> None:
    """A million rows of 20 inputs."""

    def row(estimator: str) -> list[Any]:
        usage = measure("-c", _LARGE, estimator)
        seconds, size, terms = usage.output.split()
        return [estimator, float(seconds), usage.megabytes, size, terms]

    rows = map(row, ["AdditiveRegressor", "AdditiveClassifier"])
    print_table(["estimator", "CPU s", "peak MB", "size", "terms"], rows)


def constants(data: Path) -> None:
    """The tuned constants, halved and doubled, on the tables that were tuned on."""
    names = [
        "data.basis.CORRELATION_LENGTH",
        "solution.STIFFNESS",
        "solution.SELECTION",
        *(f"search.charges.{name}" for name in ("INPUT", "CURVE", "PAIR")),
        "search.breeding.MUTANTS",
        "search.population.GENERATIONS",
        "search.pricing.THRIFT",
    ]

    def means() -> Floats:
        ours = np.log(results(data, TUNED_ON).xs("ours", axis=1, level=1))
        return np.exp(ours.groupby("table").mean().mean()[["error", "numbers", "seconds"]])

    def row(name: str, factor: float) -> list[Any]:
        patch = mock.patch(f"leanfit.additive.{name}")
        value = patch.get_original()[0]
        with mock.patch(f"leanfit.additive.{name}", changed := type(value)(value * factor)):
            return [name, changed, *means() / usual]

    usual = means()
    rows = (row(name, factor) for name in names for factor in (0.5, 2))
    print_table(["constant", "value", "error ÷ usual", "size ÷ usual", "time ÷ usual"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", SearchWarning)
    run(__doc__, tables, selection, linear, bands, scale, constants)
