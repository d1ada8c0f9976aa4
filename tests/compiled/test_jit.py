"""Each of numba's private hooks is still called. If one is not, its test here fails."""

import ast
import ctypes
import gc
from pathlib import Path

import numba
import numpy as np
import pytest

import leanfit
from leanfit.compiled import cache, lapack
from leanfit.compiled.bits import bit_length
from leanfit.compiled.jit import helper, kernel


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_compiled_from", {})


def test_a_helper_is_compiled_once_and_only_inside_its_kernel():
    @helper
    def product(value, factor):
        return value * factor

    run = kernel(lambda value: product(value, 2) + product(value, 3))
    assert run(1.0) == 5.0
    (compiled,) = product.overloads.values()
    engine, symbol = compiled.target_context.codegen()._engine, compiled.fndesc.mangled_name
    assert not engine.is_symbol_defined(symbol)
    assert symbol not in run.overloads[(numba.float64,)].library.get_llvm_str()  # as it is inlined


def test_the_users_own_numba_and_collector_are_left_as_they_were():
    assert kernel(lambda size: np.full(size, 2.5)[0])(3) == 2.5
    assert gc.isenabled()
    assert numba.njit(lambda size: np.full(size, 1.5)[0])(3) == 1.5


def test_python_may_call_what_was_first_loaded_or_compiled_for_a_kernel():
    def double(value):
        return 2 * value

    assert kernel(double)(1.0) == 2.0
    cached, plain = kernel(double), numba.njit(double)
    assert kernel(lambda value: cached(value) + plain(value))(1.0) == 4.0
    assert (cached(2.0), plain(2.0), cached.stats.cache_hits.total()) == (4.0, 4.0, 1)


def test_a_helper_counts_no_references():
    grow = helper(lambda size: np.empty(size))
    with pytest.raises(Exception, match=r"NRT|array"):
        kernel(lambda size: len(grow(size)))(3)


def test_bit_length_is_pythons():
    compiled = kernel(lambda value: bit_length(value))
    values = [0, 1, 2, 3, 255, 256, 2**32, 2**63 - 1]
    assert [compiled(value) for value in values] == [value.bit_length() for value in values]


@pytest.mark.parametrize("integer", [ctypes.c_int32, ctypes.c_int64])
@pytest.mark.parametrize("bind", [lapack._compiled, lapack._interpreted])
def test_lapack_may_have_integers_of_either_width(integer, bind):
    @ctypes.CFUNCTYPE(None, *[ctypes.POINTER(integer)] * 3)
    def subtract(a, b, info):
        info[0] = a[0] - b[0] if (a[0], b[0]) == (-2, 5) else 0

    routine = bind(integer.__name__, ctypes.cast(subtract, ctypes.c_void_p).value, True)
    call = kernel(lambda pair: routine(pair)) if bind is lapack._compiled else routine
    assert call((-2, 5)) == -7


def test_no_other_folder_imports_numba():
    root = Path(leanfit.__file__).parent
    importers = {
        path.relative_to(root).parts[0]
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        if ast.unparse(node).split()[1].startswith(("numba", "llvmlite"))
    }
    assert importers == {"compiled"}
