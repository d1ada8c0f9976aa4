import numpy as np
import pytest

from leanfit import RBFRegressor


@pytest.mark.parametrize("seed", range(4))
def test_no_member_spikes_beside_a_step(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, 80)
    y = (x > 0.5) + rng.normal(0, 0.01, 80)
    for network in RBFRegressor(max_size=15).fit(x[:, None], y).front_:
        assert np.abs(network(np.linspace(x.min(), x.max(), 5000)) - 0.5).max() < 0.85
        assert np.abs(network.weights).max(initial=0) < 100 * y.std()
