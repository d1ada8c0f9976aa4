"""Models as source code, spreadsheet formulas and tables."""

from typing import Any

from leanfit.core import registry, validation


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
    to : {"c", "python", "excel", "csv", "latex", "sympy"}
        A C99 function, a Python function, a spreadsheet formula, a table of the model's numbers,
        a formula for LaTeX's math mode, or an expression that `sympy.sympify` reads.
    name : str, optional
        The function's name in C and Python: "curve" for a spline, else "network" or "additive".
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
    model, kind = registry.resolve(model)
    validation.one_of("to", to, registry.TARGETS)
    validation.one_of("precision", precision, ("double", "float"))
    exporter = kind.exporter(to)
    if precision != "double":
        _require(kind, to, "precision", f"in {precision} precision")
    if inverse:
        _require(kind, to, "inverse", "with its inverse")
    given = {"name": name, "precision": precision, "cell": cell, "inverse": inverse}
    options = {key: given[key] for key in registry.options(exporter) if given[key] is not None}
    return exporter(model, **options)


def _require(kind: registry.Kind, to: str, option: str, manner: str) -> None:
    """Refuse an option that would change the export, if the exporter does not honour it."""
    able = [target for target in kind.targets if option in registry.options(kind.exporter(target))]
    if not able:
        raise ValueError(f"{kind.noun.capitalize()} cannot be exported {manner}.")
    if to not in able:
        raise ValueError(f"To export {kind.noun} {manner}, choose {' or '.join(able)}, not {to}.")
