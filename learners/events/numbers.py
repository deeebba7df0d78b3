"""Short numbers for people to read."""

import math

import numpy as np

from taems.arrays import Floats


def significant(value: float, digits: int) -> float:
    """Round to so many significant digits."""
    return float(f"{value:.{digits}g}")


def without_dust(values: Floats) -> Floats:
    """Round to nine significant digits, which removes what arithmetic has left behind."""
    size = np.abs(values)
    exponent = np.floor(np.log10(np.where(size > 1e-12, size, 1.0)))
    scale = 10.0 ** np.clip(8 - exponent, 0, 22)
    rounded: Floats = np.rint(values * scale) / scale + 0.0
    return rounded


def roundest(low: float, high: float, near: float) -> float:
    """Return the number from `low` to `high` with the fewest decimals; of those, the nearest."""
    near = min(max(near, low), high)
    for decimals in range(13):
        scale = 10.0**decimals
        options = math.floor(near * scale) / scale, math.ceil(near * scale) / scale
        if inside := [option for option in options if low <= option <= high]:
            return min(inside, key=lambda option: abs(option - near))
    return near
