"""A network as a Python function."""

from leanfit.io.exporters import python
from leanfit.kinds.network import description
from leanfit.rbf.model import Network


def export(network: Network, *, name: str = "network") -> str:
    """Return a file that defines the function `name`."""
    return python.source(name, description.comment(network), "math", _body(network))


def _body(network: Network) -> str:
    return f"""\
{python.constant("centers", network.centers)}
{python.constant("widths", network.widths)}
{python.constant("weights", network.weights)}
    if len(x) != {network.inputs}:
        raise ValueError("x must be a sequence of {network.inputs} inputs")
    y = {network.bias!r}
    for center, width, weight in zip(centers, widths, weights):
        offsets = [(value - c) / w for value, c, w in zip(x, center, width)]
        y += weight * math.exp(-0.5 * sum(offset * offset for offset in offsets))
    return y
"""
