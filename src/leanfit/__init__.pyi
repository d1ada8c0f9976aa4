from .additive.estimators import AdditiveClassifier as AdditiveClassifier
from .additive.estimators import AdditiveRegressor as AdditiveRegressor
from .additive.model import AdditiveModel as AdditiveModel
from .core.estimator import SearchWarning as SearchWarning
from .core.front import Front as Front
from .core.noise.model import Noise as Noise
from .io.exporters import export as export
from .io.readers.reader import read_table as read_table
from .io.reports import report as report
from .io.storage import load as load
from .io.storage import save as save
from .lookup.estimator import LookupTable as LookupTable
from .lookup.model import IntegerTable as IntegerTable
from .many.fits import Fits as Fits
from .many.fits import fit_many as fit_many
from .many.freedom import degrees_of_freedom as degrees_of_freedom
from .narx.estimator import NARX as NARX
from .narx.model import DynamicModel as DynamicModel
from .rbf.estimator import RBFRegressor as RBFRegressor
from .rbf.model import Network as Network
from .rbf.subset.grid import grid as grid
from .search.gas import GAS as GAS
from .search.memetic import Memetic as Memetic
from .search.moga import MOGA as MOGA
from .spline.estimator import SplineRegressor as SplineRegressor
from .spline.model import Spline as Spline

__version__: str
