"""What the ways out need to know of a model, whatever its family."""

from typing import Any

import leanfit

KINDS = {"spline": "Spline", "network": "Network", "narx": "DynamicModel"}
"""Each kind of model, as saved files call it, with the name of its class."""

IN_DAYS = " (days since 1970)"
"""How the name of a network's input ends, if the command made it from dates."""


def unwrap(model: Any) -> Any:
    """Return the model itself, given it or a fitted estimator."""
    model = getattr(model, "model_", model)
    kind(model)
    return model


def kind(model: Any) -> str:
    """Return the model's key in `KINDS`, without importing the other families."""
    for key, name in KINDS.items():
        if type(model).__name__ == name and isinstance(model, getattr(leanfit, name)):
            return key
    raise TypeError(f"Expected a model or a fitted estimator, not this {type(model).__name__}.")


def input_names(model: Any) -> list[str]:
    """Return the names of the inputs: those saved, or else x, or x1, x2 and so on."""
    if kind(model) == "spline":
        return [model.x_name or "x"]
    return list(model.x_names or (f"x{number + 1}" for number in range(model.inputs)))
