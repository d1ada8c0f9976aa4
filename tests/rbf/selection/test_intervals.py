import numpy as np
import pytest

import leanfit
from leanfit import RBFRegressor
from tests.rbf.tables import uneven_wave


def test_intervals_cover_about_their_level():
    X, y, truth = uneven_wave(99, 2000)
    covered = []
    for seed in range(8):
        fit = RBFRegressor(n_jobs=1).fit(*uneven_wave(seed, 200)[:2])
        ends = fit.predict_interval(X, 0.9), fit.predict_interval(X, 0.9, "observation")
        pairs = zip(ends, (truth, y), strict=True)
        covered.append([np.mean((low < value) & (value < high)) for (low, high), value in pairs])
    curve, observation = np.mean(covered, axis=0)
    assert 0.8 < curve < 0.99
    assert 0.87 < observation < 0.93


def test_intervals_follow_the_noise_and_the_weights_and_widen_outside(fit):
    def widths(x, **options):
        return np.diff(fit.predict_interval(np.c_[x], **options), axis=0)[0]

    quiet, loud = widths([0.1, 0.9], kind="observation")
    assert loud > 2.5 * quiet
    assert widths([0.9], kind="observation", sample_weight=[4])[0] < 0.6 * loud
    inside, outside = widths([0.5, 1.4])
    assert outside > 3 * inside


def test_a_saved_network_keeps_its_intervals(fit, tmp_path):
    leanfit.save(fit.with_intervals(), tmp_path / "m.json")
    loaded, X = leanfit.load(tmp_path / "m.json"), [[0.2], [0.7]]
    for kind in ("curve", "observation"):
        np.testing.assert_array_equal(
            loaded.interval(X, 0.8, kind), fit.predict_interval(X, 0.8, kind)
        )


def test_bad_requests_are_refused(fit):
    with pytest.raises(ValueError, match="with_intervals"):
        fit.model_.interval([0.5])
    with pytest.raises(ValueError, match="level"):
        fit.predict_interval([[0.5]], level=95)
    with pytest.raises(ValueError, match="need 5 rows"):
        RBFRegressor().fit([[0], [1]], [0, 1]).predict_interval([[0.5]])
