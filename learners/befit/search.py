"""BEFIT from traces to a verified tree."""

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from learners.befit.best_first import Closed, Partial, Trace, goals
from learners.befit.enumeration import count_interpretations
from learners.befit.examples import (
    ADDED_ROWS,
    FIRST_ROWS,
    Examples,
    Rounding,
    make_examples,
    pick_episodes,
)
from learners.befit.interpretations import Interpretations, bytes_needed
from learners.befit.limits import (
    DEFAULT_MEMORY_LIMIT,
    MAX_METHODS,
    MAX_NONZERO,
    MAX_PER_EXAMPLE,
    CutShortError,
    Limits,
    TooWideError,
)
from learners.befit.nodes import Node
from taems.arrays import Ints
from taems.clock import Clock
from taems.errors import TaemsError, count_of
from taems.expression import from_expression
from taems.fit import measure_fit
from taems.traces.data import Traces

__all__ = ["DEFAULT_MEMORY_LIMIT", "BefitResult", "all_trees", "befit", "warm_up"]

_CLOSED_SHARE = 0.25  # of the memory limit; the interpretations get the rest


@dataclass(frozen=True, kw_only=True)
class BefitResult:
    """How a search ended.

    Attributes
    ----------
    expression
        A tree that reproduces every row; the best partial tree if the search was cut short; None
        if no tree exists.
    finished
        False if the time or the steps ran out.
    steps
        The nodes taken from the open list, the root and the solution included.
    reason
        Why no tree exists; otherwise empty.
    """

    expression: str | None
    finished: bool
    steps: int
    reason: str = ""


def befit(
    traces: Traces,
    clock: Clock,
    *,
    memory_limit: int = DEFAULT_MEMORY_LIMIT,
    max_steps: int | None = None,
    trace: Trace | None = None,
) -> BefitResult:
    """Find a tree of min, max and sum that uses each method once and reproduces every row.

    Parameters
    ----------
    traces
        Only the columns to use, and only usable rows.
    memory_limit
        In bytes. Data whose interpretations need more is refused with a `TaemsError`.
    trace
        Receives the lines of the search, in the paper's format.
    """
    started, limits = time.process_time(), Limits(clock, memory_limit, max_steps)
    search = _Search(traces, limits, trace)
    try:
        expression = next(search.trees(), None)
    except CutShortError:
        return BefitResult(expression=search.partial.expression, finished=False, steps=limits.steps)
    if expression is None:
        return BefitResult(expression=None, finished=True, steps=limits.steps, reason=search.reason)
    if trace:
        trace(f"{time.process_time() - started:.3f} cpu seconds to solve")
    return BefitResult(expression=expression, finished=True, steps=limits.steps)


def all_trees(traces: Traces, clock: Clock) -> Iterator[str]:
    """Yield the canonical expression of every tree over all the methods that fits every row.

    Trees that fit only if values were rounded are left out when some tree fits without that.
    If the clock expires this raises `TimeoutError`, so that a part is never taken for the whole.
    """
    try:
        yield from _Search(traces, Limits(clock), None).trees()
    except CutShortError:
        raise TimeoutError("the time ran out before every tree was found") from None


def warm_up() -> None:
    """Compile or load the kernels, so that a clock started afterwards does not count that."""
    quality = np.array([[1.0, 4.0], [2.0, 3.0]])
    total, labels = quality.sum(axis=0), np.arange(2)
    traces = Traces(
        methods=("a", "b"), quality=quality, total=total, ran=quality > 0, labels=labels
    )
    befit(traces, Clock(np.inf))


