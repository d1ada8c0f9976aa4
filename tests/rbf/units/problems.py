import numpy as np

from leanfit.rbf.units.network import StandardNetwork


def bumps(x, units):
    return np.exp(-0.5 * ((units[:, 1:3, None] * x - units[:, 3:, None]) ** 2).sum(axis=1))


def values(rows, parameters):
    units = parameters[3:].reshape(-1, 5)
    return parameters[:3] @ rows.linear + units[:, 0] @ bumps(rows.x, units)


def as_fit(parameters):
    return StandardNetwork(parameters[:3], parameters[3:].reshape(-1, 5), np.ones(2))
