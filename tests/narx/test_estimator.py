import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.base import clone

from benchmarks.jobs import valve
from benchmarks.plants import controlled, experiment, resonant, wiener
from leanfit import NARX, Memetic, StateSpaceModel
from tests.narx.systems import lagging, noisy, rms, two_outputs


def quick(*lags, **settings):
    return NARX(*lags, **{"max_size": 2, "search": Memetic(0.15), "n_jobs": 1} | settings)


def test_free_run_on_later_samples():
    u, y = lagging(35, 600)
    y = noisy(y, 0.02)
    fit = NARX(input_lags=1, output_lags=1).fit(u[:400, None], y[:400])
    assert rms(fit.simulate(u[400:], y[400:401]) - y[400:]) < 0.03
    assert 1 <= fit.model_.size <= 3


def test_no_lag_crosses_a_join():
    (u1, y1), (u2, y2) = lagging(36, 200), lagging(136, 200, start=1.9)
    fit = quick(1, 1).fit([u1, u2], [y1, y2])
    assert fit.n_samples_ == 398
    assert max(rms(fit.predict(u1, y1) - y1), rms(fit.predict(u2, y2) - y2)) < 0.005


@pytest.mark.parametrize(
    ("plant", "estimator"),
    [
        (experiment("even input", 11, samples=1800), quick()),
        (wiener("cubic", 7, samples=1800), quick()),
        (resonant(10, 3, samples=1800), quick(max_size=0)),
    ],
    ids=["lagged", "Wiener", "resonant"],
)
def test_the_error_is_well_within_the_noise(plant, estimator):
    u, y, truth, sigma = plant
    fit = estimator.fit(u[:1200], y[:1200])
    assert rms((fit.simulate(u[1200:], y[1200:1250]) - truth[1200:])[50:]) < 0.4 * sigma
    assert (fit.feedback_, fit.disturbance_) == (False, False)


@pytest.mark.parametrize(
    ("gains", "set_point", "pole"),
    [((2, 0.2), 0.2, 0.95), ((0.5, 0.05), 0.1, 0.95), ((5, 0), 2, 0.99), (None, 1, 1)],
)
def test_neither_feedback_nor_drift_bends_the_model(gains, set_point, pole):
    log, test = controlled(gains, set_point, 1, pole)
    fit = quick(max_size=1).fit(log.u, log.y)
    assert (fit.feedback_, fit.disturbance_, fit.model_.size) == (gains is not None, True, 0)
    run = fit.simulate(test.u, test.y[: fit.model_.memory])
    assert rms(run - test.y) < 0.25 * test.y.std()


def test_a_real_offset_survives_a_disturbance():
    log, test = controlled((2, 0.2), 0.2, 1)
    fit = quick(max_size=0).fit(log.u, log.y + 0.2)
    run = fit.simulate(test.u, test.y[: fit.model_.memory] + 0.2)
    assert np.mean(run - test.y) == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("recordings", [1, 20])
def test_several_outputs_share_their_states(recordings):
    (u, y), (test, truth) = two_outputs(0, 800), two_outputs(1, 200, sigma=0)
    model = quick(max_size=0).fit(np.split(u, recordings), np.split(y, recordings)).model_
    assert isinstance(model, StateSpaceModel)
    assert model.states == 2
    assert np.linalg.eigvals(model.linear[:2, :2]).real.max() == pytest.approx(0.8, abs=0.02)
    assert rms((model.simulate(test, truth[:10]) - truth) / [1, 10]) < 0.015


def test_a_linear_plant_gets_no_units_and_its_own_coefficients():
    u = np.random.default_rng(0).normal(size=800)
    y = noisy(lfilter([0, 0, 0, 1, 0.5], [1, -1.5, 0.7], u), 0.3, seed=1)
    model = quick().fit(u, y).model_
    assert (model.size, model.output_lags, model.input_lags) == (0, (1, 2), ((3, 4),))
    assert model.linear == pytest.approx([1.5, -0.7, 1, 0.5], abs=0.05)


