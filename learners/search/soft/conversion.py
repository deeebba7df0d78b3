"""From a network to a plain tree, and back.

`harden` gives a tree of the columns themselves, and drops the faint ones. `sketch` loses little:
each column that mostly counts is a piece of its own, and the bias and faint columns of a slot make
one more piece, which stands for what is not yet known there.
"""

import functools
from typing import NamedTuple

import numpy as np

from learners.search.shape import LEFT, QAF, RIGHT
from learners.search.soft.network import TOP, Network, sides
from learners.search.tree import Tree, open_frame
from taems.arrays import Flags, Floats, Ints, Singles
from taems.rules import MAX, MIN, SUM

_LEAST_WEIGHT = 0.5  # a term with less does more harm in a plain sum than good
_STRONG = 0.6
_NEGLIGIBLE = 1e-3  # a mean square
_BLUR_OFFSET = 0.25  # about how far a blurred max is below the sharp one, in blurs


class Pieces(NamedTuple):
    """The leaves of a tree: each is a constant plus some centred columns with their weights."""

    owner: Ints  # per column; -1 for none
    weight: Floats  # per column
    constant: Floats  # per piece

    @classmethod
    def of_columns(cls, means: Singles) -> "Pieces":
        return cls(np.arange(len(means)), np.ones(len(means)), means.astype(np.float64))


class _Part(NamedTuple):
    node: int
    energy: float
    level: float  # the typical weight of its columns


def harden(network: Network, tree: Tree, variance: Singles) -> None:
    """Rebuild the tree in the network's image. Faint terms stay loose."""
    tree.clear()
    members, weight = network.members(), network.weight[: network.columns]
    energy = weight**2 * variance + 1e-18
    parts: list[_Part | None] = [*map(_Part, range(len(weight)), energy.tolist(), weight.tolist())]

    def join(qaf: int, a: _Part | None, b: _Part | None) -> _Part | None:
        if not (a and b):
            return a or b
        both = a.energy + b.energy
        level = (a.level * a.energy + b.level * b.energy) / both
        return _Part(tree.join(qaf, a.node, b.node), both, level)

    def add_up(slot: int) -> _Part | None:
        total = None
        for part in sorted(filter(None, (parts[t] for t in members[slot])), key=lambda p: -p.level):
            if total is None or part.level > _LEAST_WEIGHT:
                total = join(SUM, total, part)
        return total

    for choice, sign in enumerate(network.sign):
        parts.append(join(MAX if sign > 0 else MIN, *map(add_up, sides(choice))))
    top = add_up(TOP)
    assert top is not None
    tree.root = top.node


def sketch(
    network: Network, means: Singles, variance: Singles, columns: Singles, target: Singles
) -> tuple[Tree, Pieces]:
    """Return a tree that is the network without its blur, over these centred columns."""
    count, slots = network.columns, len(network.bias)
    weight, home = network.weight[:count], network.slot[:count]
    strong = weight > _STRONG
    faint = np.bincount(home, ~strong * weight * variance, slots).astype(np.float64)
    rest = _constants(network, strong, faint, means)
    filled = np.bincount(network.slot, np.append(strong, np.ones(network.choices)), slots) > 0
    needed = ~filled | (rest**2 + faint > _NEGLIGIBLE)
    remainders = np.where(needed, strong.sum() + np.cumsum(needed) - 1, -1)
    owner = np.where(strong, np.cumsum(strong) - 1, remainders[home])
    pieces = Pieces(owner, weight, np.concatenate([means[strong], rest[needed]]))
    values = np.repeat(pieces.constant.astype(np.float32)[:, None], len(target), axis=1)
    for column in np.flatnonzero(owner >= 0):
        values[owner[column]] += np.float32(weight[column]) * columns[column]
    tree = Tree(values, open_frame(target), np.ones(len(values), np.int64))
    parts: list[list[int]] = [[piece] * (piece >= 0) for piece in remainders.tolist()]
    for column in np.flatnonzero(strong):
        parts[home[column]].append(int(owner[column]))

    def add_up(slot: int) -> int:
        return functools.reduce(functools.partial(tree.join, SUM), parts[slot])

    for choice, sign in enumerate(network.sign):
        joined = tree.join(MAX if sign > 0 else MIN, *map(add_up, sides(choice)))
        parts[network.slot[count + choice]].append(joined)
    tree.root = add_up(TOP)
    return tree, pieces


def _constants(network: Network, strong: Flags, faint: Floats, means: Singles) -> Floats:
    """Return what each slot adds to its strong columns, with none left where all is known."""
    home, slots = network.slot[: network.columns], len(network.bias)
    rest: Floats = network.bias - np.bincount(home, strong * means, slots)
    known = np.bincount(home, strong, slots) > 0
    for choice, slot in enumerate(network.slot[network.columns :].tolist()):
        pair = list(sides(choice))
        if known[pair].any():  # a constant on both sides can as well stand above them
            common = rest[min(pair, key=lambda side: (not known[side], faint[side], rest[side]))]
            rest[pair] -= common
            rest[slot], known[slot] = rest[slot] + common, True
        rest[slot] -= network.sign[choice] * network.blur[choice] * _BLUR_OFFSET
    return rest


def soften(tree: Tree, pieces: Pieces) -> Network:
    """Return a network close to the tree, with the unused columns waiting at the top."""
    network, waiting = Network.flat(len(pieces.owner), 0.0), [(tree.root, TOP)]
    blur = 0.01 + 0.4 * min(1.0, float(tree.misses().std()))
    while waiting:
        node, slot = waiting.pop()
        qaf, children = tree.shape[QAF, node], tree.shape[[LEFT, RIGHT], node].tolist()
        if node < tree.columns:
            own = np.flatnonzero(pieces.owner == node)
            network.slot[own], network.weight[own] = slot, pieces.weight[own]
            network.bias[slot] += pieces.constant[node]
        elif qaf == SUM:
            waiting += [(child, slot) for child in children]
        else:
            sign = 1.0 if qaf == MAX else -1.0
            network.bias[slot] += sign * blur * _BLUR_OFFSET
            choice = network.add_choice(slot, sign, blur, (0, 0))
            waiting += zip(children, sides(choice), strict=True)
    network.tidy()
    return network