class _Search:
    """Searches a sample of the rows, and widens the sample or the tolerance when it has to."""

    def __init__(self, traces: Traces, limits: Limits, trace: Trace | None) -> None:
        if not len(traces) or not traces.methods:
            raise TaemsError(f"{traces.source}: BEFIT needs at least one row and one method")
        self.partial, self.reason = Partial(), ""
        self._traces, self._limits, self._trace = traces, limits, trace
        self._methods = sorted(traces.methods)  # so that the order of the columns decides no tie
        self._found: set[str] = set()

    def trees(self) -> Iterator[str]:
        """Yield the trees that fit at the strictest reading of the values that admits any."""
        try:
            if len(self._methods) > MAX_METHODS:
                raise TooWideError(
                    f"it has {len(self._methods):,} methods, and the most is {MAX_METHODS}"
                )
            yield from self._trees()
        except TooWideError as cause:
            if self.reason:
                cause.args = (f"{self.reason}; with room for rounding, {cause}",)
            raise TaemsError(
                f"{self._traces.source} is too wide for BEFIT: {cause}. Use the default algorithm "
                "(--algorithm auto), or name fewer columns with --methods"
            ) from None

    def _trees(self) -> Iterator[str]:
        episodes = pick_episodes(self._traces, np.arange(len(self._traces)), FIRST_ROWS)
        examples = None
        for rounding in Rounding:
            stricter, examples = examples, self._examples(episodes, rounding)
            if stricter and np.array_equal(stricter.tolerances, examples.tolerances):
                continue
            if stricter:
                self._say(f"No tree: {self.reason}. Searching again with more room for rounding")
            closed = Closed(int(_CLOSED_SHARE * self._limits.memory))
            while len(misfits := (yield from self._search(examples, closed))):
                added = pick_episodes(self._traces, misfits, ADDED_ROWS)
                self._say(f"Other rows refute it. Searching again with {len(added)} of them")
                episodes = np.union1d(episodes, added)
                examples = self._examples(episodes, rounding)
            if self._found:
                return

    def _examples(self, episodes: Ints, rounding: Rounding) -> Examples:
        return make_examples(self._traces, self._methods, episodes, rounding)

    def _search(self, examples: Examples, closed: Closed) -> Generator[str, None, Ints]:
        """Yield verified trees; stop early to return other rows that refute a goal, if any do."""
        started, root, nothing = (
            time.process_time(),
            Node.root(self._methods),
            examples.episodes[:0],
        )
        self.partial.consider(root, examples, examples.values)
        counts = self._count(examples)
        if not counts.all():
            self.reason = self._no_interpretation(examples.episodes[counts.argmin()])
            return nothing
        interpretations = Interpretations(examples, counts, self._limits)
        seconds = time.process_time() - started
        self._say(f"{seconds:.3f} cpu seconds to load {len(counts)} examples")
        for tree in goals(
            root,
            examples,
            interpretations,
            limits=self._limits,
            closed=closed,
            partial=self.partial,
            trace=self._trace,
        ):
            misfits = measure_fit(from_expression(tree), self._traces).misfits
            if not len(misfits):
                if tree not in self._found:
                    self._found.add(tree)
                    yield tree
            elif not np.isin(misfits, examples.episodes).any():
                return misfits
            else:
                self._say(f"Rejected: it does not reproduce {self._name(misfits[0])}")
        self.reason = (
            f"every way to join the {count_of(len(self._methods), 'method')} is refuted by some row"
        )
        return nothing

    def _count(self, examples: Examples) -> Ints:
        """Count each example's interpretations, up to the first batch in which one has none."""
        nonzero = np.count_nonzero(examples.values, axis=0)
        if nonzero.max() > MAX_NONZERO:
            name = self._name(examples.episodes[nonzero.argmax()])
            raise TooWideError(
                f"{name} has {nonzero.max()} non-zero values, and the most is {MAX_NONZERO}"
            )
        counts, room = np.empty(0, np.int64), (1 - _CLOSED_SHARE) * self._limits.memory
        for batch in count_interpretations(examples, self._limits):
            counts = np.concatenate([counts, batch])
            if not batch.all():
                break
            if batch.max() > MAX_PER_EXAMPLE:
                name = self._name(examples.episodes[counts.argmax()])
                raise TooWideError(f"{name} alone has {batch.max():,} interpretations")
            if bytes_needed(len(self._methods), counts).sum() > room:
                raise TooWideError("memory")
        return counts

    def _no_interpretation(self, episode: int) -> str:
        total = f"{self._traces.target}, {self._traces.total[episode]:.12g}"
        return (
            f"{self._name(episode)} has no interpretation: none of its values add up to its {total}"
        )

    def _name(self, episode: int) -> str:
        return f"{self._traces.label_kind} {self._traces.labels[episode]}"

    def _say(self, line: str) -> None:
        if self._trace:
            self._trace(line)
