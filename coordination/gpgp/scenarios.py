"""The futures that an agent imagines for one of its methods."""

import zlib

import numpy as np

from taems.arrays import Floats
from taems.distributions import Distribution, Gamma, Lognormal, Uniform, pairs
from taems.model import Method

SCENARIOS = 32
_FINE = 64  # points averaged into one scenario


def imagine(name: str, method: Method) -> tuple[Floats, Floats]:
    """Return a quality and a duration for each scenario, spread evenly over what can happen.

    They follow from the method alone, and have nothing to do with the luck of any episode.
    """
    rng = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
    outcomes = method.all_outcomes
    chances = np.cumsum([0, *(outcome.probability for outcome in outcomes)])
    counts = np.diff(np.rint(chances / chances[-1] * SCENARIOS * _FINE)).astype(int)
    shares = list(zip(outcomes, counts.tolist(), strict=True))
    # Averaging keeps the worth of a quality that is too rare to get a scenario of its own.
    quality = np.concatenate([quantiles(o.quality or 0, count) for o, count in shares])
    quality = quality.reshape(SCENARIOS, _FINE).mean(axis=1)
    middles = slice(_FINE // 2, None, _FINE)
    duration = np.concatenate([quantiles(o.duration or 0, count) for o, count in shares])[middles]
    outcome = np.repeat(np.arange(len(outcomes)), counts)[middles]
    duration = duration[np.lexsort((rng.random(SCENARIOS), outcome))]
    order = rng.permutation(SCENARIOS)
    return quality[order], duration[order]


def quantiles(distribution: Distribution, count: int) -> Floats:
    """Return so many equally likely values, in rising order."""
    levels = (np.arange(count) + 0.5) / max(count, 1)
    match distribution:
        case Uniform(uniform=(low, high)):
            return low + (high - low) * levels
        case Gamma(gamma=parameters):  # sorted draws, which spare the import of scipy
            return np.sort(np.random.default_rng(0).gamma(*parameters, count))
        case Lognormal(lognormal=parameters):
            return np.sort(np.random.default_rng(0).lognormal(*parameters, count))
    values, chances = np.array(sorted(pairs(distribution) or ()), np.float64).T
    places = np.searchsorted(np.cumsum(chances), levels)
    return np.asarray(values.take(places, mode="clip"))
