"""Models built by hand, for testing the ways out without a search."""

import numpy as np

from leanfit import Network, Spline
from leanfit.core.axis import Axis

HOSTILE = "=1+1*/ \"\"\" ''' ??/ \\\n#error </script><img src=x> \u202e"


def spline(degree=3, start=0.0, span=10.0, knots=(0.2, 0.45, 0.8), jump=True, **fields):
    """A random spline, with a jump at 0.6 of its range."""
    inner = sorted([*knots, *[0.6] * (degree + 1) * jump])
    breaks = start + span * np.array([0, *inner, 1])
    coefficients = np.random.default_rng(degree).normal(size=len(inner) + degree + 1)
    return Spline(degree, breaks, coefficients, **fields)


def network(size=5, inputs=3, start=0.0, **fields):
    rng = np.random.default_rng(size)
    scales = 10.0 ** (np.arange(inputs) % 4 - 1)
    centers = start + rng.uniform(size=(size, inputs)) * scales
    widths = rng.uniform(0.3, 0.9, (size, inputs)) * scales * inputs**0.5
    widths[:1, -1] = 1e100
    domain = [start + 0 * scales, start + scales]
    return Network(centers, widths, rng.normal(size=size), -0.5, domain, **fields)


def probes(model):
    """Points inside and outside a model's range, and on each knot. Dates are seconds since 1970."""
    if isinstance(model, Network):
        low, high = model.domain
        points = low + (high - low) * np.random.default_rng(1).uniform(-0.2, 1.2, (20, len(low)))
        return np.vstack([points, high + 1e3 * (high - low)])
    low, high = model.breaks[[0, -1]]
    spread = low + (high - low) * np.linspace(-0.31, 1.32, 23)
    if model.axis.kind == "log":  # at a jump, the rounding of a logarithm would pick the side
        return np.exp(np.r_[spread, low, high])
    return np.r_[spread, np.unique(model.breaks)[:12], high] + model.axis.origin


def values(model, x):
    if isinstance(model, Network) or model.transformed:
        return model(x)
    return model.at(x - model.axis.origin)


MODELS = {
    **{f"degree {degree}": spline(degree) for degree in (0, 1, 2, 5)},
    **{mode: spline(extrapolate=mode) for mode in ("linear", "constant", "polynomial", "nan")},
    "periodic": spline(period=10.0, extrapolate="error"),
    "mains": spline(span=0.02, period=0.02),
    "daily": spline(span=86_400.0, period=86_400.0, axis=Axis("datetime", 1_700_000_000)),
    "no knots": spline(knots=(), jump=False),
    "many knots": spline(knots=np.linspace(0.003, 0.997, 150)),
    "negative": spline(start=-1000.0, span=5.0),
    "tiny": spline(degree=5, span=1e-9),
    "epoch": spline(start=1.7e9, span=36_000.0),
    "dates": spline(span=864_000.0, axis=Axis("datetime", 1_700_000_000)),
    "log x": spline(start=-7.0, axis=Axis("log")),
    "narrow log x": spline(start=20.0, span=0.01, axis=Axis("log")),
    "log y": spline(1, link="log"),
    "log x and y": spline(span=8.0, axis=Axis("log"), link="log", extrapolate="nan"),
    "logit": spline(link="logit"),
    "nonnegative": Spline(2, [0, 1, 3], [0.1, 2, 1, 0], nonnegative=True),
    "hostile spline": spline(1, x_name=HOSTILE, y_name=HOSTILE),
    "network": network(),
    "no units": network(size=0),
    "one input": network(inputs=1),
    "wide network": network(size=40, inputs=12),
    "epoch network": network(start=1.7e9),
    "hostile network": network(inputs=1, x_names=(HOSTILE,), y_name=HOSTILE),
}
UNBOUNDED = (
    "degree 0",
    "degree 1",
    "linear",
    "constant",
    "nan",
    "periodic",
    "log y",
    "logit",
    "nonnegative",
)
"""The models whose value at infinity is defined."""
