import numpy as np


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def uneven_wave(seed, rows):
    """Return X, y and the truth. The noise grows with x."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (rows, 1))
    truth = np.sin(6 * X[:, 0])
    return X, truth + (0.05 + 0.3 * X[:, 0]) * rng.normal(size=rows), truth
