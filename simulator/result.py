"""What a simulation reports."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from simulator.log import Log
from simulator.rounding import tidy_once
from taems.arrays import Floats
from taems.errors import TaemsError, count_of
from taems.files import FilePath
from taems.traces.data import Traces

_Z_95 = 1.96


@dataclass(frozen=True, kw_only=True, repr=False)
class SimulationResult:
    """Means over the episodes, and the traces if they were kept.

    Attributes
    ----------
    quality_interval
        A 95% confidence interval for the expected quality; None after a single episode.
    on_time_share
        The share of episodes whose last method ended by the deadline; None without a deadline.
    counters
        The mean per episode of whatever the policy counts, such as `messages`.
    """

    episodes: int
    mean_quality: float
    quality_interval: tuple[float, float] | None
    mean_finish: float
    mean_cost: float
    mean_methods: float
    deadline: float | None
    on_time_share: float | None
    counters: Mapping[str, float]
    seconds: float
    output: str | None
    _traces: Traces | None = field(compare=False)

    @property
    def traces(self) -> Traces:
        """The episodes themselves."""
        if self._traces is None:
            reason = f"they were written to {self.output}" if self.output else "keep_traces is off"
            raise TaemsError(f"this simulation kept no traces: {reason}")
        return self._traces

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as plain data."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __str__(self) -> str:
        quality = f"{self.mean_quality:.6g}"
        if self.quality_interval and self.quality_interval[0] < self.quality_interval[1]:
            quality += " (95% interval {:.6g} to {:.6g})".format(*self.quality_interval)
        rows = {"Mean quality": quality, "Mean finish": f"{self.mean_finish:.6g}"}
        if self.on_time_share is not None:
            rows["On time"] = f"{self.on_time_share:.1%} of episodes end by {self.deadline:g}"
        if self.mean_cost:
            rows["Mean cost"] = f"{self.mean_cost:.6g}"
        for name, value in {"methods run": self.mean_methods, **self.counters}.items():
            rows[name.replace("_", " ").capitalize()] = f"{value:.4g} per episode"
        if self.output not in (None, "-"):
            rows["Traces"] = str(self.output)
        width = max(map(len, rows))
        heading = f"Simulated {count_of(self.episodes, 'episode')} in {self.seconds:.3f} s."
        return "\n".join([heading, *(f"{name:<{width}}  {text}" for name, text in rows.items())])

    __repr__ = __str__


@dataclass
class Sums:
    """Running totals over episodes."""

    episodes: int = 0
    quality: float = 0.0  # the mean, which is exact when every episode earns the same
    spread: float = 0.0  # squared distances from the mean
    finish: float = 0.0
    cost: float = 0.0
    runs: int = 0
    on_time: int = 0
    counters: Floats = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def of(cls, log: Log, deadline: float | None) -> Self:
        """Return the totals of one log."""
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = log.quality - log.quality[0]
            offsets -= (shift := offsets.mean())
            return cls(
                len(offsets),
                float(log.quality[0] + shift),
                float(np.square(offsets, out=offsets).sum()),
                float(log.finish.sum()),
                float(log.cost.sum()),
                int(log.first_event[-1]),
                0 if deadline is None else int(np.count_nonzero(log.finish <= tidy_once(deadline))),
                log.counters.sum(axis=0),
            )

    def add(self, other: Self) -> None:
        """Take in more episodes; the spreads merge by Chan's formula."""
        gap, share = other.quality - self.quality, other.episodes / (self.episodes + other.episodes)
        self.spread += other.spread + self.episodes * share * gap * gap
        self.quality += gap * share
        for name in ("episodes", "finish", "cost", "runs", "on_time", "counters"):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def result(
        self,
        counters: Sequence[str],
        deadline: float | None,
        seconds: float,
        output: FilePath | None,
        traces: Traces | None,
    ) -> SimulationResult:
        """Return the means."""
        count, interval = self.episodes, None
        if count > 1:
            margin = _Z_95 * math.sqrt(self.spread / (count - 1) / count)
            interval = self.quality - margin, self.quality + margin
        return SimulationResult(
            episodes=count,
            mean_quality=self.quality,
            quality_interval=interval,
            mean_finish=self.finish / count,
            mean_cost=self.cost / count,
            mean_methods=self.runs / count,
            deadline=deadline,
            on_time_share=None if deadline is None else self.on_time / count,
            counters=dict(zip(counters, (self.counters / count).tolist(), strict=True)),
            seconds=seconds,
            output=None if output is None else os.fspath(output),
            _traces=traces,
        )
