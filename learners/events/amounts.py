"""A short distribution for a sample: its exact values, a fitted family, or bins."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from learners.events.numbers import significant
from taems.arrays import Floats
from taems.distributions import Distribution, Gamma, Lognormal, Uniform, mean

MOST_VALUES = 12
_BINS = 10
_LEAST_FOR_FAMILY = 20

_Family = Uniform | Gamma | Lognormal
_LogDensity = Callable[[Floats], Floats]


def fit_amount(values: Floats) -> Distribution:
    """Return the distribution of some finite values, of which there is at least one."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return float(distinct[0])
    if len(distinct) <= MOST_VALUES:
        return tuple(zip(distinct.tolist(), probabilities(counts), strict=True))
    return fit_family(values) or _bins(distinct, counts)


def probabilities(counts: np.typing.ArrayLike) -> list[float]:
    """Return short shares that add up to 1, none of them rounded to 0."""
    exact = np.asarray(counts) / np.sum(counts)
    shares = [round(share, 3) or significant(share, 1) for share in exact.tolist()]
    largest = int(exact.argmax())
    shares[largest] = round(shares[largest] + 1 - math.fsum(shares), 12)
    return shares


def fit_family(values: Floats) -> _Family | None:
    """Return the likeliest family among those that follow the values closely, if any does."""
    values = np.sort(values)
    if len(values) < _LEAST_FOR_FAMILY or values[0] == values[-1]:
        return None
    fitting = [
        (float(density(values).sum()), family)
        for family, density in _families(values)
        if _follows(family, density, values)
    ]
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _families(values: Floats) -> Iterator[tuple[_Family, _LogDensity]]:
    """Yield each family at its best parameters, with its log-density."""
    width = float(values[-1] - values[0])
    decimals = 2 - math.floor(math.log10(width))
    ends = round(float(values[0]), decimals), round(float(values[-1]), decimals)
    yield Uniform(uniform=ends), lambda x: np.full(len(x), -math.log(width))
    if values[0] <= 0:
        return
    logs = np.log(values)
    mu, sigma = float(logs.mean()), float(logs.std())
    if not (1e-4 < sigma <= 20 and mu <= 300):
        return
    yield (
        Lognormal(lognormal=(round(mu, 3 if sigma > 0.1 else 5), significant(sigma, 3))),
        lambda x: -(((np.log(x) - mu) / sigma) ** 2) / 2 - np.log(x * sigma * math.tau**0.5),
    )
    skew = math.log(values.mean()) - mu
    shape = significant((3 - skew + math.sqrt((skew - 3) ** 2 + 24 * skew)) / (12 * skew), 3)
    scale = significant(values.mean() / shape, 4 if shape < 100 else 6)
    yield (
        Gamma(gamma=(shape, scale)),
        lambda x: (
            (shape - 1) * np.log(x / scale) - x / scale - math.lgamma(shape) - math.log(scale)
        ),
    )


def _follows(family: _Family, density: _LogDensity, values: Floats) -> bool:
    """Compare the cumulative shares and the means, with room for sampling error."""
    spacing = np.linspace if isinstance(family, Uniform) else np.geomspace
    grid = spacing(values[0], values[-1], 513)
    mass = np.exp(density((grid[1:] + grid[:-1]) / 2)) * np.diff(grid)
    expected = (1 - mass.sum()) / 2 + np.append(0, mass.cumsum())
    seen = (np.searchsorted(values, grid) + np.searchsorted(values, grid, "right")) / 2
    error = len(values) ** -0.5
    close = np.abs(expected - seen / len(values)).max() <= 0.02 + 1.4 * error
    size = np.abs(values).max()  # squares of extreme values would overflow
    spread = size * (values / size).std()
    return bool(close and abs(mean(family) - values.mean()) <= (0.02 + error) * spread)


def _bins(distinct: Floats, counts: np.typing.NDArray[np.intp]) -> Distribution:
    """Return the means of bins that are about equally likely. Zero and common values stay exact."""
    share = (counts.cumsum() - counts / 2) / counts.sum()
    keys = np.floor(share * _BINS) + (share > 0.98) + np.sign(distinct)
    common = counts >= max(5, counts.sum() / _BINS / 2)
    firsts = np.flatnonzero((np.diff(keys, prepend=-np.inf) > 0) | common | np.roll(common, 1))
    totals = np.add.reduceat(counts, firsts)
    means = np.add.reduceat(distinct * counts, firsts) / totals
    digits = 3 + max(0, math.ceil(math.log10(np.abs(means).max() / np.ptp(means))))
    values = np.where(
        common[firsts], distinct[firsts], [significant(m, digits) for m in means]
    ).tolist()
    return tuple(zip(values, probabilities(totals), strict=True))
