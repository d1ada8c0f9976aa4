from itertools import islice

import numpy as np
import pytest

from leanfit.minimax import lines
from leanfit.minimax.tube import Samples
from tests.minimax.twins import least_line_error


def worst(line, samples):
    values = np.interp(samples.x, line.x, line.y)
    return np.maximum(values - samples.low, samples.high - values).max()


@pytest.mark.parametrize("seed", range(6))
def test_no_broken_line_is_better(seed):
    rng = np.random.default_rng(seed)
    x, low = np.sort(rng.random(7)), rng.normal(size=7)
    samples = Samples(x, low, low + 0.1 * rng.random(7) * (seed % 2))
    for links, line in enumerate(islice(lines.best_lines(samples), 3), 1):
        least = least_line_error(*samples, links)
        assert len(line.x) <= links + 1
        assert worst(line, samples) == pytest.approx(least, rel=1e-6)
        assert len(lines.fewest_links(samples, least * (1 + 1e-6), 9).x) <= links + 1
        if least > 0.051:  # else a gate could be empty
            assert lines.fewest_links(samples, least * (1 - 1e-6), links) is None


@pytest.mark.parametrize("seed", range(12))
def test_each_line_is_what_one_pass_over_all_samples_proves_best(seed):
    rng = np.random.default_rng(seed)
    x = np.unique(rng.random(3000))
    y = [np.sin(9 * x), np.sqrt(x), np.floor(4 * x), rng.normal(size=len(x)).cumsum()][seed % 4]
    y = y + rng.normal(0, 1e-3, len(x)) * (seed % 3 == 0) + 1e3 * (seed % 2)
    samples = Samples(x, y, y)
    for links, line in enumerate(islice(lines.best_lines(samples, 12), 12), 1):
        assert (line.x[0], line.x[-1]) == (x[0], x[-1])
        assert (np.diff(line.x) > 0).all()
        assert worst(line, samples) == pytest.approx(line.error, abs=1e-9)
        if line.error > 1e-8:
            assert (
                lines.fewest_links(samples, line.error / (1 + 1.01 * lines.PRECISION), links)
                is None
            )


@pytest.mark.parametrize("seed", range(8))
def test_whole_numbers_that_tie_with_the_tolerance_stay_within_it(seed):
    y = np.random.default_rng(seed).integers(0, 3, 3000).astype(float)
    samples = Samples(np.arange(3000.0), y, y)
    assert lines.fewest_links(samples, 0.5, 3000).error <= 0.5


def test_a_parabola_needs_what_theory_says():
    x = np.linspace(0, 1, 10_001)
    assert len(lines.fewest_links(Samples(x, x**2, x**2), 1.001 / (8 * 20**2), 99).x) == 21


@pytest.mark.parametrize("y", [[0.0, 0, 0, 0], [1.0, 3, 5, 7]])
def test_a_straight_line_ends_the_search(y):
    (line,) = lines.best_lines(Samples(np.arange(4.0), np.array(y), np.array(y)))
    assert line.y == pytest.approx([y[0], y[-1]])
