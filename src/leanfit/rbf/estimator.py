"""The scikit-learn estimator for networks."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from leanfit.core import inputs, validation
from leanfit.core.arrays import Bools, Floats
from leanfit.core.estimator import FrontEstimator, generator
from leanfit.core.front import Front
from leanfit.core.settings import cap_notice
from leanfit.rbf.data import limits
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.free.search import FreeSearch
from leanfit.rbf.model import Network
from leanfit.rbf.notices import outlier_notice
from leanfit.rbf.results import FoundNetworks, NetworkSearch
from leanfit.rbf.scores import scores
from leanfit.rbf.selection.average import averaged
from leanfit.rbf.selection.intervals import ensemble_around
from leanfit.rbf.selection.outliers import search_without_outliers, with_outliers_errors
from leanfit.rbf.selection.resampling import Resampling
from leanfit.rbf.settings import NetworkSettings
from leanfit.rbf.subset.search import SubsetSearch
from leanfit.search.memetic import Memetic
from leanfit.search.moga import MOGA
from leanfit.search.runner import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RBFRegressor(RegressorMixin, FrontEstimator[Network]):
    """Find the best Gaussian network of each size, and choose one. Inputs need no scaling.

    Parameters
    ----------
    centers : array of shape (candidates, inputs), or a function of X giving one, optional
        Choose the units among these, for instance from `leanfit.grid`. By default the centres,
        and a width per unit and input, are fitted.
    width : float or array of shape (inputs,), optional
        The σ of the units at `centers`, in X's units.
    size : int, optional
        Choose this many units.
    max_size : int, optional
        Search every size up to this. By default the front grows until the score has turned.
    criterion : {"auto", "gcv", "aicc", "bic", "cv"}, default "auto"
        The score that chooses the size.
    tolerance : float, optional
        Choose the smallest network whose largest absolute error is within this.
    noise : {"auto", "independent"}, default "auto"
        By default a row with a wild cell is left out of the fit. "independent" is plain least
        squares on every row, which `tolerance` and `MOGA` imply.
    average : bool, default False
        Make `model_` the mean of networks from four searches: larger, and more accurate.
    search : Memetic or MOGA, optional
        By default ``Memetic()``. `MOGA` needs `centers`.
    random_state : int, default 0
        The seed. The result does not depend on `n_jobs`.
    n_jobs : int, optional
        The number of threads; all cores by default.
    progress : bool, optional
        Whether to show a progress bar. By default a terminal gets one on long fits.

    Attributes
    ----------
    front_ : Front
        The best network at each size.
    model_ : Network
        The chosen network.
    outliers_ : ndarray
        The rows that were left out, counted from 0.
    chromosomes_ : dict of int to ndarray
        With `centers`: for each size on the front, a bit per candidate saying whether it is used.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, (200, 3))
    >>> fit = RBFRegressor().fit(X, 1 + 4 * np.exp(-X[:, 0] ** 2 - X[:, 1] ** 2))
    >>> fit.model_
    <Network of 1 units on 3 inputs>
    >>> fit.predict([[0, 0, 0]]).round(3)
    array([5.])
    >>> fit.feature_importances_.round(1)
    array([0.5, 0.5, 0. ])
    """

    def __init__(
        self,
        *,
        centers: Any = None,
        width: Any = None,
        size: int | None = None,
        max_size: int | None = None,
        criterion: str = "auto",
        tolerance: float | None = None,
        noise: str = "auto",
        average: bool = False,
        search: Memetic | MOGA | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.centers = centers
        self.width = width
        self.size = size
        self.max_size = max_size
        self.criterion = criterion
        self.tolerance = tolerance
        self.noise = noise
        self.average = average
        self.search = search
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search the networks for a table, and choose one.

        Parameters
        ----------
        X : array or data frame of shape (rows, inputs)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies the squared residuals. Only ratios matter; 0 leaves a row out.
        """
        settings = NetworkSettings(
            criterion=self.criterion,
            size=self.size,
            max_size=self.max_size,
            tolerance=self.tolerance,
        )
        settings.check()
        limits.check_units(settings.least)
        validation.one_of("noise", self.noise, ("auto", "independent"))
        data, places = TrainingTable.checked(X, y, sample_weight)
        seeds = generator(self.random_state).integers(2**63, size=2).tolist()
        searcher, found, kept = self._search(data, settings, seeds[0])
        self.outliers_ = np.flatnonzero((places >= 0) & ~kept[places])
        members, notices = found.members, [found.notice]
        if found.capped and self.size is None and self.max_size is None:
            notices.append(cap_notice(found.reach, "units"))
        if len(self.outliers_):
            members = [with_outliers_errors(member, data, kept) for member in members]
            notices.append(outlier_notice(data, kept, places, self.outliers_))
        notice = " ".join(filter(None, notices)) or None
        front = Front.of(members, found.reach, settings.floor, notice)
        summaries = {summary.size: summary for summary in found.summaries}
        self._data, self._summaries = data.take(kept), [summaries[size] for size in front.sizes]
        self._resampling = Resampling(searcher, self._data, seeds[1])
        self._chromosomes = found.chromosomes
        return self._adopt(front, self.criterion, self.size, self.tolerance)

    def predict(self, X: Any) -> Floats:
        """Return the chosen network's value at each row of `X`."""
        points = self._points(X)
        return self.model_(points)

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: str = "curve", sample_weight: Any = None
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of an interval at each row of `X`.

        The first call refits the network on resampled rows. See `Network.interval`.
        """
        points = self._points(X)
        return self.with_intervals().interval(points, level, kind, sample_weight)

    def with_intervals(self) -> Network:
        """Return `model_` with what it needs to give intervals on its own, even once saved."""
        check_is_fitted(self, "model_")
        assert self.front_.chosen is not None
        with self._runner() as runner:
            ensemble = ensemble_around(self.front_[self.front_.chosen], self._resampling, runner)
        return replace(self.model_, uncertainty=ensemble)

    def plot(self, X: Any, y: Any, ax: Axes | None = None, intervals: bool = False) -> Axes:
        """Draw the chosen network against data, with a 95% band for one input if asked."""
        from leanfit.kinds.network.plots import plot_network

        check_is_fitted(self, "model_")
        return plot_network(self.with_intervals() if intervals else self.model_, X, y, ax)

    @property
    def feature_importances_(self) -> Floats:
        """Each input's share of the mean absolute slope per standard deviation of that input."""
        check_is_fitted(self, "model_")
        sample = self._data.take(~self._data.remote).sample(2000)
        slopes = sample.shares @ np.abs(self.model_.gradient(sample.X)) * sample.X.std(axis=0)
        return slopes / (slopes.sum() or 1.0)

    @property
    def chromosomes_(self) -> dict[int, Bools]:
        check_is_fitted(self, "model_")
        if not self._chromosomes:
            raise AttributeError("Only a fit among given centers has chromosomes_.")
        return {size: self._chromosomes[size].copy() for size in self.front_.sizes.tolist()}

    @property
    def n_features_in_(self) -> int:
        return self.model_.inputs

    @property
    def feature_names_in_(self) -> Any:
        if self.model_.x_names is None:
            raise AttributeError("X had no column names.")
        return np.array(self.model_.x_names, dtype=object)

    def _search(
        self, data: TrainingTable, settings: NetworkSettings, seed: int
    ) -> tuple[NetworkSearch, FoundNetworks, Bools]:
        """Return the way of searching, its result, and a mask of the rows that it was given."""
        robust = self.noise == "auto" and not (self.tolerance or isinstance(self.search, MOGA))
        searcher = self._searcher(data.take(~data.remote) if robust else data)
        with self._runner() as runner:

            def search(rows: TrainingTable) -> FoundNetworks:
                return searcher.front(rows, settings, np.random.default_rng(seed), runner)

            if robust:
                return searcher, *search_without_outliers(data, search)
            return searcher, search(data), np.ones(len(data), dtype=bool)

    def _searcher(self, data: TrainingTable) -> NetworkSearch:
        search = Memetic() if self.search is None else self.search
        if not isinstance(search, Memetic | MOGA):
            raise ValueError(f"search must be Memetic(...), MOGA(...) or None, not {search!r}.")
        if (self.centers is None) != (self.width is None):
            raise ValueError("Give centers and width together, or neither to have both fitted.")
        if self.centers is not None:
            return SubsetSearch.checked(data, self.centers, self.width, search)
        if isinstance(search, MOGA):
            raise ValueError("MOGA chooses among given units. Give centers (see grid) and width.")
        return FreeSearch(search)

    def _runner(self) -> Runner:
        return Runner(self.n_jobs, self.progress)

    def _points(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        inputs.check_names(X, self.model_.x_names)
        points = inputs.finite_table(X)
        if points.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {points.shape[1]} features, but RBFRegressor is expecting "
                f"{self.n_features_in_} features as input."
            )
        return points

    def _scores(self, criterion: str) -> Floats:
        deviation = self._data.y_moments[1]
        if criterion == "cv":
            with self._runner() as runner:
                relative = self._resampling.errors(self.front_.sizes.tolist(), runner)
        else:
            relative = scores(criterion, self._summaries)
        if criterion in ("aicc", "bic"):
            return relative + 2 * len(self._data) * np.log(deviation)
        return relative * deviation**2

    def _chosen_model(self) -> Network:
        network = super()._chosen_model()
        if not self.average:
            return network
        with self._runner() as runner:
            return averaged(network, self._resampling, runner)
