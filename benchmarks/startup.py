"""Waits and fits against another checkout: python -m benchmarks.startup OTHER [SECTION ...]."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.jobs import JOBS

ROOT = Path(__file__).parents[1]
FIRST_FITS = """
import numpy as np
from leanfit import SplineRegressor
x = np.linspace(0, 1, 300)
y = np.tanh(8 * x - 4) + np.random.default_rng(0).normal(0, 0.05, 300)
for settings in ({}, {"degree": 1}, {"shape": "increasing"}):
    SplineRegressor(**settings).fit(x, y)
"""
COMMANDS = ["spline examples/cooling.csv", "rbf examples/pump.csv"]


def run(checkout, cache, arguments):
    """Return a fresh process's seconds and output, with bytecode kept as an install keeps it."""
    env = os.environ | {"PYTHONPATH": str(Path(checkout, "src")), "NUMBA_CACHE_DIR": cache}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    start, command = time.perf_counter(), [sys.executable, *arguments]
    done = subprocess.run(
        command, env=env, cwd=checkout, capture_output=True, check=True, text=True
    )
    return time.perf_counter() - start, done.stdout


def fits(checkouts, cache):
    """Print each job's ratio of warm times, on its small input and on its large one."""
    ratios = []
    for name, job in JOBS.items():
        timings = (f"time_fit({name!r}, {rows})" for rows in (job.small, job.large))
        code = f"from benchmarks.features import time_fit; {'; '.join(timings)}"
        theirs, ours = (run(each, cache, ["-c", code])[1].split()[1::2] for each in checkouts)
        ratios += [float(mine) / float(other) for mine, other in zip(ours, theirs, strict=True)]
        print(f"| {name} | {ratios[-2]:.2f} | {ratios[-1]:.2f} |", flush=True)
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


def show(job, pairs):
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(mine / other for other, mine in pairs)
    print(f"| {job} | {theirs:.3g} | {ours:.3g} | {ratio:.2f} |", flush=True)


def main(other, *sections):
    checkouts, sections = (Path(other).resolve(), ROOT), sections or ("cold", "commands", "fits")
    with tempfile.TemporaryDirectory() as folder:

        def turn(cache, arguments):
            return [run(each, f"{folder}/{cache}", arguments)[0] for each in checkouts]

        if "cold" in sections:
            turns = [turn(k, ["-c", FIRST_FITS]) for k in range(3)]
            show("first cubic, linear and shaped fits", turns)
        for line in COMMANDS if "commands" in sections else []:
            turns = [turn(0, ["-m", "leanfit", *line.split()]) for _ in range(12)]
            show(f"`leanfit {line}`", turns[1:])
        if "fits" in sections:
            fits(checkouts, f"{folder}/0")


if __name__ == "__main__":
    main(*sys.argv[1:])
