"""Times and resource levels are kept as decimals, so that 0.1 + 0.2 meets a deadline of 0.3."""

import numpy as np

from taems.kernels import kernel


@kernel()
def tidy(value: float) -> float:
    """Round to nine decimals, but to at least 7 and at most 14 significant digits."""
    scale, size = 1e9, abs(value)
    if 1e-3 <= size < 1e5:
        if value * 16 == np.rint(value * 16):  # the usual case, and it saves waiting for a division
            return value
    elif 1e-15 < size < 1e14:
        while size * scale >= 1e14:
            scale /= 10
        while size * scale < 1e6:
            scale *= 10
    else:  # no exact power of ten would do
        return value
    return float(np.rint(value * scale)) / scale


def tidy_once(value: float) -> float:
    """Return `tidy(value)` without loading a kernel for it."""
    return getattr(tidy, "py_func", tidy)(float(value))
