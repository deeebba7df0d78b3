"""One tree over the columns of a problem, with its values kept up to date."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learners.search.shape import (
    LEFT,
    PARENT,
    QAF,
    RIGHT,
    ROOT,
    SIZE,
    SPARE,
    recompute_all,
    unjoined,
)
from learners.search.state import HIGH, LOW, OPEN, SHIFT, Grove
from taems.arrays import Flags, Ints, Singles
from taems.rules import MAX, SUM

_WILD = np.float32(8)  # spreads of the target


class Outline(NamedTuple):
    """A tree without its values: its tasks as (QAF, left, right), children first.

    Among k columns, task i is node k + i. The root is a column if there are no tasks.
    """

    tasks: tuple[tuple[int, int, int], ...]
    root: int

    def task_count(self, columns: int) -> int:
        """Return how many tasks remain once each is merged into a parent with its own QAF."""
        below = ((qaf, child - columns) for qaf, *children in self.tasks for child in children)
        return len(self.tasks) - sum(
            task >= 0 and self.tasks[task][0] == qaf for qaf, task in below
        )


def _below(shape: Ints, top: int) -> list[int]:
    nodes, (left, right) = [top], shape[LEFT : RIGHT + 1].tolist()
    for node in nodes:
        if 2 * node >= len(left):
            nodes += left[node], right[node]
    return nodes


def outline_of(shape: Ints, top: int) -> Outline:
    columns = shape.shape[1] // 2
    tasks = [node for node in reversed(_below(shape, top)) if node >= columns]
    number = {task: columns + place for place, task in enumerate(tasks)}
    fields = shape[[QAF, LEFT, RIGHT]][:, tasks].T.tolist()
    joins = tuple((qaf, number.get(a, a), number.get(b, b)) for qaf, a, b in fields)
    return Outline(joins, number.get(top, top))


def open_frame(target: Singles) -> Singles:
    """Return the frame in which a tree has to give the target itself."""
    return np.array([-target, np.full_like(target, -OPEN), np.full_like(target, OPEN)])


def misses_in(frame: Singles, values: Singles) -> Singles:
    """Return by how much these values miss in a frame."""
    misses: Singles = np.maximum(frame[LOW], np.minimum(frame[HIGH], values + frame[SHIFT]))
    return misses


def tamed(misses: Singles) -> Singles:
    """Return the sizes of the misses, with a cap so that a few wild totals set no scale."""
    sizes: Singles = np.minimum(np.abs(misses), _WILD)
    return sizes


def can_matter(frame: Singles, tolerance: float) -> Flags:
    """Return the rows on which a node's value can make the tree exact, and can spoil that."""
    low, high = frame[LOW], frame[HIGH]
    rows: Flags = (low < tolerance) & (high > -tolerance) & (low < high)
    return rows


def narrowed(frame: Singles, qaf: int, other: Singles) -> Singles:
    """Return the frame of a node, from that of its parent, which joins it to `other`."""
    inner = frame.copy()
    if qaf == SUM:
        inner[SHIFT] += other
    else:
        inner[LOW if qaf == MAX else HIGH] = misses_in(frame, other)
    return inner


