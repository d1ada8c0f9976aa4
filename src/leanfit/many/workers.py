"""Where tasks run, and what happens when a worker dies. joblib does the scheduling."""

import contextlib
import gc
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase, get_active_backend

DIED = "The process that was fitting it died, perhaps for lack of memory."

# Threads share the Python between the kernels, about a third of a small fit. Processes do not, but
# a fresh one spends over a second on imports, and a fork some hundredths.
_TASKS_WORTH_A_FORK = 8  # per worker
_TASKS_WORTH_FRESH_PROCESSES = 1000


def run(
    work: Callable[[Any], Any], tasks: list[Any], n_jobs: int, may_fork: bool
) -> Generator[tuple[int, Any], None, None]:
    """Yield each task's place and result as it finishes, or `DIED` if it kills its worker."""
    numbered = dict(enumerate(tasks))
    prefer = "threads" if len(tasks) < _TASKS_WORTH_FRESH_PROCESSES else "processes"
    options: dict[str, Any] = {"n_jobs": n_jobs, "prefer": prefer}
    if may_fork and _should_fork(len(tasks), n_jobs):
        yield 0, work(numbered.pop(0))  # loads the kernels, for the forks to inherit
        options["backend"] = _Forks(nesting_level=0)
    yield from _surviving(work, numbered, options)


def _should_fork(tasks: int, n_jobs: int) -> bool:
    """Say whether forking pays, is safe here, and goes against no backend that the user chose."""
    workers = joblib.effective_n_jobs(n_jobs)
    backends = {type(get_active_backend(prefer=kind)[0]) for kind in ("threads", "processes")}
    return (
        1 < workers <= tasks / _TASKS_WORTH_A_FORK
        and len(backends) == 2
        and sys.platform == "linux"
        and threading.active_count() == 1
    )


def _surviving(
    work: Callable[[Any], Any], tasks: dict[int, Any], options: dict[str, Any]
) -> Iterator[tuple[int, Any]]:
    """Run the tasks. If a worker dies, halve what is left, which isolates a fatal task."""
    left = dict(tasks)
    parallel = joblib.Parallel(**options, return_as="generator_unordered")
    # Dask parks a large argument on one worker, and it dies with it. A tuple is not parked.
    calls = (joblib.delayed(_call)(work, item) for item in tasks.items())
    try:
        with contextlib.closing(parallel(calls)) as results:
            for place, result in results:
                del left[place]
                yield place, result
    except _worker_deaths():
        places = list(left)
        if len(tasks) == 1:
            yield places[0], DIED
            return
        for half in (places[: len(places) // 2], places[len(places) // 2 :]):
            yield from _surviving(work, {place: left[place] for place in half}, options)


def _call(work: Callable[[Any], Any], item: tuple[int, Any]) -> tuple[int, Any]:
    return item[0], work(item[1])


def _worker_deaths() -> tuple[type[Exception], ...]:
    dask = sys.modules.get("distributed")
    return (TerminatedWorkerError, dask.KilledWorker) if dask else (TerminatedWorkerError,)


def _start_fork() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.freeze()  # a collection would touch, and so copy, every inherited object


class _Forks(AutoBatchingMixin, ParallelBackendBase):
    """A joblib backend of forked processes. joblib's own hangs if one dies, and cannot stream."""

    supports_retrieve_callback = True
    MIN_IDEAL_BATCH_DURATION = 0.05
    MAX_IDEAL_BATCH_DURATION = 0.25

    def effective_n_jobs(self, n_jobs: int) -> int:
        return joblib.effective_n_jobs(n_jobs)

    def configure(self, n_jobs: int = 1, parallel: Any = None, **_: Any) -> int:
        self.parallel, workers = parallel, self.effective_n_jobs(n_jobs)
        self._pool = ProcessPoolExecutor(
            workers,
            timeout=300,  # ends an orphan
            context=multiprocessing.get_context("fork"),
            initializer=_start_fork,
        )
        return workers

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        future = self._pool.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    def terminate(self) -> None:
        self._pool.shutdown(kill_workers=True)
        self.reset_batch_stats()
