"""Trees one move away that a sweep scores as well as the tree itself."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from learners.neighbours import Neighbour
from learners.search.losses import counting_rule, strict_rule
from learners.search.polishing import bench_for, race
from learners.search.problem import Problem
from learners.search.shape import PARENT, REPLACE, graft, prune, root_of
from learners.search.state import SHIFT, Rule
from learners.search.sweeps import regroup
from learners.search.tree import Tree, outline_of
from taems.arrays import Ints
from taems.expression import from_expression
from taems.fit import Fit
from taems.model import Model
from taems.qafs import QAFS
from taems.rules import MAX, MIN, SUM
from taems.traces.data import Traces

_PER_PIECE = 2
_NOISY_MARGIN = 3.0  # nats: odds of 20 to 1
_REGROUPINGS = 8  # a move that involves two of a task's subtasks shows only when they are paired
_REGROUPED_CELLS = 2_000_000


def tied_neighbours(model: Model, traces: Traces, fit: Fit, *, noisy: bool) -> Iterator[Neighbour]:
    """Yield moves that keep every matching row, or under noise, nearly all the likelihood."""
    rng = np.random.default_rng(0)
    episodes = rng.permutation(np.flatnonzero(fit.usable if noisy else fit.matches))
    if not len(episodes):
        return
    problem = Problem.of(traces, episodes)
    tree = problem.new_tree(problem.outline(model))
    if noisy:
        rule = strict_rule(tree.misses(), problem)._replace(cost=0.0, margin=_NOISY_MARGIN)
    else:  # rows that match only thanks to rounding set the tolerance
        tolerance = max(problem.tolerance, float(np.abs(tree.misses()).max()))
        tree.grove.frame[SHIFT] = -tree.values[tree.root]
        rule = counting_rule(tolerance, 1e3, 0.0)._replace(margin=1e3 * 0.9)
    rule = rule._replace(lead=1e9)
    yield from _swaps(tree, problem)
    tied: set[int] = set()
    for _ in range(1 + min(_REGROUPINGS, _REGROUPED_CELLS // problem.columns.size)):
        for piece in [*reversed(tree.below(tree.root)[1:]), *tree.loose()]:
            if piece not in tied:
                for place in _tied_places(tree, rule, piece):
                    tied.add(piece)
                    yield _moved(tree, problem, piece, *place)
        regroup(tree.grove, rng.permutation(len(tree.values)))
    # Unused columns can hide together where none can alone: as the least or the most they can be.
    if len(loose := tree.loose()) > 1 and tied.isdisjoint(loose):
        for qaf in (MIN, SUM, MAX):
            piece = functools.reduce(functools.partial(tree.join, qaf), loose)
            for place in _tied_places(tree, rule, piece):
                yield _moved(tree, problem, piece, *place)
            tree.restore(tree.outline())


def _tied_places(tree: Tree, rule: Rule, piece: int) -> list[tuple[int, int]]:
    race(tree, rule, np.array([piece]), move=False)
    bench, inside = bench_for(tree), root_of(tree.shape, piece) == tree.root
    live = bench.live.copy()
    live.flat[bench.present[0]] = False
    if inside:  # taking another's place leaves that one out, which is its own tie
        live[np.arange(len(live)) != piece, REPLACE] = False
    places = [(site, qaf) for site, qaf in np.argwhere(live).tolist()]
    places.sort(key=lambda place: (place[1] != REPLACE, -len(tree.above(place[0])) * inside))
    return places[:: max(1, len(places) - 1)][:_PER_PIECE]


def _moved(tree: Tree, problem: Problem, piece: int, site: int, qaf: int) -> Neighbour:
    def text(shape: Ints, node: int) -> str:
        return problem.expression(outline_of(shape, node))

    shape, root = tree.shape.copy(), tree.root
    if shape[PARENT, piece] >= 0:
        root = root_of(shape, prune(shape, piece))
    if site == piece:
        return Neighbour("drop", text(shape, piece), "", "", from_expression(text(shape, root)))
    beside = "" if site == root and qaf != REPLACE else text(shape, site)
    graft(shape, piece, site, qaf)
    model = from_expression(text(shape, root_of(shape, piece)))
    if qaf == REPLACE:
        return Neighbour("replace", text(shape, piece), "", beside, model)
    return Neighbour("join", text(shape, piece), QAFS[qaf], beside, model)


def _swaps(tree: Tree, problem: Problem) -> Iterator[Neighbour]:
    """Exchange two methods of the tree that are equal in every row."""
    outline, used = tree.outline(), [n for n in tree.below(tree.root) if n < tree.columns]
    totals = problem.columns.sum(axis=1).tolist()
    for _, group in itertools.groupby(sorted(used, key=totals.__getitem__), totals.__getitem__):
        for a, b in itertools.pairwise(group):
            if np.array_equal(problem.columns[a], problem.columns[b]):
                other = {a: b, b: a}
                tasks = tuple((q, other.get(x, x), other.get(y, y)) for q, x, y in outline.tasks)
                model = from_expression(problem.expression(outline._replace(tasks=tasks)))
                first, second = (problem.expression(outline_of(tree.shape, n)) for n in (a, b))
                yield Neighbour("replace", first, "", second, model)
