"""`fit_many` and its result."""

import contextlib
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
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
        return [{"key": key, **record(fit)} for key, fit in self.items()]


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
    outcomes: dict[Hashable, Any] = {}

    def collected() -> Fits:
        return Fits({key: outcomes[key] for key in datasets if key in outcomes})

    def receive(key: Hashable, outcome: Any) -> None:
        outcomes[key] = outcome
        if on_fit and not isinstance(outcome, str):
            on_fit(key, outcome)

    try:
        run_each(
            partial(fitted, intervals=intervals), estimator, datasets, receive, n_jobs, progress
        )
    except BaseException as error:
        vars(error)["fits"] = collected()
        error.add_note(f"{len(outcomes)} finished results are in this exception's `fits`.")
        raise
    fits = collected()
    fronts = {key: getattr(fit, "front_", None) for key, fit in fits.items()}
    notices = {key: front.notice for key, front in fronts.items() if front and front.notice}
    announce(fits.failures, "failed", len(outcomes))
    announce(notices, "ended with a notice", len(outcomes))
    return fits


def run_each(
    job: Callable[[Any, Any], Any],
    estimator: Any,
    tasks: Mapping[Any, Any],
    receive: Callable[[Any, Any], None],
    n_jobs: int | None,
    progress: bool | None,
) -> None:
    """Have workers call `job` with a copy of the estimator and each task.

    `receive` is called here with each task's key and result, or else the cause of its failure.
    """
    keys = list(tasks)
    with Runner(n_jobs, progress) as runner, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of tasks cancelled by Ctrl-C
        template = _template(estimator, max(runner.threads // max(len(keys), 1), 1))
        ours = isinstance(estimator, FrontEstimator)  # others may use OpenMP, which forks break
        work = partial(_attempt, job, template)
        with contextlib.closing(
            workers.run(work, [*tasks.values()], n_jobs or -1, ours)
        ) as results:
            for done, (place, outcome) in enumerate(results, 1):
                receive(keys[place], outcome)
                runner.report(f"{done:,} of {len(keys):,} fits", done, len(keys))


def fitted(estimator: Any, arguments: Sequence[Any], intervals: bool) -> Any:
    """Fit the estimator, and give its model intervals if they are wanted."""
    fit = estimator.fit(*arguments)
    if intervals:
        fit.model_ = fit.with_intervals()
    return fit


def announce(causes: Mapping[Any, str], what: str, total: int) -> None:
    """Warn once of all the fits that have a cause, and give the first."""
    if causes:
        key, cause = next(iter(causes.items()))
        message = f"{len(causes)} of {total} fits {what}. For {key!r}: {cause}"
        warnings.warn(message, SearchWarning, stacklevel=3)


def record(fit: Any) -> dict[str, Any]:
    """Return what a table of many fits says of any one."""
    member = fit.front_.member(fit.front_.chosen)
    return {
        "rows": getattr(fit, "n_samples_", None),
        "size": member.model.size,
        "rmse": member.rmse,
        "max_error": member.max_error,
        **({"knots": member.model.knots} if hasattr(member.model, "knots") else {}),
    }


def _template(estimator: Any, threads: int) -> Any:
    """Return a copy of the estimator that is silent and keeps to its share of the cores."""
    settings = {"n_jobs": threads, "progress": False}
    known = settings.keys() & estimator.get_params(deep=False)
    return clone(estimator).set_params(**{name: settings[name] for name in known})


def _attempt(job: Callable[[Any, Any], Any], template: Any, task: Any) -> Any:
    """Return the job's result, or else the cause of failure."""
    warnings.simplefilter("ignore", SearchWarning)  # the caller sums them up, and undoes this
    try:
        return job(clone(template), task)
    except ValueError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
