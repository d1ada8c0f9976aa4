"""What the estimators of every family share: choosing a model from the front."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Generic, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.front import Front, M
from leanfit.core.settings import Settings


class FrontEstimator(BaseEstimator, ABC, Generic[M]):
    """An estimator whose `fit` finds a front and hands it to `_adopt`."""

    front_: Front[M]
    model_: M

    def select(
        self,
        *,
        size: int | None = None,
        criterion: str | None = None,
        tolerance: float | None = None,
    ) -> Self:
        """Choose again from the front already found, and return the estimator.

        Parameters
        ----------
        size : int, optional
            Choose this size.
        criterion : str, optional
            Choose the best score under this criterion. With no argument at all, the criterion
            in force chooses.
        tolerance : float, optional
            Choose the smallest model whose largest absolute error is within this.
        """
        check_is_fitted(self, "front_")
        criterion = self.front_.criterion if criterion is None else criterion
        Settings(size=size, criterion=criterion, tolerance=tolerance).check()
        self.front_ = self.front_.choose(criterion, self._scores(criterion), size, tolerance)
        self.model_ = self._chosen_model()
        return self

    def _adopt(
        self, front: Front[M], criterion: str, size: int | None, tolerance: float | None
    ) -> Self:
        """Finish a fit: keep the front, pass on its notice, and choose."""
        self.front_ = front
        if front.notice:
            warnings.warn(front.notice, SearchWarning, stacklevel=3)
        return self.select(size=size, criterion=criterion, tolerance=tolerance)

    @abstractmethod
    def _scores(self, criterion: str) -> Floats:
        """Return the score of each member of `front_` under one of `criteria.NAMES`."""

    def _chosen_model(self) -> M:
        """Return what `model_` should be, now that `front_` has its choice."""
        assert self.front_.chosen is not None
        return self.front_[self.front_.chosen]


class SearchWarning(UserWarning):
    """The search ended for a reason that the user may want to act on."""


def generator(random_state: Any) -> np.random.Generator:
    """Return the root of a fit's random streams, from a seed, a generator or None."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        random_state = int(random_state.random() * 2**53)
    elif random_state is not None:
        validation.whole_number("random_state", random_state)
    return np.random.default_rng(random_state)
