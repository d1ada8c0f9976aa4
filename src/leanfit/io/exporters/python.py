"""The parts of a Python function that needs only the standard library."""

import builtins
import keyword

from leanfit.core.arrays import Floats, Ints
from leanfit.io.exporters import text

_RESERVED = {*keyword.kwlist, *dir(builtins), "bisect", "math"}


def source(name: str, description: list[str], modules: str, body: str, inputs: str = "x") -> str:
    """Return a file that imports `modules`, with spaces between, and defines ``name(inputs)``."""
    text.check_name(name, {*_RESERVED, *modules.split()}, "Python")
    docstring = "\n".join(f"    {line}".rstrip() for line in description).lstrip()
    imports = "".join(f"import {module}\n" for module in modules.split())
    return f'{imports}\n\ndef {name}({inputs}):\n    """{docstring}\n    """\n{body}'


def constant(name: str, array: Floats | Ints) -> str:
    """Return the assignment of an array as tuples, which Python builds once, when it compiles."""
    if not array.size:
        return f"    {name} = ()"
    items = array.tolist() if array.ndim == 1 else map(tuple, array.tolist())
    return f"    {name} = (\n{text.wrapped(map(repr, items), 8)}\n    )"
