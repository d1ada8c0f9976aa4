"""The steps between the user's units and a spline's own scales, as C and Python spell them."""

from leanfit.spline.model import Spline

_C_INVERSES = {"identity": "{y}", "log": "exp{f}({y})", "logit": "1 / (1 + exp{f}(-{y}))"}
_C_FORWARDS = {"log": "log{f}(y)", "logit": "log{f}(y / (1 - y))"}

# Python's math raises an error where C and NumPy give infinity or NaN.
_PYTHON_INVERSES = {
    "identity": "{y}",
    "log": "math.exp({y}) if {y} < 709.78 else math.inf",
    "logit": "math.exp(min({y}, 0)) / (1 + math.exp(-abs({y})))",
}
_PYTHON_FORWARDS = {
    "log": "math.log(y) if y else -math.inf",
    "logit": "math.log(y / (1 - y)) if 0 < y < 1 else math.copysign(math.inf, y - 0.5)",
}


def x_link(spline: Spline) -> str:
    """Return the name of the link that takes x to the model's axis."""
    return "log" if spline.axis.kind == "log" else "identity"


def c_inverse(link: str, variable: str, real: str) -> str:
    """Return C that takes a variable of the type `real` back to the user's units."""
    return _C_INVERSES[link].format(y=variable, f="f" * (real == "float"))


def c_forward(link: str, real: str) -> str:
    """Return C that takes y to the scale of a link other than the identity."""
    return _C_FORWARDS[link].format(f="f" * (real == "float"))


def python_inverse(link: str, variable: str) -> str:
    """Return Python that takes a variable back to the user's units."""
    return _PYTHON_INVERSES[link].format(y=variable)


def python_forward(link: str) -> str:
    """Return Python that takes a possible y to the scale of a link other than the identity."""
    return _PYTHON_FORWARDS[link]
