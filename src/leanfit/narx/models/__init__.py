"""The two forms of fitted model, and the checks on what users pass to them."""

from leanfit.narx.models.lagged import DynamicModel
from leanfit.narx.models.statespace import StateSpaceModel

__all__ = ["DynamicModel", "Model", "StateSpaceModel"]

Model = DynamicModel | StateSpaceModel
