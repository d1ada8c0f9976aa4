"""The kinds of model, and the interface through which `io` and `cli` reach each one's folder.

Kinds are registered by name, so nothing of one is imported until it is used.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal, get_args

Target = Literal["c", "python", "excel", "csv", "latex", "sympy"]
"""What a model can be exported to. Each is the name of a module in a kind's ``exporters``."""

TARGETS: tuple[str, ...] = get_args(Target)


@dataclass(frozen=True)
class Kind:
    """A kind of model. It can do what its folder has a module for, and refuses the rest.

    Attributes
    ----------
    name : str
        What saved files call it.
    noun : str
        What messages call it, such as "a spline".
    model : str
        Its frozen dataclass, as "module:Class".
    folder : str
        The package that holds its modules.
    command : str or None
        The name of the command that fits it, which is ``command.command`` in the folder.
    summary : str
        That command's line in ``leanfit --help``.
    """

    name: str
    noun: str
    model: str
    folder: str
    command: str | None = None
    summary: str = ""

    @property
    def targets(self) -> list[str]:
        """What it can be exported to."""
        return [to for to in TARGETS if self._has(f"exporters.{to}")]

    def exporter(self, to: str) -> Callable[..., str]:
        """Return ``export(model, *, ...)``, whose keywords are the options that it honours."""
        others = f", only to {', '.join(self.targets)}" if self.targets else ""
        return self._function(f"exporters.{to}", "export", f"exported to {to}{others}")

    def plotter(self) -> Callable[[Any, Any, Any, Any, str], None]:
        """Return ``draw(figure, fit, x, y, title)``, which fills an empty figure."""
        return self._function("plots", "draw", "drawn")

    def reporter(self) -> Callable[[Any, Any, Any], Any]:
        """Return ``chart(fit, x, y)``, which gives the `Chart` that a report shows."""
        return self._function("report", "chart", "shown in a report")

    def predictor(self) -> Callable[..., Any]:
        """Return ``predict(model, table, *, ...)``, whose keywords are the flags it honours."""
        return self._function("prediction", "predict", "evaluated on a file")

    def warm_ups(self) -> dict[str, Callable[[], object]]:
        """Return ``jobs()``: small fits by name, which call all its kernels and can be pickled."""
        return self._function("warmup", "jobs", "compiled")() if self._has("warmup") else {}

    def _has(self, module: str) -> bool:
        package = module.rpartition(".")[0]
        return (not package or self._has(package)) and bool(find_spec(f"{self.folder}.{module}"))

    def _function(self, module: str, name: str, action: str) -> Any:
        if not self._has(module):
            raise ValueError(f"{self.noun.capitalize()} cannot be {action}.")
        return getattr(import_module(f"{self.folder}.{module}"), name)


KINDS: dict[str, Kind] = {}
"""Every kind, by name."""


def register(kind: Kind) -> None:
    """Make a kind known to saving, exporting, drawing, reporting and the command."""
    if kind.name in KINDS:
        raise ValueError(f"There is already a kind of model called {kind.name!r}.")
    KINDS[kind.name] = kind


def resolve(model: Any) -> tuple[Any, Kind]:
    """Return the model itself and its kind, given it or a fitted estimator."""
    model = getattr(model, "model_", model)
    for kind in KINDS.values():
        if kind.model == f"{type(model).__module__}:{type(model).__qualname__}":
            return model, kind
    raise TypeError(f"Expected a model or a fitted estimator, not this {type(model).__name__}.")


def options(function: Callable[..., Any]) -> list[str]:
    """Return the options that an exporter or a predictor honours: its keyword-only parameters."""
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


register(
    Kind(
        name="spline",
        noun="a spline",
        model="leanfit.spline.model:Spline",
        folder="leanfit.kinds.spline",
        command="spline",
        summary="Fit a curve with free knots.",
    )
)
register(
    Kind(
        name="network",
        noun="a network",
        model="leanfit.rbf.model:Network",
        folder="leanfit.kinds.network",
        command="rbf",
        summary="Fit a table with a sparse Gaussian network.",
    )
)
register(
    Kind(
        name="narx",
        noun="a dynamic model",
        model="leanfit.narx.models.lagged:DynamicModel",
        folder="leanfit.kinds.narx",
        command="narx",
        summary="Identify a dynamic system from u and y.",
    )
)
register(
    Kind(
        name="state-space",
        noun="a state-space model",
        model="leanfit.narx.models.statespace:StateSpaceModel",
        folder="leanfit.kinds.narx",
    )
)
register(
    Kind(
        name="lookup",
        noun="a look-up table",
        model="leanfit.lookup.model:IntegerTable",
        folder="leanfit.kinds.lookup",
        command="table",
        summary="Build the smallest integer look-up table, for firmware.",
    )
)
register(
    Kind(
        name="additive",
        noun="an additive model",
        model="leanfit.additive.model:AdditiveModel",
        folder="leanfit.kinds.additive",
        command="additive",
        summary="Fit a table with a readable sum of splines.",
    )
)
register(
    Kind(
        name="centiles",
        noun="a set of centiles",
        model="leanfit.spline.centiles:Centiles",
        folder="leanfit.kinds.centiles",
    )
)
