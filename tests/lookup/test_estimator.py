import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from leanfit import LookupTable
from tests.lookup.jobs import job, thermistor

CODES = np.arange(256)
ROOT = np.sqrt(CODES)


@pytest.fixture(scope="module")
def fit():
    return LookupTable(tolerance=0.1, y_step=0.01).fit(*thermistor())


@pytest.mark.parametrize("seed", range(35))
def test_every_table_keeps_its_promises(seed):
    codes, y, settings = job(seed, most_codes=300)
    fit = LookupTable(**settings).fit(codes, y)
    assert np.abs(fit.predict(codes) - y).max() <= settings["tolerance"] * (1 + 1e-6)
    assert (np.diff(fit.front_.sizes) > 0).all()
    assert (np.diff(fit.front_.max_error) < 0).all()
    for table, error in zip(fit.front_, fit.front_.max_error, strict=True):
        counts = table.counts(codes)
        assert np.abs(counts * settings["y_step"] - y).max() == error
        assert settings["degree"] in (None, table.degree)
        assert settings["spacing"] in (None, table.spacing)
        signed = {"increasing": np.diff(counts), "decreasing": -np.diff(counts), None: abs(counts)}
        assert (signed.get(settings["shape"], counts) >= 0).all()


@pytest.mark.parametrize(("bits", "most"), [(10, 28), (8, 9)])
def test_a_quarter_sine_needs_few_bytes_at_degree_1(bits, most):
    codes = np.arange(2**14 + 1)
    y = np.sin(2 * np.pi * codes / 2**16)
    table = LookupTable(tolerance=2.0**-bits, y_step=2.0**-14, degree=1).fit(codes, y).model_
    assert table.size <= most
    assert np.abs(table(codes) - y).max() <= 2.0**-bits


def test_the_open_search_is_no_worse_than_any_part_of_it(fit):
    assert fit.model_.size <= 48
    for part in ({"degree": 2}, {"spacing": "even", "degree": 3}, {"spacing": "uneven"}):
        assert fit.model_.size <= clone(fit).set_params(**part).fit(*thermistor()).model_.size


def test_even_spacing_leaves_out_the_slow_cubics(fit):
    front = clone(fit).set_params(spacing="even").fit(*thermistor()).front_
    assert max(table.degree for table in front) == 2


def test_choosing_by_size_or_by_another_tolerance():
    fit = LookupTable(tolerance=0.01, y_step=0.001).fit(CODES, ROOT)
    size, error = fit.model_.size, fit.model_.max_error
    assert fit.select(tolerance=0.1).model_.size < size
    assert fit.tolerance_ == 0.1
    assert LookupTable(size=size, y_step=0.001).fit(CODES, ROOT).model_.max_error <= error
    longer = LookupTable(tolerance=0.01, y_step=0.001, max_size=3 * size).fit(CODES, ROOT)
    assert longer.model_.size <= size < longer.front_.sizes[-1] <= 3 * size
    with pytest.raises(ValueError, match="not by a criterion"):
        fit.select(criterion="bic")


def test_half_a_step_gives_the_rounded_values_even_of_noise():
    y = np.random.default_rng(0).uniform(0, 250, 100)
    table = LookupTable(tolerance=0.5, y_step=1).fit(CODES[:100], y).model_
    assert table.counts(CODES[:100]).tolist() == np.rint(y).tolist()
    assert table.size == 100


def test_uneven_steps_go_on_to_one_for_each_code():
    fit = LookupTable(tolerance=1, degree=0, spacing="uneven").fit(CODES, 9 * CODES + CODES**2)
    assert fit.model_.layout.pieces == 256


def test_half_a_step_is_reachable_despite_round_off():
    y = (CODES[:50] + 0.5) * 0.01
    fit = LookupTable(tolerance=0.005, y_step=0.01).fit(CODES[:50], y)
    assert fit.model_.max_error == pytest.approx(0.005)


