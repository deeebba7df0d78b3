"""Random edits of a structure that is spelt in tokens. The outermost task is never removed."""

from learners.events.spelling import CLOSE, FIRST_OPENING
from taems.arrays import Ints
from taems.kernels import kernel

BRACKETS = 4


@kernel(inner=True)
def below(random: Ints, bound: int) -> int:
    """Return a random whole number from 0 up to `bound`, and advance the generator."""
    random[0] = random[0] * 48271 % (2**31 - 1)
    return int(random[0] * bound >> 31)


@kernel(inner=True)
def _opening(qafs: Ints, random: Ints) -> int:
    return int(FIRST_OPENING - qafs[below(random, len(qafs))])


@kernel(inner=True)
def _end(tokens: Ints, first: int) -> int:
    """Return where the node that starts at `first` ends."""
    depth, place = 0, first
    while depth or place == first:
        depth += int(tokens[place] < CLOSE) - int(tokens[place] == CLOSE)
        place += 1
    return place


@kernel(inner=True)
def _node(tokens: Ints, length: int, random: Ints, first: int) -> int:
    """Return the start of a random node, from `first` on."""
    while True:
        place = first + below(random, length - first)
        if tokens[place] != CLOSE:
            return place


@kernel(inner=True)
def _splice(tokens: Ints, length: int, first: int, end: int, piece: Ints, size: int) -> int:
    """Put `size` tokens of `piece` in the place of a slice, and return the new length."""
    shift = size - (end - first)
    for step in range(length - end):
        place = length - 1 - step if shift > 0 else end + step
        tokens[place + shift] = tokens[place]
    for step in range(size):
        tokens[first + step] = piece[step]
    return length + shift


@kernel(inner=True)
def _enclose(tokens: Ints, length: int, first: int, end: int, opening: int) -> int:
    """Make a task of a slice."""
    for place in range(length - 1, first - 1, -1):
        tokens[place + (2 if place >= end else 1)] = tokens[place]
    tokens[first], tokens[end + 1] = opening, CLOSE
    return length + 2


@kernel(inner=True)
def _graft(tokens: Ints, length: int, piece: Ints, size: int, opening: int, random: Ints) -> int:
    """Put a piece among the subtasks of some task, or into a new task with some node."""
    if length == 2 or below(random, 5) < 2:
        place = 1 + below(random, length - 1)
        return _splice(tokens, length, place, place, piece, size)
    first = _node(tokens, length, random, length * 0)
    end = _end(tokens, first)
    place = end if below(random, 2) else first
    length = _splice(tokens, length, place, place, piece, size)
    return _enclose(tokens, length, first, end + size, opening)


@kernel(inner=True)
def _unused(tokens: Ints, length: int, methods: int, piece: Ints, random: Ints) -> int:
    """Put the unused methods in `piece`, shuffled, and count them. A used one follows them."""
    for method in range(methods):
        piece[method] = 0
    for place in range(length):
        if tokens[place] >= 0:
            piece[tokens[place]] = 1
    count = 0
    for method in range(methods):
        if not piece[method]:
            place = below(random, count + 1)
            piece[count] = piece[place]
            piece[place] = method
            count += 1
    piece[count] = below(random, methods)
    return count


@kernel(inner=True)
def edit(tokens: Ints, length: int, piece: Ints, qafs: Ints, methods: int, random: Ints) -> int:
    """Change the tokens in place, and return their new length. `piece` is scratch space.

    They grow by at most the number of methods, plus `BRACKETS`.
    """
    kind = below(random, 100)
    none = kind * 0  # not a literal, for which numba would compile every helper again
    opening = _opening(qafs, random)
    if kind < 15:  # add a method, or a task of unused ones
        unused, size = _unused(tokens, length, methods, piece, random), none + 1
        if kind < 5 and unused > 1:
            size = unused if kind < 2 else 2 + below(random, min(unused - 1, 3))
            size = _enclose(piece, size, none, size, _opening(qafs, random))
        elif kind == 5:
            piece[0] = piece[unused]
        return _graft(tokens, length, piece, size, opening, random)

    first = _node(tokens, length, random, none + (kind >= 35))
    end = _end(tokens, first)
    if kind < 35:  # change a QAF or a method
        _unused(tokens, length, methods, piece, random)
        tokens[first] = opening if tokens[first] < CLOSE else piece[0]
        return length
    if kind < 39 and tokens[first] < CLOSE:  # dissolve a task
        length = _splice(tokens, length, end - 1, end, piece, none)
        return _splice(tokens, length, first, first + 1, piece, none)
    if 39 <= kind < 47:  # make a task of neighbours
        while tokens[end] != CLOSE:
            end = _end(tokens, end)
            if below(random, 2):
                break
        return _enclose(tokens, length, first, end, opening)

    size = end - first
    for step in range(size):
        piece[step] = tokens[first + step]
    if kind < 39 or kind >= 99:  # remove a node
        return _splice(tokens, length, first, end, piece, none)
    if kind < 60:
        return _swap(tokens, length, first, end, piece, random)
    length = _splice(tokens, length, first, end, piece, none)
    return _graft(tokens, length, piece, size, opening, random)


@kernel(inner=True)
def _swap(tokens: Ints, length: int, first: int, end: int, piece: Ints, random: Ints) -> int:
    """Exchange a node with a later one."""
    other = end + below(random, length - end)
    if tokens[other] == CLOSE:
        return length
    other_end, size = _end(tokens, other), 0
    for start, stop in ((other, other_end), (end, other), (first, end)):
        for place in range(start, stop):
            piece[size] = tokens[place]
            size += 1
    return _splice(tokens, length, first, other_end, piece, size)
