from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import leanfit
from leanfit.additive.factors import CurveFactor, LevelFactor, Product
from tests.additive.tables import by_hand, probes
from tests.samples import HOSTILE

MODEL = by_hand()


@pytest.mark.parametrize("curve", [each for each in MODEL.splines if each.column == 0], ids=str)
def test_a_curve_spans_0_to_1_with_no_kink_inside_the_range(curve):
    x = np.linspace(-2, 8, 10_001)
    values = MODEL.values(curve, x)
    assert_allclose([values.min(), values.max()], [0, 1], atol=1e-12)
    assert np.abs(np.diff(values, 2)).max() < 10 * (x[1] - x[0]) ** 2
    assert_allclose(MODEL.values(curve, np.array([-1e300, 1e300])), values[[0, -1]], atol=1e-12)


def test_size_counts_the_intercept_the_coefficients_and_the_inner_knots():
    assert MODEL.size == 1 + 11 + 4


def test_the_terms_and_the_baseline_sum_to_the_prediction():
    X = probes()
    assert list(MODEL.terms) == [HOSTILE, "E", "beta", (HOSTILE, "E"), (HOSTILE, "beta")]
    parts = [
        term(X[key]) if isinstance(key, str) else term(X[key[0]], X[key[1]])
        for key, term in MODEL.terms.items()
    ]
    assert_allclose(MODEL.baseline + np.sum(parts, axis=0), MODEL(X))
    assert_allclose(MODEL.contributions(X).iloc[:, 1:], np.transpose(parts))


def test_a_term_is_zero_where_an_input_is_typical():
    pair = MODEL.terms[HOSTILE, "E"]
    assert_allclose(pair([0.5, 0.5, 2.0], ["tin", "7", "unseen"]), 0, atol=1e-15)
    assert pair([[2.0, "tin"]]) == pair(2.0, "tin") != 0


def test_saving_keeps_every_prediction(tmp_path):
    model = by_hand(link="logit", classes=("no", "yes"), y_name="sold")
    leanfit.save(model, tmp_path / "m.json")
    loaded = leanfit.load(tmp_path / "m.json")
    assert loaded(probes()).tolist() == model(probes()).tolist()
    assert loaded.classes == model.classes


@pytest.mark.parametrize(
    "factor",
    [
        CurveFactor(0, "ramp", (0, 5, 5)),
        CurveFactor(2, "ramp", (0, 1, 1)),
        CurveFactor(9, "ramp", (0, 1, 1)),
        LevelFactor(2, (4,), 0.5, 0.5),
    ],
    ids=str,
)
def test_a_factor_that_points_nowhere_is_refused(factor):
    with pytest.raises(ValueError, match="that the model lacks"):
        replace(MODEL, products=(Product(1.0, (factor,)),))
