"""The scikit-learn estimators for additive models."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from leanfit.additive.base import AdditiveEstimator
from leanfit.additive.data.rows import RawRows
from leanfit.core import losses, validation, variables
from leanfit.core.arrays import Floats
from leanfit.search.memetic import Memetic


class AdditiveRegressor(RegressorMixin, AdditiveEstimator):
    """Find the best sum of splines at each size, and choose one. X may hold text and gaps.

    Parameters
    ----------
    interactions : "auto" or int, default "auto"
        The most terms of two inputs. By default every pair that earns its place gets one.
    shape : mapping, optional
        For an input's name or place: "increasing", "decreasing", "convex", "concave", or a tuple
        of them. It holds whatever the other inputs are.
    loss : {"squared", "huber", "poisson"}, default "squared"
        Under "poisson", y is a count and the terms sum to the log of its rate.
    noise : {"auto", "independent"}, default "auto"
        By default squared loss leaves out a row whose y is wild. "independent" fits every row,
        which `tolerance` implies.
    size : int, optional
        Choose the best model of at most this many numbers.
    max_size : int, optional
        Search up to this size. By default the front grows until the score has turned.
    criterion : {"auto", "cv", "gcv", "aicc", "bic"}, default "auto"
        The score that chooses the size. "cv" seeks the least cross-validated loss, and "auto"
        gives up a little of that for a smaller model.
    tolerance : float, optional
        Choose the smallest model whose largest absolute error is within this.
    search : Memetic, optional
        By default ``Memetic()``.
    random_state : int, default 0
        The seed. The result does not depend on `n_jobs`.
    n_jobs : int, optional
        The number of threads; all cores by default.
    progress : bool, optional
        Whether to show a progress bar. By default a terminal gets one on long fits.

    Attributes
    ----------
    front_ : Front
        The best model at each size.
    model_ : AdditiveModel
        The chosen model.
    outliers_ : ndarray
        The rows that were left out, counted from 0.

    Examples
    --------
    >>> import pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(0, 9, 60), "kind": ["a", "b"] * 30, "row": range(60)})
    >>> fit = AdditiveRegressor().fit(X, X["age"] ** 2 + 20 * (X["kind"] == "b"))
    >>> list(fit.model_.terms)
    ['age', 'kind']
    """

    def __init__(
        self,
        *,
        interactions: int | str = "auto",
        shape: Any = None,
        loss: str = "squared",
        noise: str = "auto",
        size: int | None = None,
        max_size: int | None = None,
        criterion: str = "auto",
        tolerance: float | None = None,
        search: Memetic | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        super().__init__(
            interactions=interactions,
            shape=shape,
            size=size,
            max_size=max_size,
            criterion=criterion,
            tolerance=tolerance,
            search=search,
            random_state=random_state,
            n_jobs=n_jobs,
            progress=progress,
        )
        self.loss = loss
        self.noise = noise

    def fit(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        """Search the additive models for a table, and choose one.

        Parameters
        ----------
        X : array or data frame of shape (rows, inputs)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies each row's loss. Only ratios matter; 0 leaves a row out.
        exposure : array of shape (rows,), optional
            Under Poisson loss, the time or population in which each count arose.
        """
        loss = losses.named(self.loss, ("squared", "huber", "poisson"))
        validation.one_of("noise", self.noise, ("auto", "independent"))
        self._check_table(X, reset=True)
        rows = RawRows.checked(X, self._target(y), sample_weight, exposure, loss)
        robust = self.noise == "auto" and self.loss == "squared" and not self.tolerance
        return self._fit(replace(rows, y_name=validation.name_of(y)), robust)

    def predict(self, X: Any) -> Floats:
        """Return the chosen model's value at each row of `X`; under Poisson loss, the rate."""
        predictor = self._predictor(X)
        return self.model_.mean(predictor)


class AdditiveClassifier(ClassifierMixin, AdditiveEstimator):
    """Find the best sum of splines for the log odds of two classes. X may hold text and gaps.

    It has the parameters of `AdditiveRegressor`, less `loss` and `noise`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in order. `model_` gives the probability of the second.
    front_ : Front
    model_ : AdditiveModel

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> fit = AdditiveClassifier().fit(X, np.where(abs(X[:, 1]) < 0.5, "in", "out"))
    >>> fit.predict([[0, 0], [0, 0.9]]).tolist()
    ['in', 'out']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search the additive models for a table whose y has two labels, and choose one."""
        self._check_table(X, reset=True)
        labels = validation.column("y", self._target(y))
        self.classes_, second = _two_classes(labels)
        rows = RawRows.checked(X, second, sample_weight, None, losses.LOSSES["binomial"])
        if not np.ptp(rows.y[rows.used]):
            raise ValueError("Only one class has any weight. A classifier needs rows of both.")
        no, yes = map(variables.label, self.classes_)
        return self._fit(replace(rows, y_name=validation.name_of(y), classes=(no, yes)))

    def decision_function(self, X: Any) -> Floats:
        """Return the log odds of the second class at each row of `X`."""
        return self._predictor(X)

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each class, with shape (rows, 2)."""
        odds = self._predictor(X)
        return self.model_.mean(np.column_stack([-odds, odds]))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likelier class at each row of `X`."""
        odds = self._predictor(X)
        return self.classes_[(odds > 0).astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _two_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
    """Return the two labels in order, and which rows have the second."""
    codes, names = variables.factorize(labels)
    validation.refuse_rows(codes < 0, "y is missing (NaN or empty)")
    fractions = labels.dtype.kind in "fc" and (validation.finite_column("y", labels) % 1).any()
    if fractions and len(names) > 2:
        raise ValueError("Unknown label type: y is continuous. Use AdditiveRegressor.")
    if len(names) > 2:
        raise ValueError(
            f"Only binary classification is supported, but y has {len(names):,} classes: "
            f"{', '.join(names[:5])}{', ...' * (len(names) > 5)}. Fit one class against the rest."
        )
    if len(names) < 2:
        raise ValueError(f"A classifier needs two classes, but y has {len(names)} class.")
    classes, second = np.unique(labels, return_inverse=True)
    return classes, second.astype(float)
