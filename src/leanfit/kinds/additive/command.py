"""The ``leanfit additive`` command."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import leanfit
from leanfit.cli.command import FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import NO_FLAGS, File, FitFlags, FurtherFile

if TYPE_CHECKING:
    from leanfit.additive.base import AdditiveEstimator
    from leanfit.cli.data import Dataset

_LISTED = 20  # terms


def command(
    file: File,
    /,
    *more: FurtherFile,
    interactions: int | None = None,
    shape: tuple[str, ...] = (),
    loss: Literal["squared", "huber", "poisson", "binomial"] | None = None,
    exposure: str | None = None,
    noise: Literal["auto", "independent"] = "auto",
    flags: FitFlags = NO_FLAGS,
) -> int:
    """Fit a table with a sum of splines. Its inputs may hold text and gaps.

    Parameters
    ----------
    interactions
        The most terms of two inputs. By default every pair that earns its place gets one.
    shape
        COL=increasing, decreasing, convex or concave. May be repeated.
    loss
        By default binomial, for two classes, if y is text or only 0 and 1, and otherwise squared.
    exposure
        The column of times or populations in which counts arose. It implies --loss poisson.
    noise
        By default squared loss leaves out a row whose y is wild. independent fits every row.
    """
    if flags.intervals:
        raise ValueError(
            "An additive model saves no intervals. --plot and --report show its bands."
        )
    if exposure and (loss := loss or "poisson") != "poisson":
        raise ValueError(f"--exposure belongs to --loss poisson, not {loss}. Drop one.")
    given: dict[str, Any] = flags.parameters(None) | {"shape": _shapes(shape) or None}
    if interactions is not None:
        given["interactions"] = interactions

    def estimator(y: Any) -> AdditiveEstimator:
        has_classes = y.dtype == "category" or set(y.unique()) == {0, 1}
        if loss == "binomial" or (loss is None and has_classes):
            return leanfit.AdditiveClassifier(**given)
        return leanfit.AdditiveRegressor(loss=loss or "squared", noise=noise, **given)

    fitting = FitCommand(
        kind="additive",
        estimator=estimator,
        inputs="raw",
        describe=_describe,
        details=_details,
        parameters=lambda model: model.size,
        columns=lambda fit: {"terms": "; ".join(rank.term.name for rank in fit.ranks())},
        check=partial(_check_rows, loss=loss),
        exposure=exposure,
    )
    return fit_files([file, *more], flags, fitting)


def _check_rows(data: Dataset, loss: str | None) -> None:
    if loss == "poisson" and data.y.dtype != "category":  # which the library refuses
        data.check_counts(loss)


def _shapes(flags: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    shapes: dict[str, tuple[str, ...]] = {}
    for flag in flags:
        column, _, words = flag.rpartition("=")
        if not column:
            raise ValueError(f"--shape takes a column and a shape, as in age=increasing: {flag!r}.")
        shapes[column] = shapes.get(column, ()) + tuple(words.split(","))
    return shapes


def _describe(fit: AdditiveEstimator) -> str:
    from leanfit.cli.columns import listed
    from leanfit.kinds.additive import description

    model, ranks = fit.model_, fit.ranks()
    if not ranks:
        value = model.mean(model.intercept)
        return f"No input earns a term: the {description.output_name(model)} is {value:.6g}."
    width = max(len(rank.term.name) for rank in ranks[:_LISTED])
    lines = [
        f"An additive model of {model.size} numbers. How far each term moves the "
        f"{description.effect_name(model)}, as a standard deviation:",
        *(
            f"  {t.name:{width}}  {effect:9.3g}  {share:6.1%}"
            for t, effect, share in ranks[:_LISTED]
        ),
    ]
    if rest := ranks[_LISTED:]:
        lines.append(f"  and {len(rest)} more, with {sum(rank.share for rank in rest):.1%} in all")
    used = set(model.columns)
    if unused := [each.name for place, each in enumerate(model.variables) if place not in used]:
        lines.append(f"Not used: {listed(unused)}")
    return "\n".join(lines)


def _details(fit: AdditiveEstimator) -> dict[str, Any]:
    model = fit.model_
    terms = [
        {"inputs": [each.name for each in term.variables], "effect": effect, "share": share}
        for term, effect, share in fit.ranks()
    ]
    return {
        "link": model.link,
        "classes": model.classes,
        "baseline": model.baseline,
        "terms": terms,
    }
