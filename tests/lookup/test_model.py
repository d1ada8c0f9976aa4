from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import BSpline

from leanfit import IntegerTable, load, save
from leanfit.lookup.layouts import Even, TooWideError, Uneven
from leanfit.lookup.model import Domain
from tests.lookup.jobs import BY_HAND

SAVED = Path(__file__).parents[1] / "saved/version2/lookup.json"


@pytest.mark.parametrize(
    ("degree", "scales"), [(0, (6,)), (1, (6, 6)), (2, (3, 6, 3)), (3, (1, 3, 3, 1))]
)
def test_even_pieces_are_a_uniform_b_spline(degree, scales):
    values = np.random.default_rng(degree).integers(0, 60_000, 5 + degree)
    table = IntegerTable(Domain(10, 109, 1.0), Even(degree, 3, 6, values), scales, 6, 0, 0)
    curve = BSpline(np.arange(-degree, 6.0 + degree), 6.0 * values, degree)
    assert table(10 + np.arange(100)) == pytest.approx(curve(np.arange(100) * 3 / 64), abs=3)
    assert table.size == 2 * len(values)
    assert table.starts.tolist() == [10, 32, 53, 74, 96]


def test_uneven_pieces_by_hand():
    table = BY_HAND["uneven"]
    assert table.counts(np.arange(-3, 5)).tolist() == [-1, -1, 3, 9, 8, 7, 6, 6]
    assert table([[0]]).tolist() == [[4.5]]
    assert (table.size, table.starts.tolist()) == (8, [-2, 0])


def test_a_capped_piece_stops_at_the_next_ones_first_value():
    assert BY_HAND["capped"].counts(np.arange(6)).tolist() == [0, 4, 5, 5, 5, 6]


def test_results_saturate_at_32_bits():
    assert BY_HAND["saturated"].counts([0, 1, 2, 3]).tolist() == [
        -(2**31),
        -(2**30),
        2**30,
        2**31 - 4,
    ]


def test_the_lowest_bits_of_a_wide_range_are_ignored():
    codes = [-(2**31), -(2**31) + 4095, 0, 2**31 - 1]
    assert BY_HAND["wide"].counts(codes).tolist() == [0, 0, 100, 199]


def test_codes_must_be_whole():
    with pytest.raises(ValueError, match="whole-number codes"):
        BY_HAND["uneven"]([0.5])


def test_a_table_that_could_overflow_cannot_be_made():
    layout = Even(1, 1, 15, np.array([0, 2**16]))
    table = IntegerTable(Domain(0, 2**15 - 1, 1.0), layout, (1, 1), 15, 0, 0)
    with pytest.raises(TooWideError):
        replace(table, layout=replace(layout, values=np.array([0, 2**16 + 3])))


@pytest.mark.parametrize(
    "layout",
    [
        Even(0, 1, 2, np.array([1])),
        Even(0, 1, 2, np.array([1, 2, 3])),
        Uneven(np.array([0, 9]), 0, np.array([0, 0]), 4, np.array([[1], [2]])),
        Uneven(np.array([0]), 0, np.array([0]), 2, np.array([[1]])),
    ],
)
def test_the_pieces_must_cover_the_codes_exactly(layout):
    with pytest.raises(ValueError, match="do not match"):
        IntegerTable(Domain(0, 7, 1.0), layout, (1,), 0, 0, 0)


@pytest.mark.parametrize("name", BY_HAND)
def test_a_round_trip_is_exact(name, tmp_path):
    save(BY_HAND[name], tmp_path / "table.json")
    loaded, codes = load(tmp_path / "table.json"), np.arange(-9, 9)
    assert loaded.domain == BY_HAND[name].domain
    np.testing.assert_array_equal(loaded(codes), BY_HAND[name](codes))


def test_a_saved_table_still_opens():
    assert load(SAVED).counts([-2, 0, 3]).tolist() == [-1, 9, 6]
