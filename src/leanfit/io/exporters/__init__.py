"""Models as source code, spreadsheet formulas and tables."""

from dataclasses import replace
from typing import Any

from leanfit import models
from leanfit.core import validation
from leanfit.io.exporters import c, excel, narx, python, tabular, text
from leanfit.io.exporters.inverse import LOCALS, Inverse

TARGETS = ("c", "python", "excel", "csv")


def export(
    model: Any,
    to: str = "c",
    *,
    name: str | None = None,
    precision: str = "double",
    cell: str = "A2",
    inverse: bool = False,
) -> str:
    """Return a model as text that needs nothing of leanfit.

    Parameters
    ----------
    model : model or fitted estimator
        Of an estimator, its chosen model is exported.
    to : {"c", "python", "excel", "csv"}
        A C99 function, a Python function, a spreadsheet formula, or a table of the model's
        numbers.
    name : str, optional
        The function's name in C and Python: "curve" for a spline and "network" for a network.
        A dynamic model, "narx" by default, gets `name`_start, `name`_record and `name`_step.
    precision : {"double", "float"}
        The arithmetic of the C function. With "float", a comment gives the error after rounding.
    cell : str
        The cell that the formula reads. Further inputs are in the cells to its right.
    inverse : bool
        For a monotone spline in C or Python, also define ``NAME_inverse(y)``.

    Examples
    --------
    >>> from leanfit import Spline, export
    >>> tent = Spline(degree=1, breaks=[0, 1, 3], coefficients=[0, 2, 0])
    >>> print(export(tent, to="csv"), end="")
    x,y
    0.0,0.0
    1.0,2.0
    3.0,0.0
    >>> "double tent(double x)" in export(tent, to="c", name="tent")
    True
    """
    model = models.unwrap(model)
    validation.one_of("to", to, TARGETS)
    validation.one_of("precision", precision, ("double", "float"))
    if precision == "float" and to != "c":
        raise ValueError("Only C can be exported in float precision.")
    if name is None:
        name = "curve" if models.kind(model) == "spline" else models.kind(model)
    if inverse:
        if to not in ("c", "python") or models.kind(model) != "spline":
            raise ValueError("Only a spline in C or Python can be exported with its inverse.")
        return _with_inverse(model, to, name, precision)
    if models.kind(model) == "narx" and to != "csv":
        return narx.source(model, to, name, precision)
    if to == "c":
        return c.CFunction.of(model, precision).source(name)
    if to == "python":
        return python.source(model, name)
    return excel.formula(model, cell) if to == "excel" else tabular.csv_text(model)


def _with_inverse(spline: Any, to: str, name: str, precision: str) -> str:
    text.check_name(name, LOCALS, "the inverse")
    inverse = Inverse.of(spline, precision)
    if to == "python":
        return python.source(spline, name) + inverse.python_source(name)
    curve = replace(c.CFunction.of(spline, precision), needs_math=True)  # for isnan
    return curve.source(name) + inverse.c_source(name, precision, curve.argument)
