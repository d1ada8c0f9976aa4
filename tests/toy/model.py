from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leanfit.core.estimator import FrontEstimator
from leanfit.core.front import Front, Member


@dataclass(frozen=True)
class Means:
    column: str
    overall: float
    by_label: Mapping[str, float]

    @property
    def size(self):
        return len(self.by_label)

    def __call__(self, labels):
        return np.array([self.by_label.get(label, self.overall) for label in labels])


class MeansRegressor(FrontEstimator):
    def fit(self, X, y, sample_weight=None):
        labels, members = X.iloc[:, 0], []
        for by_label in ({}, y.groupby(labels).mean().to_dict()):
            model = Means(labels.name, y.mean(), by_label)
            errors = np.abs(y - model(labels))
            rss = errors @ errors
            members.append(Member(model, rss, np.sqrt(rss / len(y)), errors.max(), rss))
        return self._adopt(Front.of(members, model.size), "auto", None, None)

    def _scores(self, criterion):
        return self.front_.rss
