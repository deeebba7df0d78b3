"""Scoring every place that a pruned piece could take, on the first rows of a grove.

For one row, all that is above a node acts on the node's value x as `clip(x + shift, low, high)`,
because min, max and sum with constants compose to that form. One pass down a tree gives each node
this *context*, and with it a place is scored without evaluating the tree again.
"""

import numpy as np

from learners.search.links import (
    MOMENTS,
    add_link,
    add_moments,
    add_totals,
    clear,
    regress,
    with_row,
)
from learners.search.shape import (
    LEFT,
    PARENT,
    QAF,
    REPLACE,
    RIGHT,
    SIZE,
    join_rows,
    sibling,
)
from learners.search.state import BLOCK, HIGH, LOW, OPEN, SHIFT, Bench, Grove, Rule
from taems.arrays import ZERO, Floats, Singles, single
from taems.kernels import kernel, spliced
from taems.rules import MAX, MIN, SUM, combine

_ONE = single(1)
_BITS_OF_ONE = int(np.float32(1).view(np.int32))
NATS_PER_BIT_STEP = float(np.log(2) / 2**23)

Context = tuple[Singles, Singles, Singles]


@kernel(inline=True)
def _clip(value: float, low: float, high: float) -> float:
    return combine(MAX, low, combine(MIN, high, value))


@kernel(inline=True)
def _top(qaf: int, site: Singles, piece: Singles, context: Context, row: int) -> float:
    """Return the root's value on a row, with the piece joined to the site."""
    joined = piece[row] if qaf == REPLACE else combine(qaf, site[row], piece[row])
    return _clip(joined + context[SHIFT][row], context[LOW][row], context[HIGH][row])


@kernel(inner=True, fastmath=True)
def _add_place_moments(
    qaf: int, site: Singles, piece: Singles, context: Context, wanted: Singles, moments: Floats
) -> None:
    centre, sums = single(moments[0]), (ZERO, ZERO, ZERO, ZERO, ZERO, ZERO)
    for row in range(len(site)):
        sums = with_row(sums, _top(qaf, site, piece, context, row) - centre, wanted[row])
    for place in range(len(sums)):
        moments[1 + place] += sums[place]


@kernel(inner=True, fastmath=True)
def _place_loss(qaf: int, site: Singles, piece: Singles, context: Context, rule: Rule) -> float:
    """Return the rule's loss. A float's bits are a straight-line logarithm, and cost nothing."""
    sharpness, ceiling = single(rule.scale**-2), single(rule.cap**2)
    slack, total = single(rule.slack**2), ZERO
    for row in range(len(site)):
        miss = _top(qaf, site, piece, context, row)
        excess = _clip(miss * miss - slack, ZERO, ceiling)
        bits = np.float32(_ONE + sharpness * excess).view(np.int32)
        total += single(np.int32(bits - _BITS_OF_ONE))
    return total * NATS_PER_BIT_STEP * rule.weight


@spliced
def _block(grove: Grove, bench: Bench, node: int, start: int, stop: int) -> Singles:
    """Return a node's values on a block of rows, with the piece pruned."""
    if bench.slot[node] >= 0:
        return bench.path[bench.slot[node], : stop - start]
    return grove.values[node, start:stop]


@kernel(inner=True)
def _compute_path(grove: Grove, bench: Bench, start: int, stop: int) -> None:
    for task in bench.above:
        if task < 0:
            break
        left = _block(grove, bench, bench.shape[LEFT, task], start, stop)
        right = _block(grove, bench, bench.shape[RIGHT, task], start, stop)
        join_rows(bench.shape[QAF, task], left, right, bench.path[bench.slot[task], : stop - start])


@kernel(inner=True)
def _copy(source: Singles, result: Singles) -> None:
    for row in range(len(source)):
        result[row] = source[row]


@spliced
def _context(bench: Bench, depth: int) -> Context:
    layers, contexts = bench.layers, bench.contexts
    return (
        contexts[layers[depth, SHIFT]],
        contexts[layers[depth, LOW]],
        contexts[layers[depth, HIGH]],
    )


@kernel(inner=True)
def _descend(bench: Bench, depth: int, qaf: int, other: Singles) -> None:
    """Derive a node's context from its parent's; its sibling changes one of the three parts."""
    shift, low, high = _context(bench, depth - 1)
    for part in range(3):
        bench.layers[depth, part] = bench.layers[depth - 1, part]
    bench.layers[depth, SHIFT if qaf == SUM else LOW if qaf == MAX else HIGH] = depth + 2
    changed = bench.contexts[depth + 2, : len(other)]
    if qaf == SUM:
        join_rows(qaf, shift, other, changed)
    else:
        for row in range(len(other)):
            changed[row] = _clip(other[row] + shift[row], low[row], high[row])


