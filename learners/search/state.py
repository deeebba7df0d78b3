"""What the kernels of the search work on."""

from typing import NamedTuple

import numpy as np

from taems.arrays import Flags, Floats, Ints, Singles

BLOCK = 1024  # rows scored at a time, so that contexts stay in the cache
OPEN = np.float32(1e15)  # a bound that never binds
SHIFT, LOW, HIGH = range(3)


class Grove(NamedTuple):
    """Trees over some columns, and their values on some rows, which are in random order.

    As a *forest*, every tree explains a part of the target through its link. As a *single tree*,
    `main[0]` has to give the target itself, and the other trees are loose pieces.
    """

    shape: Ints
    values: Singles  # a row per node
    frame: Singles  # the top's context: its value x misses by clip(x + shift, low, high)
    residual: Singles  # of the forest
    links: Floats  # per root of the forest
    main: Ints  # the single tree's root; -1 for a forest


class Rule(NamedTuple):
    """How a sweep scores places. Scores are in nats."""

    cost: float  # of a join in a forest; of a method in a single tree
    margin: float  # how far a place may trail the piece's present one and stay in the race
    scale: float = 1.0  # a single tree's loss is weight * log(1 + (min(miss, cap) / scale)^2)
    cap: float = 1e6
    weight: float = 1.0
    slack: float = 0.0  # a squared miss is first lowered by the square of this
    first_rows: int = 256
    lead: float = 7.0  # how far a place may trail the leader
    heat: float = (
        0.0  # how much luck counts: at 1, places are drawn in proportion to their likelihood
    )
    salt: int = 0  # decides that luck


class Bench(NamedTuple):
    """One thread's scratch space for racing the places of a piece."""

    shape: Ints  # the grove's, without the piece
    slot: Ints  # a node's row in `path`, if it was above the piece; else -1
    above: Ints  # those nodes, upwards
    path: Singles
    visits: Ints  # the nodes on the way to places still in the race, parents first
    depth: Ints  # of each of those; -1 for the others
    stack: Ints
    contexts: Singles
    layers: Ints  # per depth, the rows of `contexts` that hold its shift, low and high
    wanted: Singles
    live: Flags  # per site and QAF; the piece's own row stands for leaving it loose
    sums: Floats
    totals: Floats
    scores: Floats
    present: Ints  # the place that the piece came from
    links: Floats


def new_bench(nodes: int) -> Bench:
    """Return scratch space for groves of so many nodes."""

    def ints(*shape: int) -> Ints:
        return np.zeros(shape, np.int64)

    deepest = nodes // 2 + 4
    return Bench(
        shape=ints(5, nodes),
        slot=ints(nodes),
        above=ints(nodes),
        path=np.empty((deepest, BLOCK), np.float32),
        visits=ints(nodes),
        depth=ints(nodes),
        stack=ints(nodes),
        contexts=np.empty((deepest, BLOCK), np.float32),
        layers=ints(deepest, 3),
        wanted=np.empty((2, BLOCK), np.float32),
        live=np.zeros((nodes, 4), np.bool_),
        sums=np.zeros((nodes, 4, 9)),
        totals=np.zeros((nodes, 2)),
        scores=np.zeros((nodes, 4)),
        present=ints(1),
        links=np.zeros((2, 4)),
    )