def test_each_input_gets_its_own_delay_and_an_idle_one_none():
    u = pd.DataFrame(np.random.default_rng(1).normal(size=(700, 3)), columns=["a", "idle", "b"])
    y = lfilter([1], [1, -0.7], u.a.shift(2, fill_value=0) - u.b.shift(31, fill_value=0))
    model = quick(max_size=1).fit(u, pd.Series(noisy(y, 0.1), name="flow")).model_
    assert model.terms == ["flow[t-1]", "a[t-2]", "b[t-31]"]


@pytest.mark.parametrize(
    ("input_lags", "output_lags", "expected"),
    [(2, [3, 1], ((1, 3), (1, 2), (1, 2))), ([[0], np.array([4, 5])], 0, ((), (0,), (4, 5)))],
)
def test_given_lags_hold_for_every_size(input_lags, output_lags, expected):
    u, y = lagging(2, 200)
    fit = quick(input_lags, output_lags).fit(np.c_[u, noisy(u, 1)], y)
    assert {model.lags.by_signal for model in fit.front_} == {expected}


def test_a_lag_that_acts_only_in_a_product_is_found():
    u = np.random.default_rng(10).uniform(-1, 1, (500, 2))
    drive = u[:, 0] * (1 + np.roll(u[:, 1], 7)) + 0.5 * u[:, 1]
    model = quick().fit(u, noisy(lfilter([0, 1], [1, -0.6], drive), 0.05)).model_
    assert "u2[t-8]" in model.terms


def test_inputs_that_act_only_together_are_found_among_idle_ones():
    u = np.random.default_rng(11).uniform(-1, 1, (500, 6))
    y = lfilter([0, 1], [1, -0.6], u[:, 0] + u[:, 1] * np.roll(u[:, 2], 5))
    model = quick().fit(u, noisy(y, 0.05)).model_
    assert [lags[:1] for lags in model.input_lags] == [(1,), (1,), (6,), (), (), ()]


def test_a_quick_ripple_on_a_slow_output_is_not_taken_for_noise():
    rng = np.random.default_rng(12)
    u = np.c_[np.repeat(rng.uniform(-1, 1, 15), 40), rng.uniform(-1, 1, 600)]
    y = lfilter([0, 0.05], [1, -0.95], u[:, 0]) + lfilter([0, 0.05], [1], u[:, 1])
    assert quick(2, 1, max_size=0).fit(u, y).front_.rmse[0] < 1e-6


def test_the_front_reports_what_its_models_do():
    u, y = lagging(3, 300, delay=2)
    y = noisy(y, 0.05)
    fit = quick().fit(u, y)
    for model, record in zip(fit.front_, fit.front_.records(), strict=True):
        k = model.memory
        assert record["rmse"] == pytest.approx(rms((model.simulate(u, y[:k]) - y)[k:]))
        assert record["one_step_rmse"] == pytest.approx(rms((model.predict(u, y) - y)[k:]))
    assert "free-run RMSE  max error  one-step RMSE" in str(fit.front_)
    assert fit.select(size=0).model_ is fit.front_[0]
    assert fit.select(criterion="cv").model_.size > 0
    with pytest.raises(ValueError, match="'auto', 'cv'"):
        fit.select(criterion="bic")


def test_threads_and_units_do_not_change_the_result():
    u, y = lagging(4, 300)
    y = noisy(y, 0.05)
    one = quick().fit(u, y)
    assert clone(one).set_params(n_jobs=3).fit(u, y).front_.rss.tolist() == one.front_.rss.tolist()
    scaled = quick().fit(1e-6 * u + 1, 1e9 * y - 1e12)
    assert scaled.front_.rmse[-1] / 1e9 == pytest.approx(one.front_.rmse[-1], rel=0.02)


def test_no_model_diverges_even_on_a_growing_record():
    u = np.random.default_rng(5).normal(size=300)
    fit = quick().fit(u, lfilter([0, 1], [1, -1.02], u))
    for model in fit.front_:
        assert np.abs(model.simulate(np.ones(20_000), np.zeros(20))).max() < 1e9


def test_an_overflow_becomes_a_ceiling():
    u, y = np.random.default_rng(6).uniform(0, 1, 600), np.zeros(600)
    for t in range(1, 600):
        y[t] = min(0.9 * y[t - 1] + u[t - 1], 5.5)
    fit = quick().fit(u, y)
    assert (fit.model_.size, fit.model_.floor, fit.model_.ceiling) == (0, None, 5.5)
    assert fit.simulate(u, y[:5]) == pytest.approx(y, abs=1e-4)


