import numpy as np
import pytest
from scipy import optimize, stats

from leanfit.core import losses

X = np.linspace(-1, 1, 40)
DESIGN = np.column_stack([np.ones(40), X])
EXPOSURE = np.arange(40) % 7 + 3.0
Y = np.random.default_rng(0).binomial(EXPOSURE.astype(int), 0.4 + 0.3 * X).astype(float)
LOG_LIKELIHOODS = {
    "poisson": lambda mean: stats.poisson.logpmf(Y, EXPOSURE * mean),
    "binomial": lambda mean: stats.binom.logpmf(Y, EXPOSURE, mean),
}


@pytest.mark.parametrize("name", LOG_LIKELIHOODS)
def test_deviances_are_likelihood_ratios(name):
    loss, log_likelihood = losses.named(name), LOG_LIKELIHOODS[name]
    ratios = 2 * (log_likelihood(Y / EXPOSURE) - log_likelihood(loss.mean(X)))
    assert loss.deviances(Y, EXPOSURE, X) == pytest.approx(ratios)


@pytest.mark.parametrize("name", ["squared", *LOG_LIKELIHOODS])
def test_reweighting_finds_the_least_deviance(name):
    loss = losses.named(name)
    predictor = loss.start(Y, EXPOSURE)
    for _ in range(10):
        response, weight = loss.working(Y, EXPOSURE, predictor)
        line = np.polynomial.polynomial.polyfit(X, response, 1, w=np.sqrt(weight))
        predictor = DESIGN @ line
    best = optimize.minimize(lambda c: loss.deviances(Y, EXPOSURE, DESIGN @ c).sum(), [0, 0])
    assert line == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "y", "cause"),
    [("poisson", -1, "negative"), ("poisson", 0.5, "whole"), ("binomial", 3, "more cases")],
)
def test_impossible_counts_are_refused(name, y, cause):
    with pytest.raises(ValueError, match=cause):
        losses.named(name).check(np.array([1.0, y]), np.full(2, 2.0))
