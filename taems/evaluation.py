"""The quality that a model gives to logged episodes."""

from collections.abc import Sequence

import numpy as np

from taems.arrays import Flags, Floats, Ints
from taems.errors import TaemsError
from taems.kernels import kernel
from taems.model import Model
from taems.qafs import TIMED_QAFS
from taems.rules import NEVER, Tree, accumulate, compile_tree
from taems.traces.data import Traces

_NO_TIMES = np.empty((0, 0))


def evaluate(model: Model, traces: Traces) -> Floats:
    """Return each episode's overall quality, from the logged qualities of its methods.

    The result is NaN where a method that the structure uses has an unusable value. Relations and
    deadlines play no part: they have already acted on the logged qualities.
    """
    total: Floats = evaluate_nodes(model, traces, model.roots).sum(axis=0)
    return total


def evaluate_nodes(model: Model, traces: Traces, nodes: Sequence[str]) -> Floats:
    """Return the final quality of each of these nodes (rows) in each episode (columns)."""
    needed = model.below(*nodes)
    methods = [name for name in needed if name in model.methods]
    tasks = needed[len(methods) :]
    if traces.layout == "events":  # a method that never ran leaves no trace in an event log
        logged = set(traces.methods)
        methods = [name for name in methods if name in logged]
    start = finish = _NO_TIMES
    if timed := next((name for name in tasks if model.tasks[name].qaf in TIMED_QAFS), None):
        if traces.start is None or traces.finish is None:
            raise TaemsError(
                f"{traces.source}: task {timed!r} uses {model.tasks[timed].qaf}, "
                "which needs an event log with the columns start and finish"
            )
        start, finish = traces.start, traces.finish

    def numbers(names: Sequence[str]) -> Ints:
        return np.array([model.index[name] for name in names], np.int64)

    tree, result = compile_tree(model), np.empty((len(nodes), len(traces)))
    state = np.repeat([[0.0], [NEVER], [-NEVER]], len(model.nodes), axis=1)
    leaves = np.array([numbers(methods), traces.rows_of(methods)])
    log = traces.quality, traces.ran, start, finish
    _evaluate(tree, leaves, numbers(tasks), numbers(nodes), *log, state, result)
    return result


@kernel()
def _evaluate(
    tree: Tree,
    leaves: Ints,
    tasks: Ints,
    wanted: Ints,
    logged_quality: Floats,
    ran: Flags,
    logged_start: Floats,
    logged_finish: Floats,
    state: Floats,
    result: Floats,
) -> None:
    quality, start, finish = state[0], state[1], state[2]
    for episode in range(result.shape[1]):
        usable = True
        for leaf in range(leaves.shape[1]):
            node, row = leaves[0, leaf], leaves[1, leaf]
            begins = ends = 0.0
            if logged_start.size:
                begins, ends = logged_start[row, episode], logged_finish[row, episode]
            quality[node] = logged_quality[row, episode]
            start[node] = begins if ran[row, episode] else NEVER
            finish[node] = ends if ran[row, episode] else -NEVER
            usable &= not (np.isnan(quality[node]) | np.isnan(start[node]) | np.isnan(finish[node]))
        for task in tasks:
            accumulate(tree, task, quality, start, finish)
        for place in range(len(wanted)):
            result[place, episode] = quality[wanted[place]] if usable else np.nan
