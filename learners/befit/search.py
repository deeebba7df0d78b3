"""BEFIT from traces to a verified tree."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from learners.befit.best_first import Closed, Trace, visit
from learners.befit.examples import Examples, Rounding, make_examples, within_rounding
from learners.befit.interpretations import Interpretations
from learners.befit.limits import DEFAULT_MEMORY_LIMIT, CutShortError, Limits, TooWideError
from learners.befit.nodes import Node
from learners.befit.partial import Partial
from learners.befit.sample import Sample
from taems.arrays import Flags, Ints
from taems.clock import Clock
from taems.errors import TaemsError, count_of
from taems.expression import from_expression
from taems.fit import measure_fit
from taems.traces.data import Traces

_PATIENCE = 8  # steps for each method, after which more rows help more than more steps


@dataclass(frozen=True, kw_only=True)
class BefitResult:
    """How a search ended.

    Attributes
    ----------
    expression
        A tree that reproduces every row, or failing that is within rounding of every row; the best
        partial tree if the search was cut short; None if no tree exists.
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
        expression = next(search.trees(), None) or search.nearest
    except CutShortError:
        expression = search.nearest or search.partial.expression
        return BefitResult(expression=expression, finished=False, steps=limits.steps)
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


class _Search:
    """Searches a sample of the rows, and widens the sample or the tolerance when it has to."""

    def __init__(self, traces: Traces, limits: Limits, trace: Trace | None) -> None:
        if not len(traces) or not traces.methods:
            raise TaemsError(f"{traces.source}: BEFIT needs at least one row and one method")
        self._traces, self._limits, self._trace = traces, limits, trace
        self._found: set[str] = set()
        self.nearest: str | None = None  # the best rejected goal that rounding could account for
        self._fewest_misfits = len(traces) + 1
        self.reason = self._hopeless = ""  # the latter names a row with no interpretation
        with self._refusing_wide_data():
            self._sample = Sample(traces, limits)
        self._root = Node.root(sorted(traces.methods))  # the columns' order must decide no tie
        self.partial = Partial(self._root)

    def trees(self) -> Iterator[str]:
        """Yield the trees that fit under the strictest reading of the values that admits any."""
        examples = None
        for rounding in Rounding:
            stricter, examples = examples, self._examples(rounding)
            if stricter and np.array_equal(stricter.tolerances, examples.tolerances):
                continue
            if stricter:
                self._say("No tree fits. Searching again with more room for rounding")
            closed = Closed(self._limits.for_states)  # more rows never reopen a state
            with self._refusing_wide_data():
                while not (yield from self._search(examples, closed)):
                    examples = self._examples(rounding)
            if self._found:
                return

    def _examples(self, rounding: Rounding) -> Examples:
        return make_examples(self._traces, self._sample.episodes, rounding, self._limits)

    def _search(self, examples: Examples, closed: Closed) -> Generator[str, None, bool]:
        """Yield verified trees. Return True at the end, or False as soon as the sample changes."""
        if not (interpretations := self._interpret(examples)):
            return True
        nodes = visit(self._root, interpretations, closed, self._limits, self._trace)
        for step, node in enumerate(nodes):
            self.partial.consider(node, examples, interpretations.values)
            if len(node.expressions) == 1:
                (tree,) = node.lines()
                matches = examples.matches(interpretations.values[-1])
                misfits = self._misfits(tree, matches)
                if len(misfits) and not np.isin(misfits, self._sample.episodes).any():
                    self._say("Other rows refute it. Searching again with some of them")
                    self._sample.add(misfits)
                    return False
                if len(misfits):
                    if matches.all():
                        self._keep_if_nearest(tree, misfits)
                    self._say(f"Rejected: it does not reproduce {self._sample.name(misfits[0])}")
                elif tree not in self._found:
                    self._found.add(tree)
                    yield tree
            elif step > _PATIENCE * len(examples.values) and self._sample.can_grow:
                self._say("These rows give too little guidance. Searching again with more")
                self._sample.grow()
                return False
        earlier = f"; without room for rounding, {self._hopeless}" if self._hopeless else ""
        methods = count_of(len(examples.values), "method")
        self.reason = f"every tree over its {methods} is refuted by some row{earlier}"
        return True

    def _misfits(self, tree: str, matches: Flags) -> Ints:
        """Verify a goal: on the sample, where a total of 0 refutes no join, then on every row."""
        if not matches.all():
            return self._sample.episodes[~matches]
        return measure_fit(from_expression(tree), self._traces).misfits

    def _keep_if_nearest(self, tree: str, misfits: Ints) -> None:
        """`measure_fit` takes a few near misses for errors, but they prove no tree wrong."""
        model = from_expression(tree)
        if len(misfits) < self._fewest_misfits and within_rounding(model, self._traces):
            self.nearest, self._fewest_misfits = tree, len(misfits)

    def _interpret(self, examples: Examples) -> Interpretations | None:
        """Enumerate the root's interpretations, or note an example that has none."""
        started = time.process_time()
        self.partial.consider(self._root, examples, examples.values)
        counts = self._sample.count(examples)
        if not counts.all():
            episode = self._sample.episodes[counts.argmin()]
            self.reason = self._hopeless = (
                f"{self._sample.name(episode)} has no interpretation: no set of its values adds "
                f"up to its {self._traces.target} of {self._traces.total[episode]:.12g}"
            )
            return None
        interpretations = Interpretations(examples, counts, self._limits)
        self._say(f"{time.process_time() - started:.3f} cpu seconds to load {len(counts)} examples")
        return interpretations

    @contextmanager
    def _refusing_wide_data(self) -> Iterator[None]:
        try:
            yield
        except TooWideError as cause:
            earlier = (
                f"as logged, {self.reason}, and with room for rounding " if self.reason else ""
            )
            raise TaemsError(
                f"{self._traces.source}: too wide for BEFIT: {earlier}{cause}. Use the default "
                "algorithm (--algorithm auto), or name fewer columns with --methods"
            ) from None

    def _say(self, line: str) -> None:
        if self._trace:
            self._trace(line)
