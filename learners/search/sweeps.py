"""Moving pieces to their best places."""

from learners.search.links import absorb, add_link
from learners.search.race import STAY, best_place
from learners.search.shape import (
    LEFT,
    PARENT,
    QAF,
    RIGHT,
    ROOT,
    SIZE,
    graft,
    prune,
    recompute,
    recompute_above,
    root_of,
    sibling,
)
from learners.search.state import Bench, Grove, Rule
from taems.arrays import Floats, Ints
from taems.kernels import kernel


@kernel(inner=True)
def _move(grove: Grove, piece: int, site: int, qaf: int, sums: Floats) -> None:
    shape, values, links = grove.shape, grove.values, grove.links
    forest, home = grove.main[0] < 0, root_of(shape, piece)
    if forest:
        add_link(links[home], 1.0, values[home], grove.residual)
    rest = -1
    if piece != home:
        other = prune(shape, piece)
        recompute_above(shape, values, other)
        rest = root_of(shape, other)
    host = root_of(shape, site)
    if forest and host != rest:
        if rest >= 0:
            absorb(values[rest], grove.residual, links[rest], sums)
        if host != piece:
            add_link(links[host], 1.0, values[host], grove.residual)
    if site != piece:
        graft(shape, piece, site, qaf)
        recompute_above(shape, values, piece)
    host = root_of(shape, piece)
    if forest:
        absorb(values[host], grove.residual, links[host], sums)
    elif site != piece:
        grove.main[0] = host
    elif home == grove.main[0]:
        grove.main[0] = rest


@kernel()
def visit(grove: Grove, rule: Rule, bench: Bench, pieces: Ints, places: Ints, move: bool) -> None:
    """Race each piece, for the place given or for any; write the winners back into `places`."""
    for turn in range(len(pieces)):
        place = places[turn] = best_place(grove, rule, bench, pieces[turn], places[turn])
        if move and place != STAY:
            _move(grove, pieces[turn], place // 4, place % 4, bench.sums[0, 0])


@kernel()
def refit(grove: Grove, sums: Floats) -> float:
    """Fit each link of a forest again, in turn, and return the squared error."""
    error = 0.0
    for root in range(len(grove.links)):
        if grove.shape[PARENT, root] == ROOT:
            add_link(grove.links[root], 1.0, grove.values[root], grove.residual)
            error = absorb(grove.values[root], grove.residual, grove.links[root], sums)
    return error


@kernel()
def regroup(grove: Grove, nodes: Ints) -> None:
    """Swap each node with its uncle where one QAF joins them, so that other pieces can move."""
    shape = grove.shape
    for node in nodes:
        parent = shape[PARENT, node]
        above = shape[PARENT, parent] if parent >= 0 else ROOT
        if above < 0 or shape[QAF, above] != shape[QAF, parent]:
            continue
        brother, uncle = sibling(shape, node), sibling(shape, parent)
        shape[LEFT, parent], shape[RIGHT, parent] = brother, uncle
        shape[LEFT, above], shape[RIGHT, above] = parent, node
        shape[PARENT, uncle], shape[PARENT, node] = parent, above
        shape[SIZE, parent] = shape[SIZE, brother] + shape[SIZE, uncle]
        recompute(shape, grove.values, parent)
