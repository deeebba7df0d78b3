"""Whether whole episodes run fast or slow, as on good and bad days."""

import numpy as np

from taems.traces.data import Traces

_MOST_EPISODES = 4_000
_LEAST_CORRELATION = 0.05


def pace_varies(traces: Traces) -> bool:
    """Say whether the usual method takes longer when the rest of its episode does."""
    sample = traces.take(slice(None, None, len(traces) // _MOST_EPISODES + 1))
    assert sample.start is not None
    assert sample.finish is not None
    timed = sample.finish > sample.start
    logs = np.log(np.where(timed, sample.finish - sample.start, 1.0))
    own = timed * (logs - logs.sum(axis=1, keepdims=True) / timed.sum(axis=1).clip(1)[:, None])
    rest = timed * (own.sum(axis=0) - own) / (timed.sum(axis=0) - 1).clip(1)
    spread = np.sqrt((own**2).sum(axis=1) * (rest**2).sum(axis=1))
    varying = spread > 1e-6
    if not varying.any():
        return False
    correlations = (own * rest).sum(axis=1)[varying] / spread[varying]
    chance = 2 / np.sqrt(timed.sum(axis=1)[varying])
    return bool(np.median(correlations - chance) > _LEAST_CORRELATION)
