"""The scikit-learn estimator for free-knot splines."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from leanfit.core import losses, validation
from leanfit.core.arrays import Floats
from leanfit.core.estimator import FrontEstimator, SearchWarning, generator
from leanfit.core.noise.model import Noise
from leanfit.search.gas import GAS
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner
from leanfit.spline.centiles import Centiles, checked_quantiles
from leanfit.spline.data.constraints import length_of
from leanfit.spline.data.rows import Rows
from leanfit.spline.fitting import fit_front
from leanfit.spline.folds import cross_validate
from leanfit.spline.generalized import settings
from leanfit.spline.generalized.columns import Columns
from leanfit.spline.generalized.inference import FamilyPosterior, Posterior
from leanfit.spline.model import Spline
from leanfit.spline.parameters import checked_problem, checked_request
from leanfit.spline.segments import SegmentsMixin
from leanfit.spline.uncertainty.inference import Inference

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SplineRegressor(SegmentsMixin, RegressorMixin, FrontEstimator[Spline]):
    """Finds the best spline with each number of knots, and chooses one.

    Parameters
    ----------
    degree : int, default 3
        From 0 (steps) to 18.
    size : int, optional
        Choose this number of interior knots. A repeated knot counts each time.
    max_size : int, optional
        Search every size up to this. By default the front grows until the criterion has
        clearly turned or the data are matched.
    criterion : {"auto", "gcv", "aicc", "bic", "cv"}
        How the size is chosen.
    tolerance : float, optional
        Choose the smallest model whose largest absolute error is within this.
    loss : {"squared", "huber", "max", "poisson", "binomial", "quantile"}
        What the fit minimises. "huber" estimates the noise's scale and sets gross outliers
        aside. "max" is the largest absolute error, unweighted. Under "poisson" and "binomial", y
        is a count, the spline is its log rate or log odds, and predictions are rates or
        probabilities.
    quantile : float or sequence of float, default 0.5
        The level under ``loss="quantile"``. Several, ascending, make `model_` a `Centiles`.
    season : float or timedelta, optional
        The period of a cycle that is added to the trend.
    noise : {"auto", "independent"}
        "auto" allows for correlation, uneven size, long tails, spikes and rounding, where the rows
        plainly show them. "independent" is plain weighted least squares; `tolerance`, `GAS` and
        ``loss="max"`` imply it.
    log_x, log_y : bool, default False
        Fit the spline on a logarithmic scale. All that is given and returned stays in the user's
        units, weights included.
    shape : str or tuple of str, optional
        Any of "increasing", "decreasing", "convex", "concave" and "nonnegative". It holds on
        the whole range, between the rows too.
    through : list of (x, y), optional
        Points that the curve passes through. The range widens to include them.
    periodic : float or timedelta, optional
        The period. The curve is as smooth where it repeats as at any knot.
    knot_step : float or timedelta, optional
        Knots lie on multiples of this.
    min_spacing : float or timedelta, optional
        The least distance between knots, and from a searched knot to an end of the range.
    fixed_knots : array-like, optional
        Knots that every model keeps. They count in its size.
    extrapolate : {"linear", "constant", "polynomial", "nan", "error"}
        What the curve does outside the range of x.
    average : bool, default False
        Make `model_` the average over plausible curves, which predicts better but is not small.
    search : Memetic or GAS, optional
        By default ``Memetic(effort=1)``. With `GAS`, "auto" means Pittman's adjusted GCV.
    random_state : int or None, default 0
        The same seed and rows give the same result, whatever `n_jobs` is.
    n_jobs : int, optional
        Threads; by default, every core.
    progress : bool, optional
        Show a progress bar; by default, on a terminal when the fit is long.

    Attributes
    ----------
    front_ : Front
        The best model at each size.
    model_ : Spline
        The chosen model.
    noise_ : Noise
        What the rows show of their noise. It prints as a sentence.
    n_samples_ : int
        The number of rows of positive weight.

    Examples
    --------
    >>> x = np.arange(25.0)
    >>> fit = SplineRegressor(degree=1).fit(x, np.interp(x, [0, 6, 19, 24], [0, 18, 5, 10]))
    >>> fit.model_.knots.round(6)
    array([ 6., 19.])
    >>> fit.select(size=1).model_.size
    1
    """

    def __init__(
        self,
        *,
        degree: int = 3,
        size: int | None = None,
        max_size: int | None = None,
        criterion: str = "auto",
        tolerance: float | None = None,
        loss: str = "squared",
        quantile: Any = 0.5,
        season: Any = None,
        noise: str = "auto",
        log_x: bool = False,
        log_y: bool = False,
        shape: str | tuple[str, ...] | None = None,
        through: Any = None,
        periodic: Any = None,
        knot_step: Any = None,
        min_spacing: Any = None,
        fixed_knots: Any = None,
        extrapolate: str = "linear",
        average: bool = False,
        search: Memetic | GAS | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.degree = degree
        self.size = size
        self.max_size = max_size
        self.criterion = criterion
        self.tolerance = tolerance
        self.loss = loss
        self.quantile = quantile
        self.season = season
        self.noise = noise
        self.log_x = log_x
        self.log_y = log_y
        self.shape = shape
        self.through = through
        self.periodic = periodic
        self.knot_step = knot_step
        self.min_spacing = min_spacing
        self.fixed_knots = fixed_knots
        self.extrapolate = extrapolate
        self.average = average
        self.search = search
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        covariates: Any = None,
        *,
        X: Any = None,
    ) -> Self:
        """Find the front and choose a model.

        Parameters
        ----------
        x : array-like of shape (n,) or (n, 1)
            Numbers or datetimes, in any order, ties allowed.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Multiplies each squared residual (1 / σ²). A row of weight 0 is absent. For counts
            and quantiles, it multiplies the row's loss.
        exposure : array-like of shape (n,), optional
            The population or the number of trials behind each count; 1 by default.
        covariates : array-like of shape (n, k) or data frame, optional
            Numbers or categories, whose linear effects are estimated together with the knots.
        X : array-like, optional
            scikit-learn's name for `x`.
        """
        request, rng = checked_request(self), generator(self.random_state)
        loss, general = losses.named(self.loss), settings.additions(vars(self), covariates)
        with Runner(self.n_jobs, self.progress) as runner:
            rows = Rows.of(x if X is None else X, y, sample_weight, self.log_x, self.log_y)
            rows, exposure = settings.with_exposure(rows, loss, y, exposure, sample_weight)
            problem = checked_problem(self, rows)
            request.check_against(problem, self.size)
            if general:
                period = length_of("season", self.season, rows) * rows.unit
                columns = Columns.of(problem, len(y), covariates, period)
                family = settings.family_of(problem, columns, loss, exposure)
                levels = checked_quantiles(self.quantile)
                front, ladder = settings.fit_family(family, levels, request, self.size, rng, runner)
            else:
                weighting, front = fit_front(problem, request, self.size, rng, runner)
        self._seed, self._held_out = int(rng.integers(2**63)), np.empty(0)
        sampling = self._seed, self.n_jobs, self.progress
        self._posterior = (
            FamilyPosterior.of(ladder, front, *sampling)
            if general
            else Posterior(Inference(weighting, front, *sampling))
        )
        self._inference = self._posterior.inference
        self._problem, self._request = self._inference.problem, request
        self.n_features_in_, self.n_samples_ = 1, len(rows)
        return self._adopt(front, self.criterion, self.size, self.tolerance)

    @property
    def noise_(self) -> Noise:
        """What the rows show of their noise. It prints as a sentence."""
        check_is_fitted(self, "model_")
        return self._posterior.noise

    def predict(self, x: Any = None, covariates: Any = None, *, X: Any = None) -> Floats:
        """Return the chosen model's values at `x`, of shape (n,) or (n, 1).

        Without `covariates`, it is the curve at their means. Several quantiles get a column each.
        """
        check_is_fitted(self, "model_")
        x, fitted = x if X is None else X, self._problem.rows.x_name
        if hasattr(x, "columns") and fitted and (validation.name_of(x) or fitted) != fitted:
            raise ValueError(
                f"x is the column {validation.name_of(x)!r}, but the fit was to {fitted!r}. "
                "Give that column, or plain values."
            )
        offsets = self._problem.rows.axis.offsets(x)
        validation.finite_column("x", np.atleast_1d(offsets))
        return self.model_(x, covariates=covariates)

    def plot(
        self,
        x: Any,
        y: Any,
        ax: Axes | None = None,
        intervals: bool = False,
        exposure: Any = None,
        covariates: Any = None,
    ) -> Axes:
        """Draw the `adjusted` rows, the curve and its knots, and 95% bands if `intervals`."""
        from leanfit.kinds.centiles.plots import plot_centiles
        from leanfit.kinds.spline.plots import plot_curve

        check_is_fitted(self, "model_")
        if exposure is not None or covariates is not None:
            y = self.adjusted(x, y, exposure, covariates)
        model: Any = self.with_intervals() if intervals else self.model_
        if isinstance(model, Centiles):
            return plot_centiles(model, x, y, ax)
        return plot_curve(model, x, y, ax, self.noise_.marks(y))

    def _chosen_model(self) -> Spline:
        if not self.average:
            return super()._chosen_model()
        if self._inference.average_failed:
            warnings.warn(
                "No spline follows the average of plausible curves well here, so the model that "
                '"auto" chooses stands in for it.',
                SearchWarning,
                stacklevel=5,
            )
        return self._posterior.average

    def _scores(self, criterion: str) -> Floats:
        problem, request, front = self._problem, self._request, self.front_
        if criterion != "cv":
            return request.scores(problem, self._inference.summary, criterion)
        if not len(self._held_out):
            with Runner(self.n_jobs, self.progress) as runner:
                run = len(problem.rows) / self._inference.noise.independent_rows
                rng = generator(self._seed)
                self._held_out = cross_validate(problem, request, front.sizes, run, rng, runner)
        return self._held_out
