"""The rows that the search works on: few at first, and more when it needs them."""

import numpy as np

from learners.befit.enumeration import count_interpretations, half_sizes
from learners.befit.examples import Examples
from learners.befit.interpretations import bytes_needed
from learners.befit.limits import MAX_METHODS, MAX_NONZERO, MAX_PER_EXAMPLE, Limits, TooWideError
from taems.arrays import Ints
from taems.traces.data import Traces

_USUAL_ROWS = 2_000
_FEWEST_ROWS = 250
_MOST_DRAWN = 64_000
_FIRST_WORK = 2**22  # subsets to sort; wide rows are slow to enumerate, so fewer are drawn
_ROWS_TO_JUDGE = 16  # before the memory for all is estimated from those counted


class Sample:
    """Distinct episodes of the traces, the same ones on every run."""

    def __init__(self, traces: Traces, limits: Limits) -> None:
        if (width := len(traces.methods)) > MAX_METHODS:
            raise TooWideError(f"it has {width:,} methods, and the most is {MAX_METHODS}")
        self._traces, self._limits, self._bytes = traces, limits, 0
        # At random, because a stride could fall in step with the order of the file.
        self._random = np.random.default_rng(0)
        self._draws = self._pick(len(traces), _MOST_DRAWN)
        usual = self._distinct(self._draws[:_USUAL_ROWS])
        self._usual_rows = len(usual)
        work = half_sizes(self._nonzero(usual)).mean()
        self._drawn = int(np.clip(_FIRST_WORK / work, _FEWEST_ROWS, _USUAL_ROWS))
        self.episodes = self._distinct(self._draws[: self._drawn])

    @property
    def can_grow(self) -> bool:
        """Whether there are more rows to draw, and ample memory for them."""
        return self._drawn < len(self._draws) and 4 * self._bytes < self._limits.for_interpretations

    def grow(self) -> None:
        """Draw as many rows again."""
        self._drawn *= 2
        self._include(self._draws[: self._drawn])

    def add(self, misfits: Ints) -> None:
        """Take in some of the episodes that refute a tree."""
        self._include(misfits[self._pick(len(misfits), _FEWEST_ROWS)])

    def count(self, examples: Examples) -> Ints:
        """Count each example's interpretations, but stop soon after an example that has none."""
        self._nonzero(self.episodes)
        counts, rows = np.empty(0, np.int64), max(len(self.episodes), self._usual_rows)
        for batch in count_interpretations(examples, self._limits):
            counts = np.concatenate([counts, batch])
            if not batch.all():
                break
            if batch.max() > MAX_PER_EXAMPLE:
                name = self.name(self.episodes[counts.argmax()])
                raise TooWideError(f"{name} alone has {batch.max():,} interpretations")
            self._bytes = bytes_needed(len(examples.values), counts)
            self._check_memory(self._bytes * rows / max(len(counts), min(rows, _ROWS_TO_JUDGE)))
        return counts

    def name(self, episode: int) -> str:
        """Return what to call an episode in a message."""
        return f"{self._traces.label_kind} {self._traces.labels[episode]}"

    def _check_memory(self, needed: float) -> None:
        if needed > self._limits.for_interpretations:
            total = needed * self._limits.memory / max(1, self._limits.for_interpretations)
            raise TooWideError(
                f"its interpretations would need about {total / 2**20:,.1f} MiB, "
                f"and the memory limit is {self._limits.memory / 2**20:,.1f} MiB"
            )

    def _nonzero(self, episodes: Ints) -> Ints:
        """Count each episode's non-zero values, and refuse an episode with too many."""
        nonzero: Ints = np.count_nonzero(self._traces.quality[:, episodes], axis=0)
        if (most := nonzero.max()) > MAX_NONZERO:
            name = self.name(episodes[nonzero.argmax()])
            raise TooWideError(f"{name} has {most} non-zero values, and the most is {MAX_NONZERO}")
        return nonzero

    def _pick(self, among: int, most: int) -> Ints:
        return self._random.choice(among, min(among, most), replace=False)

    def _include(self, episodes: Ints) -> None:
        self.episodes = self._distinct(np.concatenate([self.episodes, episodes]))

    def _distinct(self, episodes: Ints) -> Ints:
        """Sort episodes and drop those that repeat an earlier one: they add no evidence."""
        traces, episodes = self._traces, np.sort(episodes)
        logged = traces.quality[:, episodes], traces.ran[:, episodes], traces.total[episodes]
        rows = np.ascontiguousarray(np.vstack(logged).T)
        _, first = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)
        return episodes[np.sort(first)]
