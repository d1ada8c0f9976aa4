"""A network as an expression for SymPy."""

from leanfit.io.exporters.symbolic import number, symbol, total
from leanfit.kinds.network import description
from leanfit.rbf.model import IGNORED, Network


def export(network: Network) -> str:
    """Return the sum of the units, in symbols named after the inputs."""
    inputs, terms = list(map(symbol, description.input_names(network))), [number(network.bias)]
    for weight, center, width in zip(network.weights, network.centers, network.widths, strict=True):
        # SymPy would multiply a scaled bracket out, which loses digits far from zero.
        squares = total(
            f"({x} - {number(c)})**2*{number(-0.5 / w**2)}"
            for x, c, w in zip(inputs, center, width, strict=True)
            if w < IGNORED
        )
        terms.append(f"{number(weight)}*exp({squares})")
    return total(terms) + "\n"
