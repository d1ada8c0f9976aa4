"""A whole kind of model in one folder: the mean of y for each label."""

from leanfit.core.registry import Kind

KIND = Kind("means", "a table of means", f"{__name__}.model:Means", __name__, "means", "Average.")
