"""The ``leanfit rbf`` command."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import leanfit
from leanfit.cli.command import FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import NO_FLAGS, File, FitFlags, FurtherFile

if TYPE_CHECKING:
    from leanfit import RBFRegressor

_LISTED = 20  # inputs


def command(
    file: File,
    /,
    *more: FurtherFile,
    grid: str | None = None,
    width: str | None = None,
    search: Literal["memetic", "moga"] = "memetic",
    noise: Literal["auto", "independent"] = "auto",
    average: bool = False,
    flags: FitFlags = NO_FLAGS,
) -> int:
    """Fit a table with as few Gaussian units as it needs.

    Parameters
    ----------
    grid
        Choose among centres on a grid over the inputs, with this many cells along each: 10, or
        10,5. By default centres and widths are fitted.
    width
        The sigma of the grid's units, in the inputs' units: one number, or one per input.
    search
        The tuned search, or Hatanaka's as published, which needs a grid.
    noise
        By default a row with a wild cell is left out. independent fits every row.
    average
        Use the mean of several networks: larger, and more accurate.
    """
    if (grid is None) != (width is None) or (search == "moga" and grid is None):
        raise ValueError("--grid and --width go together, and --search moga needs them.")
    given = flags.parameters(leanfit.MOGA() if search == "moga" else None)
    if grid is not None and width is not None:
        given["centers"] = partial(_grid_over, counts=_numbers("--grid", grid, int))
        given["width"] = _numbers("--width", width, float)
    fitting = FitCommand(
        kind="network",
        estimator=lambda _: leanfit.RBFRegressor(noise=noise, average=average, **given),
        inputs="numbers",
        describe=_describe,
        details=_details,
        parameters=_parameters,
    )
    return fit_files([file, *more], flags, fitting)


def _grid_over(X: Any, counts: list[int]) -> Any:
    return leanfit.grid(list(zip(X.min(axis=0), X.max(axis=0), strict=True)), counts)


def _numbers(flag: str, text: str, kind: type) -> list[Any]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        what = "whole numbers" if kind is int else "numbers"
        raise ValueError(f"{flag} takes {what} with commas between, not {text!r}.") from None


def _describe(fit: RBFRegressor) -> str:
    model = fit.model_
    if not model.size:
        return f"No units: the constant {model.bias:.6g} is enough."
    ranked = sorted(_importances(fit).items(), key=lambda item: -item[1])
    width = max(len(name) for name, _ in ranked[:_LISTED])
    lines = [f"  {name:{width}}  {share:6.1%}" for name, share in ranked[:_LISTED]]
    if rest := ranked[_LISTED:]:
        lines.append(f"  and {len(rest)} more, with {sum(share for _, share in rest):.1%} in all")
    what = "An average of networks, with " if fit.average else "A network of "
    units = f"{model.size} unit{'' if model.size == 1 else 's'}"
    return "\n".join([f"{what}{units}. How much each input matters:", *lines])


def _details(fit: RBFRegressor) -> dict[str, Any]:
    model = fit.model_
    details = {name: getattr(model, name) for name in ("bias", "weights", "centers", "widths")}
    if fit.centers is not None:
        details["chromosomes"] = {
            size: "".join("01"[bit] for bit in bits.tolist())
            for size, bits in fit.chromosomes_.items()
        }
    return {"importances": _importances(fit)} | details


def _importances(fit: RBFRegressor) -> dict[str, float]:
    return dict(zip(fit.feature_names_in_, fit.feature_importances_.tolist(), strict=True))


def _parameters(model: leanfit.Network) -> int:
    """Count the bias, the weights, and each fitted centre and width."""
    from leanfit.rbf.model import IGNORED

    on_grid = model.size > 1 and (model.widths == model.widths[0]).all()
    return 1 + model.size + (0 if on_grid else 2 * int((model.widths < IGNORED).sum()))
