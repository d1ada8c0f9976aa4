"""What the flow for curves and tables needs to know of a command."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FitCommand:
    """A command's estimator, and how its results are shown.

    Attributes
    ----------
    kind : str
        The name under which its kind of model is registered.
    estimator : callable
        Returns the estimator. It is called late, so that bad input is refused before the imports.
    one_input : bool
        Whether x is exactly one column.
    describe : callable
        Given the fitted estimator, returns the text printed below the front.
    details : callable
        Given the fitted estimator, returns its own keys for ``--json``.
    parameters : callable
        Given a model, returns how many numbers were fitted, for χ² per degree of freedom.
    columns : callable
        Given the fitted estimator, returns its own cells in a table of many fits.
    """

    kind: str
    estimator: Callable[[], Any]
    one_input: bool
    describe: Callable[[Any], str]
    details: Callable[[Any], dict[str, Any]]
    parameters: Callable[[Any], int]
    columns: Callable[[Any], dict[str, Any]] = lambda _: {}

    def chi_squared(self, fit: Any, rows: int) -> dict[str, float]:
        """Return χ² and its degrees of freedom, for a fit weighted by standard errors."""
        member = fit.front_.member(fit.front_.chosen)
        freedom = max(rows - self.parameters(member.model), 0)
        return {
            "chi_squared": member.rss,
            "degrees_of_freedom": freedom,
            "chi_squared_per_dof": member.rss / freedom if freedom else float("nan"),
        }
