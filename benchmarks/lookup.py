"""Integer look-up tables: bytes beside their peers', cost on a Cortex-M0, and time."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

import leanfit
from benchmarks import firmware
from benchmarks.common import geometric_mean, load, print_table, run
from benchmarks.jobs import douglas_peucker
from leanfit import LookupTable
from leanfit.core.arrays import Floats, Ints


class Job(NamedTuple):
    """Wanted values at consecutive codes, and what is asked of their table."""

    codes: Ints
    y: Floats
    tolerance: float
    y_step: float

    def table(self, **settings: Any) -> leanfit.IntegerTable:
        """Return the chosen table, having checked it at every code."""
        estimator = LookupTable(tolerance=self.tolerance, y_step=self.y_step, **settings)
        table = estimator.fit(self.codes, self.y).model_
        assert np.abs(table(self.codes) - self.y).max() <= self.tolerance
        return table


def jobs(data: Path) -> Iterator[tuple[str, Job]]:
    """Yield the sensors' curves and the functions."""
    for name, rows in pd.read_csv(data / "firmware/thermocouples_its90.csv").groupby("type"):
        yield f"thermocouple {name}", Job(rows.temp_c.values, rows.emf_mv.values, 0.005, 0.001)
    for name, rows in pd.read_csv(data / "firmware/ocv_five_cells.csv").groupby("cell"):
        permille = np.arange(1001)
        volts = PchipInterpolator(1000 * rows.soc, rows.ocv_v)(permille)
        yield name, Job(permille, volts, 0.005, 0.001)
    q15, bits12 = np.arange(2**15), np.arange(2**12)
    yield "Q15 sine", Job(q15, np.sin(np.pi / 2 * q15 / 2**15), 2**-14, 2**-15)
    yield "Q15 atan", Job(q15, np.arctan(q15 / 2**15), 2**-14, 2**-15)
    yield "log2", Job(bits12[1:], np.log2(bits12[1:]), 2**-9, 2**-11)
    yield "square root", Job(bits12, np.sqrt(bits12), 2**-7, 2**-9)
    yield "gamma 1/2.2", Job(bits12, 4095 * (bits12 / 4095) ** (1 / 2.2), 1, 1)


def sine(data: Path) -> None:
    """Bytes for a quarter of a sine, beside the tables in MathWorks' documentation."""
    codes, rows = np.arange(2**14 + 1), []
    for bits, documented in ((10, 64), (8, 20)):
        job = Job(codes, np.sin(2 * np.pi * codes / 2**16), 2.0**-bits, 2**-14)
        rows.append([f"2^-{bits}", documented, job.table(degree=1).size, job.table().size])
    print_table(["tolerance", "MathWorks", "degree 1", "any degree"], rows)


def cortex(data: Path) -> None:
    """A thermistor within 0.1 °C on a Cortex-M0."""
    codes, y = load(data / "firmware/ntc_12bit.csv")
    job = Job(codes.astype(np.int64), y, 0.1, 0.01)
    probes = np.r_[-(2**31), np.arange(4096), 2**31 - 1]

    def row(settings: dict[str, Any]) -> list[Any]:
        table = job.table(**settings)
        measured = firmware.measure(leanfit.export(table, "c", name="f"), probes)
        assert (measured.results == table.counts(probes)).all()
        figures = table.size, measured.flash, int(measured.instructions.max()), table.max_error
        return [settings or "default", f"{table.spacing}, degree {table.degree}", *figures]

    even = {"spacing": "even"}
    choices = [{}, {"shape": "decreasing"}, even, even | {"degree": 3}, even | {"degree": 1}]
    headings = ["settings", "table", "data, bytes", "flash, bytes", "instructions", "worst error"]
    print_table(headings, map(row, choices))


def sizes(data: Path) -> None:
    """Bytes of table data."""

    def row(name: str, job: Job) -> list[Any]:
        table, even = job.table(), job.table(degree=1, spacing="even")
        point = _word(len(job.codes) - 1) + _word(np.ptp(job.y) / job.y_step)
        points = 2 + douglas_peucker(job.y, job.tolerance)
        return [name, f"{table.spacing}, {table.degree}", table.size, even.size, point * points]

    def ratios(rows: list[list[Any]]) -> list[float]:
        return [geometric_mean(each[column] / each[2] for each in rows) for column in (3, 4)]

    named = dict(jobs(data))
    rows = [row(name, job) for name, job in named.items()]
    rows.append(["geometric mean of ratios", None, 1, *ratios(rows)])
    for factor in (4, 0.6):
        others = [row("", job._replace(tolerance=factor * job.tolerance)) for job in named.values()]
        rows.append([f"the same at {factor} times the tolerance", None, 1, *ratios(others)])
    print_table(["curve", "spacing, degree", "leanfit", "even linear", "Douglas-Peucker"], rows)


def speed(data: Path) -> None:
    """CPU seconds for a whole search."""

    def row(count: int) -> list[Any]:
        codes = np.arange(count)
        share, noise = codes / count, np.random.default_rng(0).random(count)
        curves = [np.sin(2 * np.pi * share), np.sqrt(share), *[noise] * (count <= 2**16)]
        return [count, *(_cpu(Job(codes, y, 2**-12, 2**-14).table) for y in curves)]

    row(64)
    print_table(["codes", "sine", "square root", "pure noise"], map(row, (256, 4096, 2**16, 2**20)))


def exact(data: Path) -> None:
    """CPU milliseconds for the fewest knots at degree 1, on 65,536 rows."""
    x = np.linspace(0, 1, 2**16)

    def row(name: str, y: Floats, share: float) -> list[Any]:
        tolerance = share * np.ptp(y)
        estimator = leanfit.SplineRegressor(degree=1, loss="max", tolerance=tolerance)
        calls = partial(estimator.fit, x, y), partial(douglas_peucker, y, tolerance)
        knots = calls[0]().model_.size, calls[1]()
        ours, theirs = (1000 * _cpu(call, repeats=5) for call in calls)
        return [name, share, *knots, ours, theirs, ours / theirs]

    curves = {"sine": np.sin(2 * np.pi * x), "square root": np.sqrt(x)}
    rows = (row(name, y, 10.0**-digits) for name, y in curves.items() for digits in (2, 3, 4, 5))
    print_table(["curve", "tolerance", "knots", "its knots", "ms", "its ms", "ratio"], rows)


def _word(largest: float) -> int:
    return next(length for length in (1, 2, 4) if largest < 256**length)


def _cpu(call: Callable[[], Any], repeats: int = 1) -> float:
    """Return the least CPU time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    run(__doc__, sine, cortex, sizes, speed, exact)
