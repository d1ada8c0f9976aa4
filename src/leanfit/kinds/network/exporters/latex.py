"""A network as a LaTeX formula."""

from leanfit.io.exporters import latex
from leanfit.kinds.network import description
from leanfit.rbf.model import IGNORED, Network


def export(network: Network) -> str:
    """Return the bias, and then each unit on its own lines."""
    inputs, lines = list(map(latex.name, description.input_names(network))), []
    for weight, center, width in zip(network.weights, network.centers, network.widths, strict=True):
        squares = [
            rf"\left(\frac{{{x} {latex.signed(-c, 12)}}}{{{latex.number(w)}}}\right)^2"
            for x, c, w in zip(inputs, center, width, strict=True)
            if w < IGNORED
        ]
        head = rf"{latex.signed(weight)} \exp\biggl(-\frac{{1}}{{2}} \biggl["
        parts = [head + "".join(squares[:1] or "0"), *(f"+ {each}" for each in squares[1:])]
        line, *more = latex.wrapped(parts)
        lines += [line, *(rf"\qquad {each}" for each in more)]
        lines[-1] += r"\biggr]\biggr)"
    return latex.aligned(
        [(latex.name(network.y_name or "y"), [latex.number(network.bias), *lines])]
    )
