"""Episodes as a simulation makes them: a few columns with an entry per executed method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taems.arrays import Floats
from taems.traces.data import ABSENT, Layout, Traces


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """Consecutive episodes, numbered from `first`.

    `total` and `counts` have an entry per episode. The other arrays have one per event, episode
    by episode, and `counts` says how many each has. `method` and `agent` are indices.
    """

    first: int
    total: Floats
    counts: NDArray[np.integer[Any]]
    method: NDArray[np.integer[Any]]
    quality: Floats
    agent: NDArray[np.integer[Any]] | None = None
    start: Floats | None = None
    finish: Floats | None = None
    cost: Floats | None = None

    @property
    def episodes(self) -> NDArray[np.int64]:
        """The number of each episode."""
        return np.arange(self.first, self.first + len(self.total))

    def cells(self, width: int, offset: int = 0) -> NDArray[np.int64]:
        """Return each event's place in a flattened array with a row of `width` per method."""
        cells = np.repeat(np.arange(offset, offset + len(self.total)), self.counts)
        cells += self.method.astype(np.int64) * width
        return cells


def gather(
    batches: Sequence[Batch],
    *,
    methods: Sequence[str],
    agents: Sequence[str] = (),
    layout: Layout = "events",
    source: str = "the simulation",
) -> Traces:
    """Return the traces that one or more batches hold."""
    total = np.concatenate([batch.total for batch in batches])
    kept = ABSENT if layout == "events" else ("quality",)
    shape = len(methods), len(total)
    arrays: dict[str, Any] = {
        name: np.full(shape, ABSENT[name]) for name in kept if getattr(batches[0], name) is not None
    }
    ran, offset = np.zeros(shape, np.bool_), 0
    for batch in batches:
        cells = batch.cells(len(total), offset)
        ran.ravel()[cells] = True
        for name, array in arrays.items():
            array.ravel()[cells] = getattr(batch, name)
        offset += len(batch.total)
    return Traces(
        methods=tuple(methods),
        agents=tuple(agents) if "agent" in arrays else (),
        total=total,
        ran=ran,
        labels=np.concatenate([batch.episodes for batch in batches]),
        layout=layout,
        target="episode_quality" if layout == "events" else "quality",
        source=source,
        **arrays,
    )
