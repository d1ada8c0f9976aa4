"""Every feature through the library and the command, cold and warm. All data are generated."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import leanfit
from benchmarks import common
from benchmarks.common import Usage, measure, print_table, seconds
from benchmarks.jobs import JOBS, NEW_JOBS, Job

_COMPILING = [
    "spline",
    "degree 0",
    "degree 1",
    "average",
    "shape",
    "look-up table",
    "network",
    "NARX",
]


def small(_: Path) -> None:
    """Small inputs."""
    _fits((name, job, job.small) for name, job in JOBS.items())


def large(_: Path) -> None:
    """Large inputs."""
    _fits((name, job, job.large) for name, job in JOBS.items())


def new(_: Path) -> None:
    """Tables, counts, centiles, log scales and hidden states, on small and large inputs."""
    _fits((name, job, rows) for name, job in NEW_JOBS.items() for rows in (job.small, job.large))


def _fits(cases: Iterable[tuple[str, Job, int]]) -> None:
    def row(name: str, job: Job, rows: int) -> list[Any]:
        library, command = _library(name, rows), _command(job, rows)
        size, time = library.output.split()
        peer = [None, None]
        if job.peer:
            job.peer.fit(job.table(job.small))  # imports it
            peer = [job.peer.name, seconds(partial(job.peer.fit, job.table(rows)), 21, 1)]
        ours = [float(time), round(library.megabytes), command.seconds, round(command.megabytes)]
        return [name, rows, int(size), *ours, *peer]

    headings = [
        "job",
        "rows",
        "size",
        "library, s",
        "MB",
        "command, s",
        "MB",
        "peer",
        "its time, s",
    ]
    print_table(headings, (row(*case) for case in cases))


def time_fit(name: str, rows: int) -> None:
    """Print a job's chosen size, and its seconds once the kernels are loaded."""
    job = (JOBS | NEW_JOBS)[name]
    table = job.table(rows)
    with warnings.catch_warnings(action="ignore"):
        print(job.fit(table).model_.size, seconds(partial(job.fit, table), 9, 1.5))


def _library(name: str, rows: int) -> Usage:
    return measure("-c", f"from benchmarks.features import *; time_fit({name!r}, {rows})")


def _command(job: Job, rows: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        job.table(rows).to_csv(path := Path(folder, "rows.csv"), index=False)
        return measure("-m", "leanfit", job.command, path, *job.flags())


def cold(_: Path) -> None:
    """The first run ever, with nothing compiled."""

    def afresh(run: Callable[[], Usage]) -> Usage:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["NUMBA_CACHE_DIR"] = folder
            try:
                return run()
            finally:
                del os.environ["NUMBA_CACHE_DIR"]

    def row(name: str) -> list[Any]:
        job = JOBS[name]
        code = f"from benchmarks.jobs import JOBS; j = JOBS[{name!r}]; j.fit(j.table(j.small))"
        library, command = map(
            afresh, (partial(measure, "-c", code), partial(_command, job, job.small))
        )
        return [
            name,
            library.seconds,
            round(library.megabytes),
            command.seconds,
            round(command.megabytes),
        ]

    print_table(["job", "library, s", "MB", "command, s", "MB"], map(row, _COMPILING))


def uses(_: Path) -> None:
    """What is done with a fit."""
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            [name, rows, call and seconds(call), usage.seconds, round(usage.megabytes)]
            for name, rows, call, words in _uses(Path(folder))
            for usage in [measure("-m", "leanfit", *words)]
        )
        print_table(["use", "rows", "library, s", "command, s", "MB"], rows)


def _uses(folder: Path) -> Iterator[tuple[str, int | None, Callable[[], Any] | None, list[Any]]]:
    """Yield each use's name, rows, library call and command."""
    model, data, out = folder / "model.json", folder / "rows.csv", ["--output", folder / "out.csv"]

    def prepared(name: str, rows: int) -> tuple[Any, pd.DataFrame]:
        table = JOBS[name].table(rows)
        table.to_csv(data, index=False)
        leanfit.save((fit := JOBS[name].fit(table)).model_, model)
        return fit, table

    yield "`--help`", None, None, ["--help"]
    for rows in (300, 1_000_000):
        fit, table = prepared("shape", rows)
        x, y, predict = table.x.to_numpy(), table.y.to_numpy(), ["predict", model, data, *out]
        refit = ["spline", data, *JOBS["shape"].flags()]
        yield "predict, spline", rows, partial(fit.predict, x), predict
        yield "inverse", rows, partial(fit.model_.inverse, y), [*predict, "--inverse"]
        yield "picture", rows, partial(_draw, fit, x, y), [*refit, "--plot", folder / "fit.png"]
        yield (
            "report",
            rows,
            partial(leanfit.report, fit, x, y),
            [*refit, "--report", folder / "fit.html"],
        )
    yield (
        "load and export",
        None,
        lambda: leanfit.export(leanfit.load(model), to="c"),
        ["export", model, "--to", "c"],
    )
    for rows in (300, 100_000):
        fit, table = prepared("network", rows)
        yield "predict, network", rows, partial(fit.predict, table.drop(columns="y")), predict
    for rows in (500, 20_000):
        fit, table = prepared("NARX", rows)
        yield (
            "simulate",
            rows,
            partial(fit.simulate, table.u, table.y[:50]),
            [*predict, "--u", "u", "--y", "y"],
        )


def _draw(fit: Any, x: np.ndarray, y: np.ndarray) -> None:
    from matplotlib.figure import Figure

    fit.plot(x, y, ax=Figure().subplots()).figure.savefig(os.devnull, format="png")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    common.run(__doc__, small, large, new, uses, cold)
