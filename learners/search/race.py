"""Finding a piece's best place: all places start on a few rows, and those that trail drop out."""

from learners.search.scoring import score_places
from learners.search.shape import (
    LEFT,
    PARENT,
    QAF,
    REPLACE,
    RIGHT,
    ROOT,
    SPARE,
    is_task,
    prune,
    root_of,
)
from learners.search.state import Bench, Grove, Rule
from taems.kernels import kernel, spliced

STAY, ANYWHERE = -1, -2  # otherwise a place is 4 * site + qaf
_GROWTH = 4


@kernel(inner=True)
def _lift(grove: Grove, bench: Bench, piece: int) -> tuple[int, int]:
    """Prune the piece on the bench; return its present place, and the root that it leaves."""
    shape = bench.shape
    for node in range(shape.shape[1]):
        bench.slot[node] = bench.above[node] = -1
        for field in range(len(shape)):
            shape[field, node] = grove.shape[field, node]
    if shape[PARENT, piece] == ROOT:
        return 4 * piece + REPLACE, -1
    qaf = shape[QAF, shape[PARENT, piece]]
    node = site = prune(shape, piece)
    for slot in range(shape.shape[1]):
        below, node = node, shape[PARENT, node]
        if node < 0:
            break
        bench.above[slot], bench.slot[node] = node, slot
        if site == below and shape[QAF, node] == qaf:
            site = node
    return 4 * site + qaf, root_of(shape, site)


@kernel(inner=True)
def _enter(bench: Bench, piece: int, host: int, only: int) -> None:
    """Enter each distinct place: in any other tree of a forest, or in the single tree `host`."""
    shape = bench.shape
    for node in range(shape.shape[1]):
        parent = shape[PARENT, node]
        root = root_of(shape, node)
        offered = parent != SPARE and root != piece and (host < 0 or root == host)
        for qaf in range(4):
            # Joining a child by its parent's own QAF is the same as joining the parent.
            distinct = host >= 0 if qaf == REPLACE else parent < 0 or shape[QAF, parent] != qaf
            wanted = only == 4 * node + qaf or (only == ANYWHERE and distinct)
            bench.live[node, qaf] = offered and wanted
    bench.live[piece, REPLACE] = True


@kernel(inner=True)
def _list_visits(bench: Bench) -> int:
    """List the live sites and the nodes above them, parents first."""
    shape, depth, waiting, count = bench.shape, bench.depth, 0, 0
    for node in range(len(depth)):
        depth[node] = -1
    for node in range(len(depth)):
        live = bench.live[node]
        above = node if live[0] | live[1] | live[2] | live[3] else ROOT
        while above >= 0 and depth[above] < 0:
            depth[above] = 0
            if shape[PARENT, above] == ROOT:
                bench.stack[waiting] = above
                waiting += 1
            above = shape[PARENT, above]
    while waiting:
        waiting -= 1
        node = bench.visits[count] = bench.stack[waiting]
        count += 1
        for side in range(LEFT, RIGHT + 1):
            child = shape[side, node]
            if is_task(shape, node) and depth[child] == 0:
                depth[child], bench.stack[waiting] = depth[node] + 1, child
                waiting += 1
    return count


@kernel(inner=True)
def _cull(bench: Bench, visits: int, present: int, rule: Rule) -> tuple[int, int]:
    """Drop the places that trail; return the leader, and how many are left beside `present`."""
    leader, left = present, 0
    bar = best = bench.scores[present // 4, present % 4] + 1e-2
    for node in bench.visits[:visits]:
        for qaf in range(4):
            if bench.live[node, qaf] and bench.scores[node, qaf] > best:
                leader, best = 4 * node + qaf, bench.scores[node, qaf]
    bar = max(bar - rule.margin, best - rule.lead)
    for node in bench.visits[:visits]:
        for qaf in range(4):
            if 4 * node + qaf != present:
                bench.live[node, qaf] &= bench.scores[node, qaf] > bar
                left += bench.live[node, qaf]
    return leader, left


@spliced
def best_place(grove: Grove, rule: Rule, bench: Bench, piece: int, only: int) -> int:
    """Return a better place for a piece, or `STAY`. The grove is only read."""
    main, all_rows = grove.main[0], len(grove.residual)
    if piece == main or grove.shape[PARENT, piece] == SPARE:
        return STAY
    home = root_of(grove.shape, piece)
    present, rest = _lift(grove, bench, piece)
    if main >= 0 and home != main:
        present = 4 * piece + REPLACE
    _enter(bench, piece, rest if home == main else main, only)
    bench.present[0], bench.live[present // 4, present % 4] = present, True
    rows = rule.first_rows
    while True:
        rows = all_rows if 3 * rows > 2 * all_rows else rows
        visits = _list_visits(bench)
        score_places(grove, rule, bench, piece, home, rest, visits, rows)
        leader, left = _cull(bench, visits, present, rule)
        if rows == all_rows or left == 0:
            return STAY if leader == present else leader
        rows *= _GROWTH
