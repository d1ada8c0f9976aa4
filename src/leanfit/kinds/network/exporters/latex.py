"""A network as a LaTeX formula."""

from leanfit.io.exporters import latex
from leanfit.kinds.network import description
from leanfit.rbf.model import IGNORED, Network


def export(network: Network) -> str:
    """Return the bias, and then a line for each unit."""
    inputs, lines = list(map(latex.name, description.input_names(network))), []
    for weight, center, width in zip(network.weights, network.centers, network.widths, strict=True):
        squares = [
            rf"\left(\frac{{{x} {latex.signed(-c, 12)}}}{{{latex.number(w)}}}\right)^2"
            for x, c, w in zip(inputs, center, width, strict=True)
            if w < IGNORED
        ]
        exponent = rf"-\frac{{1}}{{2}} \left[{' + '.join(squares) or 0}\right]"
        lines.append(rf"{latex.signed(weight)} \exp\left({exponent}\right)")
    return latex.aligned(
        [(latex.name(network.y_name or "y"), [latex.number(network.bias), *lines])]
    )
