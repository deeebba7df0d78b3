"""Fitting a network's weights, biases and blurs by damped Gauss-Newton steps."""

from typing import NamedTuple

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.network import LEAST_BLUR, TOP, Network
from learners.search.soft.passes import BLOCK, Rows, blocks, parameters
from taems.arrays import Floats

_ROWS_PER_PARAMETER = 8  # are enough for the curvature; the gradient uses every row


class _Slope(NamedTuple):
    """Over the column weights, the top's bias, each choice's offset, and each choice's blur."""

    error: float
    gradient: Floats
    diagonal: Floats
    curvature: Floats | None


def fit(network: Network, rows: Rows, budget: Budget, steps: int) -> tuple[Network, float]:
    """Return the network after some steps, and its mean squared error."""
    slope, damping = _slope(network, rows, budget, curvature=True), 1e-3
    curvature = slope.curvature
    assert curvature is not None
    for _ in range(steps + 2):
        trial = _stepped(network, _step(network, slope, curvature, damping))
        reached = _slope(trial, rows, budget, curvature=False)
        if reached.error < slope.error:
            network, slope, damping, steps = trial, reached, damping / 4, steps - 1
        else:
            damping *= 20
        if not steps:
            break
    return network, slope.error


def _slope(network: Network, rows: Rows, budget: Budget, *, curvature: bool) -> _Slope:
    values, columns, choices = parameters(network), network.columns, network.choices
    size, count = columns + 1 + 2 * choices, len(rows.target)
    enough = min(count, (_ROWS_PER_PARAMETER * size // BLOCK + 1) * BLOCK) if curvature else 0

    def add_up(part: int) -> list[Floats]:
        error, gradient, diagonal = np.zeros(1), np.zeros(size), np.zeros(size)
        products = np.zeros((size, size) if part < enough else (), np.float32)
        for number, block in enumerate(blocks(values, rows, part)):
            jacobian = np.empty((size, len(block.residual)), np.float32)
            np.multiply(
                block.gates[values.slot[:columns]], block.terms[:columns], jacobian[:columns]
            )
            jacobian[columns] = block.gates[TOP]
            np.subtract(
                block.gates[1::2], block.gates[2::2], jacobian[columns + 1 : size - choices]
            )
            jacobian[size - choices :] = block.by_blur
            error += block.residual @ block.residual
            gradient += jacobian @ block.residual
            diagonal += np.vecdot(jacobian, jacobian)
            if part + number * BLOCK < enough:
                products += jacobian @ jacobian.T
        return [error, gradient, diagonal, products]

    error, gradient, diagonal, products = map(
        sum, zip(*budget.map(add_up, rows.parts), strict=True)
    )
    scaled = products.astype(np.float64) * (count / enough) if curvature else None
    return _Slope(float(error[0]) / count, gradient, diagonal, scaled)


def _step(network: Network, slope: _Slope, curvature: Floats, damping: float) -> Floats:
    columns, size = network.columns, len(slope.gradient)
    weight, rising = network.weight[:columns], slope.gradient > 0
    held = np.zeros(size, np.bool_)
    held[:columns] = np.where(rising[:columns], weight >= 1, weight <= 0)
    held[size - network.choices :] = (network.blur <= LEAST_BLUR) & ~rising[
        size - network.choices :
    ]
    free = np.flatnonzero(~held)
    unseen = np.maximum(0, slope.diagonal - 2 * curvature.diagonal())  # acts on the other rows only
    system = curvature[free][:, free]
    system.flat[:: len(free) + 1] += (damping * slope.diagonal + unseen + 4 * slope.error + 1e-9)[
        free
    ]
    step = np.zeros(size)
    step[free] = np.linalg.solve(system, slope.gradient[free])
    return step


def _stepped(network: Network, step: Floats) -> Network:
    moved, columns = network.copy(), network.columns
    offsets, blurs = step[columns + 1 :].reshape(2, -1)
    moved.weight[:columns] = np.clip(network.weight[:columns] + step[:columns], 0, 1)
    moved.bias[TOP] += step[columns]
    moved.bias[1::2] += offsets
    moved.bias[2::2] -= offsets
    moved.blur = np.maximum(network.blur + blurs, np.maximum(network.blur / 10, LEAST_BLUR))
    return moved
