import numpy as np
import pytest

from leanfit import grid


def test_grid_holds_the_middles_of_the_cells():
    np.testing.assert_allclose(grid([(0, 2), (0, 2)], 10)[:2], [[0.1, 0.1], [0.1, 0.3]])
    with pytest.raises(ValueError, match="10,000,000,000 candidate"):
        grid([(0, 1)] * 10, 10)
    with pytest.raises(ValueError, match="each of 2 inputs"):
        grid([(0, 1)] * 2, [3, 3, 3])
