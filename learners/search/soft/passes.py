"""A network's values and derivatives, a block of rows at a time."""

from typing import NamedTuple

import numpy as np

from learners.search.soft.network import TOP, Network
from taems.arrays import ZERO, Floats, Ints, Singles, aligned, single
from taems.kernels import kernel, spliced

WIDTH = 256  # the rows of a block, so that a large network's values stay in the cache
_PART = 16  # the blocks of one piece of parallel work
_FIRST = 4  # blocks
_HALF = single(0.5)


class Rows(NamedTuple):
    """What a network is fitted to, block by block. The columns are centred."""

    columns: Singles
    target: Singles
    trust: Singles  # multiplies a row's residual; 0 for the rows that fill up the last block
    size: int

    @classmethod
    def of(cls, columns: Singles, target: Singles) -> "Rows":
        order = np.arange(-(-len(target) // WIDTH) * WIDTH).reshape(-1, WIDTH)
        blocks = aligned((len(order), len(columns), WIDTH))
        for block, rows in zip(blocks, order, strict=True):
            columns.take(rows, axis=1, mode="wrap", out=block)
        trust = (order < len(target)).astype(np.float32)
        return cls(blocks, target.take(order, mode="wrap"), trust, len(target))

    def first(self) -> "Rows":
        """Return the first blocks as one, enough for a profile."""
        columns, target, trust = (
            np.concatenate(array[:_FIRST], axis=-1)[None]
            for array in (self.columns, self.target, self.trust)
        )
        return Rows(columns, target, trust, min(self.size, _FIRST * WIDTH))

    @property
    def parts(self) -> list[range]:
        blocks = range(len(self.target))
        return [blocks[start : start + _PART] for start in blocks[::_PART]]


class Pass(NamedTuple):
    """A network in single precision, and room for its values on one block."""

    slot: Ints
    weight: Singles
    bias: Singles
    sign: Singles
    blur: Singles
    slots: Singles
    gates: Singles  # per slot: the top's derivative by it, times the row's trust
    choices: Singles
    by_blur: Singles  # like a gate, per choice
    residual: Singles  # times the row's trust
    spare: Singles

    @classmethod
    def of(cls, network: Network, rows: Rows) -> "Pass":
        slots, choices = len(network.bias), network.choices
        room = aligned((2 * (slots + choices + 1), rows.target.shape[1]))
        return cls(
            network.slot,
            network.weight.astype(np.float32),
            network.bias.astype(np.float32),
            network.sign.astype(np.float32),
            network.blur.astype(np.float32),
            room[:slots],
            room[slots : 2 * slots],
            room[2 * slots : 2 * slots + choices],
            room[2 * slots + choices : -2],
            room[-2],
            room[-1],
        )


@spliced
def term_values(state: Pass, rows: Rows, block: int, term: int) -> Singles:
    columns = rows.columns.shape[1]
    values: Singles = rows.columns[block, term] if term < columns else state.choices[term - columns]
    return values


def residuals(network: Network, rows: Rows) -> Singles:
    """Return what the network leaves of the target, block by block."""
    state, result = Pass.of(network, rows), rows.target.copy()
    for block, left in enumerate(result):
        propagate(state, rows, block)
        left -= state.slots[TOP]
    return result


@kernel(inline=True, fastmath=True)
def choose(a: float, b: float, sign: float, blur: float) -> float:
    value: float = _HALF * (a + b + sign * (np.sqrt((a - b) * (a - b) + blur * blur) - blur))
    return value


@kernel(inline=True, fastmath=True)
def dot(a: Singles, b: Singles) -> float:
    total = ZERO
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@kernel(fastmath=True)
def propagate(state: Pass, rows: Rows, block: int) -> None:
    """Compute a block's values from the bottom up, and then its gates from the top down."""
    _, columns, width = rows.columns.shape
    for slot in range(len(state.bias)):
        total, bias = state.slots[slot], state.bias[slot]
        for row in range(width):
            total[row] = bias
    for term in range(columns):
        value, weight = rows.columns[block, term], state.weight[term]
        total = state.slots[state.slot[term]]
        for row in range(width if weight else 0):
            total[row] += weight * value[row]
    for choice in range(len(state.sign)):
        a, b = state.slots[1 + 2 * choice], state.slots[2 + 2 * choice]
        value, total = state.choices[choice], state.slots[state.slot[columns + choice]]
        sign, blur = state.sign[choice], state.blur[choice]
        for row in range(width):
            value[row] = choose(a[row], b[row], sign, blur)
        for row in range(width):
            total[row] += value[row]
    target, trust = rows.target[block], rows.trust[block]
    top, gate = state.slots[TOP], state.gates[TOP]
    for row in range(width):
        gate[row] = trust[row]
        state.residual[row] = (target[row] - top[row]) * trust[row]
    for choice in range(len(state.sign) - 1, -1, -1):
        _pass_back(state, choice, state.gates[state.slot[columns + choice]])


@kernel(inline=True, fastmath=True)
def _pass_back(state: Pass, choice: int, gate: Singles) -> None:
    a, b = state.slots[1 + 2 * choice], state.slots[2 + 2 * choice]
    to_a, to_b = state.gates[1 + 2 * choice], state.gates[2 + 2 * choice]
    sign, blur, by_blur = _HALF * state.sign[choice], state.blur[choice], state.by_blur[choice]
    for row in range(len(gate)):
        gap, above = a[row] - b[row], gate[row]
        steepness = sign * above / np.sqrt(gap * gap + blur * blur)
        to_a[row] = _HALF * above + steepness * gap
        to_b[row] = _HALF * above - steepness * gap
        by_blur[row] = steepness * blur - sign * above


@kernel(fastmath=True)
def differentiate(
    state: Pass, rows: Rows, blocks: Ints, parameters: Ints, sums: Floats, jacobian: Singles
) -> float:
    """Add up each parameter's gradient and squared derivative, and return the squared error.

    The parameters are the column weights, the top's bias, each choice's offset, and each choice's
    blur. The derivatives are kept if `jacobian` has room for them.
    """
    _, columns, width = rows.columns.shape
    choices, error = len(state.sign), 0.0
    for block in blocks:
        propagate(state, rows, block)
        error += dot(state.residual, state.residual)
        start = (block - blocks[0]) * width
        for place in range(len(parameters)):
            parameter, offset = parameters[place], parameters[place] - columns
            slope = jacobian[place, start : start + width] if len(jacobian) else state.spare
            if parameter < columns:
                gate, column = state.gates[state.slot[parameter]], rows.columns[block, parameter]
                for row in range(width):
                    slope[row] = gate[row] * column[row]
            elif 0 < offset <= choices:
                to_a, to_b = state.gates[2 * offset - 1], state.gates[2 * offset]
                for row in range(width):
                    slope[row] = to_a[row] - to_b[row]
            else:
                source = state.by_blur[offset - choices - 1] if offset else state.gates[TOP]
                for row in range(width):
                    slope[row] = source[row]
            along = square = ZERO
            for row in range(width):
                along += slope[row] * state.residual[row]
                square += slope[row] * slope[row]
            sums[0, place] += along
            sums[1, place] += square
    return error
