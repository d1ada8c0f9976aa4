import collections
import itertools
import types

import numba
import numpy as np
import pytest

from leanfit.compiled.fingerprint import fingerprint

LIBRARY = """
import enum
from typing import NamedTuple
import numpy as np
from numba.extending import intrinsic, overload
from leanfit.compiled.jit import helper, inlined
from leanfit.compiled.unroll import unrolled

SCALE, SHIFT, UNUSED = 2, 0.0, 11
TABLE = np.arange(2000.0)

class Side(enum.IntEnum):
    LEFT = 12

class Pair(NamedTuple):
    "Two numbers."
    low: float
    high: float = 13.0

def plain(value):
    return value * 14

@unrolled
def spread(values):
    return tuple(plain(value) for value in values)

def twin(value):
    return value

@overload(twin)
def compiled_twin(value):
    return lambda value: value + 15

@intrinsic
def raw(context):
    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, 16)

def make(power):
    return helper(lambda value: value**power)

raised = make(17)

@helper
def inner(value, step=18):
    if value in {"a", "b"}:
        return None
    return SCALE * TABLE[step] + Side.LEFT + spread(Pair(value))[0] + twin(raised(raw()))

@helper
def unreached(value):
    return value + 19
"""

KERNEL = """
from leanfit.compiled.jit import kernel

@kernel
def run(value):
    "Run."
    return library.inner(value) - library.SHIFT + 20
"""


def kernel_after(old="", new="", home="library"):
    assert old in LIBRARY + KERNEL
    library = types.ModuleType(home)
    exec(compile(LIBRARY.replace(old, new), home, "exec"), vars(library))
    scope = {"__name__": "kernels", "library": library}
    exec(KERNEL.replace(old, new), scope)
    return scope["run"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ 20", "+ 21"),
        ("+ 20", "* 20"),
        ("= 2, 0.0", "= 3, 0.0"),
        ("= 2, 0.0", "= 2.0, 0.0"),
        ("2, 0.0,", "2, -0.0,"),
        ("np.arange(2000.0)", "np.where(np.arange(2000) == 900, 0, np.arange(2000.0))"),
        ("LEFT = 12", "LEFT = 0"),
        ("low: float", "least: float"),
        ("13.0", "0.0"),
        ("* 14", "* 0"),
        ("+ 15", "+ 0"),
        ("int64, 16", "int64, 0"),
        ("make(17)", "make(0)"),
        ("step=18", "step=0"),
        ('"b"', '"c"'),
        ("@helper\ndef inner", "@inlined\ndef inner"),
        ("@unrolled\n", ""),
    ],
)
def test_all_that_a_kernel_reaches_counts(old, new):
    assert fingerprint(kernel_after(old, new)) != fingerprint(kernel_after())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Run."', '"Run fast."'),
        ('"Two numbers."', '"A pair."'),
        ("step=18):\n", 'step=18):\n    "A first docstring."\n'),
        ("@helper\n", "# A comment.\n\n\n@helper\n"),
        ("def plain(value):", "def plain(value: float) -> float:"),
        ("0.0, 11", "0.0, 0"),
        ("+ 19", "+ 0"),
    ],
)
def test_nothing_else_counts(old, new):
    assert fingerprint(kernel_after(old, new)) == fingerprint(kernel_after())


def test_a_helper_may_move_to_another_module():
    def moved(home):
        scope = {"__name__": home}
        exec(compile("def halve(value): return value / 2", f"{home}.py", "exec"), scope)
        return fingerprint(numba.njit(scope["halve"]))

    assert moved("leanfit.here") == moved("leanfit.there.below")


def test_signatures_differ_wherever_their_code_would():
    def named(*fields):
        return collections.namedtuple("Pair", fields)(1.0, 2.0)

    frozen = np.zeros(2)
    frozen.flags.writeable = False
    arrays = [np.zeros(2), np.zeros(4)[::2], np.zeros((2, 2)), np.zeros(2, np.float32), frozen]
    values = [1, 1.0, (1.0,), (1.0, 2.0), named("a", "b"), named("b", "a"), *arrays]
    kinds = [*map(numba.typeof, values), *map(numba.types.Omitted, [1.5, 2.5])]
    assert all(fingerprint(a) != fingerprint(b) for a, b in itertools.combinations(kinds, 2))
