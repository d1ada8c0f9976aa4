import numpy as np
import pytest
from scipy import sparse

from leanfit import RBFRegressor


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.arange(3.0), {}, r"reshape\(-1, 1\)"),
        (np.eye(4), {}, "y has 3 rows"),
        (sparse.eye(3), {}, "sparse"),
        (np.broadcast_to(0.0, (10**9, 2)), {}, "at most 10,000,000 rows"),
        (np.eye(3), {"max_size": 1000}, "at most 500 units"),
        (np.eye(3, 30), {"size": 501}, "at most 500 units"),
        (np.arange(90).reshape(3, 30), {"size": 200}, "30 inputs has at most 146 units"),
        (np.broadcast_to(0.0, (3, 10_001)), {}, "10,000 columns"),
        (np.broadcast_to(0.0, (10**6, 201)), {}, "200,000,000 cells"),
        (np.eye(3), {"centers": np.zeros((5001, 3)), "width": 1}, "limit is 5,000"),
        (np.eye(3), {"noise": "robust"}, "noise must be one of"),
    ],
)
def test_wrong_shapes_and_limits_are_refused(X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        RBFRegressor(**options).fit(X, [1, 2, 3])
