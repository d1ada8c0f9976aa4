import numpy as np
import pandas as pd
import pytest

from leanfit import read_table

MOMENTS = pd.to_datetime(["2024-03-01 00:30", "2024-03-02 12:00", "2024-04-13 18:45"])


@pytest.fixture
def read(tmp_path):
    def read(cells, header="when;v", **options):
        separator = " " if " " in header else ";"
        rows = [f"{cell}{separator}{number}" for number, cell in enumerate(cells)]
        (tmp_path / "log").write_text("\n".join([header, *rows]))
        return read_table(tmp_path / "log", **options)[1]

    return read


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%d.%m.%Y %H.%M.%S",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_spellings(form, read):
    np.testing.assert_array_equal(read(MOMENTS.strftime(form)), MOMENTS)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Date;Time;v", "%d/%m/%Y;%H.%M.%S"),
        ("Date;Time;v", "%Y-%m-%d;%I:%M %p"),
        ("when v", "%Y-%m-%d %H:%M:%S"),
    ],
)
def test_a_date_takes_in_the_time_beside_it(header, form, read):
    np.testing.assert_array_equal(read(MOMENTS.strftime(form), header), MOMENTS)


@pytest.mark.parametrize("clock", ["%H:%M", "%H.%M.%S"])
def test_the_time_may_come_before_the_date(clock, tmp_path):
    rows = MOMENTS.strftime(f"{clock};%Y-%m-%d;1")
    (tmp_path / "log").write_text("\n".join(["Time;Date;v", *rows]))
    table = read_table(tmp_path / "log")
    assert table.value_keys() == [2, 3]
    np.testing.assert_array_equal(table["date"], MOMENTS)


def test_a_duration_beside_a_date_is_left_alone(read):
    found = read(MOMENTS.strftime("%Y-%m-%d;%H:%M"), "Date;Lap;v")
    np.testing.assert_array_equal(found, MOMENTS.normalize())


@pytest.mark.parametrize("zone", ["", " GMT", " UTC"])
def test_zones_become_utc(zone, read):
    found = read([f"2024-03-31T01:30{zone}+01:00", f"2024-03-31T03:30{zone}+02:00"])
    np.testing.assert_array_equal(found, pd.to_datetime(["2024-03-31 00:30", "2024-03-31 01:30"]))


@pytest.mark.parametrize("odd", ["oops", "now", "2024", "", "1900-01-01"])
def test_what_is_no_date_among_iso_dates_is_a_gap(odd, read):
    found = read(["2024-01-01", odd, "2024-01-03", "2024-01-04"], missing=[odd] * (odd[:1] == "1"))
    assert np.isnat(found).tolist() == [0, 1, 0, 0]


def test_a_large_file(read):
    moments = pd.date_range("2024-01-01", periods=30_000, freq="1500ms")
    np.testing.assert_array_equal(read(moments.astype(str)), moments)


def test_an_open_order_needs_the_flag(read):
    cells = ["01/02/2024", "01/03/2024"]
    with pytest.raises(ValueError, match="--date-order dmy or --date-order mdy"):
        read(cells)
    assert read(cells, date_order="dmy")[1] == np.datetime64("2024-03-01")
    assert read(cells, date_order="mdy")[1] == np.datetime64("2024-01-03")


def test_contradictory_orders_are_refused(read):
    with pytest.raises(ValueError, match="'01/14/2024'"):
        read(["13/01/2024", "14/01/2024", "01/14/2024"])


def test_short_years_do_not_jump_a_century(read):
    assert np.diff(read(["31/12/99", "01/01/00"], date_order="dmy")) == np.timedelta64(1, "D")
    with pytest.raises(ValueError, match="leave the century open"):
        read(["31/12/68", "01/01/69"], date_order="dmy")


@pytest.mark.parametrize("form", ["%d-%b-%y", "%d %B %y", "%d-%b-%y %H:%M", "%d/%m/%y"])
def test_short_years_do_not_depend_on_today(form, read):
    moments = pd.to_datetime(["1970-01-01", "1975-05-31", "1999-12-31", "2030-02-03"])
    np.testing.assert_array_equal(read(moments.strftime(form), date_order="dmy"), moments)


def test_a_months_name_settles_the_order_unless_the_year_is_first(read):
    assert read(["01-Feb-03"] * 2)[0] == np.datetime64("2003-02-01")
    assert read(["01-Feb-03"] * 2, date_order="ymd")[0] == np.datetime64("2001-02-03")


def test_a_fraction_of_a_second_may_follow_a_comma(read):
    found = read(["2024-03-01 06:00:00,250", "2024-03-01 06:00:00,500"])
    assert found[0] == np.datetime64("2024-03-01T06:00:00.250")


@pytest.mark.parametrize(
    ("clock", "hours"),
    [
        ("22 23 0 1", [22, 23, 24, 25]),
        ("1 0 23 22", [25, 24, 23, 22]),
        ("6 12 18 0 6 12 18 0", [6, 12, 18, 24, 30, 36, 42, 48]),
        ("23 x 1 2", [23, np.nan, 25, 26]),
        ("23 3 20 1 22 2", [23, 3, 20, 1, 22, 2]),  # no log, but times of day in any order
        ("6 20", [6, 20]),
        ("1 15 16", [1, 15, 16]),
    ],
)
def test_a_logs_clock_counts_on_past_midnight(clock, hours, read):
    np.testing.assert_array_equal(read([f"{hour}:00" for hour in clock.split()]) / 3600, hours)


def test_a_clock_that_turns_back_in_daytime_is_mentioned(read):
    with pytest.warns(UserWarning, match="when turns back on line 12"):
        assert read([f"{hour}:00" for hour in range(8, 18)] * 2).max() == 17 * 3600


def test_beside_dates_a_clock_is_the_time_of_day(read):
    cells = ["23:00;2024-03-01", "00:00;2024-03-02", "01:00;2024-03-02"]
    assert read(cells, "clock;day;v").tolist() == [82_800, 0, 3600]


def test_an_impossible_date_is_a_gap(read):
    assert np.isnat(read(["13/02/2024", "31/02/2024", "14/02/2024"])).tolist() == [0, 1, 0]


def test_clock_times_are_seconds(read):
    assert read(["00:00:01.5", "01:02:03", "25:00:00"]).tolist() == [1.5, 3723, 90_000]


def test_a_stopwatch_counts_minutes(read):
    assert read(["01:30.25", "01:31.75", "59:59,5"]).tolist() == [90.25, 91.75, 3599.5]
