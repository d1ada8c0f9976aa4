"""Fitting many data sets at once, on threads, processes or a cluster."""

import sys
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn.base import clone

from leanfit.estimator import SearchWarning
from leanfit.search.runner import Runner

# The kernels release the GIL, so threads start at once and scale well. Only past about this many
# fits does the Python between the kernels cost more than starting processes would.
_FITS_WORTH_PROCESSES = 1000

_Task = tuple[int, Any, Sequence[Any]]


class Fits(Mapping[Any, Any]):
    """Fitted estimators by key, in the order given.

    Attributes
    ----------
    failures : dict
        For each data set that could not be fitted, the cause.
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
    n_jobs: int | None = -1,
    progress: bool | None = None,
    on_fit: Callable[[Any, Any], object] | None = None,
) -> Fits:
    """Fit a copy of `estimator` to each data set. One that fails does not stop the rest.

    Each result is what a single fit would give, wherever it runs. The work goes through joblib:
    inside ``with joblib.parallel_config(backend="dask")`` it runs on the current Dask cluster.
    The work of a process that dies is done again. If Ctrl-C or an error ends the call, the
    exception's ``fits`` attribute holds what had finished.

    Parameters
    ----------
    estimator : estimator
        The settings for every fit. It is not changed.
    datasets : mapping
        For each key, the arguments of ``fit``: (x, y) or (x, y, sample_weight).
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

    try:
        with Runner(n_jobs, progress) as runner, warnings.catch_warnings():
            template = _template(estimator, max(runner.threads // max(len(keys), 1), 1))
            tasks = {place: (place, template, datasets[key]) for place, key in enumerate(keys)}
            prefer = "threads" if len(keys) < _FITS_WORTH_PROCESSES else "processes"
            for place, outcome in _run(tasks, n_jobs or -1, prefer):
                outcomes[place] = outcome
                if on_fit and not isinstance(outcome, str):
                    on_fit(keys[place], outcome)
                runner.report(f"{len(outcomes):,} of {len(keys):,} fits", len(outcomes), len(keys))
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


def _run(tasks: dict[int, _Task], n_jobs: int, prefer: str) -> Iterator[tuple[int, Any]]:
    """Yield outcomes as they come. If a worker dies, halve what is left to isolate the cause."""
    left = dict(tasks)
    parallel = joblib.Parallel(n_jobs, prefer=prefer, return_as="generator_unordered")
    try:
        # Dask parks an array argument on one worker, and it dies with it. A tuple is not parked.
        for place, outcome in parallel(map(joblib.delayed(_fit), tasks.values())):
            del left[place]
            yield place, outcome
    except _worker_deaths():
        places = list(left)
        if len(tasks) == 1:
            yield places[0], "The process that was fitting it died, perhaps for lack of memory."
            return
        for half in (places[: len(places) // 2], places[len(places) // 2 :]):
            yield from _run({place: left[place] for place in half}, n_jobs, prefer)


def _worker_deaths() -> tuple[type[Exception], ...]:
    dask = sys.modules.get("distributed")
    return (TerminatedWorkerError, dask.KilledWorker) if dask else (TerminatedWorkerError,)


def _fit(task: _Task) -> tuple[int, Any]:
    """Return the task's place, and the fitted estimator or else the cause of failure."""
    place, template, arguments = task
    warnings.simplefilter("ignore", SearchWarning)  # the caller sums them up, and undoes this
    try:
        return place, clone(template).fit(*arguments)
    except ValueError as error:
        return place, str(error)
    except Exception as error:
        return place, f"{type(error).__name__}: {error}"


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
