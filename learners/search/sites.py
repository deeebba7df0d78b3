"""Where in a tree a branch is missing, judged from the rows that the tree gets wrong."""

from typing import NamedTuple

import numpy as np

from learners.search.shape import LEFT, PARENT, QAF, RIGHT
from learners.search.tree import Tree, can_matter, narrowed, tamed
from taems.arrays import Flags, Floats, Ints, Singles
from taems.rules import MAX, MIN, SUM

_ROWS = 500  # of the misfits, and as many of all rows
_SHARES = (0.7, 0.3, 0.1, 0.03)  # of the misfits, that one rival might mend
_RATES = np.array([0.5, 1.2], np.float32)  # of a rival's tail, per mean miss


class Site(NamedTuple):
    """A node that a rival would join by a min or a max."""

    node: int
    qaf: int


def rank_sites(tree: Tree, misfits: Ints, tolerance: float, rng: np.random.Generator) -> list[Site]:
    """Return the sites by how well a rival with an exponential tail would explain the misfits."""
    misses = tree.misses()
    wrong = rng.permutation(misfits)[:_ROWS]
    rows, count = np.concatenate([wrong, rng.integers(tree.rows, size=_ROWS)]), len(wrong)
    weights = np.repeat([len(misfits) / tree.rows / count, 1 / _ROWS], [count, _ROWS])
    nodes, values = tree.below(tree.root), tree.values.take(rows, axis=1)
    frames = _frames(tree, nodes, values, tree.grove.frame.take(rows, axis=1))
    (shift, low, high), counts = frames, can_matter(frames, tolerance)
    wanted, misses = -shift[:, :count], misses[wrong]
    floor = np.minimum(values[tree.loose(), :count], 0).sum(axis=0) - tolerance
    reachable = counts[:, :count] & (wanted > floor)
    # A rival matters only beyond the value at which the node starts to count.
    edges = np.minimum(values[nodes], high - shift), -np.maximum(values[nodes], low - shift)
    share = float(rng.choice(_SHARES))
    scores = [
        _evidence(
            sign * misses, sign * wanted, reachable, np.where(counts, edge, -1e6), weights, share
        )
        for sign, edge in zip((1, -1), edges, strict=True)
    ]
    own = np.where(np.array(nodes) >= tree.columns, tree.shape[QAF, nodes], -1)
    above = np.append(-1, tree.shape[QAF, tree.shape[PARENT, nodes[1:]]])
    # A part of a sum mends the same rows as the whole, which is the likelier site.
    prior = np.where(above == SUM, np.where(own == SUM, 0.8, 0.93), 1)
    luck = np.exp(0.03 * rng.gumbel(size=(2, len(nodes))))
    ranks = np.unravel_index(np.argsort(-(prior * luck * scores), axis=None), luck.shape)
    qafs = np.array([MIN, MAX])[ranks[0]].tolist()
    return [Site(nodes[n], qaf) for qaf, n in zip(qafs, ranks[1], strict=True) if above[n] != qaf]


def _frames(tree: Tree, nodes: list[int], values: Singles, top: Singles) -> Singles:
    """Return the frames of all nodes, which come parents first, by part, node and row."""
    frames, shape = {tree.root: top}, tree.shape.tolist()
    for task in (node for node in nodes if node >= tree.columns):
        a, b = shape[LEFT][task], shape[RIGHT][task]
        for child, other in ((a, b), (b, a)):
            frames[child] = narrowed(frames[task], shape[QAF][task], values[other])
    return np.stack([frames[node] for node in nodes], axis=1)


def _evidence(
    misses: Singles, wanted: Singles, reachable: Flags, edge: Singles, weights: Floats, share: float
) -> Floats:
    """Return each node's log-likelihood ratio for a rival that wins by being below `edge`."""
    size, top = tamed(misses), edge.max(axis=1)[:, None]
    anywhere = np.exp(-size / size.mean()) / size.mean() + 1e-9
    mended, ratios = reachable & (misses > 0), []
    for rate in _RATES / size.mean():
        chance = np.exp(rate * (edge - top)) @ weights.astype(np.float32)[:, None] + 1e-20
        density = mended * rate * np.exp(rate * np.minimum(wanted - top, 0)) / chance
        ratios.append(np.log1p(share / (1 - share) * density / anywhere).sum(axis=1))
    evidence: Floats = np.max(ratios, axis=0)
    return evidence
