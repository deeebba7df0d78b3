"""Distributions: a number, a list of `[value, probability]`, or a named family."""

import math
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator

from taems.frozen import Frozen, Many, Number, Probability, invalid

Positive = Annotated[Number, Field(gt=0)]
PROBABILITY_SLACK = 1e-6


class Uniform(Frozen):
    """Equally likely anywhere in `[low, high]`."""

    uniform: tuple[Number, Number]

    @field_validator("uniform")
    @classmethod
    def _check_order(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] > ends[1]:
            raise invalid(f"the low end {ends[0]:g} is above the high end {ends[1]:g}")
        return ends


class Gamma(Frozen):
    """A gamma distribution, given as `[shape, scale]`."""

    gamma: tuple[Positive, Positive]


class Lognormal(Frozen):
    """A value whose logarithm is normal, given as `[mu, sigma]` of that logarithm."""

    lognormal: tuple[Annotated[Number, Field(le=300)], Annotated[Positive, Field(le=20)]]


def check_probabilities(probabilities: Iterable[float]) -> None:
    """Raise unless they add up to 1."""
    total = math.fsum(probabilities)
    if abs(total - 1) > PROBABILITY_SLACK:
        raise invalid(f"the probabilities add up to {total:.9g}, not 1")


def _check_pairs(pairs: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    check_probabilities(probability for _, probability in pairs)
    return pairs


def _form(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return "<pairs>"
    if isinstance(value, dict | Frozen):
        keys = list(dict(value))
        return f"<{keys[0]}>" if len(keys) == 1 else None
    return "<number>"


Pairs = Annotated[Many[tuple[Number, Probability]], AfterValidator(_check_pairs)]
Distribution = Annotated[
    Annotated[Number, Tag("<number>")]
    | Annotated[Pairs, Tag("<pairs>")]
    | Annotated[Uniform, Tag("<uniform>")]
    | Annotated[Gamma, Tag("<gamma>")]
    | Annotated[Lognormal, Tag("<lognormal>")],
    Discriminator(
        _form,
        custom_error_type="distribution",
        custom_error_message="a distribution is a number, a list of [value, probability], "
        "{uniform: [low, high]}, {gamma: [shape, scale]} or {lognormal: [mu, sigma]}",
    ),
]


def pairs(distribution: Distribution) -> tuple[tuple[float, float], ...] | None:
    """Return the possible values with their probabilities, or None for a continuous family."""
    if isinstance(distribution, tuple):
        return tuple(pair for pair in distribution if pair[1] > 0)
    return None if isinstance(distribution, Frozen) else ((distribution, 1.0),)


def mean(distribution: Distribution) -> float:
    """Return the expected value."""
    match distribution:
        case Uniform(uniform=(low, high)):
            return (low + high) / 2
        case Gamma(gamma=(shape, scale)):
            return shape * scale
        case Lognormal(lognormal=(mu, sigma)):
            return math.exp(mu + sigma**2 / 2)
    return math.fsum(value * probability for value, probability in pairs(distribution) or ())


def bounds(distribution: Distribution) -> tuple[float, float]:
    """Return the least and the greatest possible value."""
    if isinstance(distribution, Uniform):
        return distribution.uniform
    values = [value for value, _ in pairs(distribution) or ()]
    return (min(values), max(values)) if values else (0.0, math.inf)


def _check_not_negative(distribution: Distribution) -> Distribution:
    if (least := bounds(distribution)[0]) < 0:
        raise invalid(f"must not be negative, but can be {least:g}")
    return distribution


NonNegativeDistribution = Annotated[Distribution, AfterValidator(_check_not_negative)]
