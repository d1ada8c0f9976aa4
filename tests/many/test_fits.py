import contextlib
import faulthandler
import io
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import leanfit
from leanfit import SplineRegressor, fit_many
from leanfit.cli import main
from leanfit.many import executors

X = np.linspace(0, 1, 80)
CURVES = {
    f"curve {n}": (X, np.abs(X - 0.2 - n / 100) + np.random.default_rng(n).normal(0, 0.01, 80))
    for n in range(60)
}
LINES = SplineRegressor(degree=1)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}


def fingerprint(fit):
    return fit.front_.rss.tolist(), fit.model_.breaks.tolist(), fit.model_.coefficients.tolist()


def fit_one(key):
    return fingerprint(SplineRegressor(degree=1, n_jobs=2).fit(*CURVES[key]))


@pytest.fixture(scope="module")
def alone():
    return [(key, fit_one(key)) for key in CURVES]


def results(fits):
    return [(key, fingerprint(fit)) for key, fit in fits.items()]


class Listing(joblib.parallel.ThreadingBackend):
    """Like the backends that cannot hand over results as they come."""

    supports_return_generator = False


def on(backend):
    return joblib.parallel_config(backend) if backend else contextlib.nullcontext()


def crashing():
    """Return an estimator that kills any other process in which it is given no x."""
    parent = os.getpid()

    class Crashing(SplineRegressor):
        def fit(self, x, y):
            if x is None and os.getpid() != parent:
                os._exit(1)
            return super().fit(x, y)

    return Crashing(degree=1)


@pytest.mark.parametrize(
    ("n_jobs", "backend"),
    [(1, None), (3, None), (3, "threading"), (1, "multiprocessing"), (2, Listing(nesting_level=0))],
)
def test_results_are_those_of_single_fits_in_order(n_jobs, backend, alone):
    with on(backend):
        fits = fit_many(LINES, CURVES, n_jobs=n_jobs)
    assert (results(fits), fits.failures) == (alone, {})
    assert fits.records()[10]["knots"] == pytest.approx([0.3], abs=0.01)
    assert not hasattr(LINES, "model_")


def test_a_bad_curve_is_listed_and_the_rest_go_on():
    curves = {"short": ([1], [2]), "good": (X, X, 1 + X), ("not", "finite"): (X, X * np.nan)}
    with pytest.warns(UserWarning, match="2 of 3 fits failed"):
        fits = fit_many(LINES, curves)
    assert (list(fits), list(fits.failures)) == (["good"], ["short", ("not", "finite")])
    assert "NaN" in fits.failures["not", "finite"]


def test_finished_fits_survive_an_interruption(alone):
    def interrupt(key, _):
        if key == "curve 4":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        fit_many(LINES, CURVES, n_jobs=1, on_fit=interrupt)
    assert results(caught.value.fits) == alone[:5]


@pytest.mark.parametrize("backend", ["multiprocessing", "loky"])
def test_a_curve_that_kills_its_process_costs_no_other_fit(backend, alone):
    count = 2 if backend == "loky" else len(CURVES)  # each fresh process takes a second
    curves = dict(list(CURVES.items())[:count]) | {"curve 1": (None, None)}
    with on(backend), pytest.warns(UserWarning, match="died"):
        fits = fit_many(crashing(), curves, n_jobs=2)
    assert (results(fits), list(fits.failures)) == (alone[:1] + alone[2:count], ["curve 1"])


@pytest.mark.parametrize("stream", [None, io.StringIO(), object()])
@pytest.mark.parametrize("backend", [None, "multiprocessing"])
def test_fits_need_no_standard_error(stream, backend, alone, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(faulthandler, "is_enabled", lambda: False)  # as outside pytest
    with on(backend):
        fits = fit_many(LINES, dict(list(CURVES.items())[:2]), n_jobs=2)
    assert results(fits) == alone[:2]


def test_a_cluster_that_loses_a_worker_gives_the_same_results(alone, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, seen = next(iter(client.run(os.getpid).values())), []

        def kill_midway(key, _):
            seen.append(key)
            if len(seen) == 5:
                os.kill(victim, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

        with joblib.parallel_config(backend="dask"):
            fits = fit_many(LINES, CURVES, on_fit=kill_midway)
        assert results(fits) == alone
        assert victim not in client.run(os.getpid, on_error="ignore").values()

        table = tmp_path / "curves.csv"
        columns = np.c_[X, CURVES["curve 0"][1], CURVES["curve 1"][1]]
        np.savetxt(table, columns, delimiter=",", header="x,a,b")
        command = ["spline", str(table), "--y", "a,b", "--degree", "1"]
        assert main(command) == 0
        here = capsys.readouterr().out
        assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
        assert capsys.readouterr().out == here


def test_a_curve_that_kills_its_dask_workers_is_a_listed_failure(alone, monkeypatch):
    distributed = pytest.importorskip("distributed")
    curves = dict(list(CURVES.items())[:4]) | {"curve 1": (None, None)}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0),
    ):
        with pytest.warns(UserWarning, match="fitting it died"):
            fits = fit_many(crashing(), curves)
        assert (results(fits), list(fits.failures)) == (alone[:1] + alone[2:4], ["curve 1"])

        cluster.scale(0)
        cluster.sync(cluster._correct_state)  # waits until they are gone
        monkeypatch.setattr(executors, "_SECONDS_WITHOUT_WORKERS", 0)
        with pytest.warns(UserWarning, match="none came back"):
            assert list(fit_many(LINES, curves).failures) == list(curves)


def test_fits_from_several_threads_at_once(alone):
    with ThreadPoolExecutor(4) as pool:
        assert list(zip(CURVES, pool.map(fit_one, CURVES), strict=True)) == alone


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_fits_after_a_fork(alone):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_one, ["curve 0"]).get(timeout=60) == alone[0][1]


def test_fits_where_no_cache_can_be_written(tmp_path):
    """A file in each cache folder's place blocks it even for root, whom modes do not stop."""
    package = tmp_path / "leanfit"
    shutil.copytree(Path(leanfit.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    blocked = str(package / "__pycache__" / "home")
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    code = (
        "import leanfit; print(leanfit.__file__);"
        "print(leanfit.SplineRegressor(degree=0).fit(range(8), [0] * 4 + [3] * 4).predict([6]))"
    )
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | places, text=True)
    assert printed.splitlines() == [str(package / "__init__.py"), "[3.]"]
