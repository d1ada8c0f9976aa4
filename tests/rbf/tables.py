import numpy as np


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
