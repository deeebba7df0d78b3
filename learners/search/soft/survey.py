"""One pass over the rows that says which edits would improve a network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.network import Network
from learners.search.soft.passes import (
    Block,
    Parameters,
    Rows,
    blocks,
    parameters,
    residuals_without,
)
from taems.arrays import Flags, Floats, Ints, Singles
from taems.kernels import kernel

_SMALL_SLOT = 24  # larger ones are worth a call to the matrix library


class Profile(NamedTuple):
    """Moments that need few rows. *Local* ones weigh each row by the term's gate there."""

    mean: Singles
    variance: Singles
    local_mean: Singles
    local_variance: Singles
    line: Floats  # per choice: the best straight stand-in, as two slopes and a constant
    bend: Floats  # per choice: the mean squared error of that
    gap: Floats  # per choice: the spread of the difference between its sides
    gated: Singles  # per slot and term: the mean of gate * (term - mean)
    gated_square: Singles  # and of its square


@dataclass
class Survey:
    """Gains are squared z-scores, and so twice a log-likelihood."""

    profile: Profile
    members: list[list[int]]
    error: float  # mean squared
    level: Floats  # per term: the typical weight of its columns
    exposure: Floats  # per slot: the sum of its squared gate
    noise: Floats  # per slot: the standard error of `products`, for terms of variance 1
    products: Singles  # for two terms of one slot: the sum of residual * gate * term * term
    weight: Floats  # per slot and term: the term's best weight there
    gain: Floats  # and what moving it there would gain


def survey(network: Network, error: float, rows: Rows, budget: Budget) -> Survey:
    """Survey a fitted network, whose mean squared error is given."""
    values, members, count = parameters(network), network.members(), len(rows.target)
    profile = _profile(network, values, rows)
    large = [np.array(terms) for terms in members if len(terms) > _SMALL_SLOT]
    small = np.array([len(terms) <= _SMALL_SLOT for terms in members])

    def add_up(part: int) -> list[Any]:
        terms, slots = len(values.slot), len(values.bias)
        by_term, by_slot = np.zeros((2, terms)), np.zeros((2, slots))
        pull, products = np.zeros((slots, terms), np.float32), np.zeros((terms, terms), np.float32)
        for block in blocks(values, rows, part):
            without = np.empty_like(block.terms)
            residuals_without(values, block, profile.mean, without)
            _sum_terms(block, profile.mean, profile.local_mean, without, by_term)
            pull += block.gates @ without.T
            _sum_slots(block, values.slot, small, by_slot, products)
            for group in large:
                centred, gate = block.terms[group], block.gates[values.slot[group[0]]]
                products[np.ix_(group, group)] += (centred * gate) @ centred.T
        return [by_term, by_slot, pull, products]

    by_term, by_slot, pull, products = map(sum, zip(*budget.map(add_up, rows.parts), strict=True))
    exposure, squares = by_slot
    level = _levels(network, members, profile.variance)
    pull = pull - profile.gated * by_term[0]
    spread = np.maximum(
        profile.gated_square * count, (exposure[:, None] / 2 + 5) * profile.variance
    )
    ceiling = np.where(np.arange(len(level)) < network.columns, 1, 1 / level)
    weight = np.clip(pull / spread, 0, ceiling)
    worth = (2 * pull - weight * spread) * weight
    held = by_term[1] - by_term[0] ** 2 / count - error * count
    gain = (worth - np.maximum(worth[network.slot, np.arange(len(level))], held)) / error
    noise = np.sqrt(squares) + 1e-12
    return Survey(profile, members, error, level, exposure, noise, products, weight, gain)


def _profile(network: Network, values: Parameters, rows: Rows) -> Profile:
    first = Rows(rows.columns, rows.target[:1024], rows.reach)
    copies = [[array.copy() for array in block[:3]] for block in blocks(values, first, 0)]
    terms, slots, gates = map(np.hstack, zip(*copies, strict=True))
    columns, count = network.columns, terms.shape[1]
    mean = terms.mean(axis=1)
    mean[:columns] = 0
    centred, squared_gates = terms - mean[:, None], gates * gates
    squares = centred * centred
    share = squared_gates + np.float32(1e-9)
    share = (share / share.sum(axis=1)[:, None])[network.slot]
    offset = np.vecdot(share, centred)
    local_variance = np.maximum(np.vecdot(share, squares) - offset**2, 0) + np.float32(1e-9)
    trio = np.stack([slots[1::2], slots[2::2], terms[columns:]], axis=1)
    centres = np.vecdot(trio, share[columns:, None])
    trio -= centres[:, :, None]
    moments = ((trio * share[columns:, None]) @ trio.transpose(0, 2, 1)).astype(np.float64)
    slopes = np.linalg.solve(moments[:, :2, :2] + 1e-6 * np.eye(2), moments[:, :2, 2:])[:, :, 0]
    slopes = np.clip(slopes, 1e-3, 1)
    return Profile(
        mean=mean,
        variance=squares.mean(axis=1) + np.float32(1e-9),
        local_mean=mean + offset,
        local_variance=local_variance,
        line=np.column_stack([slopes, centres[:, 2] - np.vecdot(slopes, centres[:, :2])]),
        bend=moments[:, 2, 2] - np.vecdot(slopes, moments[:, :2, 2]),
        gap=np.sqrt(np.abs(moments[:, 0, 0] + moments[:, 1, 1] - 2 * moments[:, 0, 1])),
        gated=gates @ centred.T / count,
        gated_square=squared_gates @ squares.T / count,
    )


def _levels(network: Network, members: list[list[int]], variance: Singles) -> Floats:
    energy = (network.weight**2 * variance).tolist()
    weighted = (network.weight**3 * variance).tolist()
    for choice in range(network.choices):
        below = members[1 + 2 * choice] + members[2 + 2 * choice]
        energy[network.columns + choice] = sum(energy[term] for term in below)
        weighted[network.columns + choice] = sum(weighted[term] for term in below)
    levels: Floats = (np.array(weighted) + 1e-15) / (np.array(energy) + 1e-12)
    return levels


@kernel(fastmath=True)
def _sum_terms(
    block: Block, mean: Singles, local_mean: Singles, without: Singles, sums: Floats
) -> None:
    """Add up `without` and its square; then multiply it by the terms, and centre those locally."""
    for term in range(len(mean)):
        left, value, total, squares = without[term], block.terms[term], np.float32(0), np.float32(0)
        centre, local_centre = mean[term], local_mean[term]
        for row in range(len(left)):
            total += left[row]
            squares += left[row] * left[row]
            left[row] *= value[row] - centre
            value[row] -= local_centre
        sums[0, term] += total
        sums[1, term] += squares


@kernel(fastmath=True)
def _sum_slots(block: Block, slots: Ints, small: Flags, sums: Floats, products: Singles) -> None:
    """Multiply the gates by the residual, adding up squares; then add up small slots' products."""
    for slot in range(len(small)):
        gate, before, after = block.gates[slot], np.float32(0), np.float32(0)
        for row in range(len(gate)):
            before += gate[row] * gate[row]
            gate[row] *= block.residual[row]
            after += gate[row] * gate[row]
        sums[0, slot] += before
        sums[1, slot] += after
    for term in range(len(slots)):
        gate, value = block.gates[slots[term]], block.terms[term]
        for other in range(len(slots) if small[slots[term]] else 0):
            if slots[other] == slots[term]:
                partner, total = block.terms[other], np.float32(0)
                for row in range(len(gate)):
                    total += gate[row] * value[row] * partner[row]
                products[term, other] += total
