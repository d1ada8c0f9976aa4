"""The cache, in real processes where they matter, and else in kernels defined afresh."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import leanfit
from leanfit.compiled import cache

KERNELS = """
from typing import NamedTuple
from leanfit.compiled.jit import helper, kernel

FACTOR = {factor}

class Pair(NamedTuple):
    a: float
    b: float

@helper
def scaled(value):
    return FACTOR * value

@kernel
def run(value):
    return scaled(value)

@kernel
def again(value):
    return scaled(value)

@kernel
def first(pair):
    return scaled(pair.a)

def make(power):
    return kernel(lambda value: value**power)
"""

SURVEY = """
import importlib, pkgutil, leanfit
from leanfit.compiled.cache import Cache, fingerprint

PRINTS = {
    f"{module.name}.{name}": fingerprint(value)
    for module in pkgutil.walk_packages(leanfit.__path__, "leanfit.")
    for name, value in vars(importlib.import_module(module.name)).items()
    if isinstance(getattr(value, "_cache", None), Cache)
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_compiled_from", {})
    monkeypatch.chdir(tmp_path)
    edit(2)
    return tmp_path / "cache" / "leanfit"


def edit(factor):
    Path("kernels.py").write_text(KERNELS.format(factor=factor))


def define():
    scope = {"__name__": __name__}
    exec(Path("kernels.py").read_text(), scope)
    return scope


def call(argument):
    """Return what a new copy of the kernel gives, and whether it was compiled."""
    run = define()["run"]
    return run(argument), bool(run.stats.cache_misses)


def start(code, **environment):
    source = str(Path(leanfit.__file__).parents[1])
    settings = os.environ | {"NUMBA_CACHE_DIR": "cache", "PYTHONPATH": source} | environment
    command = [sys.executable, "-B", "-c", f"from kernels import *\n{code}"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=settings, stdout=pipe, stderr=pipe, text=True)


def finish(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.strip(), "compiling" in errors


def test_a_failed_write_neither_stops_the_run_nor_leaves_old_code(folder):
    pytest.importorskip("resource")
    assert call(1) == (2, True)
    edit(3)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    output, errors = start(f"{limit}; print(run(1))").communicate()
    assert output == "3\n"
    assert "Set NUMBA_CACHE_DIR" in errors
    assert len(list(folder.iterdir())) == 1
    assert call(1) == (3, True)


def test_processes_that_compile_at_once_each_get_their_own_code(folder):
    racing = [start(f"print(make({power})(2.0), run(1))") for power in (2, 3)]
    assert [finish(process)[0] for process in racing] == ["4.0 2", "8.0 2"]
    assert finish(start("print(make(2)(2.0), make(3)(2.0), run(1))")) == ("4.0 8.0 2", False)
    both = "a, b = make(2), make(3); print(kernel(lambda x: (a(x), b(x)))(2.0))"
    assert finish(start(both))[0] == "(4.0, 8.0)"  # numba would give a and b one symbol


def test_a_cache_built_beforehand_serves_a_read_only_install(folder):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(leanfit.__file__).parent, "built/leanfit", ignore=ignore)
    places = {"NUMBA_CACHE_DIR": "", "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    code = "print(first(Pair(1.0, 5.0)))"
    assert finish(start(code, PYTHONPATH="built", **places)) == ("2.0", True)
    Path("built").rename("installed")
    Path("installed/leanfit/compiled/__pycache__").chmod(0o555)
    assert finish(start(code, PYTHONPATH="installed", **places)) == ("2.0", False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:20],
        lambda data: data[:-1],
        lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:],
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_mended(folder, damage):
    call(1)
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert call(1) == (2, True)
    assert call(1) == (2, False)


def test_an_entry_under_anothers_name_is_a_miss(folder):
    call(1)
    (old,) = folder.iterdir()
    edit(3)
    call(1)
    (new,) = set(folder.iterdir()) - {old}
    old.replace(new)
    assert call(1) == (3, True)


@pytest.mark.parametrize("make", ["mkdir", "mkfifo"])
def test_something_else_in_an_entrys_place_is_a_miss(folder, make):
    call(1)
    (entry,) = folder.iterdir()
    entry.unlink()
    getattr(os, make, os.mkdir)(entry)
    assert call(1) == (2, True)


def test_bounds_checking_compiles_apart(folder, monkeypatch):
    call(1)
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert call(1) == (2, True)


def test_a_constant_patched_for_a_while_is_not_kept(folder):
    scope = define()
    scope["FACTOR"] = 7
    assert scope["again"](1) == 7
    scope["FACTOR"] = 2
    assert scope["run"](1) == 7  # numba keeps the helper that it has compiled
    assert call(1) == (2, True)


def test_only_the_newest_entries_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 2)
    folder.mkdir(parents=True)
    for age, name in enumerate(["oldest.kernel", "module.pyc", "newer.kernel"]):
        (folder / name).touch()
        os.utime(folder / name, (age, age))
    call(1)
    assert sorted(path.name[:4] for path in folder.iterdir()) == ["modu", "newe", "run-"]


def test_every_kernel_has_the_same_fingerprint_in_another_process(folder):
    Path("survey.py").write_text(SURVEY)
    elsewhere = finish(start("import survey; print(survey.PRINTS)", PYTHONHASHSEED="1"))[0]
    here = runpy.run_path("survey.py")["PRINTS"]
    assert len(here) > 20
    assert str(here) == elsewhere
