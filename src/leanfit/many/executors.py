"""Tasks sent straight to a pool of processes or to a Dask cluster.

joblib's backends for these wait for ever on a worker that has died. Each function here yields the
places and results of its tasks, and leaves out those that a death has lost.
"""

import contextlib
import functools
import gc
import itertools
import multiprocessing
import os
import signal
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from typing import Any

from joblib.externals.loky.process_executor import ProcessPoolExecutor, TerminatedWorkerError

Work = Callable[[Any], Any]
Batch = list[tuple[int, Any]]
Results = Generator[tuple[int, Any], None, None]

QUEUED = 2
"""Batches per worker, so that none waits for its next."""

_BATCH_SECONDS = 0.1  # long beside the milliseconds that it takes to send one
_SECONDS_WITHOUT_WORKERS = 60  # many times what it takes to restart one

_inherited: dict[int, Any] = {}  # in a forked worker, the tasks


class NoWorkersError(Exception):
    """A cluster has lost every worker, and none has come back."""


def call(work: Work, batch: Batch) -> Batch:
    """Return the results of some numbered tasks."""
    return [(place, work(task)) for place, task in batch]


def on_processes(start: str | None, workers: int, work: Work, tasks: dict[int, Any]) -> Results:
    """Run on new processes, begun by multiprocessing's method `start`, until one of them dies."""
    inherited = tasks if start == "fork" else {}
    if inherited:  # a fork has them already, and needs only their places
        work, tasks = functools.partial(_call_inherited, work), {place: place for place in tasks}
    pool = ProcessPoolExecutor(
        min(workers, len(tasks) or 1),
        timeout=300,  # ends an orphan
        context=multiprocessing.get_context(start),
        initializer=_start_process,
        initargs=(inherited,),
    )
    submit = functools.partial(pool.submit, call, work)
    try:
        with contextlib.suppress(TerminatedWorkerError):
            for batch in itertools.chain.from_iterable(_finished(submit, workers, tasks)):
                yield from batch.result()
    finally:
        with pool._work_ids.mutex:  # loky prints a traceback for tasks that it has yet to send
            pool._work_ids.queue.clear()
        pool.shutdown(kill_workers=True)


def _call_inherited(work: Work, place: int) -> Any:
    return work(_inherited[place])


def _start_process(inherited: dict[int, Any]) -> None:
    _inherited.update(inherited)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.freeze()  # a collection would touch, and so copy, every inherited object
    os.environ["PYTHONFAULTHANDLER"] = "0"  # or loky dies where sys.stderr is not a real file


def on_dask(backend: Any, workers: int, work: Work, tasks: dict[int, Any]) -> Results:
    """Run on the cluster of joblib's Dask `backend`."""
    from distributed import KilledWorker

    def submit(batch: Batch) -> Any:
        return executor.submit(_call_once, f"leanfit-{uuid.uuid4()}", work, batch)

    executor = backend.client.get_executor(**{"pure": False} | backend.submit_kwargs)
    patience = max(_SECONDS_WITHOUT_WORKERS, backend.wait_for_workers_timeout or 0)
    with contextlib.ExitStack() as stack:
        stack.callback(executor.shutdown, wait=False)  # which cancels what is left
        stack.enter_context(backend.retrieval_context())
        alive = time.monotonic()
        for batches in _finished(submit, workers, tasks):
            for batch in batches:
                with contextlib.suppress(KilledWorker):
                    yield from batch.result()
            if batches or backend.client.nthreads():
                alive = time.monotonic()
            elif time.monotonic() - alive > patience:
                raise NoWorkersError


def _call_once(name: str, work: Work, batch: Batch) -> Batch:
    """Run a batch, unless a worker has died on it. Dask would let it kill three more."""
    from distributed import Event

    begun = Event(name)
    try:
        if begun.is_set():
            return []
        begun.set()
        return call(work, batch)
    finally:
        begun.clear()


def _finished(
    submit: Callable[[Batch], futures.Future[Batch]], workers: int, tasks: dict[int, Any]
) -> Iterator[set[futures.Future[Batch]]]:
    """Send batches whose length follows the pace so far. Yield those done, at least each second."""
    waiting, began, count = iter(tasks.items()), time.perf_counter(), 0
    running: dict[futures.Future[Batch], int] = {}
    while True:
        pace = count and count / workers / (time.perf_counter() - began)
        length = 1 + int(pace * _BATCH_SECONDS)
        while len(running) < QUEUED * workers and (batch := [*itertools.islice(waiting, length)]):
            running[submit(batch)] = len(batch)
        if not running:
            return
        done = futures.wait(running, timeout=1, return_when=futures.FIRST_COMPLETED).done
        count += sum(map(running.pop, done))
        yield done
