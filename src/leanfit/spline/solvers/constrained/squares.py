"""Sums over the points: the normal equations and the RSS."""

from typing import NamedTuple

from leanfit.compiled.jit import helper, reduction
from leanfit.compiled.lists import count_below
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.constrained.band import add
from leanfit.spline.solvers.constrained.interior import Programme
from leanfit.spline.solvers.constrained.pieces import Layout, Pieces

BLOCK = 256
FITTED, _TWICE_U, _TERM, _BEFORE, SCRATCH_ROWS = range(5)


class Sample(NamedTuple):
    """Weighted points at ascending x."""

    x: Floats
    y: Floats
    w: Floats


@helper
def stretch(x: Floats, edges: Floats, span: int) -> tuple[int, int]:
    """Return the range of the ascending `x` that lie in a span."""
    stop = count_below(x, edges[span + 1]) if span + 2 < len(edges) else len(x)
    return count_below(x, edges[span]), stop


@helper
def evaluate(x: Floats, edges: Floats, span: int, series: Floats, scratch: Floats) -> None:
    """Put a piece's values at up to `BLOCK` places in ``scratch[FITTED]``, by Clenshaw's rule."""
    fitted, twice_u, later = scratch[FITTED], scratch[_TWICE_U], scratch[_BEFORE]
    start, scale = edges[span], 4 / (edges[span + 1] - edges[span])
    for i in range(len(x)):
        twice_u[i], fitted[i], later[i] = (x[i] - start) * scale - 2, 0.0, 0.0
    for p in range(len(series) - 1, -1, -1):
        term, share = series[p], 1.0 if p else 0.5
        for i in range(len(x)):
            fitted[i], later[i] = term + share * twice_u[i] * fitted[i] - later[i], fitted[i]


@helper
def measure(points: Sample, edges: Floats, series: Floats, scratch: Floats, sums: Floats) -> float:
    """Return the RSS. Add to each span's `sums` its moments Σw·T(p) and Σw·r·T(p), if any."""
    rss = 0.0
    for span in range(len(series)):
        first, stop = stretch(points.x, edges, span)
        for start in range(first, stop, BLOCK):
            end = min(start + BLOCK, stop)
            evaluate(points.x[start:end], edges, span, series[span], scratch)
            rss += _tally(points.y[start:end], points.w[start:end], scratch, sums[span])
    return rss


@reduction
def _tally(y: Floats, w: Floats, scratch: Floats, sums: Floats) -> float:
    residual, twice_u = scratch[FITTED], scratch[_TWICE_U]
    term, before, rss = scratch[_TERM], scratch[_BEFORE], 0.0
    for i in range(len(y)):
        residual[i] = y[i] - residual[i]
        rss += w[i] * residual[i] * residual[i]
    for i in range(len(y) if sums.shape[1] else 0):
        term[i], before[i] = w[i], 0.5 * twice_u[i] * w[i]
    for p in range(sums.shape[1]):
        plain = weighted = 0.0
        for i in range(len(y)):
            plain += term[i]
            weighted += term[i] * residual[i]
            term[i], before[i] = twice_u[i] * term[i] - before[i], term[i]
        sums[0, p] += plain
        sums[1, p] += weighted
    return rss


@helper
def assemble(
    layout: Layout, pieces: Pieces, sums: Floats, programme: Programme, line: Floats
) -> None:
    """Add the normal equations to a programme. T(p)·T(q) is (T(p + q) + T(p − q)) / 2."""
    order, offsets = pieces.series.shape[1], programme.band.offsets
    for span in range(len(sums)):
        first, count, still = layout.first[span], layout.extent[span], pieces.still[span]
        for p in range(order):
            for i in range(count):
                line[i] = 0.0
            for q in range(order):
                product = 0.5 * (sums[span, 0, p + q] + sums[span, 0, abs(p - q)])
                add(line, 0, still[q], 0, count, product)
            for i in range(count):
                add(programme.matrix, offsets[first + i] + first, line, 0, i + 1, still[p, i])
            add(programme.vector, first, still[p], 0, count, sums[span, 1, p])
