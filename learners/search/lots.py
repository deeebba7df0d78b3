"""Drawing by weight."""

import numpy as np
from numpy.typing import ArrayLike

from taems.arrays import Ints


def by_lot(weights: ArrayLike, rng: np.random.Generator) -> Ints:
    """Return a random order in which heavy items tend to come first."""
    heavy = np.asarray(weights)
    return np.argsort(-heavy / rng.exponential(size=len(heavy)))
