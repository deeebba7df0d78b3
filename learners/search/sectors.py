"""Rebuilding sectors: a suspect part of the tree is a small problem of the same kind.

Its columns are the subtrees hanging from it, and its rows are those on which it can matter.
"""

from typing import NamedTuple

import numpy as np

from learners.search.budget import Budget
from learners.search.losses import loss
from learners.search.lots import by_lot
from learners.search.polishing import polish, regrow
from learners.search.relaxing import relax
from learners.search.shape import LEFT, PARENT, QAF, RIGHT, SIZE, root_of
from learners.search.state import HIGH, LOW, SHIFT, Rule
from learners.search.tree import Outline, Tree, can_matter, misses_in, open_frame
from taems.arrays import Floats, Ints, Singles
from taems.rules import SUM

_BLAME_ROWS = 20_000
_MOST_LOOSE = 3
_LARGE = 100  # columns; from here on, several sectors are rebuilt from one state


class Sector(NamedTuple):
    tasks: list[int]  # its top first
    pieces: list[int]


class Rebuilt(NamedTuple):
    sector: Sector
    outline: Outline


def rebuild_sectors(
    tree: Tree,
    rule: Rule,
    tolerance: float,
    budget: Budget,
    rng: np.random.Generator,
    *,
    count: int,
    soft: bool,
) -> None:
    """Try so many sectors: small ones by a forest, or larger ones by a soft network."""
    together = 1 if tree.columns < _LARGE else 4
    roughness, scores = tree.roughness(), suspicion(tree, rule)

    def attempt(seed: int) -> Rebuilt | None:
        own = np.random.default_rng(seed) if together > 1 else rng
        width = int(own.integers(16, 32) if soft else own.integers(7, 16))
        sector = choose_sector(tree, scores, width, own)
        return rebuild(tree, sector, tolerance, soft, budget.alone(), own)

    for _ in range(-(-count // together)):
        changed: set[int] = set()
        for rebuilt in filter(
            None, budget.map(attempt, rng.integers(1 << 60, size=together).tolist())
        ):
            nodes = {*rebuilt.sector.tasks, *rebuilt.sector.pieces}
            if _is_intact(tree, rebuilt.sector, changed) and adopt(tree, rebuilt, rule):
                changed |= nodes
        if changed and tree.is_exact(tolerance):
            return
        if changed and tree.roughness() < 0.9 * roughness:
            roughness, scores = tree.roughness(), suspicion(tree, rule)


def _is_intact(tree: Tree, sector: Sector, changed: set[int]) -> bool:
    """Say whether a sector has survived the adoption of others that were rebuilt beside it."""
    if not changed:
        return True
    if not sector.tasks or not changed.isdisjoint([*sector.tasks, *sector.pieces]):
        return False
    return root_of(tree.shape, sector.tasks[0]) == tree.root


def suspicion(tree: Tree, rule: Rule) -> Floats:
    """Return for each min and max how much the loss depends on which side it selects."""
    values = tree.values[:, :_BLAME_ROWS]
    cost = np.log1p((tree.misses()[:_BLAME_ROWS] / np.float32(rule.scale)) ** 2)
    scores, variance = np.zeros(len(values)), float(cost.var()) + 1e-9
    waiting = [(tree.root, np.arange(len(cost)))]
    while waiting:
        task, rows = waiting.pop()
        if task < tree.columns or not len(rows):
            continue
        left, right, qaf = tree.shape[LEFT : QAF + 1, task].tolist()
        if qaf == SUM:
            waiting += (left, rows), (right, rows)
            continue
        to_left = values[left].take(rows) == values[task].take(rows)
        sides = rows[to_left], rows[~to_left]
        waiting += zip((left, right), sides, strict=True)
        if (a := len(sides[0])) and (b := len(sides[1])):
            gap = cost.take(sides[0]).sum() / a - cost.take(sides[1]).sum() / b
            scores[task] = gap**2 * a * b / (a + b) / variance
    return scores


def choose_sector(tree: Tree, scores: Floats, width: int, rng: np.random.Generator) -> Sector:
    """Open a suspect task, some of those above it, and then more below until it is wide enough."""
    shape, nodes = tree.shape.tolist(), tree.below(tree.root)
    tasks = [node for node in nodes if node >= tree.columns]
    if not tasks:
        return Sector([], nodes)
    blame = (np.sqrt(scores) + 0.3).tolist()
    worst = list(blame)
    for task in reversed(tasks):
        worst[task] = max(blame[task], worst[shape[LEFT][task]], worst[shape[RIGHT][task]])
    opened = [_draw(tasks, [blame[task] ** 2 for task in tasks], rng)]
    for task in tree.above(opened[0]):
        same = shape[QAF][task] == shape[QAF][opened[0]]
        small = shape[SIZE][opened[0]] < width / 2
        if len(opened) >= width - 2 or not (same or small or rng.random() < 0.65):
            break
        opened.insert(0, task)
    pieces = [c for t in opened for c in (shape[LEFT][t], shape[RIGHT][t]) if c not in opened]
    while len(pieces) < width and (closed := [p for p in pieces if p >= tree.columns]):
        same_qaf = [shape[QAF][p] == shape[QAF][shape[PARENT][p]] for p in closed]
        weights = [worst[p] * (3 if same else 1) for p, same in zip(closed, same_qaf, strict=True)]
        opened.append(task := _draw(closed, weights, rng))
        pieces.remove(task)
        pieces += shape[LEFT][task], shape[RIGHT][task]
    return Sector(opened, pieces)


def _draw(options: list[int], weights: list[float], rng: np.random.Generator) -> int:
    return options[int(by_lot(weights, rng)[0])]


def rebuild(
    tree: Tree,
    sector: Sector,
    tolerance: float,
    soft: bool,
    budget: Budget,
    rng: np.random.Generator,
) -> Rebuilt | None:
    """Solve a sector afresh, only reading the tree. Return None if the new one is clearly worse."""
    top = sector.tasks[0] if sector.tasks else tree.root
    frame = tree.frame_of(top)
    misses = misses_in(frame, tree.values[top])
    telling, bounding = _choose_rows(frame, misses, tolerance, 200 + 40 * len(sector.pieces), rng)
    if len(telling) < 4:
        return None
    pieces = sector.pieces + _likely_loose(tree, telling, misses[telling], rng)
    rows, sizes = np.concatenate([telling, bounding]), tree.shape[SIZE, pieces]
    columns = np.array([tree.values[piece].take(rows) for piece in pieces])
    target = -frame[SHIFT].take(telling)
    seedling = Tree(columns[:, : len(telling)], open_frame(target), sizes)
    if soft:
        relax(seedling, budget, rng, afresh=True)
    else:
        regrow(seedling, budget, rng)
    order = rng.permutation(len(rows))
    small = Tree(columns.take(order, axis=1), frame.take(rows[order], axis=1), sizes)
    small.restore(seedling.outline())
    polish(small, tolerance, budget, rng)
    if np.sqrt(np.abs(small.misses())).sum() > 1.1 * np.sqrt(np.abs(misses[rows])).sum():
        return None
    return Rebuilt(Sector(sector.tasks, pieces), small.outline())


def _choose_rows(
    frame: Singles, misses: Singles, tolerance: float, count: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return rows that say what the sector's value must be, and rows that only bound it."""
    low, high = frame[LOW], frame[HIGH]
    wrong = np.abs(misses) > tolerance
    telling = ((low < -tolerance) & (high > tolerance)) | ((low < misses) & (misses < high))
    telling |= can_matter(frame, tolerance) & wrong

    def some(rows: Ints, most: int) -> Ints:
        return rows if len(rows) <= most else rows[rng.choice(len(rows), most, replace=False)]

    failing, passing = np.flatnonzero(telling & wrong), np.flatnonzero(telling & ~wrong)
    share = max(len(failing) / max(1, len(failing) + len(passing)), rng.choice([0.1, 0.35]))
    failing = some(failing, int(count * share))
    chosen = rng.permutation(np.concatenate([failing, some(passing, count - len(failing))]))
    return chosen, some(np.flatnonzero(~telling & (low < high)), count // 2)


def _likely_loose(tree: Tree, rows: Ints, misses: Singles, rng: np.random.Generator) -> list[int]:
    """Return the loose pieces that the misses depend on most."""
    if len(loose := tree.loose()) <= 1:
        return loose
    values = np.array([tree.values[piece].take(rows) for piece in loose])
    values -= values.mean(axis=1)[:, None]
    pull = np.sign(misses) * np.sqrt(np.abs(misses))
    scores = np.abs(values @ pull) / (values.std(axis=1) * np.linalg.norm(pull) + 1e-9)
    scores += rng.gumbel(size=len(loose))
    return [loose[place] for place in np.argsort(-scores)[:_MOST_LOOSE] if scores[place] > 2]


def adopt(tree: Tree, rebuilt: Rebuilt, rule: Rule) -> bool:
    """Put a rebuilt sector in place if it is no worse on all rows."""
    (tasks, pieces), shape = rebuilt.sector, tree.shape
    top = tasks[0] if tasks else tree.root
    frame, trial = (
        tree.frame_of(top),
        Tree(tree.values[pieces], tree.grove.frame, shape[SIZE, pieces]),
    )
    trial.restore(rebuilt.outline)
    before = loss(misses_in(frame, tree.values[top]), shape[SIZE, top], rule)
    if loss(misses_in(frame, trial.values[trial.root]), trial.size, rule) > before + 0.5:
        return False
    tree.replace(top, tasks, rebuilt.outline, pieces)
    return True