def test_values_may_fill_32_bits():
    y = (2**31 - 1) * np.sin(CODES / 40)
    table = LookupTable(tolerance=1e7, y_step=1).fit(CODES, y).model_
    assert table.size <= 12
    assert -(2**31) <= table.counts(CODES).min() < table.counts(CODES).max() < 2**31


def test_codes_without_a_row_follow_the_rows_around_them():
    codes = np.array([0, 1000, 2500, 4000])
    table = LookupTable(tolerance=0.5, y_step=0.1).fit(codes, 0.05 * codes).model_
    assert np.abs(table(np.arange(4001)) - 0.05 * np.arange(4001)).max() <= 0.5


def test_order_ties_and_absent_rows():
    plain = LookupTable(tolerance=0.2, y_step=0.01).fit(CODES, ROOT)
    order = np.random.default_rng(0).permutation(258)
    codes, y = np.r_[CODES, 7, 999][order], np.r_[ROOT, ROOT[7], -50][order]
    mixed = clone(plain).fit(pd.DataFrame({"adc": codes}), y, sample_weight=codes != 999)
    np.testing.assert_array_equal(mixed.predict(CODES), plain.predict(CODES))
    assert mixed.model_.domain.x_name == "adc"


@pytest.mark.parametrize("shape", ["increasing", "nonnegative"])
def test_a_shape_holds_where_the_rows_go_against_it(shape):
    y = np.clip(CODES - 100.0, 0, 90) + np.random.default_rng(0).uniform(-2, 2, 256)
    for table in LookupTable(tolerance=3, y_step=0.1, shape=shape).fit(CODES, y).front_:
        counts = table.counts(CODES)
        assert (np.diff(counts) if shape == "increasing" else counts).min() >= 0


def test_the_default_step_and_tolerance():
    assert LookupTable(tolerance=0.25).fit(CODES, ROOT).model_.y_step == 0.01
    fit = LookupTable().fit(CODES, np.rint(16 * ROOT))
    assert (fit.model_.y_step, fit.tolerance_) == (1, 1)


@pytest.mark.parametrize(
    ("settings", "codes", "y", "message"),
    [
        ({"tolerance": 0.004, "y_step": 0.01}, CODES, ROOT, "tolerance of 0.005 is reachable"),
        ({"y_step": 1}, CODES / 2, ROOT, "row 1 .* has 0.5"),
        ({"y_step": 1e-9}, CODES, ROOT, "not fit 32 bits. A y_step of 7.51e-09"),
        ({"y_step": 1}, CODES * 2**24, ROOT, "codes must fit 32 bits"),
        ({"tolerance": 1}, [0, 0, 1], [0, 4, 1], "error is 2, because the rows at x = 0 differ"),
        ({"tolerance": 1, "shape": "increasing"}, [0, 1], [6, 0], "is 3, because y goes against"),
        ({"tolerance": 1}, [0, 2**24], [0, 2**24], "only the top 20 bits"),
        ({"tolerance": 0.01, "max_size": 4}, CODES, ROOT, "Raise the tolerance or max_size"),
        ({"size": 2, "degree": 3}, CODES, CODES, "fits into 2 bytes"),
        ({"y_step": 1, "degree": 2, "spacing": "even"}, CODES, 1e8 * ROOT, "32-bit"),
        ({}, CODES, ROOT, "Give y_step"),
        ({}, [], [], "no rows"),
        ({}, [0, np.nan], [0, 1], "x is NaN"),
        ({"shape": "convex"}, CODES, CODES, "rounding to counts makes steps"),
        ({"shape": ("increasing", "decreasing")}, CODES, CODES, "cannot be both"),
        ({"degree": 4}, CODES, CODES, "from 0 to 3"),
        ({"spacing": "log"}, CODES, CODES, "'even', 'uneven'"),
        ({"y_step": 0}, CODES, CODES, "positive"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, codes, y, message):
    with pytest.raises(ValueError, match=message):
        LookupTable(**settings).fit(codes, y)
