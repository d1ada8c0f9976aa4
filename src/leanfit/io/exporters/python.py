"""The parts of a Python function that needs only the standard library."""

import builtins
import keyword

from leanfit.core.arrays import Floats, Ints
from leanfit.io.exporters import text

_RESERVED = {*keyword.kwlist, *dir(builtins), "bisect", "math"}


def source(name: str, description: list[str], module: str, body: str) -> str:
    """Return the text of a file that imports `module` and defines ``name(x)``."""
    text.check_name(name, {*_RESERVED, module}, "Python")
    docstring = "\n".join(f"    {line}".rstrip() for line in description).lstrip()
    return f'import {module}\n\n\ndef {name}(x):\n    """{docstring}\n    """\n{body}'


def constant(name: str, array: Floats | Ints) -> str:
    """Return the assignment of an array as tuples, which Python builds once, when it compiles."""
    if not array.size:
        return f"    {name} = ()"
    items = array.tolist() if array.ndim == 1 else map(tuple, array.tolist())
    return f"    {name} = (\n{text.wrapped(map(repr, items), 8)}\n    )"
