"""The parts of a C99 function, in double or float arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.core.arrays import Floats
from leanfit.io.exporters import text

_TOO_NARROW = """\
#if DBL_MANT_DIG < 53
#error "This model needs a 64-bit double (avr-gcc: -mdouble=64), or a refit with x nearer 0 to 1."
#endif
"""

# Where double has only 32 bits, as on AVR, the function compiles if it is then within these shares
# of the model's range of values, and of their size. The second is ten times a float's resolution.
_NARROW_SHARES = 1e-4, 1e-6


@dataclass(frozen=True)
class FloatType:
    """The floating-point type that the function computes in."""

    name: str

    @property
    def type(self) -> Any:
        return np.float32 if self.suffix else np.float64

    @property
    def suffix(self) -> str:
        return "f" if self.name == "float" else ""

    def round(self, values: Any) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            rounded = np.asarray(values, self.type)
        if not np.isfinite(rounded).all():
            raise ValueError(f"The model's numbers are too large for a {self.name}.")
        return rounded

    def literal(self, value: Any) -> str:
        return f"{self.round(value)[()]!s}{self.suffix}"

    def table(self, name: str, array: NDArray[Any]) -> str:
        """Return the definition of a constant array of one or two dimensions."""
        if array.ndim == 1:
            items = list(map(self.literal, array))
        else:
            items = [f"{{{', '.join(map(self.literal, row))}}}" for row in array]
        shape = "".join(f"[{length}]" for length in array.shape)
        return f"    static const {self.name} {name}{shape} = {{\n{text.wrapped(items, 8)}\n    }};"


@dataclass(frozen=True)
class CFunction:
    """A model's function, all but its name.

    Attributes
    ----------
    description : list of str
        The lines of the comment above it.
    inputs : int or None
        The length of the array x; None if x is one number.
    argument : str
        The type of x: "double" even in float arithmetic, if it is far from zero or periodic.
    error : float
        The largest departure from the model that was found within its range.
    needs_64_bits : bool
        Whether it would be wrong where double has 32 bits.
    further : str
        The parameters after x, each with a comma before it.
    """

    description: list[str]
    inputs: int | None
    real: FloatType
    argument: str
    body: str
    needs_math: bool
    error: float
    needs_64_bits: bool
    further: str = ""

    def source(self, name: str, static: bool = False) -> str:
        """Return the text of a file that defines the function as `name`."""
        check_name(name)
        lines = list(self.description)
        if self.real.name == "float":
            lines += ["", f"Rounding to float moves it by up to {self.error:.2g} within the range."]
        if self.argument != self.real.name:
            lines += ["x is a double, because a float could not tell its values apart."]
        parameter = f"{self.argument} x"
        if self.inputs is not None:
            parameter = f"const {parameter}[{self.inputs}]"
        head = f"{'static ' * static}{self.real.name} {name}({parameter}{self.further})"
        top = "#include <math.h>\n\n" * self.needs_math
        top += f"#include <float.h>\n{_TOO_NARROW}\n" * self.needs_64_bits
        return f"{top}{comment(lines)}{head}\n{{\n{self.body}}}\n"


def check_name(name: str) -> None:
    """Refuse a name that a C function cannot have."""
    taken = resources.files(__package__).joinpath("c_names.txt")  # from tools/c_names.py
    text.check_name(name, taken.read_text("ascii").split(), "C")


def comment(lines: list[str]) -> str:
    """Return lines as a block comment."""
    return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def accuracy(
    real: FloatType, exact: Floats, compute: Callable[[Any, Any], Floats]
) -> tuple[float, bool]:
    """Return `CFunction.error` and `CFunction.needs_64_bits`.

    `compute` does what the C does, given the types of a double and of its arithmetic.
    """
    with np.errstate(all="ignore"):
        error = np.abs(compute(np.float64, real.type) - exact).max()
        narrow = np.abs(compute(np.float32, np.float32) - exact).max()
    allowed = 2 * error + np.dot(_NARROW_SHARES, [np.ptp(exact), np.abs(exact).max()])
    return error, not narrow <= allowed
