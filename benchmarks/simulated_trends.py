"""Trends with a known truth, for counting false breaks and the coverage of intervals."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from leanfit import SplineRegressor
from leanfit.core.arrays import Floats

BREAK, EFFECT = 0.6, 0.3


class Scenario(NamedTuple):
    """How rows are drawn around a linear predictor, whose slope changes by `bend` at `BREAK`."""

    name: str
    rows: int
    bend: float
    draw: Callable[[Floats, np.random.Generator], Floats]
    settings: dict[str, Any]
    confounded: bool = False

    def fit(self, broken: bool, rng: np.random.Generator, **settings: Any) -> SplineRegressor:
        """Fit a new sample, on x from 0 to 1."""
        x = np.linspace(0, 1, self.rows)
        predictor = np.interp(x, [0, BREAK, 1], np.cumsum([0, *self.slopes(broken) * [0.6, 0.4]]))
        predictor -= predictor.mean()
        covariate = np.sin(5 * x) + 0.5 * rng.normal(size=self.rows) if self.confounded else None
        predictor += 0.0 if covariate is None else EFFECT * covariate
        if period := self.settings.get("season"):
            predictor += 0.3 * np.sin(2 * np.pi * x / period) + 0.1 * np.cos(4 * np.pi * x / period)
        estimator = SplineRegressor(degree=1, n_jobs=1, **self.settings, **settings)
        return estimator.fit(x, self.draw(predictor, rng), covariates=covariate)

    def slopes(self, broken: bool) -> Floats:
        """Return the true slopes before and after `BREAK`."""
        return self.bend * np.array([0.4, 0.4 - broken])


def counts(mean: float, spread: float = 0.0, rho: float = 0.0) -> Any:
    """Return a source of Poisson counts whose rates have log-normal noise of this `spread`."""

    def draw(predictor: Floats, rng: np.random.Generator) -> Floats:
        shocks = rng.normal(0, spread * (1 - rho**2) ** 0.5, len(predictor) + 50)
        return rng.poisson(mean * np.exp(predictor + lfilter([1], [1, -rho], shocks)[50:]))

    return draw


def _binary(predictor: Floats, rng: np.random.Generator) -> Floats:
    return 1.0 * (rng.random(len(predictor)) < expit(predictor - 0.5))


def _measured(predictor: Floats, rng: np.random.Generator) -> Floats:
    return np.exp(predictor + rng.normal(0, 0.1, len(predictor)))


_POISSON = {"loss": "poisson"}
SCENARIOS = [
    Scenario("counts near 2", 100, 6.0, counts(2), _POISSON),
    Scenario("counts near 20", 40, 3.0, counts(20), _POISSON),
    Scenario("counts near 2,000", 40, 0.4, counts(2000), _POISSON),
    Scenario("counts near 2, overdispersed", 200, 6.0, counts(2, 0.6), _POISSON),
    Scenario("counts near 20, overdispersed", 60, 5.0, counts(20, 0.3), _POISSON),
    Scenario("counts near 2,000, overdispersed", 40, 2.0, counts(2000, 0.1), _POISSON),
    Scenario("counts near 200, correlated", 120, 3.0, counts(200, 0.15, 0.6), _POISSON),
    Scenario("0 or 1", 600, 10.0, _binary, {"loss": "binomial"}),
    Scenario("0 or 1, a confounder", 600, 10.0, _binary, {"loss": "binomial"}, True),
    Scenario("counts near 50, a confounder", 80, 2.0, counts(50), _POISSON, True),
    Scenario("counts near 50, a season", 121, 2.0, counts(50), _POISSON | {"season": 0.1}),
    Scenario("rates, both", 121, 1.5, _measured, {"log_y": True, "season": 0.1}, True),
]


def outcomes(scenario: Scenario, draws: int, seed: int) -> Iterator[list[float]]:
    """Yield whether a false break was found, a true one was, and each interval covered."""
    for rng in np.random.default_rng(seed).spawn(draws):
        false, fit = scenario.fit(False, rng).model_.size > 0, scenario.fit(True, rng)
        found, slopes = fit.model_.size == 1, scenario.slopes(True)
        table, (_, *average) = fit.select(size=1).segments(), fit.average_percent_change()
        changes = table[["percent_change_low", "percent_change_high"]].to_numpy().T
        effects = fit.effects()[["low", "high"]].to_numpy().T if scenario.confounded else None
        yield [
            false,
            found,
            _covered(fit.knot_intervals().T, BREAK),
            _covered(changes, 100 * np.expm1(slopes)),
            _covered(average, 100 * np.expm1(slopes @ [BREAK, 1 - BREAK])),
            np.nan if effects is None else _covered(effects, EFFECT),
        ]


def _covered(ends: Any, truth: Any) -> float:
    return float(np.mean((ends[0] <= truth) & (truth <= ends[1])))
