"""One job for each feature, on inputs that no other benchmark or test uses."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import splrep
from scipy.optimize import isotonic_regression
from scipy.signal import lfilter
from scipy.special import expit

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


def deliveries(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Minutes to deliver a parcel, from a category, a column with gaps, and two idle inputs."""
    km, kg, hour = rng.gamma(3, 2, rows), rng.lognormal(1, 0.8, rows), rng.uniform(6, 22, rows)
    depot, rain = rng.integers(5, size=rows), rng.random(rows) < 0.3
    rush = np.exp(-((hour - 8) ** 2) / 2) + np.exp(-((hour - 17.5) ** 2) / 3)
    minutes = 9 * km**0.7 + 3 * np.log1p(kg) + 12 * rush + 2 * depot + 1.5 * rain * km
    inputs = {"km": km, "kg": np.where(rng.random(rows) < 0.05, np.nan, kg), "hour": hour}
    inputs |= {"depot": pd.Categorical.from_codes(depot, [*"NESWC"]), "rain": 1 * rain}
    inputs |= {"price": rng.lognormal(3, 1, rows), "floor": rng.integers(9, size=rows)}
    return pd.DataFrame(inputs | {"y": minutes + rng.normal(0, 4, rows)})


def late_deliveries(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Whether each of those took over 50 minutes."""
    table = deliveries(rows, rng)
    return table.assign(y=1 * (table.y > 50))


def airflow(rows: int, _: np.random.Generator) -> pd.DataFrame:
    """The flow at each code of a hot-wire sensor, by King's law."""
    volts = np.linspace(1.2, 2.4, rows)
    return pd.DataFrame({"x": np.arange(rows), "y": ((volts**2 - 1.4) / 0.8) ** (1 / 0.45)})


def claims(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Insurance claims by the driver's age, with the years insured."""
    x, years = np.sort(rng.uniform(18, 90, rows)), rng.uniform(20, 200, rows)
    rate = (
        0.05 + 0.2 * np.exp((18 - x) / 5) + 0.03 * np.exp(-(((x - 48) / 5) ** 2)) + (x / 120) ** 8
    )
    return pd.DataFrame({"x": x, "exposure": years, "y": rng.poisson(rate * years)})


def seedlings(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """How many seeds of each tray sprout, by temperature."""
    x, sown = np.sort(rng.uniform(2, 42, rows)), rng.integers(5, 30, rows)
    share = 0.9 * expit((x - 12) / 2.5) * expit((35 - x) / 1.5)
    return pd.DataFrame({"x": x, "exposure": sown, "y": rng.binomial(sown, share)})


def callouts(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Counts over twelve years, whose trend turns twice, with a season and two covariates."""
    x, wind, holiday = np.linspace(0, 12, rows), rng.gamma(4, 2, rows), rng.random(rows) < 0.15
    trend = np.interp(x, [0, 4.3, 8.8, 12], [3, 3.6, 3.3, 3.9])
    season = 0.25 * np.cos(2 * np.pi * x) + 0.1 * np.sin(4 * np.pi * x)
    y = rng.poisson(np.exp(trend + season + 0.02 * wind - 0.2 * holiday))
    return pd.DataFrame({"x": x, "wind": wind, "holiday": 1 * holiday, "y": y})


def wages(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Pay by age, with a skewed scatter that widens."""
    x = np.sort(rng.uniform(16, 70, rows))
    median = 10 + 18 * expit((x - 27) / 3) - 8 * expit((x - 61) / 2)
    return pd.DataFrame({"x": x, "y": median * rng.lognormal(0, 0.1 + x / 400)})


def impedance(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A cell's impedance over seven decades of frequency, read to 2%."""
    x = np.sort(10 ** rng.uniform(-1, 6, rows))
    ohms = np.abs(5 + 300 / (1 + 1j * x / 4e3) + 2e4 / (1 + 1j * x / 2))
    return pd.DataFrame({"x": x, "y": ohms * rng.lognormal(0, 0.02, rows)})


def shaker(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A resonance that is read through a sensor which saturates."""
    u = lfilter([0.5], [1, -0.5], rng.normal(size=rows))
    motion = lfilter([0, 0.2, 0.15], [1, -1.55, 0.8], u)
    return pd.DataFrame({"u": u, "y": np.tanh(1.5 * motion) + rng.normal(0, 0.02, rows)})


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


def _boosted_classes(table: pd.DataFrame) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier().fit(table.drop(columns="y"), table.y)


def _basis(table: pd.DataFrame) -> Floats:
    """Return cubic B-splines on eight even knots."""
    from sklearn.preprocessing import SplineTransformer

    return SplineTransformer(n_knots=10).fit_transform(table[["x"]])


def _poisson_glm(table: pd.DataFrame) -> Any:
    from statsmodels.api import GLM, families

    return GLM(table.y, _basis(table), families.Poisson(), exposure=table.exposure).fit()


def _binomial_glm(table: pd.DataFrame) -> Any:
    from statsmodels.api import GLM, families

    outcomes = np.column_stack([table.y, table.exposure - table.y])
    return GLM(outcomes, _basis(table), families.Binomial()).fit()


def quantile_regression(*levels: float) -> Peer:
    """Each level apart, on given knots."""

    def fit(table: pd.DataFrame) -> Any:
        from statsmodels.api import QuantReg

        return list(map(QuantReg(table.y, _basis(table)).fit, levels))

    return Peer("QuantReg, given knots", fit)


def douglas_peucker(y: Floats, tolerance: float) -> int:
    """Return the corners that Douglas and Peucker's method keeps among evenly spaced samples."""
    errors = np.abs(y - np.linspace(y[0], y[-1], len(y)))
    worst = errors.argmax()
    if errors[worst] <= tolerance:
        return 0
    return 1 + sum(douglas_peucker(part, tolerance) for part in (y[: worst + 1], y[worst:]))


_ESTIMATORS = {
    "spline": "SplineRegressor",
    "rbf": "RBFRegressor",
    "narx": "NARX",
    "additive": "AdditiveRegressor",
    "table": "LookupTable",
}


class Job(NamedTuple):
    """A fit, in a form that both the library and the command can be given."""

    command: str
    recipe: Recipe
    small: int
    large: int
    settings: dict[str, Any] = {}  # noqa: RUF012
    intervals: bool = False
    peer: Peer | None = None
    covariates: tuple[str, ...] = ()
    estimator: str | None = None

    def table(self, rows: int) -> pd.DataFrame:
        """Return the job's input."""
        return self.recipe(rows, np.random.default_rng(rows))

    def fit(self, table: pd.DataFrame) -> Any:
        """Do the job through the library."""
        settings = dict(self.settings)
        if "search" in settings:
            settings["search"] = getattr(leanfit, settings["search"].upper())()
        further = {"exposure": table.exposure} if "exposure" in table else {}
        inputs = table.drop(columns=["y", *further, *self.covariates])
        if self.covariates:
            further["covariates"] = table[list(self.covariates)]
        estimator = getattr(leanfit, self.estimator or _ESTIMATORS[self.command])
        fit = estimator(**settings).fit(inputs, table.y, **further)
        if self.intervals:
            fit.predict_interval(inputs[:100])
        if self.intervals and self.command == "spline":
            fit.knot_intervals(), fit.size_probabilities()
        return fit

    def flags(self) -> list[str]:
        """Return the command's flags for the job."""
        flags = ["--u", "u", "--y", "y"] if self.command == "narx" else []
        flags += ["--exposure", "exposure"] * ("exposure" in self.table(self.small))
        flags += ["--covariates", ",".join(self.covariates)] * bool(self.covariates)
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

_CENTILES = [0.03, 0.15, 0.5, 0.85, 0.97]
_TREND = {"degree": 1, "loss": "poisson", "season": 1}

NEW_JOBS = {
    "additive": Job(
        "additive", deliveries, 500, 100_000, peer=Peer("gradient boosting", _boosting)
    ),
    "additive, classes": Job(
        "additive",
        late_deliveries,
        500,
        100_000,
        peer=Peer("gradient boosting", _boosted_classes),
        estimator="AdditiveClassifier",
    ),
    "integer table": Job("table", airflow, 1024, 65_536, {"tolerance": 0.01, "y_step": 0.001}),
    "Poisson": _curve(claims, 100_000, Peer("GLM, given knots", _poisson_glm), loss="poisson"),
    "binomial": _curve(
        seedlings, 100_000, Peer("GLM, given knots", _binomial_glm), loss="binomial"
    ),
    "Poisson steps": _curve(claims, 100_000, loss="poisson", degree=0),
    "season, covariates": Job(
        "spline", callouts, 300, 100_000, _TREND, covariates=("wind", "holiday")
    ),
    "quantile": _curve(wages, 100_000, quantile_regression(0.9), loss="quantile", quantile=0.9),
    "centiles": _curve(
        wages, 100_000, quantile_regression(*_CENTILES), loss="quantile", quantile=_CENTILES
    ),
    "log scales": _curve(impedance, log_x=True, log_y=True),
    "state space": Job("narx", shaker, 500, 5000),
}
"""The features that leanfit 0.1 lacks. `JOBS` run on either version."""
