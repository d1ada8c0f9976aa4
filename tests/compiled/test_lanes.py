import numpy as np
import pytest

from leanfit.compiled import lanes
from leanfit.compiled.jit import kernel


@kernel
def every_operation(x, out):
    held, total = lanes.workspace(2, len(x), x), lanes.full(x, 0.0)
    for i in range(0, len(x), lanes.width(x)):
        value = lanes.load(x, i)
        lanes.store(held[1], i, lanes.exp(lanes.clip(value, -80.0, 80.0)))
        lanes.store(out[0], i, lanes.load(held[1], i) + lanes.load(held[0], i))
        lanes.store(out[1], i, 2 / (value * value + 1) - 3.0 * value)
        total += value
    return lanes.total(total)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 3e-14)])
def test_lanes_agree_with_numpy(dtype, tolerance):
    x, out = np.linspace(-100, 90, 4096, dtype=dtype), np.empty((2, 4096), dtype)
    assert every_operation(x, out) == pytest.approx(-5 * 4096, rel=100 * tolerance)
    x = x.astype(float)
    assert out[0] == pytest.approx(np.exp(x.clip(-80, 80)), rel=tolerance, abs=0)
    assert out[1] == pytest.approx(2 / (x * x + 1) - 3 * x, rel=tolerance, abs=tolerance)


def test_rows_are_padded_and_aligned():
    matrix = lanes.zeros(3, 5, np.empty(0))
    assert matrix.shape == (3, lanes.width(matrix))
    assert not matrix.any()
    assert matrix.ctypes.data % 64 == 0