def test_resting_and_settling_are_not_limits():
    u = np.repeat([0, 1, 0.3, 0, 0.6, 1], 80)
    model = quick().fit(u, lfilter([0, 0.3], [1, -0.7], u).round(4)).model_
    assert model.simulate(np.full(100, 2.0), np.zeros(20))[-1] == pytest.approx(2, abs=0.01)


def test_a_long_record_is_finished_on_every_sample():
    u, y = lagging(7, 30_000)
    fit = quick(1, 1).fit(u, noisy(y, 0.2))
    assert rms(fit.simulate(u, [0]) - y) < 0.01


def test_a_rare_regime_that_a_small_sample_misses_is_still_fitted():
    u = np.random.default_rng(13).uniform(-1, 1, 6000)
    u[380:700] *= 3  # between two of the small sample's pieces
    truth = lfilter([0, 1], [1, -0.7], np.tanh(u / 3))
    fit = NARX(1, 1, search=Memetic(0.15), n_jobs=1).fit(u, noisy(truth, 0.02))
    assert rms((fit.simulate(u, truth[:1]) - truth)[380:700]) < 0.01


def test_a_faint_second_unit_grows_without_breeding():
    table = valve(500, np.random.default_rng(501))
    fit = NARX([3], 2, search=Memetic(0.01), n_jobs=1).fit(table.u, table.y)
    assert fit.model_.size == 2
    assert fit.front_.member(2).rmse < 0.0056  # the noise is 0.005


def test_recordings_too_short_to_start_hidden_states_get_a_lagged_model():
    u, y = two_outputs(2, 300)
    model = quick(max_size=0).fit(np.split(u, 30), np.split(y[:, 0], 30)).model_
    truth = lfilter([0, 0.5], [1, -0.7], u)
    assert model.output_lags
    assert rms(model.simulate(u, truth[:5]) - truth) < 0.03


def test_constant_output():
    fit = NARX().fit(lagging(8, 100)[0], np.full(100, 3.0))
    assert fit.front_.sizes.tolist() == [0]
    assert fit.simulate(np.arange(30), [3] * 20) == pytest.approx(3)


U, Y = lagging(9, 100)


@pytest.mark.parametrize(
    ("u", "y", "settings", "message"),
    [
        (U, Y[1:], {}, "100 samples, but y has 99"),
        ([U, U], [Y, Y[1:]], {}, r"y\[1\] has 99"),
        (U, [Y, Y], {}, "list of 2 recordings"),
        ([U, np.c_[U, U]], [Y, Y], {}, "has 2 inputs"),
        (U, np.r_[Y[1:], np.nan], {}, "y is NaN or infinite in 1 row: 99"),
        (np.r_[np.inf, U[1:]], Y, {}, "u is NaN or infinite"),
        (np.ones(100), Y, {}, "u is constant"),
        (pd.DataFrame({"a": U, "b": 1.0}), Y, {}, "b is constant"),
        (U[:12], Y[:12], {}, "Too few samples"),
        (U, np.c_[Y, Y], {"output_lags": 2}, "Leave output_lags out"),
        (U, np.ones((100, 21)), {}, "21 outputs, over the limit of 20"),
        ([U, U], [np.c_[Y, Y], Y], {}, r"y\[1\] has 1 outputs"),
        (np.split(U, 10), np.split(np.c_[Y, Y], 10), {}, "Too few samples for 2 outputs"),
        ([], [], {}, "Too few samples"),
        (U, Y, {"input_lags": [95]}, "Too few samples"),
        (U, Y, {"input_lags": 0}, "no input"),
        (U, Y, {"input_lags": [[1], [2]]}, "lags for 2 inputs"),
        (U, Y, {"input_lags": 1.5}, "input_lags must be a whole number"),
        (U, Y, {"output_lags": [0, 1]}, "Each lag in output_lags"),
        (U, Y, {"max_size": 1000}, "max_size must be"),
        (U, Y, {"search": "gas"}, "search must be"),
    ],
)
def test_bad_input_names_its_cause(u, y, settings, message):
    with pytest.raises(ValueError, match=message):
        NARX(**settings).fit(u, y)
