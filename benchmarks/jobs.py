"""One job for each feature, on inputs that no other benchmark or test uses."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import splrep
from scipy.optimize import isotonic_regression
from scipy.signal import lfilter

import leanfit
from leanfit.core.arrays import Floats

Recipe = Callable[[int, np.random.Generator], pd.DataFrame]


def doses(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A drug's level in the blood after three doses."""
    x = np.sort(rng.uniform(0, 36, rows))
    since = np.maximum(x[:, None] - [1, 11, 23], 0)
    level = (np.exp(-0.2 * since) - np.exp(-1.5 * since)).sum(axis=1)
    return pd.DataFrame({"x": x, "y": level + rng.normal(0, 0.03, rows)})


def spiky_doses(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The same, with 3% of the readings spoilt."""
    table = doses(rows, rng)
    return table.assign(y=table.y + (rng.random(rows) < 0.03) * rng.uniform(0.5, 2, rows))


def growth(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Two waves of Gompertz growth."""
    x = np.sort(rng.uniform(0, 36, rows))
    size = np.exp(-8 * np.exp(-0.4 * x)) + 0.6 * np.exp(-np.exp(-0.5 * (x - 24)))
    return pd.DataFrame({"x": x, "y": size + rng.normal(0, 0.02, rows)})


def tide(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A lopsided wave of period 12."""
    x = np.sort(rng.uniform(0, 36, rows))
    phase = np.pi * x / 6
    return pd.DataFrame({"x": x, "y": np.sin(phase + np.sin(phase)) + rng.normal(0, 0.1, rows)})


def gamma(rows: int, _: np.random.Generator) -> pd.DataFrame:
    """A display's gamma curve at whole-number codes, with no noise."""
    return pd.DataFrame({"x": np.arange(rows), "y": np.linspace(0, 1, rows) ** 2.2})


def piston(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The period of a mass on a gas spring, from five inputs of which one is idle."""
    mass, area, volume, stiffness, idle = rng.uniform(1, 3, (5, rows))
    period = 2 * np.pi * np.sqrt(mass / (stiffness + area**2 / volume))
    inputs = {"mass": mass, "area": area, "volume": volume, "stiffness": stiffness, "idle": idle}
    return pd.DataFrame(inputs | {"y": period + rng.normal(0, 0.05, rows)})


def valve(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """An equal-percentage valve that feeds two lags, after a delay."""
    u = np.repeat(rng.uniform(0, 1, rows), rng.integers(3, 15, rows))[:rows]
    flow = lfilter([0, 0, 0, 0.06], [1, -1.5, 0.56], 20 ** (u - 1))
    return pd.DataFrame({"u": u, "y": flow + rng.normal(0, 0.005, rows)})


class Peer(NamedTuple):
    """The quickest tool that a user might reach for instead, though it does less."""

    name: str
    fit: Callable[[pd.DataFrame], Any]


def fitpack(degree: int, sigma: float) -> Peer:
    """Greedy knots, down to the RSS that the true noise gives."""
    return Peer("FITPACK", lambda t: splrep(t.x, t.y, k=degree, s=len(t) * sigma**2))


def _boosting(table: pd.DataFrame) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor().fit(table.drop(columns="y"), table.y)


def douglas_peucker(y: Floats, tolerance: float) -> int:
    """Return the corners that Douglas and Peucker's method keeps among evenly spaced samples."""
    errors = np.abs(y - np.linspace(y[0], y[-1], len(y)))
    worst = errors.argmax()
    if errors[worst] <= tolerance:
        return 0
    return 1 + sum(douglas_peucker(part, tolerance) for part in (y[: worst + 1], y[worst:]))


class Job(NamedTuple):
    """A fit, in a form that both the library and the command can be given."""

    command: str
    recipe: Recipe
    small: int
    large: int
    settings: dict[str, Any] = {}  # noqa: RUF012
    intervals: bool = False
    peer: Peer | None = None

    def table(self, rows: int) -> pd.DataFrame:
        """Return the job's input."""
        return self.recipe(rows, np.random.default_rng(rows))

    def fit(self, table: pd.DataFrame) -> Any:
        """Do the job through the library."""
        name = {"spline": "SplineRegressor", "rbf": "RBFRegressor", "narx": "NARX"}[self.command]
        settings = dict(self.settings)
        if "search" in settings:
            settings["search"] = getattr(leanfit, settings["search"].upper())()
        inputs = table.drop(columns="y")
        fit = getattr(leanfit, name)(**settings).fit(inputs, table.y)
        if self.intervals:
            fit.predict_interval(inputs[:100])
        if self.intervals and self.command == "spline":
            fit.knot_intervals(), fit.size_probabilities()
        return fit

    def flags(self) -> list[str]:
        """Return the command's flags for the job."""
        flags = ["--u", "u", "--y", "y"] if self.command == "narx" else []
        for name, value in self.settings.items():
            flags.append(f"--{name.replace('_', '-')}")
            if value is not True:
                flags.append(",".join(map(str, np.ravel(value))))
        return flags + ["--intervals"] * self.intervals


def _curve(
    recipe: Recipe, large: int = 1_000_000, peer: Peer | None = None, **settings: Any
) -> Job:
    return Job("spline", recipe, 300, large, settings, peer=peer)


_ISOTONIC = Peer("isotonic", lambda table: isotonic_regression(table.y))
_CORNERS = Peer("Douglas-Peucker", lambda table: douglas_peucker(table.y.to_numpy(), 2e-4))


JOBS = {
    "spline": _curve(doses, peer=fitpack(3, 0.03)),
    "degree 0": _curve(doses, degree=0),
    "degree 1": _curve(doses, degree=1, peer=fitpack(1, 0.03)),
    "degree 5": _curve(doses, degree=5),
    "degree 7": _curve(doses, degree=7),
    "fixed knots": _curve(doses, fixed_knots=[1, 11, 23]),
    "cross-validation": _curve(doses, criterion="cv"),
    "GAS": _curve(doses, search="gas"),
    "average": _curve(doses, average=True),
    "intervals": Job("spline", doses, 300, 1_000_000, intervals=True),
    "Huber": _curve(spiky_doses, loss="huber"),
    "shape": _curve(growth, shape="increasing", peer=_ISOTONIC),
    "shape, average": _curve(growth, shape="increasing", average=True),
    "through": _curve(growth, through=[(0, 0)]),
    "periodic": _curve(tide, periodic=12),
    "minimax, noisy": _curve(growth, loss="max"),
    "minimax, exact": _curve(gamma, 65_536, loss="max", degree=1),
    "look-up table": _curve(
        gamma, 65_536, _CORNERS, loss="max", degree=1, tolerance=2e-4, knot_step=1
    ),
    "tolerance": _curve(gamma, 65_536, tolerance=1e-6),
    "no noise": _curve(gamma, 65_536),
    "network": Job("rbf", piston, 300, 100_000, peer=Peer("gradient boosting", _boosting)),
    "network, average": Job("rbf", piston, 300, 100_000, {"average": True}),
    "network, intervals": Job("rbf", piston, 300, 100_000, intervals=True),
    "NARX": Job("narx", valve, 500, 20_000),
}
