"""Names for the array types that cross between modules."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Kernels annotate any real number as `float`; these keep their loops in single precision.
single = cast(Callable[[Any], float], np.float32)
ZERO = single(0)


def aligned(shape: tuple[int, ...]) -> Singles:
    """Return an empty array that starts on a cache line, where vector loads are fastest."""
    size = math.prod(shape)
    room = np.empty(size + 16, np.float32)
    start = -room.__array_interface__["data"][0] // 4 % 16
    return room[start : start + size].reshape(shape)
