"""Changes of lags that a fitted model points to, however far they are from its own."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.data.structure import Structure
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.models.lags import MAX_TERMS, Lags
from leanfit.rbf.units import partial_out

_CLEAR = 12.0  # the variances of the noise that a lag must explain; a pair, three times as many
_IDLE = 9.0  # the same, under which a term may go


def additions(
    record: Record, structure: Structure, candidate: LaggedCandidate, pairs: bool = False
) -> list[Lags]:
    """Return the candidate's lags with each of the additions that its errors clearly call for.

    They are the lag that explains most by itself, the one that does in a product with a present
    term and, with `pairs`, the two whose own product does.
    """
    lags, spare = candidate.lags, structure.spare(candidate.lags)
    if not 0 < len(spare.terms) <= 5 * MAX_TERMS:
        return []
    run = candidate.run(record)
    # Undoing the feedback turns the run's errors into those of single steps.
    errors = record.regression(Lags(lags.by_signal[:1]), run.errors.T)
    misses = errors.y - run.parameters[1 : 1 + len(lags.by_signal[0])] @ errors.x
    known, offered = (record.regression(some, run.trajectory) for some in (lags, spare))
    fresh = partial_out(offered.x, known.linear)
    found = [_best(factors, fresh, misses, _CLEAR)[1:] for factors in (known.linear[:1], known.x)]
    found += [_best(fresh, fresh, misses, 3 * _CLEAR)] if pairs else []
    more = (lags.with_terms(lags.terms + [spare.terms[k] for k in new]) for new in found if new)
    return list(filter(structure.allows, dict.fromkeys(more)))


def removals(record: Record, structure: Structure, candidate: LaggedCandidate) -> list[Lags]:
    """Return the candidate's lags less all the inputs' terms that do nothing, if several."""
    lags, network = candidate.lags, candidate.network
    idle = ~network.active & (network.linear[1:] ** 2 * record.rows < _IDLE * network.noise)
    idle &= [signal > 0 and structure.fixed[signal] is None for signal, _ in lags.terms]
    fewer = lags.with_terms(lags.terms[k] for k in np.flatnonzero(~idle))
    return [fewer] if idle.sum() > 1 and structure.allows(fewer) else []


def _best(first: Floats, second: Floats, misses: Floats, bar: float) -> tuple[int, ...]:
    """Return the row of each whose product explains most of `misses`, if that passes the bar."""
    spreads = first**2 @ second.T**2 + 1e-9 * len(misses)
    gains = (first * misses @ second.T) ** 2 / spreads
    return divmod(int(gains.argmax()), len(second)) if gains.max() > bar * misses.var() else ()
