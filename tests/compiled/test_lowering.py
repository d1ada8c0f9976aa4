"""Our own lowering gives what Python gives."""

import itertools
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from leanfit.compiled import cache
from leanfit.compiled.jit import allocating, helper, kernel, large_kernel


class Inner(NamedTuple):
    values: np.ndarray
    flag: bool


class Outer(NamedTuple):
    inner: Inner
    factor: float


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_compiled_from", {})
    monkeypatch.setattr("leanfit.compiled.borrowing._PACKAGE", __name__)


def test_items_rows_and_slices_are_numpys():
    def pick(a, flags, i, j, k):
        a[i, 1, -1] += 1
        flags[i] = not flags[i]
        views = a[i], a[j:k], a[i, j:], a[i, 0, :k], a[i, j:k][::-1], a[:, i], a[i, -2][j:k]
        return a[i, i, i], flags[i], len(a[j:k]), min(j, k), max(j, k), a[i, j:k].size, views

    compiled, ends = kernel(pick), (-9, -3, -1, 0, 2, 3, 9)
    ours, theirs = ((np.arange(60.0).reshape(3, 4, 5), np.ones(3, bool)) for _ in range(2))
    for places in itertools.product((-3, -1, 0, 2), ends, ends):
        np.testing.assert_equal(compiled(*ours, *places), pick(*theirs, *places))
    np.testing.assert_equal(ours, theirs)


def test_least_and_greatest_are_pythons():
    def extremes(a, b, i):
        return (
            min(a, b),
            max(a, b),
            min(i, a, 1),
            max(0, b, i),
            min(i, 2),
            max((a, b)),
            min(*(a, i)),
        )

    compiled, values = kernel(extremes), (-1.5, 2.0, np.inf, np.nan)
    for arguments in itertools.product(values, values, (-3, 5)):
        np.testing.assert_equal(compiled(*arguments), extremes(*arguments))


def test_new_arrays_are_numpys():
    def make(n):
        return np.zeros(n), np.zeros((2, n, 3), np.int32), np.empty((n, 4), np.bool_)

    def layout(array):
        return array.shape, array.strides, array.dtype, array.flags.aligned

    compiled = kernel(make)
    assert list(map(layout, compiled(5))) == list(map(layout, make(5)))
    np.testing.assert_equal(compiled(5)[:2], make(5)[:2])
    assert compiled(0)[1].shape == (2, 0, 3)
    for length in (-1, 2**61):
        with pytest.raises(MemoryError):
            compiled(length)


def test_ranges_are_pythons():
    def walk(start, stop, step):
        total = 0
        for i in range(start, stop, step):
            for j, k in enumerate(range(i, 2)):
                total = (31 * total + i + j * k) % 10_007
        return total

    compiled = kernel(walk)
    for span in itertools.product((-3, 0, 4), (-3, 0, 1, 5), (-2, -1, 1, 3)):
        assert compiled(*span) == walk(*span)
    with pytest.raises(ValueError, match="zero"):
        compiled(0, 1, 0)


@pytest.mark.parametrize("compile_", [kernel, large_kernel])
def test_borrowed_tuples_keep_their_values_and_their_references(compile_):
    @helper
    def total(outer, other):
        inner = outer.inner if outer.inner.flag else other
        other = outer.inner
        return outer.factor * inner.values[0] + other.values[1]

    @allocating
    def swapped(outer):
        values, flag = outer.inner
        return Outer(Inner(values[1:], not flag), outer.factor + 1)

    def run(outer, turns):
        first, result = outer.inner, 0.0
        for _ in range(turns):
            result += total(outer, first)
            outer = swapped(outer)
        return result, first, outer.inner.values

    values, compiled = np.arange(1.0, 7.0), compile_(run)
    given = Outer(Inner(values, True), 2.0)
    result, first, last = compiled(given, 3)
    assert (result, first.flag, last.tolist()) == ((2 + 2) + (3 + 3) + (12 + 4), True, [4, 5, 6])
    del first, last
    before = sys.getrefcount(values)
    compiled(given, 3)
    assert sys.getrefcount(values) == before
    (lowered,) = total.overloads.values()
    function = lowered.library.get_function(lowered.fndesc.mangled_name)
    assert len(list(function.arguments)) == 4  # the result, the error, and an address for each


def test_bounds_are_checked_when_numba_is_asked_to(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    item = helper(lambda a, i: a[0, i])
    with pytest.raises(IndexError):
        kernel(lambda a, i: item(a, i))(np.zeros((2, 2)), 2)
