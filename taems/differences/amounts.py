"""How far apart two distributions are, and how far they may be and still count as equal."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from taems.distributions import Distribution, mean
from taems.model import Method, Model
from taems.quantiles import as_points

_SLICES = 100
_ARITHMETIC = 1e-6  # other programs keep numbers in single precision
_BINNING = 0.03  # a learner rounds values and puts them in bins
_ESTIMATE = 0.05  # of a learned power, and of a learned time as a share of the usual duration
_STANDARD_ERRORS = 4.0
_SHARE_RUN = 0.25  # a model does not record how often each method ran, so assume few runs


class Amount:
    """A mixture of distributions, each with its probability."""

    def __init__(self, parts: Iterable[tuple[Distribution, float]]) -> None:
        self.parts = [(part, weight) for part, weight in parts if weight > 0]

    @cached_property
    def points(self) -> list[tuple[float, float]]:
        """Values that stand for it, with their probabilities."""
        return [(v, p * weight) for part, weight in self.parts for v, p in as_points(part, _SLICES)]

    @cached_property
    def mean(self) -> float:
        """The expected value."""
        return sum(mean(part) * weight for part, weight in self.parts)

    @cached_property
    def deviation(self) -> float:
        """The standard deviation."""
        return math.hypot(*((value - self.mean) * math.sqrt(p) for value, p in self.points))

    @cached_property
    def size(self) -> float:
        """The mean absolute value."""
        return sum(abs(value) * probability for value, probability in self.points)

    def distance(self, other: Self) -> float:
        """Return how far values must move, on average, to turn one into the other."""
        if self.parts == other.parts:
            return 0.0
        steps = sorted(self.points + [(value, -p) for value, p in other.points])
        moved, surplus, previous = 0.0, 0.0, steps[0][0]
        for value, probability in steps:
            moved += abs(surplus) * (value - previous)
            surplus, previous = surplus + probability, value
        return moved

    def __str__(self) -> str:
        if len({value for value, _ in self.points}) == 1:
            return f"{self.points[0][0]:.7g}"
        return f"mean {self.mean:.4g} (sd {self.deviation:.3g})"


def amount_of(method: Method, measure: str) -> Amount | None:
    """Return a method's quality, duration or cost over all its outcomes, if it is stated."""
    parts = [(getattr(outcome, measure), outcome.probability) for outcome in method.all_outcomes]
    return None if any(part is None for part, _ in parts) else Amount(parts)


def contrast(first: Amount, second: Amount) -> str:
    """Say how two amounts differ."""
    if str(first) == str(second):
        return f"{first} in both, but with other values or probabilities"
    return f"{first} in the first, {second} in the second"


@dataclass(frozen=True)
class Tolerance:
    """What counts as equal.

    Attributes
    ----------
    share
        Of an amount's size.
    deviations
        Further room, in standard deviations of the amount, for sampling error.
    power, time
        Absolute room for a power, and for a delay or the end of a window.
    """

    share: float
    deviations: float = 0.0
    power: float = 0.0
    time: float = 0.0

    @classmethod
    def between(cls, first: Model, second: Model, share: float | None) -> Self:
        """Use the given share, or else allow for the sampling error of learned models."""
        samples = [max(1, model.learned.rows) for model in (first, second) if model.learned]
        if share is not None or not samples:
            return cls(max(share or 0.0, _ARITHMETIC))
        error = math.sqrt(sum(1 / (_SHARE_RUN * rows) for rows in samples))
        durations = [
            mean(outcome.duration)
            for model in (first, second)
            for method in model.methods.values()
            for outcome in method.all_outcomes
            if outcome.duration is not None
        ]
        usual = sum(durations) / max(1, len(durations))
        return cls(_BINNING, _STANDARD_ERRORS * error, _ESTIMATE, _ESTIMATE * usual)

    @classmethod
    def of_sample(cls, model: Model, runs: int, share: float) -> Self:
        """Allow for the error of `runs`, and of a model that saw such runs in a `share` of rows."""
        learned = 1 / max(1.0, share * model.learned.rows) if model.learned else 0.0
        return cls(_BINNING, _STANDARD_ERRORS * math.sqrt(1 / runs + learned))

    def allows(self, first: Amount, second: Amount, room: float = 0.0) -> bool:
        """Say whether two amounts count as equal, given any absolute `room`."""
        distance = first.distance(second)
        return distance <= room or distance <= (
            self.share * max(first.size, second.size)
            + self.deviations * max(first.deviation, second.deviation)
        )

    def allows_numbers(self, first: float, second: float, room: float = 0.0) -> bool:
        """Say the same of two numbers, which may be infinite."""
        return math.isclose(first, second, rel_tol=self.share, abs_tol=room)
