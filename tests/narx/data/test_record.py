from dataclasses import replace

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.data.smoothing import smoothed
from leanfit.narx.models.lags import Lags


def test_a_sample_keeps_lags_within_its_pieces():
    times = np.arange(50_000)
    record = Record.of(np.array([np.sin(times), times]), 1, times % 7001, 5)
    for part in (record.sample(), replace(record, reach=9).restarted(20)):
        _, now, before = part.lagged(Lags.of([(), (0, 5)]))
        assert 1000 < len(now) < record.rows
        assert (now - before == 5).all()
        assert (now % 7001 >= 5).all()


def test_a_slow_plant_is_not_cut_into_pieces():
    times = np.arange(25_000)
    record = Record.of(np.array([np.sin(times / 1000), np.sin(times)]), 1, times, 5)
    assert record.sample() is record


def test_only_a_slow_output_is_smoothed_and_never_across_a_join():
    ages, noise = np.arange(600) % 300, np.random.default_rng(5).normal(0, 0.05, 600)
    truth = np.sin(ages / 20) + 2 * (np.arange(600) >= 300)
    assert np.std(smoothed(truth + noise, ages) - truth) < 0.025
    for lively in (noise, np.sin(ages / 2) + noise / 10):
        assert (smoothed(lively, ages) == lively).all()
