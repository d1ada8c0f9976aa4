import numpy as np

from leanfit.cli.columns import locate
from leanfit.cli.prediction import result


def predict(model, table, *, x=None):
    (labels,) = locate(table, [model.column], x, text=True)
    return [labels, result("mean", model(labels.filled()), np.ones(len(table), bool))]
