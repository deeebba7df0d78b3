"""Any distribution as a finite list of values, for comparing and for approximating."""

import functools
import math
from statistics import NormalDist

from taems.distributions import Distribution, Gamma, Lognormal, Uniform, mean, pairs

Points = list[tuple[float, float]]


def as_points(distribution: Distribution, slices: int) -> Points:
    """Return values and probabilities: the exact ones, or the means of equally likely slices.

    The mean of the whole stays what it was.
    """
    match distribution:
        case Uniform(uniform=(low, high)):
            values = [low + (high - low) * (number + 0.5) / slices for number in range(slices)]
        case Gamma(gamma=(shape, _)):
            from scipy.special import gammainc, gammaincinv

            cuts = gammaincinv(shape, [number / slices for number in range(1, slices)])
            values = _slice_means(mean(distribution), gammainc(shape + 1, cuts).tolist())
        case Lognormal(lognormal=(_, sigma)):
            shares = [math.erfc((sigma - cut) / math.sqrt(2)) / 2 for cut in _normal_cuts(slices)]
            values = _slice_means(mean(distribution), shares)
        case _:
            return list(pairs(distribution) or ())
    return [(value, 1 / slices) for value in values]


def _slice_means(whole: float, shares: list[float]) -> list[float]:
    """`shares` is how much of the `whole` mean lies below each cut between slices."""
    ends = zip([0.0, *shares], [*shares, 1.0], strict=True)
    return [whole * (len(shares) + 1) * (upper - lower) for lower, upper in ends]


@functools.cache
def _normal_cuts(slices: int) -> list[float]:
    return [NormalDist().inv_cdf(number / slices) for number in range(1, slices)]
