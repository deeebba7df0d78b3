import numpy as np
import pytest


@pytest.fixture
def table():
    """Make the columns of max(first, second) + third."""

    def make(rows=300, names="abc", target="quality"):
        first, second, third = np.random.default_rng(0).integers(1, 1000, (3, rows)).astype(float)
        columns = first, second, third, np.maximum(first, second) + third
        return dict(zip([*names, target], columns, strict=True))

    return make
