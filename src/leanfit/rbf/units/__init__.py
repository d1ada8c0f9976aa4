"""Gaussian units in standard coordinates: their values, their prior, and how they grow.

This package knows nothing of tables or fronts. The names below are all that NARX may use.
"""

from leanfit.rbf.units.algebra import partial_out, solve
from leanfit.rbf.units.evidence import reestimate
from leanfit.rbf.units.growth import candidates, refined_child
from leanfit.rbf.units.kernels import StandardRows, gaussian, jacobian, mirror
from leanfit.rbf.units.network import StandardNetwork, activations, linear_network
from leanfit.rbf.units.relevance import SURE_INPUTS, prune_inputs
from leanfit.rbf.units.scaling import centers_and_widths, moments
from leanfit.rbf.units.tasks import THREADED, Map, as_tasks

__all__ = [
    "SURE_INPUTS",
    "THREADED",
    "Map",
    "StandardNetwork",
    "StandardRows",
    "activations",
    "as_tasks",
    "candidates",
    "centers_and_widths",
    "gaussian",
    "jacobian",
    "linear_network",
    "mirror",
    "moments",
    "partial_out",
    "prune_inputs",
    "reestimate",
    "refined_child",
    "solve",
]
