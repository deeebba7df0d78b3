"""One method's logged runs, and the effects that act on them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from learners.events.numbers import roundest
from taems.arrays import Flags, Floats, Ints, Singles
from taems.sources import Sources
from taems.traces.data import Traces

QUALITY, DURATION, COST = range(3)
CLOCK = -1  # a deadline is searched for as a source that disables whatever ends too late
EXACT = 2e-3  # a factor known to within this share was read off repeated values
_LEAST_SHIFT = 0.01

EffectKind = Literal["enables", "disables", "scales"]


@dataclass(frozen=True)
class Shift:
    """The logarithm of a factor, with its standard error."""

    size: float = 0.0
    error: float = math.inf

    @property
    def factor(self) -> float:
        """The factor as a short number; 1 unless it clearly is not."""
        if abs(self.size) <= max(3 * self.error, _LEAST_SHIFT):
            return 1.0
        factor = math.exp(self.size)
        room = factor * min(2 * self.error, 0.005)
        return roundest(factor - room, factor + room, factor)


@dataclass(frozen=True)
class Effect:
    """A relation as one method feels it. `surprise` is minus the logarithm of its p-value."""

    kind: EffectKind
    source: int
    delay: float = 0.0
    shifts: tuple[Shift, ...] = ()
    surprise: float = 0.0

    def active(self, gap: Singles) -> Flags:
        """Flag the runs for which the source had had quality for long enough."""
        return gap >= np.float32(self.delay)

    def blocks(self, gap: Singles) -> Flags:
        """Flag the runs that an enables or a disables leaves without quality."""
        return gap < np.float32(self.delay) if self.kind == "enables" else self.active(gap)


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs of one method. `values` has rows for quality, duration and cost; NaN is unknown."""

    method: str
    episodes: Ints
    start: Floats
    finish: Floats
    agent: Ints
    values: Floats
    sources: Sources | None

    @classmethod
    def of(cls, method: str, traces: Traces, sources: Sources | None, most: int) -> Self:
        """Take a method's runs, or a fixed sample of `most` of them."""
        row = traces.rows_of([method])[0]
        episodes = np.flatnonzero(traces.ran[row])
        if len(episodes) > most:
            chosen = np.random.default_rng(row).random(len(episodes)) < most / len(episodes)
            episodes = episodes[chosen]
        start, finish, cost = (
            np.full(len(episodes), np.nan) if logged is None else logged[row, episodes]
            for logged in (traces.start, traces.finish, traces.cost)
        )
        agent = np.zeros_like(episodes) if traces.agent is None else traces.agent[row, episodes]
        values = np.array([traces.quality[row, episodes], _elapsed(start, finish), cost])
        return cls(method, episodes, start, finish, agent.astype(np.int64), values, sources)

    def __len__(self) -> int:
        return len(self.episodes)

    def in_time_order(self, finishes: Floats | None = None) -> Self:
        """Return the runs whose times are known, by agent and then by start.

        Given the `finishes` of all methods, time is counted in methods ended, whatever their pace.
        """
        time = self.start
        if finishes is not None:
            time = (finishes[:, self.episodes] <= self.start).sum(axis=0)
        timed = np.flatnonzero(np.isfinite(self.values[DURATION]))
        timed = np.random.default_rng(0).permutation(timed)  # the log's own order must not count
        order = timed[np.lexsort((time[timed], self.agent[timed]))]
        parts = "episodes", "start", "finish", "agent", "values"
        return replace(self, **{part: getattr(self, part).take(order, axis=-1) for part in parts})

    @cached_property
    def clock_order(self) -> Ints | None:
        """The order of the runs by agent and start, unless they are in it already."""
        order = np.lexsort((self.start, self.agent))
        return None if (np.diff(order) == 1).all() else order

    def gap(self, source: int) -> Singles:
        """Return each run's gap to a source."""
        if source == CLOCK:
            return self.finish.astype(np.float32)
        assert self.sources is not None
        return self.sources.gap(source, self.episodes, self.start)

    def without(self, effects: Iterable[Effect]) -> Floats:
        """Return the values as they would have been without these effects, where that is known."""
        values = self.values.copy()
        for effect in effects:
            gap = self.gap(effect.source)
            if effect.kind != "scales":
                values[QUALITY, effect.blocks(gap) | np.isnan(gap)] = np.nan
            for row, shift in zip(values, effect.shifts, strict=False):
                if shift.factor != 1:
                    row[effect.active(gap)] /= shift.factor or np.nan
                    row[np.isnan(gap)] = np.nan
        return values


def _elapsed(start: Floats, finish: Floats) -> Floats:
    """Subtract, and drop the digits that the size of the times has made meaningless."""
    latest = np.fmax.reduce(np.abs(finish), initial=1e-6)
    return np.round(finish - start, 11 - math.ceil(math.log10(latest)))
