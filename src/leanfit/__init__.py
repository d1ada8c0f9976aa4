"""The smallest model that fits: free-knot splines and sparse RBF networks."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that loading
# and evaluating a model pays for neither numba nor scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
