"""What the additive regressor and classifier share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from leanfit.additive import fitting
from leanfit.additive.data.rows import RawRows
from leanfit.additive.model import AdditiveModel, Key
from leanfit.additive.outliers import search_without_outliers
from leanfit.additive.ranking import Rank, ranked
from leanfit.additive.results import Band, SearchOutcome
from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.estimator import FrontEstimator, generator
from leanfit.core.settings import check_choice
from leanfit.core.variables import encode
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KEPT = 2000  # rows, on which the terms of any model on the front are ranked


class AdditiveEstimator(FrontEstimator[AdditiveModel]):
    """The base of `AdditiveRegressor` and `AdditiveClassifier`."""

    def __init__(
        self,
        *,
        interactions: int | str = "auto",
        shape: Any = None,
        size: int | None = None,
        max_size: int | None = None,
        criterion: str = "auto",
        tolerance: float | None = None,
        search: Memetic | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.interactions = interactions
        self.shape = shape
        self.size = size
        self.max_size = max_size
        self.criterion = criterion
        self.tolerance = tolerance
        self.search = search
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def ranking(self) -> pd.DataFrame:
        """Return the terms by their `effect`, which is their standard deviation over the rows."""
        ranks = [(rank.term.name, rank.effect, rank.share) for rank in self.ranks()]
        return pd.DataFrame(ranks, columns=["term", "effect", "share"]).set_index("term")

    def contributions(self, X: Any) -> pd.DataFrame:
        """Split each row's prediction, log rate or log odds into the baseline and the terms."""
        self._check_table(X, reset=False)
        return self.model_.contributions(X)

    def term_interval(self, key: Key, *inputs: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the ends of a pointwise interval for ``model_.terms[key](*inputs)``."""
        check_is_fitted(self, "model_")
        if key not in (terms := self.model_.terms):
            raise ValueError(f"The model has no term {key!r}. Its terms are {list(terms)}.")
        return self.bands()(terms[key], terms[key].encode(inputs), validation.level(level))

    def plot(self, X: Any, y: Any = None, ax: Axes | None = None, terms: int = 12) -> Axes:
        """Draw the leading `terms`, each with its 95% band and the density of the rows of `X`.

        The panels take the place of `ax`. `y` is not needed.
        """
        from leanfit.kinds.additive.plots import plot_terms

        self._check_table(X, reset=False)
        return plot_terms(self, X, ax, validation.whole_number("terms", terms, 1))

    def ranks(self, model: AdditiveModel | None = None) -> list[Rank]:
        """Return the ranked terms of `model_`, or of another model on the front."""
        check_is_fitted(self, "model_")
        return ranked(model or self.model_, self._kept)

    def bands(self, model: AdditiveModel | None = None) -> Band:
        """Return the function behind `term_interval`, for `model_` or another on the front."""
        return self._findings.bands(model or self.model_)

    @property
    def feature_importances_(self) -> Floats:
        """Each input's share of the effects. A pair's is split between its two inputs."""
        ranks, shares = self.ranks(), np.zeros(self.n_features_in_)
        for term, _, share in ranks:
            shares[list(term.columns)] += share / len(term.columns)
        return shares

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, rows: RawRows, robust: bool = False) -> Self:
        settings, seed = self._settings(rows), generator(self.random_state).integers(2**63)
        with Runner(self.n_jobs, self.progress) as runner:

            def search(some: RawRows) -> SearchOutcome:
                return fitting.search(some, settings, np.random.default_rng(seed), runner)

            found = (
                search_without_outliers(rows, search) if robust else (search(rows), rows.used[:0])
            )
        self._findings, self.outliers_ = found
        self._kept, self.n_samples_ = rows.X[rows.sample(_KEPT)], np.count_nonzero(rows.weights)
        return self._adopt(self._findings.front, self.criterion, self.size, self.tolerance)

    def _settings(self, rows: RawRows) -> fitting.AdditiveSettings:
        check_choice(self, 1, fitting.MOST_SIZE)
        if not isinstance(self.search, Memetic | None):
            raise ValueError(f"search must be Memetic(...) or None, not {self.search!r}.")
        pairs = np.inf
        if self.interactions != "auto":
            pairs = validation.whole_number("interactions, unless 'auto',", self.interactions)
        choice = self.criterion, self.size, self.max_size, self.tolerance
        shapes = rows.shapes(self.shape)
        return fitting.AdditiveSettings(*choice, pairs, shapes, self.search or Memetic())

    def _check_table(self, X: Any, reset: bool) -> None:
        """Make the checks that scikit-learn's tools expect, in its words."""
        if not reset:
            check_is_fitted(self, "model_")
        shape = X.shape if hasattr(X, "shape") else np.asarray(X, dtype=object).shape
        if len(shape) != 2:
            raise ValueError(
                f"X must be a table of shape (rows, inputs), but has shape {shape}. Reshape your "
                "data: X.reshape(-1, 1) for one input, X.reshape(1, -1) for one row."
            )
        if not shape[1]:
            raise ValueError(
                f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        validate_data(self, X, reset=reset, skip_check_array=True)

    def _target(self, y: Any) -> Any:
        if y is None:
            raise ValueError("An additive model requires y to be passed, but the target y is None.")
        return column_or_1d(y, warn=True) if isinstance(y, np.ndarray | list) else y

    def _predictor(self, X: Any) -> Floats:
        self._check_table(X, reset=False)
        return self.model_.at(encode(self.model_.variables, X))

    def _scores(self, criterion: str) -> Floats:
        return self._findings.scores(criterion)