@kernel(inner=True)
def _free_home(grove: Grove, bench: Bench, home: int, start: int, stop: int) -> None:
    """Set what the forest leaves unexplained without the tree that the piece came from."""
    wanted = bench.wanted[0, : stop - start]
    _copy(grove.residual[start:stop], wanted)
    add_link(grove.links[home], 1.0, grove.values[home, start:stop], wanted)


@kernel(inner=True)
def _fit_rest(grove: Grove, bench: Bench, home: int, rest: int, rows: int) -> None:
    """Fit the link that the piece's tree would have without it."""
    sums = bench.sums[home, REPLACE]
    clear(sums)
    sums[0] = grove.links[home, 0]
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        _compute_path(grove, bench, start, stop)
        _free_home(grove, bench, home, start, stop)
        wanted = bench.wanted[0, : stop - start]
        values = _block(grove, bench, rest, start, stop)
        if start == 0:
            sums[0] = values[0]
        add_moments(values, wanted, sums)
        add_totals(wanted, sums[MOMENTS:])
    regress(sums, sums[MOMENTS:], rows, bench.links[0])


@kernel(inner=True)
def _aim(
    grove: Grove, bench: Bench, root: int, alone: bool, rest: int, start: int, stop: int
) -> None:
    """Set the part of the target that a tree of the forest would have to explain."""
    wanted = bench.wanted[1, : stop - start]
    _copy(bench.wanted[0, : stop - start], wanted)
    if root != rest and rest >= 0:
        add_link(bench.links[0], -1.0, _block(grove, bench, rest, start, stop), wanted)
    if root != rest and not alone:
        add_link(grove.links[root], 1.0, grove.values[root, start:stop], wanted)
    if start == 0:
        clear(bench.totals[root])
    add_totals(wanted, bench.totals[root])


@kernel(inner=True)
def score_places(
    grove: Grove, rule: Rule, bench: Bench, piece: int, home: int, rest: int, visits: int, rows: int
) -> None:
    """Score the live places. `home` was the piece's root, and `rest` is that root now, or -1."""
    shape, forest = bench.shape, grove.main[0] < 0
    if forest and rest >= 0:
        _fit_rest(grove, bench, home, rest, rows)
    for part in range(3):
        bench.layers[0, part] = part
    for row in range(min(rows, BLOCK)):
        bench.contexts[SHIFT, row] = 0
        bench.contexts[LOW, row], bench.contexts[HIGH, row] = -OPEN, OPEN
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        _compute_path(grove, bench, start, stop)
        if forest:
            _free_home(grove, bench, home, start, stop)
        else:
            for part in range(3):
                _copy(grove.frame[part, start:stop], bench.contexts[part])
        for node in bench.visits[:visits]:
            depth, site = bench.depth[node], _block(grove, bench, node, start, stop)
            if depth:
                other = _block(grove, bench, sibling(shape, node), start, stop)
                _descend(bench, depth, shape[QAF, shape[PARENT, node]], other)
            elif forest:
                _aim(grove, bench, node, node == piece, rest, start, stop)
            context, joining = _context(bench, depth), grove.values[piece, start:stop]
            if node == piece and not forest:
                main = rest if home == grove.main[0] else grove.main[0]
                joining = _block(grove, bench, main, start, stop)
            for qaf in range(4):
                if not bench.live[node, qaf]:
                    continue
                sums = bench.sums[node, qaf]
                if start == 0:
                    clear(sums)
                    sums[0] = _top(qaf, site, joining, context, 0)
                if forest:
                    _add_place_moments(qaf, site, joining, context, bench.wanted[1], sums)
                else:
                    sums[1] += _place_loss(qaf, site, joining, context, rule)
    _total_scores(rule, bench, forest, piece, visits, rows, rows / len(grove.residual))


@kernel(inner=True)
def _total_scores(
    rule: Rule, bench: Bench, forest: bool, piece: int, visits: int, rows: int, share: float
) -> None:
    root = 0
    for node in bench.visits[:visits]:
        root = root if bench.depth[node] else node
        for qaf in range(4):
            if not bench.live[node, qaf]:
                continue
            if forest:
                error = regress(bench.sums[node, qaf], bench.totals[root], rows, bench.links[1])
                loss, paid = rows / 2 * np.log(error), int(node != piece)
            else:
                lost = bench.shape[SIZE, node] if qaf == REPLACE else 0
                loss, paid = bench.sums[node, qaf, 1], bench.shape[SIZE, piece] - lost
            luck = _gumbel(rule.salt, piece, 4 * node + qaf) if rule.heat else 0.0
            bench.scores[node, qaf] = rule.heat * luck - loss - share * rule.cost * paid


@kernel(inner=True)
def _gumbel(salt: int, piece: int, place: int) -> float:
    """Return a random number that is the same in every stage of a race."""
    bits = np.uint64(salt + (piece << 20) + place)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(29)
    return float(-np.log(-np.log((float(bits >> np.uint64(12)) + 0.5) / 2.0**52)))
