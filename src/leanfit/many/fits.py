"""`fit_many` and its result."""

import contextlib
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from sklearn.base import clone

from leanfit.core.estimator import FrontEstimator, SearchWarning
from leanfit.many import workers
from leanfit.search.runner import Runner


class Fits(Mapping[Any, Any]):
    """Fitted estimators by key, in the order given.

    Attributes
    ----------
    failures : dict
        For each data set that could not be fitted, the cause.

    Examples
    --------
    >>> from leanfit import SplineRegressor, fit_many
    >>> fits = fit_many(SplineRegressor(degree=0), {"step": (range(8), [0] * 4 + [3] * 4)})
    >>> [(record["key"], record["size"]) for record in fits.records()]
    [('step', 1)]
    """

    def __init__(self, outcomes: Mapping[Any, Any]) -> None:
        self.failures = {key: cause for key, cause in outcomes.items() if isinstance(cause, str)}
        self._fits = {key: fit for key, fit in outcomes.items() if key not in self.failures}

    def __getitem__(self, key: Any) -> Any:
        return self._fits[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __repr__(self) -> str:
        return f"<Fits: {len(self)} fitted, {len(self.failures)} failed>"

    def records(self) -> list[dict[str, Any]]:
        """Return a dictionary per fit, ready for a data frame."""
        return [{"key": key, **_record(fit)} for key, fit in self.items()]


def fit_many(
    estimator: Any,
    datasets: Mapping[Any, Sequence[Any]],
    *,
    intervals: bool = False,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    on_fit: Callable[[Any, Any], object] | None = None,
) -> Fits:
    """Fit a copy of `estimator` to each data set. One that fails does not stop the rest.

    Each result is what a single fit would give, wherever it runs. joblib's settings choose where:
    inside ``with joblib.parallel_config(backend="dask")`` it runs on the current Dask cluster.
    The work of a process that dies is done again. If Ctrl-C or an error ends the call, the
    exception's ``fits`` attribute holds what had finished.

    Parameters
    ----------
    estimator : estimator
        The settings for every fit. It is not changed.
    datasets : mapping
        For each key, the arguments of ``fit``: (x, y), (x, y, sample_weight), and so on.
    intervals : bool, default False
        Make each fit's ``model_`` the one that ``with_intervals`` returns.
    n_jobs : int
        Fits at a time, counted as joblib counts them; by default, one per core.
    progress : bool, optional
        Show a progress bar; by default, on a terminal when the work is long.
    on_fit : callable, optional
        Called here with the key and the fitted estimator as each fit finishes, such as to save it.

    Returns
    -------
    Fits
        A mapping from key to fitted estimator, with ``failures`` and ``records()``.

    Examples
    --------
    >>> import numpy as np
    >>> from leanfit import SplineRegressor, fit_many
    >>> x = np.arange(30.0)
    >>> fits = fit_many(SplineRegressor(degree=1), {"a": (x, abs(x - 9)), "b": (x, abs(x - 20))})
    >>> fits["b"].model_.knots.round(6)
    array([20.])
    >>> fits.failures
    {}
    """
    if not isinstance(datasets, Mapping):
        raise TypeError(
            f"datasets must map each key to (x, y), not be a {type(datasets).__name__}."
        )
    keys: list[Hashable] = list(datasets)
    outcomes: dict[int, Any] = {}

    def collected() -> Fits:
        return Fits({keys[place]: outcomes[place] for place in sorted(outcomes)})

    def receive(place: int, outcome: Any, runner: Runner) -> None:
        outcomes[place] = outcome
        if on_fit and not isinstance(outcome, str):
            on_fit(keys[place], outcome)
        runner.report(f"{len(outcomes):,} of {len(keys):,} fits", len(outcomes), len(keys))

    try:
        with Runner(n_jobs, progress) as runner, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # of tasks cancelled by Ctrl-C
            template = _template(estimator, max(runner.threads // max(len(keys), 1), 1))
            tasks = [(template, datasets[key], intervals) for key in keys]
            ours = isinstance(estimator, FrontEstimator)  # others may use OpenMP, which forks break
            with contextlib.closing(workers.run(_fit, tasks, n_jobs or -1, ours)) as results:
                for place, outcome in results:
                    receive(place, outcome, runner)
    except BaseException as error:
        vars(error)["fits"] = collected()
        error.add_note(f"{len(outcomes)} finished results are in this exception's `fits`.")
        raise
    return _announced(collected())


def _template(estimator: Any, threads: int) -> Any:
    """Return a copy of the estimator that is silent and keeps to its share of the cores."""
    settings = {"n_jobs": threads, "progress": False}
    known = settings.keys() & estimator.get_params(deep=False)
    return clone(estimator).set_params(**{name: settings[name] for name in known})


def _fit(task: tuple[Any, Sequence[Any], bool]) -> Any:
    """Return the fitted estimator, or else the cause of failure."""
    template, arguments, intervals = task
    warnings.simplefilter("ignore", SearchWarning)  # the caller sums them up, and undoes this
    try:
        fit = clone(template).fit(*arguments)
        if intervals:
            fit.model_ = fit.with_intervals()
        return fit
    except ValueError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _announced(fits: Fits) -> Fits:
    """Warn once of the failures and once of the searches' notices."""
    fronts = {key: getattr(fit, "front_", None) for key, fit in fits.items()}
    notices = {key: front.notice for key, front in fronts.items() if front and front.notice}
    for causes, what in ((fits.failures, "failed"), (notices, "ended with a notice")):
        if causes:
            key, cause = next(iter(causes.items()))
            count = f"{len(causes)} of {len(fits) + len(fits.failures)}"
            warnings.warn(f"{count} fits {what}. For {key!r}: {cause}", SearchWarning, stacklevel=3)
    return fits


def _record(fit: Any) -> dict[str, Any]:
    member = fit.front_.member(fit.front_.chosen)
    return {
        "rows": getattr(fit, "n_samples_", None),
        "size": member.model.size,
        "rmse": member.rmse,
        "max_error": member.max_error,
        **({"knots": member.model.knots} if hasattr(member.model, "knots") else {}),
    }
