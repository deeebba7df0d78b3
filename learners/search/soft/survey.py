"""One pass over the rows that says which edits would improve a network."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from learners.search.budget import Budget
from learners.search.soft.network import TOP, Network
from learners.search.soft.passes import Pass, Rows, choose, dot, propagate, term_values
from learners.search.soft.profile import Profile
from taems.arrays import ZERO, Floats, Ints, Singles, aligned, single
from taems.kernels import kernel

_SMALL_SLOT = 24  # larger ones are worth a call to the matrix library
_SETTLED = 0.75  # a slot whose terms all count this much holds no rivals


@dataclass
class Survey:
    """Gains are squared z-scores, and so twice a log-likelihood."""

    error: float  # mean squared
    exposure: Floats  # per slot: the sum of its squared gate
    noise: Floats  # per slot: the standard error of `products`, for terms of variance 1
    groups: list[Ints]  # the terms of each slot that may hold rivals
    products: Singles  # for two terms of a group: the sum of residual * gate * term * term
    movers: Ints
    weight: Floats  # per slot and mover: its best weight there
    gain: Floats  # and what moving it there would gain


def survey(
    network: Network, profile: Profile, movers: Ints, error: float, rows: Rows, budget: Budget
) -> Survey:
    """Survey a fitted network, whose mean squared error is given."""
    terms, slots, groups = len(network.slot), len(network.bias), _groups(network, profile)
    small = np.concatenate([movers[:0], *(g for g in groups if len(g) <= _SMALL_SLOT)])
    large = [group for group in groups if len(group) > _SMALL_SLOT]

    def add_up(part: range) -> list[Any]:
        state = Pass.of(network, rows)
        by_mover, by_slot = np.zeros((2, len(movers))), np.zeros((2, slots))
        pull, products = np.zeros((slots, len(movers)), np.float32), np.zeros((terms, terms), "f")
        pulls, centred = (aligned((n, len(state.spare))) for n in (len(movers), terms))
        within = [np.zeros((len(group), len(group)), np.float32) for group in large]
        for block in part:
            propagate(state, rows, block)
            _pull_on_movers(state, rows, block, movers, profile.mean, pulls, by_mover)
            pull += state.gates @ pulls.T
            _sum_slots(state, by_slot)
            _multiply(state, rows, block, small, profile.local_mean, centred, products)
            for group, total in zip(large, within, strict=True):
                values = centred[group]
                total += (values * state.gates[network.slot[group[0]]]) @ values.T
        for group, total in zip(large, within, strict=True):
            products[np.ix_(group, group)] = total
        return [by_mover, by_slot, pull, products]

    (left, left_squares), (exposure, squares), pull, products = budget.add_up(add_up, rows.parts)
    centred, scale = profile.centred[movers], single(1 / profile.centred.shape[1])
    pull = pull - profile.gates @ centred.T * (scale * left)
    spread = np.maximum(
        np.square(profile.gates) @ np.square(centred).T * (scale * rows.size),
        (exposure[:, None] / 2 + 5) * profile.variance[movers],
    )
    ceiling = np.where(movers < network.columns, 1, 1 / profile.level[movers])
    weight = np.minimum(np.maximum(pull / spread, 0), ceiling)
    worth, homes = (2 * pull - weight * spread) * weight, network.slot[movers]
    held = left_squares - left**2 / rows.size - error * rows.size
    held = np.maximum(worth[homes, np.arange(len(movers))], held)
    gain, noise = (worth - held) / error, np.sqrt(squares) + 1e-12
    return Survey(error, exposure, noise, groups, products, movers, weight, gain)


def _groups(network: Network, profile: Profile) -> list[Ints]:
    counted = np.flatnonzero(network.weight > 0)
    homes = network.slot[counted]
    doubtful = np.bincount(homes, profile.level[counted] <= _SETTLED) > 0
    return [counted[homes == slot] for slot in np.flatnonzero(doubtful & (np.bincount(homes) > 1))]


@kernel(fastmath=True)
def _pull_on_movers(
    state: Pass, rows: Rows, block: int, movers: Ints, means: Floats, pulls: Singles, sums: Floats
) -> None:
    """Multiply each mover by the residual that is left if it is held constant, and add that up."""
    change, trust = state.spare, rows.trust[block]
    for place in range(len(movers)):
        term = movers[place]
        value, mean = term_values(state, rows, block, term), single(means[term])
        weight, slot = state.weight[term], state.slot[term]
        for row in range(len(change)):
            change[row] = weight * (mean - value[row])
        while slot != TOP and weight > 0:
            choice = (slot - 1) // 2
            own, other = state.slots[slot], state.slots[slot + 1 if slot % 2 else slot - 1]
            sign, blur, was = state.sign[choice], state.blur[choice], state.choices[choice]
            for row in range(len(change)):
                change[row] = choose(own[row] + change[row], other[row], sign, blur) - was[row]
            slot = state.slot[rows.columns.shape[1] + choice]
        pull, total, squares = pulls[place], ZERO, ZERO
        for row in range(len(change)):
            left = state.residual[row] - trust[row] * change[row]
            total += left * trust[row]
            squares += left * left
            pull[row] = left * (value[row] - mean)
        sums[0, place] += total
        sums[1, place] += squares


@kernel(fastmath=True)
def _sum_slots(state: Pass, sums: Floats) -> None:
    """Multiply the gates by the residual, adding up their squares before and after."""
    for slot in range(len(state.bias)):
        gate = state.gates[slot]
        sums[0, slot] += dot(gate, gate)
        for row in range(len(gate)):
            gate[row] *= state.residual[row]
        sums[1, slot] += dot(gate, gate)


@kernel(fastmath=True)
def _multiply(
    state: Pass, rows: Rows, block: int, terms: Ints, means: Floats, centred: Singles, sums: Singles
) -> None:
    """Centre every term, and add up the gated products of those given, which come slot by slot."""
    for term in range(len(centred)):
        value, mean = term_values(state, rows, block, term), single(means[term])
        result = centred[term]
        for row in range(len(value)):
            result[row] = value[row] - mean
    for place in range(len(terms)):
        term = terms[place]
        gate, value = state.gates[state.slot[term]], centred[term]
        for row in range(len(value)):
            state.spare[row] = gate[row] * value[row]
        for other in terms[place:]:
            if state.slot[other] != state.slot[term]:
                break
            sums[term, other] += dot(state.spare, centred[other])
            sums[other, term] = sums[term, other]
