"""The waits before a first result, against another checkout: python -m benchmarks.startup OTHER."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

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


def seconds(checkout, cache, arguments):
    """Return the CPU time of a fresh process, with bytecode kept as an install keeps it."""
    env = os.environ | {"PYTHONPATH": str(Path(checkout, "src")), "NUMBA_CACHE_DIR": cache}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], env=env, cwd=ROOT, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def show(job, pairs):
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(mine / other for other, mine in pairs)
    print(f"| {job} | {theirs:.3g} | {ours:.3g} | {ratio:.2f} |", flush=True)


def main(other):
    checkouts = Path(other).resolve(), ROOT
    with tempfile.TemporaryDirectory() as folder:

        def turn(cache, arguments):
            return [seconds(each, f"{folder}/{cache}", arguments) for each in checkouts]

        show("first cubic, linear and shaped fits", [turn(k, ["-c", FIRST_FITS]) for k in range(3)])
        for line in COMMANDS:
            turns = [turn(0, ["-m", "leanfit", *line.split()]) for _ in range(12)]
            show(f"`leanfit {line}`", turns[1:])


if __name__ == "__main__":
    main(*sys.argv[1:])
