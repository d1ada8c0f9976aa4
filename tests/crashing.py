"""An estimator for worker processes to import."""

import os

from sklearn.base import BaseEstimator


class Crashing(BaseEstimator):
    """Ends its process when told to, as the system does to one that is out of memory."""

    def fit(self, x, y):
        if y == "fatal":
            os._exit(1)
        self.x_ = x
        return self
