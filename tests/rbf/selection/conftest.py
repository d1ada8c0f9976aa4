import pytest

from leanfit import RBFRegressor
from tests.rbf.tables import uneven_wave


@pytest.fixture(scope="module")
def fit():
    return RBFRegressor().fit(*uneven_wave(0, 300)[:2])
