"""The estimator for dynamic systems."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.estimator import FrontEstimator, generator
from leanfit.core.settings import Settings
from leanfit.narx.data.scaling import SignalScaling
from leanfit.narx.fitting import identify
from leanfit.narx.models import Model, lags, recordings
from leanfit.narx.settings import SystemSettings
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_INPUTS = 50
MAX_OUTPUTS = 20
MAX_SIZE = 100


class NARX(FrontEstimator[Model]):
    """Small dynamic models that simulate well: a linear part plus a few nonlinear units.

    Two forms compete at each size. A `DynamicModel` reads lagged outputs and inputs. A
    `StateSpaceModel` has hidden states, and may have several outputs. Both are fitted to the error
    of their free run, through a noise model where the data show disturbances or feedback. No
    model on the front can diverge.

    Parameters
    ----------
    input_lags : int, list or None
        A count (3 means lags 1, 2 and 3) or a list of lags, which may hold 0 or start late for a
        delay. A list of lists gives each input its own. None chooses them.
    output_lags : int, list or None
        The same for a single output, from lag 1; 0 means none. Giving them rules out hidden states.
    size : int, optional
        Choose the model with this many units; 0 is the linear model.
    max_size : int, optional
        Search every size up to this. By default the front grows until the score has turned.
    search : Memetic, optional
        ``Memetic(effort=10)`` searches about ten times as long.
    random_state : int, Generator or None, default 0
        The same seed gives the same result, whatever `n_jobs` is.
    n_jobs : int, optional
        The number of threads; every core by default.
    progress : bool, optional
        Show a progress bar. By default a terminal gets one on long fits.

    Attributes
    ----------
    front_ : Front
        The best model at each size. Its `rss`, `rmse` and `max_error` are those of the free run.
    model_ : DynamicModel or StateSpaceModel
        The chosen model.
    feedback_ : bool
        Whether the inputs were found to answer the outputs, as under a controller.
    disturbance_ : bool
        Whether the fit allowed for a disturbance, with a noise model.

    Examples
    --------
    >>> import numpy as np
    >>> u, y = np.random.default_rng(0).uniform(-1, 1, 400), np.zeros(400)
    >>> for t in range(3, 400):
    ...     y[t] = 0.8 * y[t - 1] + np.exp(-(u[t - 3] ** 2) * 4)
    >>> fit = NARX(max_size=2).fit(u[:300], y[:300])
    >>> fit.model_.terms
    ['y[t-1]', 'u[t-3]']
    >>> bool(np.abs(fit.simulate(u[300:], y[300:303]) - y[300:]).max() < 0.05)
    True
    """

    def __init__(
        self,
        input_lags: Any = None,
        output_lags: Any = None,
        *,
        size: int | None = None,
        max_size: int | None = None,
        search: Memetic | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.input_lags = input_lags
        self.output_lags = output_lags
        self.size = size
        self.max_size = max_size
        self.search = search
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, u: Any, y: Any) -> Self:
        """Find the front for evenly sampled input and output, and choose a model.

        Parameters
        ----------
        u : array_like of shape (samples,) or (samples, inputs), or a list of them
        y : array_like of shape (samples,) or (samples, outputs), or a list of them
            Lists of arrays are separate recordings, and no lag reaches from one into another.
        """
        self._check_settings()
        data, names = recordings.read(u, y), recordings.names(u, y)
        _check_inputs(np.vstack([recording.u for recording in data]).T, names[0])
        self._check_outputs(data[0].y.shape[1])
        given = lags.given(self.input_lags, self.output_lags, data[0].u.shape[1])
        settings = SystemSettings(given, self.size, self.max_size, self.search or Memetic())
        with Runner(self.n_jobs, self.progress) as runner:
            scaling, rng = SignalScaling(data, *names), generator(self.random_state)
            found = identify(data, scaling, settings, rng, runner)
        front, self._automatic, self.feedback_, self.disturbance_ = found
        self._lengths = np.array([len(recording.y) for recording in data])
        return self._adopt(front, "auto", self.size, None)

    @property
    def n_samples_(self) -> int:
        """The number of regression rows: every sample but each recording's start values."""
        return int(np.maximum(self._lengths - self.model_.memory, 0).sum())

    def simulate(self, u: Any, y_start: Any) -> Floats:
        """Return the chosen model's free run, as long as `u` and beginning with `y_start`."""
        check_is_fitted(self, "model_")
        return self.model_.simulate(u, y_start)

    def predict(self, u: Any, y: Any, steps: int = 1) -> Floats:
        """Predict each output from the inputs and the outputs measured `steps` or more earlier."""
        check_is_fitted(self, "model_")
        return self.model_.predict(u, y, steps)

    def plot(self, u: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Draw the measured outputs and the chosen model's free run."""
        from leanfit.kinds.narx.plots import plot_run

        check_is_fitted(self, "model_")
        return plot_run(self.model_, recordings.read(u, y), ax)

    def _scores(self, criterion: str) -> Floats:
        validation.one_of("For a dynamic model, criterion", criterion, ("auto", "cv"))
        if criterion == "cv":
            return np.array([member.extras["held_out_rmse"] for member in self.front_.members])
        return np.array([self._automatic[size] for size in self.front_.sizes])

    def _check_settings(self) -> None:
        Settings(size=self.size, max_size=self.max_size).check()
        for name in ("size", "max_size"):
            validation.whole_number(name, getattr(self, name) or 0, 0, MAX_SIZE)
        if not isinstance(self.search, Memetic | None):
            raise ValueError(f"search must be None or a Memetic, not {self.search!r}.")

    def _check_outputs(self, outputs: int) -> None:
        if outputs > MAX_OUTPUTS:
            raise ValueError(
                f"y has {outputs} outputs, over the limit of {MAX_OUTPUTS}. Its shape must be "
                "(samples, outputs)."
            )
        if outputs > 1 and self.output_lags is not None:
            raise ValueError(
                "Several outputs share hidden states, which take the place of their lags. Leave "
                "output_lags out, or fit one output at a time."
            )


def _check_inputs(inputs: Floats, names: tuple[str, ...] | None) -> None:
    if len(inputs) > MAX_INPUTS:
        raise ValueError(
            f"u has {len(inputs)} inputs, over the limit of {MAX_INPUTS}. Its shape must be "
            "(samples, inputs)."
        )
    if inputs.shape[1] < 2:
        raise ValueError(f"Too few samples: there are only {inputs.shape[1]}. Record for longer.")
    for column in np.flatnonzero(inputs.min(axis=1) == inputs.max(axis=1)):
        name = names[column] if names else "u" if len(inputs) == 1 else f"u[:, {column}]"
        raise ValueError(
            f"The input {name} is constant, so the data cannot show what it does. Record while it "
            "varies, or leave it out."
        )
