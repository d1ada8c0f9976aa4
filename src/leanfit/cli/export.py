"""``leanfit export``."""

from pathlib import Path
from typing import Literal

import leanfit
from leanfit.cli.console import deliver
from leanfit.cli.outputs import check_paths
from leanfit.cli.wording import naming_flags
from leanfit.core.registry import Target


def export(
    model: Path,
    /,
    *,
    to: Target,
    name: str | None = None,
    precision: Literal["double", "float"] = "double",
    cell: str = "A2",
    inverse: bool = False,
    output: Path | None = None,
) -> None:
    """Write a saved model as code, a formula or a table that needs nothing of leanfit.

    Parameters
    ----------
    model
        A file that --save wrote.
    to
        A C99 function, a Python function, a spreadsheet formula, the model's numbers, a LaTeX
        formula, or an expression for SymPy.
    name
        The function's name in C and Python.
    precision
        The arithmetic of the C function. For float, its comment gives the error after rounding.
    cell
        The cell that the formula reads. Further inputs are in the cells to its right.
    inverse
        For a monotone spline in C or Python, also define NAME_inverse(y).
    output
        Write to this file instead of standard output.
    """
    check_paths([output], [model])
    loaded = leanfit.load(model)
    with naming_flags():
        text = leanfit.export(
            loaded, to, name=name, precision=precision, cell=cell, inverse=inverse
        )
    deliver(text, output)
