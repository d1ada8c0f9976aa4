"""Which lags to try: delays, first guesses, and the neighbours of a set of lags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.models.lags import MAX_TERMS, Lags
from leanfit.rbf.units import partial_out

MAX_DELAY = 100

_SPAN = 12  # how far the lags may run past the longest delay
_WIDEST, _CLEAR = 24, 50.0  # the most spacing, and the variances of the noise that it should span
_BRIDGED = 3  # the difference between two delays of an input that is left to states
_ORDERS = (1, 2, 3)  # of the first guesses
_SIGNIFICANT = 12.0  # variances of the noise by which a longer delay must beat a shorter one


@dataclass(frozen=True)
class Structure:
    """The sets of lags that a search may visit.

    Attributes
    ----------
    fixed : sequence
        For each signal, the lags that the user gave, or None.
    delays : sequence of int
        For each signal, the lag at which it tells most about the output.
    reach : int
        The longest lag allowed.
    spacing : int
        How far apart two outputs should be to show a trend through the noise.
    soonest : int
        The inputs' shortest lag: 1 under feedback, where the present input answers the present
        output, and else 0.
    """

    fixed: Sequence[tuple[int, ...] | None]
    delays: Sequence[int]
    reach: int
    spacing: int
    soonest: int

    @classmethod
    def of(
        cls, record: Record, fixed: Sequence[tuple[int, ...] | None], soonest: int
    ) -> "Structure":
        """Find the delays that are left open, and allow lags as long as the recordings can bear."""
        length = int(2 * record.ages.mean()) + 1  # of the recording that a typical sample is in
        spacing = _spacing(record, length // 20) if fixed[0] is None else 1
        span = max(min(length // 20, _SPAN), 1 + spacing) if None in fixed else 0
        longest, delays = min(length // 8, MAX_DELAY), [1] + [soonest] * (len(fixed) - 1)
        open_inputs = [signal for signal in range(1, len(fixed)) if fixed[signal] is None]
        for signal in open_inputs * min(len(open_inputs), 2):
            delays[signal] = _delay(replace(record, reach=longest + 3), delays, signal, soonest)
        given = [lag for lags in fixed for lag in lags or ()]
        return cls(fixed, delays, max([max(delays[1:]) + span, *given]), spacing, soonest)

    def seeds(self) -> list[Lags]:
        """Return low orders, both at the delays and with none: noise can feign a delay."""
        prompt, guesses = [1] * (len(self.delays) - 1), []
        for delays, order in product((self.delays[1:], prompt), _ORDERS):
            inputs = [
                range(max(d - (order > 1), self.soonest), d + 1 + (order > 2)) for d in delays
            ]
            guesses.append(self._guess([range(1, order + 1), *inputs]))
        if self.spacing > 2:
            guesses.append(self._guess([(1, 1 + self.spacing), *((d,) for d in prompt)]))
        return list(dict.fromkeys(guesses))

    def neighbours(self, lags: Lags) -> list[Lags]:
        """Return the lags that differ from these by one small change."""
        found = []
        for signal in (signal for signal, fixed in enumerate(self.fixed) if fixed is None):
            own = lags.by_signal[signal]
            changes = _changes(own, signal > 0) if own else [(self.delays[signal],)]
            found += [lags.with_signal(signal, changed) for changed in changes]
        return [other for other in dict.fromkeys(found) if other != lags and self.allows(other)]

    def spare(self, lags: Lags) -> Lags:
        """Return every lag that could be added to these."""
        return Lags.of(
            () if fixed is not None else set(self._range(signal)) - set(own)
            for signal, (own, fixed) in enumerate(zip(lags.by_signal, self.fixed, strict=True))
        )

    def _range(self, signal: int) -> Sequence[int]:
        return self.fixed[signal] or range(self.soonest if signal else 1, self.reach + 1)

    def _guess(self, windows: Sequence[Sequence[int]]) -> Lags:
        return Lags.of(
            [lag for lag in window if lag <= self.reach] if fixed is None else fixed
            for window, fixed in zip(windows, self.fixed, strict=True)
        )

    def allows(self, lags: Lags) -> bool:
        """Say whether a model may have these lags."""
        causal = all(lag in self._range(signal) for signal, lag in lags.terms)
        return causal and any(lags.by_signal[1:]) and len(lags.terms) <= MAX_TERMS


def state_space_lags(structures: Sequence[Structure]) -> list[Lags]:
    """Return the inputs' lags to try with hidden states, given each output's structure.

    States hold the recent past, so an input needs only one lag: the soonest, or one just before
    each delay with which it acts.
    """
    soonest, fixed = structures[0].soonest, structures[0].fixed[1:]
    prompt, delayed = [], []
    for signal, given in enumerate(fixed, 1):
        lags: list[int] = []
        for lag in sorted(max(each.delays[signal] - 1, soonest) for each in structures):
            lags += [lag] if not lags or lag > lags[-1] + _BRIDGED else []
        prompt.append((soonest,) if given is None else given)
        delayed.append(lags if given is None else given)
    none: list[Sequence[int]] = [()] * len(structures)
    return list(dict.fromkeys(Lags.of([*none, *inputs]) for inputs in (prompt, delayed)))


def _changes(lags: tuple[int, ...], is_input: bool) -> Iterator[Sequence[int]]:
    first, last = lags[0], lags[-1]
    yield from ((*lags, last + 1), (*lags, last + 1, last + 2), (first - 1, *lags), lags[:-1])
    if len(lags) > 1 and last > lags[-2] + 1:
        gap = last - lags[-2]
        yield from ((*lags[:-1], lags[-2] + other) for other in (2 * gap // 3, 3 * gap // 2))
    if is_input:
        yield from (lags[1:], (), [lag + 1 for lag in lags], [lag - 1 for lag in lags])


def _spacing(record: Record, most: int) -> int:
    """Return the lag over which the output changes by clearly more than its noise.

    A run takes its first slope from its start values, so where the output is slow and noisy,
    neighbouring lags would throw it far off.
    """
    y = record.signals[0]
    noise = np.diff(y, 3).var() / 20 if len(y) > 4 else 0.0
    lags = range(1, min(most, _WIDEST) + 1)
    clear = (lag for lag in lags if np.mean((y[lag:] - y[:-lag]) ** 2) > min(_CLEAR * noise, 0.2))
    return next(clear, max(len(lags), 1))


def _delay(record: Record, delays: Sequence[int], signal: int, soonest: int) -> int:
    """Return the lag at which a few simple functions of an input best predict the output."""
    others = [() if other == signal else (d, d + 1) for other, d in enumerate(delays)]
    rows = record.regression(Lags.of([(1, 2, 3), *others[1:]]))
    if len(rows.y) <= 2 * len(rows.linear):
        return soonest
    misses, times, rss = (
        partial_out(rows.y[None], rows.linear)[0],
        np.flatnonzero(record.scored),
        [],
    )
    for lag in range(soonest, max(record.reach - 2, soonest + 1)):
        u = record.signals[signal, times - lag]
        shapes = partial_out(np.array([u, u * u, np.tanh(2 * u), u * rows.x[0]]), rows.linear)
        rss.append(np.sum(partial_out(misses[None], shapes) ** 2))
    return soonest + int(np.argmax(rss <= (min(rss) + 1e-9) * (1 + _SIGNIFICANT / len(misses))))
