import numpy as np

from leanfit import RBFRegressor
from leanfit.rbf.selection.average import _mean
from tests.rbf.tables import uneven_wave


def test_the_mean_of_networks_is_a_network(fit):
    networks, x = [fit.front_[0], fit.front_[2], fit.front_[2], fit.front_[1]], np.linspace(0, 1)
    assert _mean(networks).size == 3
    np.testing.assert_allclose(_mean(networks)(x), np.mean([net(x) for net in networks], axis=0))


def test_the_average_is_larger_and_as_close_to_the_truth(fit):
    average, (X, _, truth) = (
        RBFRegressor(average=True).fit(*uneven_wave(0, 300)[:2]),
        uneven_wave(1, 500),
    )
    assert average.model_.size >= 4 * fit.model_.size
    assert np.std(average.predict(X) - truth) < 1.2 * np.std(fit.predict(X) - truth)
