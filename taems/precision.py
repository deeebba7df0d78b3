"""How finely a column was logged, judged from its values."""

from typing import NamedTuple

import numpy as np

from taems.arrays import Floats

_SAMPLE = 2_000
_TELLING = 5  # distinct values
_MOST_DIGITS = 12  # more than this counts as unrounded
_SINGLE_PRECISION = 2.0**-21  # a few float32 roundings


class Precision(NamedTuple):
    """Rounding to decimals, to significant digits, or to single precision.

    Whole numbers get an absolute error of 0.5, though they may well be exact.
    """

    absolute: float = 0.0
    digits: int | None = None
    relative: float = 0.0

    @classmethod
    def of(cls, column: Floats) -> "Precision":
        shown = column[column != 0]
        sample = np.unique(_sizes(shown[:: len(shown) // _SAMPLE + 1]))
        if not len(sample := sample[sample > 1e-300]):
            return cls()
        exponent = np.floor(np.log10(sample))
        scaled = sample / 10.0**exponent * 10.0 ** np.arange(_MOST_DIGITS)[:, None]
        digits = 1 + (np.abs(scaled - np.round(scaled)) > 2e-15 * scaled).sum(axis=0)
        most, whole = int(digits.max()), (sample == np.round(sample)).all()
        with np.errstate(over="ignore"):
            single = 7 <= most <= 9 or (most > 9 and (sample == sample.astype(np.float32)).all())
        relative = _SINGLE_PRECISION if single and not whole else 0.0
        if most > _MOST_DIGITS:
            return cls(0.5) if whole else cls(relative=max(relative, 10.0**-_MOST_DIGITS))
        # With a fixed number of decimals, only the largest values have the most digits.
        decades = (np.unique(exponent[digits == most], return_counts=True)[1] >= _TELLING).sum()
        significant = most >= 3 and decades >= (1 if most >= 5 and not whole else 2)
        absolute = 0.5 * 10.0 ** min(0.0, (exponent + 1 - digits).min())
        return cls(absolute, most if significant else None, relative)

    def half_units(self, values: Floats) -> Floats:
        """Return how far rounding may have moved each of these values of the column."""
        size = _sizes(values)
        half: Floats = np.maximum(self.absolute, self.relative * size)
        if self.digits is None:
            return half
        return half.clip(min=5 * np.power(10.0, np.floor(np.log10(size + 1e-300)) - self.digits))


def half_units(column: Floats) -> Floats:
    """Return how far rounding may have moved each value of a column."""
    return Precision.of(column).half_units(column)


def _sizes(values: Floats) -> Floats:
    return np.where(np.isfinite(values), np.abs(values), 0)
