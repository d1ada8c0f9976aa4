from .front import Front as Front
from .rbf.model import Network as Network
from .search.memetic import Memetic as Memetic
from .spline.model import Spline as Spline

__version__: str
from .tables.reader import read_table as read_table
