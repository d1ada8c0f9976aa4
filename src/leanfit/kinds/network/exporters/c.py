"""A network as a C99 function."""

from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.io.exporters import c, text
from leanfit.kinds.network import description
from leanfit.rbf.model import Network


def export(network: Network, *, name: str = "network", precision: str) -> str:
    """Return a file that defines the function `name`."""
    return function(network, c.FloatType(precision)).source(name)


def function(network: Network, real: c.FloatType) -> c.CFunction:
    """Return the function that sums the units."""
    size, inputs, f = network.size, network.inputs, real.suffix
    low, high = network.domain
    origins = text.short_origin(low, high) * (high > low) if f else np.zeros(inputs)
    centers = real.round(network.centers - origins)
    scales, weights = real.round(1 / network.widths), real.round(network.weights)
    argument = "double" if origins.any() else real.name

    points = np.random.default_rng(0).uniform(low, high, (2000, inputs))
    points = np.vstack([points, network.centers.clip(low, high)])

    def compute(double: Any, kind: Any) -> Floats:
        u, values = kind(double(points) - double(origins)), np.full(len(points), kind(network.bias))
        for center, scale, weight in zip(kind(centers), kind(scales), kind(weights), strict=True):
            values += weight * np.exp(-0.5 * (((u - center) * scale) ** 2).sum(axis=1))
        return values

    comment, accuracy = description.comment(network), c.accuracy(real, network(points), compute)
    if not size:
        body = f"    (void)x;\n    return {real.literal(network.bias)};\n"
        return c.CFunction(comment, inputs, real, argument, body, False, *accuracy)
    shift = c.FloatType("double").table("origins", origins) + "\n" if origins.any() else ""
    value = "(float)(x[k] - origins[k])" if shift else "x[k]"
    body = f"""\
{shift}{real.table("centers", centers)}
{real.table("inverse_widths", scales)}
{real.table("weights", weights)}
    {real.name} y = {real.literal(network.bias)};

    for (int unit = 0; unit < {size}; unit++) {{
        {real.name} square = 0;
        for (int k = 0; k < {inputs}; k++) {{
            const {real.name} offset = ({value} - centers[unit][k]) * inverse_widths[unit][k];
            square += offset * offset;
        }}
        y += weights[unit] * exp{f}(-0.5{f} * square);
    }}
    return y;
"""
    return c.CFunction(comment, inputs, real, argument, body, True, *accuracy)
