"""What the benchmarks share: timing, memory, tables, data sets and the command line."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from leanfit.core.arrays import Floats


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the wall-clock seconds of one call, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def seconds(call: Callable[[], Any], repeats: int = 5, budget: float = 3.0) -> float:
    """Return the median time of up to `repeats` calls, stopping once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        times.append(timed(call)[0])
    return statistics.median(times)


def geometric_mean(values: Iterable[float]) -> float:
    """Return the geometric mean of positive values."""
    return statistics.geometric_mean(values)


class Usage(NamedTuple):
    """What a process took, and what it printed."""

    seconds: float
    megabytes: float
    output: str


def measure(*arguments: str | Path) -> Usage:
    """Run a fresh Python with these arguments, and return its time and peak memory.

    For example ``measure("-c", code)`` or ``measure("-m", "leanfit", "spline", path)``.
    """
    # Linux starts a child's peak at its parent's size, so a small go-between starts the process.
    go_between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", go_between, *map(os.fspath, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    elapsed, peak = map(float, last.split())
    return Usage(elapsed, peak / (2**20 if sys.platform == "darwin" else 2**10), output)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as it arrives. Floats get three significant digits."""
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
    print()


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 999 < abs(value) < 1e9 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def load(path: Path) -> tuple[Floats, Floats]:
    """Return a clean CSV file's inputs and its last column. One input comes as shape (n,)."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return (table[:, 0] if table.shape[1] == 2 else table[:, :-1]).copy(), table[:, -1].copy()


def load_all(folder: Path) -> dict[str, tuple[Floats, Floats]]:
    """Return every data set in a folder such as DATA/curves, by name."""
    if not (paths := sorted(folder.glob("*.csv"))):
        raise SystemExit(f"There are no CSV files in {folder}.")
    return {path.stem: load(path) for path in paths}


def run(description: str | None, *sections: Callable[[Path], None]) -> None:
    """Run the sections named on the command line, or all. Each is given the data folder."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of curves, tables, systems and raw")
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(named)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(named):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(named)}")
    for name in arguments.sections or named:
        print(f"## {(named[name].__doc__ or name).splitlines()[0].rstrip('.')}\n")
        named[name](arguments.data)