class Tree:
    """A grove as the Python side of the search handles it."""

    def __init__(self, columns: Singles, frame: Singles, sizes: Ints) -> None:
        self.columns, self.sizes = len(columns), sizes
        values = np.empty((2 * len(columns), frame.shape[1]), np.float32)
        values[: self.columns] = columns
        links, main = np.zeros((len(values), 4)), np.zeros(1, np.int64)
        self.grove = Grove(unjoined(sizes), values, frame, -frame[SHIFT], links, main)
        self.shape, self.values = self.grove.shape, values

    @property
    def rows(self) -> int:
        return len(self.grove.residual)

    @property
    def root(self) -> int:
        return int(self.grove.main[0])

    @root.setter
    def root(self, node: int) -> None:
        self.grove.main[0] = node

    @property
    def size(self) -> int:
        """How many methods the tree uses."""
        return int(self.shape[SIZE, self.root])

    def misses(self) -> Singles:
        return misses_in(self.grove.frame, self.values[self.root])

    def is_exact(self, tolerance: float) -> bool:
        return bool(np.abs(self.misses()).max() <= tolerance)

    def misfit_share(self, tolerance: float) -> float:
        return float((np.abs(self.misses()) > tolerance).mean())

    def roughness(self) -> float:
        """Return the mean root of the misses, which both exact rows and near misses lower."""
        return float(np.sqrt(tamed(self.misses())).mean())

    def on_rows(self, rows: Ints) -> "Tree":
        """Return a copy with only these rows."""
        columns, frame = self.values[: self.columns], self.grove.frame
        copy = Tree(columns.take(rows, axis=1), frame.take(rows, axis=1), self.sizes)
        copy.shape[:], copy.root = self.shape, self.root
        self.values[self.columns :].take(rows, axis=1, out=copy.values[self.columns :], mode="clip")
        return copy

    def below(self, top: int) -> list[int]:
        """Return a node and all that are under it, parents first."""
        return _below(self.shape, top)

    def above(self, node: int) -> list[int]:
        """Return the tasks above a node, upwards."""
        tasks = []
        while (node := int(self.shape[PARENT, node])) >= 0:
            tasks.append(node)
        return tasks

    def frame_of(self, node: int) -> Singles:
        """Return the frame that the rest of the tree makes for a node."""
        frame, path = self.grove.frame, [node, *self.above(node)][::-1]
        for task, child in itertools.pairwise(path):
            other = self.values[self.shape[LEFT, task] + self.shape[RIGHT, task] - child]
            frame = narrowed(frame, self.shape[QAF, task], other)
        return frame

    def loose(self) -> list[int]:
        """Return the tops of the pieces that are not in the tree."""
        return [n for n in np.flatnonzero(self.shape[PARENT] == ROOT).tolist() if n != self.root]

    def clear(self) -> None:
        self.shape[:] = unjoined(self.sizes)

    def dissolve(self, tasks: Sequence[int]) -> None:
        """Remove tasks; their remaining children become loose."""
        for task in tasks:
            self.shape[PARENT, self.shape[LEFT : RIGHT + 1, task]] = ROOT
        self.shape[PARENT, list(tasks)] = SPARE

    def join(self, qaf: int, left: int, right: int) -> int:
        """Put a new task over two loose pieces."""
        shape = self.shape
        task = self.columns + int((shape[PARENT, self.columns :] == SPARE).argmax())
        shape[:, task] = ROOT, left, right, qaf, shape[SIZE, left] + shape[SIZE, right]
        shape[PARENT, left] = shape[PARENT, right] = task
        self.recompute([task])
        return task

    def recompute(self, tasks: Sequence[int]) -> None:
        recompute_all(self.shape, self.values, np.array(tasks, np.int64))

    def build(self, outline: Outline, pieces: Sequence[int]) -> int:
        """Join loose pieces as an outline joins its columns; return the top."""
        nodes = list(pieces)
        for qaf, left, right in outline.tasks:
            nodes.append(self.join(qaf, nodes[left], nodes[right]))
        return nodes[outline.root]

    def replace(self, top: int, tasks: Sequence[int], outline: Outline, pieces: list[int]) -> None:
        """Remove a node's topmost tasks, and put an outline over these pieces in its place."""
        shape, path, size = self.shape, self.above(top), self.shape[SIZE, top]
        side = LEFT if path and shape[LEFT, path[0]] == top else RIGHT
        shape[PARENT, top] = ROOT
        self.dissolve(tasks)
        top = self.build(outline, pieces)
        if path:
            shape[side, path[0]], shape[PARENT, top] = top, path[0]
            shape[SIZE, path] += shape[SIZE, top] - size
            self.recompute(path)
        else:
            self.root = top

    def outline(self) -> Outline:
        return outline_of(self.shape, self.root)

    def restore(self, outline: Outline) -> None:
        self.clear()
        self.root = self.build(outline, range(self.columns))

    def bring_forward(self, rows: Ints, places: Ints) -> None:
        """Swap some rows into other places, none of which may be among the rows."""
        for array in (self.values, self.grove.frame):
            array[:, rows], array[:, places] = array[:, places], array[:, rows]
