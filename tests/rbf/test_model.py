import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import leanfit
from leanfit import Network, RBFRegressor


@pytest.fixture
def net():
    rng = np.random.default_rng(0)
    centers, widths = rng.normal(size=(40, 3)), rng.uniform(0.5, 2, (40, 3))
    return Network(centers, widths, rng.normal(size=40), 0.3, [[-1] * 3, [1] * 3], list("abc"))


def test_values_follow_the_formula_across_chunks(net):
    X = np.random.default_rng(1).normal(size=(2000, 3))
    units = np.exp(-0.5 * (((X[:, None] - net.centers) / net.widths) ** 2).sum(axis=2))
    np.testing.assert_allclose(net.activations(X), units)
    np.testing.assert_allclose(net(X), net.bias + units @ net.weights, atol=1e-13)


def test_gradient_matches_differences(net):
    X = np.random.default_rng(2).normal(size=(1000, 3))
    differences = [(net(X + step) - net(X - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(net.gradient(X), np.transpose(differences), atol=1e-7)


def test_no_units_is_the_bias():
    flat = Network([], [], [], 2.5, [[0], [1]])
    assert flat([0, 7]).tolist() == [2.5, 2.5]
    assert flat.gradient([0, 7]).tolist() == [[0], [0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"widths": np.zeros((40, 3))}, "positive"),
        ({"centers": np.zeros((40, 2))}, "column per input"),
        ({"bias": np.nan}, "finite"),
        ({"domain": [0, 1]}, "two rows"),
        ({"x_names": ["a"]}, "one name per input"),
    ],
)
def test_inconsistent_fields_are_refused(net, change, message):
    with pytest.raises(ValueError, match=message):
        replace(net, **change)


def test_wrong_tables_are_refused(net):
    with pytest.raises(ValueError, match=r"shape \(rows, 3\)"):
        net(np.zeros((4, 2)))
    with pytest.raises(ValueError, match="in that order"):
        net(pd.DataFrame(np.zeros((4, 3)), columns=list("acb")))
    with pytest.raises(ValueError, match="Column 'b'"):
        net(pd.DataFrame({"a": [1], "b": ["high"], "c": [2]}))


def test_saving_and_pickling_change_no_bit(tmp_path):
    X = np.random.default_rng(30).uniform(-1, 1, (120, 2))
    fit = RBFRegressor().fit(X, np.exp(-3 * (X**2).sum(axis=1)))
    assert fit.model_.size == 1
    leanfit.save(fit.model_, tmp_path / "m.json")
    np.testing.assert_array_equal(leanfit.load(tmp_path / "m.json")(X), fit.predict(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fit.predict(X))
