import numpy as np
import pytest

from leanfit.rbf.units import kernels
from tests.rbf.units.problems import values


@pytest.fixture
def problem():
    """More rows than one block, with weights and a linear part, near a network of three units."""
    rng = np.random.default_rng(0)
    x, parameters = rng.normal(size=(2, 300)), rng.normal(size=3 + 3 * 5)
    rows = kernels.StandardRows(
        x, np.vstack([np.ones(300), x]), np.zeros(300), rng.uniform(0.5, 2, 300)
    )
    return rows._replace(y=values(rows, parameters) + rng.normal(0, 0.1, 300)), parameters
