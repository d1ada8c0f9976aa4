import re
from dataclasses import replace

import numpy as np
import pytest

from leanfit import RBFRegressor, SplineRegressor, load, report
from leanfit.io.reports import content
from leanfit.io.reports.chart import Curve, Panel, Points, Scale
from leanfit.io.reports.thinning import MAX_ROWS, outline, shown_rows
from tests.pages import Page

X = np.linspace(0, 10, 101)
Y = 101_325 + np.interp(X, [0, 3, 7, 10], [0, 0.8, -0.8, 0.5])
NOISY = Y + np.random.default_rng(0).normal(0, 0.02, len(X))


@pytest.fixture(scope="module")
def fit():
    return SplineRegressor(degree=1).fit(X, NOISY)


def test_every_size_has_its_own_residuals_table_and_model(fit, tmp_path):
    page = Page(report(fit, X, NOISY))
    assert sorted(page.views) == fit.front_.sizes.tolist()
    for size, view in page.views.items():
        model = fit.front_[size]
        residuals = page.series(size, plot=1)["rows"][1]
        assert residuals == pytest.approx(NOISY - model(X), abs=1e-3 * np.ptp(residuals))
        corners = np.array(view["listings"][0]["cells"][1:], dtype=float)
        assert corners.tolist() == np.c_[model.breaks, model.coefficients].tolist()
        (tmp_path / "model.json").write_text(view["files"][0]["text"])
        assert (load(tmp_path / "model.json")(X) == model(X)).all()


def test_the_page_says_how_the_fit_was_made(fit):
    facts = Page(report(fit, X, NOISY, facts={"Rig": "7"})).facts
    assert facts.items() >= {"Rig": "7", "Rows": "101", "Options": "degree=1"}.items()
    assert "degree 1" in facts["Model"]


def test_one_wild_row_costs_the_others_no_precision(fit):
    y = np.where(X == 5, 9.9e37, NOISY)
    page = Page(report(fit, X, y))
    assert page.series(2)["rows"][1].tolist() == page.series(0)["rows"][1].tolist() == y.tolist()
    assert page.series(2, plot=1)["rows"][1] == pytest.approx(y - fit.predict(X), 1e-3, 1e-4)


def test_a_million_rows_stay_light_and_offline(fit):
    x = np.linspace(0, 10, 1_000_000)
    y = fit.predict(x) + np.random.default_rng(0).normal(0, 0.02, len(x))
    y[123_456] += 50
    text = report(fit, x, y)
    assert Page(text).series(2)["rows"][1].max() == pytest.approx(y.max(), abs=1e-6)
    assert Page(text).facts["Rows"].startswith("1,000,000, of which")
    assert len(text) < 500_000
    assert re.findall(r"https?://[^\s)]+", text) == ["https://github.com/leeoniya/uPlot"]
    assert "Permission is hereby granted" in text


def test_a_page_that_is_full_keeps_the_chosen_size(fit, monkeypatch):
    monkeypatch.setattr(content, "MAX_SIZES", 3)
    assert len(Page(report(fit, X, NOISY)).views) == 3 < len(fit.front_)
    assert set(Page(report(fit, X, NOISY)).views) > {0, 2}
    monkeypatch.setattr(content, "MAX_WEIGHT", 1)
    page = Page(report(fit, X, NOISY))
    assert (list(page.views), page.fit["sizes"]) == ([2], fit.front_.sizes.tolist())


@pytest.mark.parametrize("log", [False, True])
def test_thinning_keeps_the_tops_of_small_peaks_that_the_model_follows(log):
    x = np.linspace(1, 101, 200_001)
    tops = np.array([500, 20_000, 77_777, 190_000])
    y = sum(height * np.exp(-(((x - x[top]) / 0.003) ** 2)) for height, top in enumerate(tops, 1))
    panel = Panel(x=Scale("x", log=log), y=Scale("y"), points=Points(x, y, y))
    rows = shown_rows([panel])
    assert len(rows) <= MAX_ROWS
    assert set(tops) <= set(rows)
    assert set(x[[0, *tops, -1]]) <= set(outline(Curve(x, y)).x)
    marked = replace(panel, points=Points(x, y, marked=x == x[1234]))
    assert 1234 in shown_rows([panel, marked])


def test_a_network_shows_its_inputs_and_the_rows_that_it_set_aside():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(size=(150, 2))
    y = np.sin(3 * inputs[:, 1]) + rng.normal(0, 0.02, 150)
    y[7] = 999
    with pytest.warns(UserWarning, match="999"):
        fit = RBFRegressor(size=2).fit(inputs, y)
    page = Page(report(fit, inputs, y))
    assert page.series(fit.model_.size)["marked"][1] == pytest.approx([999])
    first = page.views[fit.model_.size]["listings"][0]["cells"][1]
    assert first == ["x2", str(fit.feature_importances_[1])]
    assert "marked" not in Page(report(fit, inputs[8:], y[8:])).series(fit.model_.size)


def test_a_notebook_shows_the_front_as_a_table(fit):
    assert fit.front_._repr_html_().count("<tr>") == 1 + len(fit.front_)


def test_the_front_is_drawn_on_the_scale_of_the_fit():
    x = np.linspace(0, 10, 60)
    y = np.exp(2 * np.abs(x - 6) + np.random.default_rng(0).normal(0, 0.1, 60))
    fit = SplineRegressor(degree=1, log_y=True, noise="independent").fit(x, y)
    shown = Page(report(fit, x, y)).fit
    assert shown["errorLabel"] == "RMSE of ln y"
    errors = [np.sqrt(np.mean(np.log(y / model(x)) ** 2)) for model in fit.front_]
    np.testing.assert_allclose(shown["errors"], errors, rtol=1e-6)
