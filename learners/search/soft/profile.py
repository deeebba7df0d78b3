"""The moments of a network's terms that a few rows show well enough."""

from typing import NamedTuple

import numpy as np

from learners.search.soft.network import Network
from learners.search.soft.passes import Pass, Rows, dot, propagate, term_values
from taems.arrays import ZERO, Floats, Ints, Singles, single
from taems.kernels import kernel

_TINY = single(1e-9)


class Profile(NamedTuple):
    """*Local* moments weigh each row by the term's squared gate there."""

    mean: Floats
    variance: Floats
    local_mean: Floats
    local_variance: Floats
    level: Floats  # per term: the typical weight of its columns
    energy: Floats  # per term: the variance that its columns bring
    line: Floats  # per choice: the best straight stand-in, as two slopes and a constant
    bend: Floats  # per choice: the mean squared error of that
    gap: Floats  # per choice: the spread of the difference between its sides
    centred: Singles  # per term and row
    gates: Singles  # per slot and row


def profile(network: Network, first: Rows) -> Profile:
    """Profile a network on one wide block."""
    state, terms, choices = Pass.of(network, first), len(network.slot), network.choices
    centred = np.empty((terms, len(state.residual)), np.float32)
    shapes: list[int | tuple[int, int]] = [*[terms] * 6, (choices, 3), choices, choices]
    found = Profile._make([*(np.zeros(shape) for shape in shapes), centred, state.gates])
    propagate(state, first, 0)
    _measure(state, first, found)
    _find_levels(network.slot, network.weight, found)
    return found


@kernel(fastmath=True)
def _measure(state: Pass, rows: Rows, found: Profile) -> None:
    columns, width, share = rows.columns.shape[1], len(state.spare), state.spare
    for term in range(len(state.slot)):
        value, centred = term_values(state, rows, 0, term), found.centred[term]
        gate, total, mean = state.gates[state.slot[term]], ZERO, ZERO
        for row in range(width):
            share[row] = gate[row] * gate[row] + _TINY
            total += share[row]
            mean += value[row]
        mean = single(mean / width) if term >= columns else ZERO
        for row in range(width):
            share[row] /= total
            centred[row] = value[row] - mean
        found.mean[term], found.variance[term] = mean, dot(centred, centred) / width + _TINY
        found.local_mean[term] = dot(share, value)
        found.local_variance[term] = _covariance(value, value, share) + _TINY
        if term >= columns:
            choice = term - columns
            a, b = state.slots[1 + 2 * choice], state.slots[2 + 2 * choice]
            aa, ab, bb = (
                _covariance(a, a, share),
                _covariance(a, b, share),
                _covariance(b, b, share),
            )
            av, bv = _covariance(a, value, share), _covariance(b, value, share)
            spread = max((aa + 1e-6) * (bb + 1e-6) - ab * ab, 1e-12)
            by_a = min(max(((bb + 1e-6) * av - ab * bv) / spread, 1e-3), 1.0)
            by_b = min(max(((aa + 1e-6) * bv - ab * av) / spread, 1e-3), 1.0)
            line = found.line[choice]
            line[0], line[1] = by_a, by_b
            line[2] = found.local_mean[term] - by_a * dot(share, a) - by_b * dot(share, b)
            found.bend[choice] = found.local_variance[term] - by_a * av - by_b * bv
            found.gap[choice] = np.sqrt(abs(aa + bb - 2 * ab))


@kernel(inner=True, fastmath=True)
def _covariance(a: Singles, b: Singles, share: Singles) -> float:
    mean_a, mean_b, total = dot(share, a), dot(share, b), ZERO
    for row in range(len(a)):
        total += share[row] * (a[row] - mean_a) * (b[row] - mean_b)
    return np.float64(total)


@kernel()
def _find_levels(slots: Ints, weight: Floats, found: Profile) -> None:
    columns, energy, level = len(slots) - len(found.gap), found.energy, found.level
    for term in range(len(slots)):
        if term < columns:
            energy[term] = weight[term] ** 2 * found.variance[term]
            level[term] = energy[term] * weight[term]
        if slots[term]:
            owner = columns + (slots[term] - 1) // 2
            energy[owner] += energy[term]
            level[owner] += level[term]
        level[term] = (level[term] + 1e-15) / (energy[term] + 1e-12)
