"""Fitting a network's weights, biases and blurs by a damped Gauss-Newton step."""

from typing import Any, NamedTuple

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.network import LEAST_BLUR, TOP, Network
from learners.search.soft.passes import WIDTH, Pass, Rows, differentiate
from taems.arrays import Floats, Ints, aligned

_ROWS_PER_PARAMETER = 8  # are enough for the curvature; the gradient uses every row
_BLOCKS = 8  # of one piece of parallel work on the curvature
_NO_JACOBIAN = np.zeros((0, 0), np.float32)
_DAMPINGS = (1e-3, 2e-2, 0.4, 8.0)


class _Slope(NamedTuple):
    error: float  # mean squared
    gradient: Floats
    diagonal: Floats


def fit(network: Network, rows: Rows, budget: Budget) -> tuple[Network, float]:
    """Return the network after one step, and its mean squared error."""
    slope = _slope(network, rows, np.arange(network.columns + 1 + 2 * network.choices), budget)
    free = _free_parameters(network, slope.gradient)
    curvature, diagonal = _curvature(network, rows, free, budget), slope.diagonal[free]
    unseen = np.maximum(0, diagonal - 2 * curvature.diagonal())  # acts on the other rows only
    for damping in _DAMPINGS:
        ridge, step = damping * diagonal + unseen + 4 * slope.error + 1e-9, 0 * slope.gradient
        step[free] = np.linalg.solve(curvature + np.diag(ridge), slope.gradient[free])
        trial = _stepped(network, step)
        if (error := error_of(trial, rows, budget)) < slope.error:
            return trial, error
    return network, slope.error


def error_of(network: Network, rows: Rows, budget: Budget) -> float:
    """Return the mean squared error."""
    return _slope(network, rows, np.zeros(0, np.int64), budget).error


def _slope(network: Network, rows: Rows, parameters: Ints, budget: Budget) -> _Slope:
    def add_up(part: range) -> tuple[float, Floats]:
        state, sums = Pass.of(network, rows), np.zeros((2, len(parameters)))
        return differentiate(state, rows, np.array(part), parameters, sums, _NO_JACOBIAN), sums

    error, sums = budget.add_up(add_up, rows.parts)
    return _Slope(error / rows.size, *sums)


def _curvature(network: Network, rows: Rows, parameters: Ints, budget: Budget) -> Floats:
    enough = min(len(rows.target), _ROWS_PER_PARAMETER * len(parameters) // WIDTH + 2)

    def add_up(start: int) -> list[Any]:
        blocks, sums = (
            np.arange(start, min(start + _BLOCKS, enough)),
            np.zeros((2, len(parameters))),
        )
        jacobian = aligned((len(parameters), len(blocks) * WIDTH))
        differentiate(Pass.of(network, rows), rows, blocks, parameters, sums, jacobian)
        return [jacobian @ jacobian.T]

    (products,) = budget.add_up(add_up, range(0, enough, _BLOCKS))
    curvature: Floats = products * np.float64(max(1, rows.size / (enough * WIDTH)))
    return curvature


def _free_parameters(network: Network, gradient: Floats) -> Ints:
    """Return those that are not pressed against a bound."""
    weight, offsets = network.weight[: network.columns], np.ones(1 + network.choices, np.bool_)
    may_rise = np.concatenate([weight < 1, offsets, offsets[1:]])
    may_fall = np.concatenate([weight > 0, offsets, network.blur > LEAST_BLUR])
    return np.flatnonzero(np.where(gradient > 0, may_rise, may_fall))


def _stepped(network: Network, step: Floats) -> Network:
    columns = network.columns
    moved, (offsets, blurs) = network.copy(), step[columns + 1 :].reshape(2, -1)
    moved.weight[:columns] = np.minimum(np.maximum(network.weight[:columns] + step[:columns], 0), 1)
    moved.bias[TOP] += step[columns]
    moved.bias[1::2] += offsets
    moved.bias[2::2] -= offsets
    moved.blur = np.maximum(network.blur + blurs, np.maximum(network.blur / 10, LEAST_BLUR))
    return moved
