"""From a network to the nearest plain tree, and back."""

from typing import NamedTuple

from learners.search.shape import LEFT, QAF, RIGHT
from learners.search.soft.network import TOP, Network, sides
from learners.search.tree import Tree
from taems.arrays import Singles
from taems.rules import MAX, MIN, SUM

_LEAST_WEIGHT = 0.5  # a term with less does more harm in a plain sum than good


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


def soften(tree: Tree, means: Singles, blur: float) -> Network:
    """Return a network close to the tree, with the unused columns waiting at the top."""
    network, waiting = Network.flat(tree.columns, 0.0), [(tree.root, TOP)]
    while waiting:
        node, slot = waiting.pop()
        qaf, children = tree.shape[QAF, node], tree.shape[[LEFT, RIGHT], node].tolist()
        if node < tree.columns:
            network.slot[node], network.weight[node] = slot, 1.0
            network.bias[slot] += means[node]
        elif qaf == SUM:
            waiting += [(child, slot) for child in children]
        else:
            sign = 1.0 if qaf == MAX else -1.0
            network.bias[slot] += sign * blur / 4
            waiting += zip(
                children, sides(network.add_choice(slot, sign, blur, (0, 0))), strict=True
            )
    network.tidy()
    return network
