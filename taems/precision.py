"""How finely a column was logged, judged from its values."""

import numpy as np

from taems.arrays import Floats

_SAMPLE = 2_000
_MOST_DIGITS = 12  # more than this counts as unrounded
_SINGLE_PRECISION = 2.0**-21  # a few float32 roundings


def half_units(values: Floats) -> Floats:
    """Return how far rounding may have moved each value of one column.

    The column may have been rounded to a number of decimals, to a number of significant digits,
    or to single precision. Whole numbers get 0.5, though they may well be exact.
    """
    size = np.abs(np.nan_to_num(values, posinf=0, neginf=0))
    shown = size[size > 1e-300]
    sample = np.unique(shown[:: len(shown) // _SAMPLE + 1])
    if not len(sample):
        return np.zeros_like(size)
    exponent = np.floor(np.log10(sample))
    scaled = sample / 10.0**exponent * 10.0 ** np.arange(_MOST_DIGITS)[:, None]
    digits = 1 + (np.abs(scaled - np.round(scaled)) > 2e-15 * scaled).sum(axis=0)
    most = int(digits.max())
    half = np.full_like(size, 0.5 * 10.0 ** min(0.0, (exponent + 1 - digits).min()))
    if (sample == np.round(sample)).all():
        return np.full_like(size, 0.5)
    if most > _MOST_DIGITS:
        half = size * 10.0**-_MOST_DIGITS
    elif most >= 5 and (digits == most).sum() >= 5:
        half = np.maximum(half, 0.5 * 10.0 ** (np.floor(np.log10(size + 1e-300)) + 1 - most))
    with np.errstate(over="ignore"):
        single = 7 <= most <= 9 or (most > 9 and (sample == sample.astype(np.float32)).all())
    return np.maximum(half, _SINGLE_PRECISION * size) if single else half
