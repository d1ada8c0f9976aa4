import itertools

import numpy as np
import pytest

from leanfit import MOGA, RBFRegressor, grid
from leanfit.core.estimator import SearchWarning


def wave(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (100, 1))
    return X, np.sin(5 * np.pi * X[:, 0]) + rng.normal(0, 0.2, 100)


def rss(X, y, centers, width, weights=1.0):
    units = np.exp(-((X[:, None] - centers) ** 2).sum(axis=2) / (2 * width**2))
    roots = np.sqrt(weights * np.ones(len(y)))
    design = np.c_[np.ones(len(y)), units] * roots[:, None]
    return np.sum((y * roots - design @ np.linalg.lstsq(design, y * roots)[0]) ** 2)


@pytest.mark.parametrize("enumerate_small", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_equals_enumeration(seed, enumerate_small, monkeypatch):
    if not enumerate_small:
        monkeypatch.setattr("leanfit.rbf.subset.population._ENUMERATION", 0)
    (X, y), centers = wave(seed), grid((0, 1), 12)
    front = RBFRegressor(centers=centers, width=0.07, max_size=6).fit(X, y).front_
    for size in range(1, 7):
        subsets = itertools.combinations(centers, size)
        least = min(rss(X, y, np.array(subset), 0.07) for subset in subsets)
        assert front.member(size).rss == pytest.approx(least)


@pytest.mark.parametrize("search", [None, MOGA(generations=40)])
def test_chromosomes_name_the_centres_of_least_squares_networks(search):
    rng = np.random.default_rng(0)
    X, weights, centers = rng.uniform(0, 2, (300, 2)), rng.uniform(1, 9, 300), grid([(0, 2)] * 2, 7)
    y = np.sin(np.pi * X[:, 0]) + np.cos(2 * np.pi * X[:, 1]) + rng.normal(0, 0.2, 300)
    fit = RBFRegressor(centers=centers, width=0.2, max_size=25, search=search).fit(X, y, weights)
    assert search or fit.front_.sizes.tolist() == list(range(26))
    assert len(fit.front_) > 5
    for size, bits in fit.chromosomes_.items():
        np.testing.assert_array_equal(fit.front_[size].centers, centers[bits])
        assert fit.front_.member(size).rss == pytest.approx(rss(X, y, centers[bits], 0.2, weights))


def test_collinear_and_repeated_candidates_give_no_wild_network():
    (X, y), centers = wave(0), np.tile(grid((-0.5, 1.5), 60), (2, 1))
    fine = np.linspace(X.min(), X.max(), 2000)
    for network in RBFRegressor(centers=centers, width=0.1, max_size=30).fit(X, y).front_:
        assert np.abs(network.weights).max(initial=0) < 101 * y.std()
        assert np.abs(network(fine)).max() < 2.2


def test_moga_says_when_it_never_reached_a_size():
    options = {"centers": grid((0, 1), 30), "width": 0.02, "search": MOGA(generations=0)}
    with pytest.raises(ValueError, match="below the smallest size"):
        RBFRegressor(size=2, **options).fit(*wave(0))
    with pytest.warns(SearchWarning, match="no usable network"):
        RBFRegressor(max_size=2, **options).fit(*wave(0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"centers": [0.5]}, "together"),
        ({"search": MOGA()}, "Give centers"),
        ({"centers": [[0, 1]], "width": 1}, r"shape \(candidates, 1\)"),
        ({"centers": [0.5], "width": -1}, "width must be a positive"),
        ({"centers": [500], "width": 1}, "X's units"),
        ({"centers": [0.2, 0.5], "width": 1, "size": 3}, "more than the 2 centers"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        RBFRegressor(**options).fit(*wave(0))
