"""A network's values and derivatives, a block of rows at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learners.search.soft.network import TOP, Network
from taems.arrays import Ints, Singles
from taems.kernels import kernel

BLOCK = 512
PART = 8 * BLOCK  # the rows of one piece of parallel work
_HALF = np.float32(0.5)


class Rows(NamedTuple):
    """What a network is fitted to. The columns are centred."""

    columns: Singles
    target: Singles
    reach: float = 1e6  # a row that misses by more than this counts for less

    @property
    def parts(self) -> range:
        return range(0, len(self.target), PART)


class Parameters(NamedTuple):
    slot: Ints
    weight: Singles
    bias: Singles
    sign: Singles
    blur: Singles


class Block(NamedTuple):
    """Arrays with a column per row of the table."""

    terms: Singles
    slots: Singles
    gates: Singles  # per slot: the top's derivative by it, times the row's trust
    by_blur: Singles  # likewise per choice
    trust: Singles
    residual: Singles  # times the row's trust


def parameters(network: Network) -> Parameters:
    arrays = (network.weight, network.bias, network.sign, network.blur)
    return Parameters(network.slot, *(array.astype(np.float32) for array in arrays))


def blocks(values: Parameters, rows: Rows, part: int) -> Iterator[Block]:
    """Yield the blocks of one part. Each reuses the arrays of the one before."""
    stop, block = min(part + PART, len(rows.target)), None
    heights = (len(values.slot), len(values.bias), len(values.bias), len(values.sign))
    for start in range(part, stop, BLOCK):
        width = min(BLOCK, stop - start)
        if block is None or width < BLOCK:
            shapes = [*((height, width) for height in heights), (width,), (width,)]
            block = Block(*(np.empty(shape, np.float32) for shape in shapes))
        _propagate(values, rows, start, block)
        yield block


@kernel(inline=True, fastmath=True)
def _choose(a: float, b: float, sign: float, blur: float) -> float:
    value: float = _HALF * (a + b + sign * (np.sqrt((a - b) * (a - b) + blur * blur) - blur))
    return value


@kernel(fastmath=True)
def _propagate(values: Parameters, rows: Rows, start: int, block: Block) -> None:
    columns, width = len(rows.columns), len(block.trust)
    for slot in range(len(values.bias)):
        total, bias = block.slots[slot], values.bias[slot]
        for row in range(width):
            total[row] = bias
    for term in range(len(values.slot)):
        value, total, weight = (
            block.terms[term],
            block.slots[values.slot[term]],
            values.weight[term],
        )
        if term < columns:
            column = rows.columns[term, start:]
            for row in range(width):
                value[row] = column[row]
        else:
            choice = term - columns
            a, b = block.slots[1 + 2 * choice], block.slots[2 + 2 * choice]
            sign, blur = values.sign[choice], values.blur[choice]
            for row in range(width):
                value[row] = _choose(a[row], b[row], sign, blur)
        for row in range(width):
            total[row] += weight * value[row]
    target, top, gate = rows.target[start:], block.slots[TOP], block.gates[TOP]
    sharpness, one = np.float32(1 / rows.reach**2), np.float32(1)
    for row in range(width):
        miss = target[row] - top[row]
        gate[row] = block.trust[row] = one / np.sqrt(one + sharpness * miss * miss)
        block.residual[row] = miss * gate[row]
    for choice in range(len(values.sign) - 1, -1, -1):
        _pass_back(values, block, choice, block.gates[values.slot[columns + choice]])


@kernel(inner=True, fastmath=True)
def _pass_back(values: Parameters, block: Block, choice: int, gate: Singles) -> None:
    a, b = block.slots[1 + 2 * choice], block.slots[2 + 2 * choice]
    to_a, to_b = block.gates[1 + 2 * choice], block.gates[2 + 2 * choice]
    sign, blur, by_blur = _HALF * values.sign[choice], values.blur[choice], block.by_blur[choice]
    for row in range(len(gate)):
        gap = a[row] - b[row]
        steepness = sign * gate[row] / np.sqrt(gap * gap + blur * blur)
        to_a[row] = _HALF * gate[row] + steepness * gap
        to_b[row] = gate[row] - to_a[row]
        by_blur[row] = steepness * blur - sign * gate[row]


@kernel(fastmath=True)
def residuals_without(values: Parameters, block: Block, means: Singles, result: Singles) -> None:
    """Set each term's row of `result` to the residual that is left if the term is held constant."""
    columns = len(values.slot) - len(values.sign)
    for term in range(len(values.slot)):
        change, value = result[term], block.terms[term]
        weight, mean, slot = values.weight[term], means[term], values.slot[term]
        for row in range(len(change)):
            change[row] = weight * (mean - value[row])
        while slot != TOP:
            choice = (slot - 1) // 2
            own, other = block.slots[slot], block.slots[slot + 1 if slot % 2 else slot - 1]
            sign, blur, was = (
                values.sign[choice],
                values.blur[choice],
                block.terms[columns + choice],
            )
            for row in range(len(change)):
                change[row] = _choose(own[row] + change[row], other[row], sign, blur) - was[row]
            slot = values.slot[columns + choice]
        for row in range(len(change)):
            change[row] = block.residual[row] - block.trust[row] * change[row]
