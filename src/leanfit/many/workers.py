"""Where tasks run, and what happens when a worker dies. joblib's settings choose the workers."""

import contextlib
import functools
import itertools
import sys
import threading
from collections.abc import Callable
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import MultiprocessingBackend, get_active_backend

from leanfit.many import executors
from leanfit.many.executors import Results, Work

DIED = "The process that was fitting it died, perhaps for lack of memory."
NO_WORKERS = "The cluster's workers all died before it was fitted, and none came back."

# Threads share the Python between the kernels, about a third of a small fit. Processes do not, but
# a fresh one spends over a second on imports, and a fork some hundredths.
_TASKS_WORTH_A_FORK = 8  # per worker
_TASKS_WORTH_FRESH_PROCESSES = 1000
_PARTS = 8  # more than halves, since each round of splitting costs a worker

Attempt = Callable[[Work, dict[int, Any]], Results]
"""Runs numbered tasks and yields their results, less any that a worker's death has lost."""


def run(work: Work, tasks: list[Any], n_jobs: int, may_fork: bool) -> Results:
    """Yield each task's place and result as it finishes, or else the cause that it has none."""
    left, workers = dict(enumerate(tasks)), joblib.effective_n_jobs(n_jobs)
    backend = get_active_backend()[0]
    attempt: Attempt
    if type(backend).__name__ == "DaskDistributedBackend":
        attempt = functools.partial(executors.on_dask, backend, max(workers, 1))
    elif type(backend) is MultiprocessingBackend and workers > 1:
        attempt = functools.partial(executors.on_processes, None, workers)
    elif may_fork and _should_fork(len(tasks), workers):
        yield 0, work(left.pop(0))  # loads the kernels, for the forks to inherit
        attempt = functools.partial(executors.on_processes, "fork", workers)
    else:
        # loky's fresh processes die as they start if there is no standard error.
        fresh = len(tasks) >= _TASKS_WORTH_FRESH_PROCESSES and sys.__stderr__ is not None
        attempt = functools.partial(_on_joblib, "processes" if fresh else "threads", n_jobs)
    try:
        yield from _surviving(attempt, work, left)
    except executors.NoWorkersError:
        yield from ((place, NO_WORKERS) for place in left)


def _should_fork(tasks: int, workers: int) -> bool:
    """Say whether forking pays, is safe here, and goes against no backend that the user chose."""
    backends = {type(get_active_backend(prefer=kind)[0]) for kind in ("threads", "processes")}
    return (
        1 < workers <= tasks / _TASKS_WORTH_A_FORK
        and len(backends) == 2
        and sys.platform == "linux"
        and threading.active_count() == 1
    )


def _surviving(attempt: Attempt, work: Work, left: dict[int, Any]) -> Results:
    """Empty `left`. Tasks that are lost are tried again in parts, which isolates a fatal one."""
    groups, again = [list(left)], False
    while groups:
        group = groups.pop()
        with contextlib.closing(attempt(work, {place: left[place] for place in group})) as results:
            for place, result in results:
                del left[place]
                yield place, result
        lost = [place for place in group if place in left]
        if again and len(lost) == len(group) == 1:
            del left[lost[0]]
            yield lost[0], DIED
        else:
            groups += filter(None, (lost[part::_PARTS] for part in range(_PARTS)))
        again = True


def _on_joblib(prefer: str, n_jobs: int, work: Work, tasks: dict[int, Any]) -> Results:
    calls = (joblib.delayed(executors.call)(work, [item]) for item in tasks.items())
    if not get_active_backend(prefer=prefer)[0].supports_return_generator:
        count = executors.QUEUED * joblib.effective_n_jobs(n_jobs)
        with joblib.Parallel(n_jobs) as parallel:
            while some := list(itertools.islice(calls, count)):
                yield from itertools.chain(*parallel(some))
        return
    parallel = joblib.Parallel(n_jobs, prefer=prefer, return_as="generator_unordered")
    with contextlib.suppress(TerminatedWorkerError), contextlib.closing(parallel(calls)) as done:
        yield from itertools.chain.from_iterable(done)
