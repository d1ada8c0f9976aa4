"""What the flow for curves and tables needs to know of a command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Inputs = Literal["one", "numbers", "raw"]


class Findings(NamedTuple):
    """What a fit shows of its rows: text, keys for ``--json``, advice, and a note on the front."""

    text: str = ""
    details: Mapping[str, Any] = {}
    advice: str | None = None
    footnote: str = ""


@dataclass(frozen=True)
class FitCommand:
    """A command's estimator, and how its results are shown.

    Attributes
    ----------
    kind : str
        The name under which its kind of model is registered.
    estimator : callable
        Given the y of a fit, returns the estimator. It is called late, so that bad input is
        refused before the imports.
    inputs : {"one", "numbers", "raw"}
        What x is: one column of numbers or dates; several, with dates as days; or several that
        may hold dates, text and gaps, with a y that may hold text.
    describe : callable
        Given the fitted estimator, returns the text printed above the front.
    details : callable
        Given the fitted estimator, returns its own keys for ``--json``.
    parameters : callable
        Given a model, returns how many numbers were fitted, for χ² per degree of freedom.
    columns : callable
        Given the fitted estimator, returns its own cells in a table of many fits.
    check : callable
        Given a fit's `Dataset`, refuses rows that the options cannot take, by their line.
    findings : callable
        Given the fitted estimator and its `Dataset`, returns `Findings`. A single fit shows them.
    picture : mapping
        Options for the kind's ``draw``.
    exposure, covariates
        The keys of further columns, which ``fit`` takes after the weights. Rows are drawn per
        unit of exposure, and with covariates as the fit's ``adjusted`` method gives them.
    """

    kind: str
    estimator: Callable[[Any], Any]
    inputs: Inputs
    describe: Callable[[Any], str]
    details: Callable[[Any], dict[str, Any]]
    parameters: Callable[[Any], int]
    columns: Callable[[Any], dict[str, Any]] = lambda _: {}
    check: Callable[[Any], None] = lambda _: None
    findings: Callable[[Any, Any], Findings] = lambda *_: Findings()
    picture: Mapping[str, Any] = field(default_factory=dict)
    exposure: str | None = None
    covariates: tuple[str, ...] = ()

    def chi_squared(self, fit: Any, rows: int) -> dict[str, float]:
        """Return χ² and its degrees of freedom, for a fit weighted by standard errors."""
        member = fit.front_.member(fit.front_.chosen)
        freedom = max(rows - self.parameters(member.model), 0)
        return {
            "chi_squared": member.rss,
            "degrees_of_freedom": freedom,
            "chi_squared_per_dof": member.rss / freedom if freedom else float("nan"),
        }
