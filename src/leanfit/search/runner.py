"""Threads and the progress bar, for the length of one fit."""

import contextlib
import functools
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_QUIET_SECONDS = 1.0


class Runner:
    """Runs independent tasks on threads and shows how far the fit has come.

    Use it as a context manager. Meanwhile BLAS keeps to one thread, so that results do not
    depend on `n_jobs`. Tasks should be short: Ctrl-C waits for those that are running.

    Parameters
    ----------
    n_jobs : int or None
        Threads, counted as joblib counts them; None uses every core.
    progress : bool or None
        Whether to show a bar. None shows one on a terminal, once the fit has proved long.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool | None = False) -> None:
        if n_jobs == 0 or not (n_jobs is None or hasattr(n_jobs, "__index__")):
            raise ValueError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
        n_jobs = n_jobs or -1
        self.threads = n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)
        self._visible = _on_terminal() if progress is None else progress
        self._show_at = time.monotonic() + (0.0 if progress else _QUIET_SECONDS)
        self._bar: Any = None

    def __enter__(self) -> Self:
        self._exit = contextlib.ExitStack()
        self._exit.enter_context(BLAS.single_thread())
        self._pool = ThreadPoolExecutor(self.threads)
        self._exit.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit.close()

    def map(self, task: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
        """Return ``list(map(task, *arguments))``, computed on the threads."""
        calls = list(zip(*arguments, strict=True))
        if self.threads == 1 or len(calls) == 1:
            return [task(*call) for call in calls]
        results: list[Any] = [None] * len(calls)
        waiting = deque(enumerate(calls))

        def work() -> None:
            try:
                while call := _next_of(waiting):
                    results[call[0]] = task(*call[1])
            finally:
                waiting.clear()  # after an error or Ctrl-C, the others start nothing more

        others = [self._pool.submit(work) for _ in range(min(self.threads, len(calls)) - 1)]
        work()  # this thread is awake already, and a task may be shorter than waking another
        for other in others:
            if not other.cancel():
                other.result()
        return results

    def map_long(
        self, stage: str, task: Callable[[Any], Result], items: Sequence[Any]
    ) -> list[Result]:
        """Like `map`, for long tasks: reports progress after each threadful of them."""
        results: list[Result] = []
        while batch := items[len(results) : len(results) + self.threads]:
            self.report(stage, len(results), len(items))
            results += self.map(task, batch)
        return results

    def report(self, stage: str, done: float, total: float) -> None:
        """Say what the fit is doing and how much of that is done."""
        if not self._visible or time.monotonic() < self._show_at:
            return
        if self._bar is None:
            self._bar = self._exit.enter_context(_progress_bar())
        self._bar.update(self._bar.task_ids[0], description=stage, completed=done, total=total)


def _next_of(waiting: deque[Result]) -> Result | None:
    with contextlib.suppress(IndexError):
        return waiting.popleft()
    return None


def _on_terminal() -> bool:
    with contextlib.suppress(AttributeError, ValueError):  # None, a bare logger, or closed
        return sys.stderr.isatty()
    return False


def _progress_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=_on_terminal(),
        redirect_stdout=False,
    )
    bar.add_task("")
    return bar


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


class _Blas:
    """BLAS's thread count is global, so the first fit in lowers it and the last out restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fits = 0

    @functools.cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    @contextlib.contextmanager
    def single_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._fits:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limit.restore_original_limits()


BLAS = _Blas()
