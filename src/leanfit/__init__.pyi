from .front import Front as Front
from .rbf.model import Network as Network
from .search.gas import GAS as GAS
from .search.memetic import Memetic as Memetic
from .spline.estimator import SplineRegressor as SplineRegressor
from .spline.model import Spline as Spline
from .tables.reader import read_table as read_table

__version__: str
