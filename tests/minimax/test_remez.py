import numpy as np
import pytest

from leanfit.minimax import remez
from tests.minimax.twins import least_worst_error


def best(y, degree):
    return least_worst_error(np.vander(np.linspace(0, 1, len(y)), degree + 1), y)


def fit(y, degree, sign=0):
    coefficients = np.empty((1, degree + 1))
    error = remez.fit_pieces(y, sign, np.array([len(y)]), coefficients, remez.workspace())
    return np.polynomial.polynomial.polyval(np.arange(len(y)), coefficients[0]), error


@pytest.mark.parametrize("degree", range(4))
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 9, 200])
def test_a_piece_is_as_good_as_the_linear_programme(degree, count):
    rng = np.random.default_rng([degree, count])
    for y in (rng.normal(size=count), np.sqrt(np.arange(count)), np.abs(np.arange(count) - 2.5)):
        values, error = fit(y, degree)
        assert error == pytest.approx(np.abs(values - y).max(), abs=1e-9)
        assert error == pytest.approx(best(y, degree), rel=0.003, abs=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_piece_keeps_to_its_sign(sign):
    y = sign * np.clip(np.arange(60.0) - 40, 0, None)
    assert (sign * np.diff(fit(y, 3)[0]) < 0).any()
    assert (sign * np.diff(fit(y, 3, sign)[0]) >= 0).all()


@pytest.mark.parametrize(("degree", "step"), [(0, 1), (1, 4), (2, 1), (3, 2)])
def test_each_piece_is_the_longest_within_the_bound(degree, step):
    y, stops = np.cumsum(np.random.default_rng(degree).normal(size=90)), np.empty(90, np.int64)
    count = remez.partition(y, degree, 0, 1.5, step, stops, remez.workspace())
    assert stops[count - 1] == len(y)
    assert not (stops[: count - 1] % step).any()
    for start, stop in zip([0, *stops], stops[:count], strict=False):
        assert best(y[start:stop], degree) <= 1.5
        assert stop == len(y) or best(y[start : stop + step], degree) > 1.495
    assert remez.partition(y, degree, 0, 1.5, step, stops[: count - 1], remez.workspace()) == 0


def test_a_spike_between_the_probes_is_seen():
    y, stops = np.zeros(5000), np.empty(9, np.int64)
    y[3001] = 1
    count = remez.partition(y, 0, 0, 0.1, 1, stops, remez.workspace())
    assert stops[:count].tolist() == [3001, 3002, 5000]
