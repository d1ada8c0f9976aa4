import numpy as np
import pytest

from leanfit.rbf.data.discordancy import discordant, discordant_rows


@pytest.mark.parametrize("tail", ["normal", "lognormal", "standard_cauchy"])
def test_false_alarms_are_rare_however_long_the_tail(tail):
    samples = np.abs(getattr(np.random.default_rng(0), tail)(size=(500, 300)))
    assert np.mean([discordant(sample).any() for sample in samples]) < 0.03


def test_equal_wild_values_do_not_mask_each_other():
    sizes = np.r_[9999, 9999, 9999, 50, np.abs(np.random.default_rng(0).normal(size=200))]
    assert np.flatnonzero(discordant(sizes)).tolist() == [0, 1, 2, 3]


def test_only_the_wild_cell_of_a_wide_table_with_levels_and_zeros_is_marked():
    rng = np.random.default_rng(0)
    table = np.c_[rng.integers(3, size=100), np.eye(100)[:, :5], rng.lognormal(size=(100, 300))]
    table[50, 0] = 99
    assert np.flatnonzero(discordant_rows(table)).tolist() == [50]
