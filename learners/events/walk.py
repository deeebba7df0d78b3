"""The kernel of the search over general structures: a random walk that prefers cheap ones.

The walk keeps every node's quality, start and finish in every row. A proposal is compiled into
the few tasks that the current structure lacks, and is dropped as soon as it has fallen behind.
"""

import math
from typing import NamedTuple

import numpy as np

from learners.events.edits import BRACKETS, below, edit
from learners.events.spelling import CLOSE, FIRST_OPENING
from taems.arrays import Floats, Ints
from taems.kernels import kernel
from taems.rules import SUM, Tree, accumulate

USE_PRICE, SECOND_USE_PRICE, TASK_PRICE = 2.0, 9.0, 0.5
_MISS = 2.0  # the cost of a row that is not reproduced, however near
_FIRST_LOOK = 8
_ENOUGH_MISSES = 16


class Rows(NamedTuple):
    """The episodes. `quality`, `start` and `finish` have a column for every node of a `Board`."""

    quality: Floats
    start: Floats
    finish: Floats
    total: Floats
    tolerance: Floats
    order: Ints  # the rows that count, in the order in which a proposal meets them


class Board(NamedTuple):
    """The current structure, the best one, a proposal, and space to work in.

    The tasks of `tree` are those of the current structure, and after them those of the proposal.
    """

    tree: Tree
    tokens: Ints  # rows: current, best, proposal, scratch
    lengths: Ints  # of the first two
    stack: Ints
    uses: Ints  # per method
    loss: Floats  # per row, under the current structure
    qafs: Ints  # to draw from
    prices: Floats  # per QAF
    random: Ints


@kernel(inner=True)
def _task_number(tree: Tree, qaf: int, stack: Ints, first: int, end: int, nodes: int) -> int:
    """Return the number of the task over a part of the stack; `nodes` if it had to be added."""
    for task in range(tree.methods, nodes):
        offset = tree.first_child[task] - first
        if tree.qaf[task] == qaf and tree.first_child[task + 1] - offset == end:
            same = True
            for place in range(first, end):
                same &= tree.children[place + offset] == stack[place]
            if same:
                return task
    offset = tree.first_child[nodes] - first
    for place in range(first, end):
        tree.children[place + offset] = stack[place]
    tree.qaf[nodes], tree.first_child[nodes + 1] = qaf, end + offset
    return nodes


@kernel(inner=True)
def _compile(board: Board, tokens: Ints, length: int, nodes: int) -> tuple[int, int, float]:
    """Add the tasks that are new; return the root (-1 for none), the node count and the price."""
    stack, height, price = board.stack, 0, 0.0
    for method in range(len(board.uses)):
        board.uses[method] = 0
    for place in range(length):
        token = tokens[place]
        if token != CLOSE:
            stack[height] = token
            height += 1
            if token >= 0:
                price += SECOND_USE_PRICE if board.uses[token] else USE_PRICE
                board.uses[token] = 1
            continue
        first = height
        while stack[first - 1] >= 0:
            first -= 1
        qaf, node = FIRST_OPENING - stack[first - 1], stack[first]
        if height - first > 1:
            node = _task_number(board.tree, qaf, stack, first, height, nodes)
            nodes += node == nodes
            price += board.prices[qaf]
        stack[first - 1] = node
        height = first if height > first else first - 1
    return (stack[0] if height else -1), nodes, price


@kernel(inner=True)
def _spell(board: Board, root: int, tokens: Ints) -> int:
    """Write a compiled structure out, without empty tasks, and with nested plain ones merged."""
    tree, stack = board.tree, board.stack
    stack[0], height, length = root, 1, 0
    while height:
        height -= 1
        node = stack[height]
        merged = node < CLOSE
        node = FIRST_OPENING - node if merged else node
        if node < tree.methods:
            tokens[length] = node
            length += 1
            continue
        qaf = tree.qaf[node]
        if not merged:
            tokens[length], stack[height] = FIRST_OPENING - qaf, CLOSE
            length, height = length + 1, height + 1
        for place in range(tree.first_child[node + 1] - 1, tree.first_child[node] - 1, -1):
            child = tree.children[place]
            merge = child >= tree.methods and qaf <= SUM and tree.qaf[child] == qaf
            stack[height] = FIRST_OPENING - child if merge else child
            height += 1
    if length == 1:
        tokens[0], tokens[1], tokens[2] = FIRST_OPENING - SUM, root, CLOSE
        return 3
    return length


@kernel(inner=True)
def _extra_loss(
    board: Board, rows: Rows, first: int, nodes: int, root: int, scale: float, limit: float
) -> float:
    """Return how much more a structure loses than the current one, or infinity if beyond `limit`.

    With an infinite limit, it becomes the current one.
    """
    count, extra, squares, misses, look = len(rows.order), 0.0, 0.0, 0, _FIRST_LOOK
    for seen in range(count):
        row = rows.order[seen]
        quality, start, finish = rows.quality[row], rows.start[row], rows.finish[row]
        for task in range(first, nodes):
            accumulate(board.tree, task, quality, start, finish)
        error, loss = abs(quality[root] - rows.total[row]), 0.0
        if error > rows.tolerance[row]:
            loss = _MISS + math.sqrt(error * scale)
        change, misses = loss - board.loss[row], misses + (board.loss[row] > 0)
        extra, squares = extra + change, squares + change * change
        if limit == np.inf:
            board.loss[row] = loss
        elif seen == look:
            # An added part may mend only a few misses, so it must be shown enough of them.
            bar = limit if misses >= _ENOUGH_MISSES else max(limit, 0.0)
            if extra - 1.7 * math.sqrt(squares) > bar * seen / count:
                return np.inf
            look += look // 2
    return extra


@kernel()
def walk(board: Board, rows: Rows, steps: int, heat: float, scale: float) -> float:
    """Make so many proposals from the current structure, and return the cost of the best met.

    A structure costs the price of its parts and, for each row that it misses, a fixed amount
    and the square root of the error times `scale`.
    """
    current, best, proposal = board.tokens[0], board.tokens[1], board.tokens[2]
    methods, least, changed = board.tree.methods, np.inf, True
    length, root, nodes, price, loss = board.lengths[0], -1, methods, 0.0, 0.0
    for step in range(steps + 1):
        if changed:
            root, nodes, price = _compile(board, current, length, methods)
            length = _spell(board, root, current)
            root, nodes, price = _compile(board, current, length, methods)
            _extra_loss(board, rows, methods, nodes, root, scale, np.inf)
            loss, changed = 0.0, False
            for row in rows.order:
                loss += board.loss[row]
            board.lengths[0] = length
            if loss + price < least:
                least, board.lengths[1] = loss + price, length
                for place in range(length):
                    best[place] = current[place]
        if step == steps:
            break
        for place in range(length):
            proposal[place] = current[place]
        size = edit(proposal, length, board.tokens[3], board.qafs, methods, board.random)
        new_root, new_nodes, new_price = _compile(board, proposal, size, nodes)
        luck = -heat * math.log((1 + below(board.random, 1 << 30)) / (1 << 30))
        limit = luck + price - new_price
        too_long = size + methods + BRACKETS > len(current)
        if new_root < 0 or new_root == root or too_long or limit <= -loss:
            continue
        if _extra_loss(board, rows, nodes, new_nodes, new_root, scale, limit) < limit:
            length, changed = size, True
            for place in range(size):
                current[place] = proposal[place]
    return least
