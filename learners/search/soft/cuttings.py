"""Cutting a sector out of a network as a small problem of the same kind, and grafting it back.

The problem's columns are the terms that hang from the sector. Its rows are those on which the
sector is selected, and its target is the value that would leave no residual there.
"""

from typing import NamedTuple

import numpy as np

from learners.search.lots import by_lot
from learners.search.soft.network import GONE, TOP, Network, sides
from learners.search.soft.passes import Pass, Rows, propagate
from learners.search.soft.profile import profile
from taems.arrays import Floats, Ints, Singles

_WIDTHS, _WIDEST = (12, 90), 130  # pieces
_LEAST_EVIDENCE = 12.0  # a squared z-score; a column with less is no piece
_SELECTED = 0.6  # the least gate of a sector's rows
_LEAST_ROWS, _MOST_ROWS = 10, 130  # per piece


class Sector(NamedTuple):
    top: int  # a slot
    slots: set[int]
    opened: list[int]  # the choices between those slots, as terms
    pieces: Ints  # terms, in order
    lifted: Floats  # per column in the slots that is no piece: its weight once it is in `top`


class Cutting(NamedTuple):
    """A sector's problem, and what it takes to bring an answer back."""

    sector: Sector
    columns: Singles
    target: Singles
    unit: float  # what 1 stands for
    scale: Floats  # per piece: its column over its term
    mean: Floats  # per piece: that of its term on these rows


class Cutter:
    """Chooses and cuts sectors of a fitted network, which it only reads."""

    def __init__(self, network: Network, error: float, rows: Rows, means: Singles) -> None:
        self.network, self.rows, self.members = network, rows, network.members()
        count, first = network.columns, rows.first()
        moments, weight = profile(network, first), network.weight[:count]
        self.chance = moments.gates.mean(axis=1) + 1e-9
        exposure = np.square(moments.gates).mean(axis=1)[network.slot]
        self.evidence = moments.energy * exposure * rows.size / error
        self.evidence[count:] = np.inf
        self.blame = np.append(np.zeros(count), np.sqrt(exposure[count:]) * network.blur + 1e-6)
        self.worst = self._gathered(np.maximum, self.blame)
        self.size = self._gathered(np.add, self.evidence[:count] > _LEAST_EVIDENCE)
        self.scale = 1 / np.maximum(self._gathered(np.maximum, weight), 1e-3)
        self.scale[:count] = 1
        # A plain tree has no constants, so sweeps need the pieces as they are without biases.
        plain = network.copy()
        plain.bias[:] = np.bincount(network.slot[:count], weight * means, len(network.bias))
        self.offset = np.append(means, (profile(plain, first).mean - moments.mean)[count:])

    def _gathered(self, combine: np.ufunc, values: np.ndarray) -> Floats:
        """Combine for each term the values, where given, of itself and all that is under it."""
        gathered = np.zeros(len(self.network.slot))
        gathered[: len(values)] = values
        for term, slot in enumerate(self.network.slot.tolist()):
            if slot != TOP:
                owner = self.network.owner(slot)
                gathered[owner] = combine(gathered[owner], gathered[term])
        return gathered

    def choose(self, rng: np.random.Generator) -> Sector:
        """Open a blurred choice, some of those above it, and more below until it is wide enough."""
        network, width = self.network, np.exp(rng.uniform(*np.log(_WIDTHS)))
        opened = [int(by_lot(self.blame, rng)[0])]
        while (top := int(network.slot[opened[-1]])) != TOP:
            if self.size[opened[-1]] >= width / 2 and rng.random() < 0.5:
                break
            opened.append(network.owner(top))
        slots = {top, *(side for term in opened for side in sides(term - network.columns))}
        while True:
            terms = np.array([*{t for slot in slots for t in self.members[slot]} - {*opened}], int)
            pieces = terms[self.evidence[terms] > _LEAST_EVIDENCE]
            if len(pieces) >= width or not len(closed := terms[terms >= network.columns]):
                break
            opened.append(int(closed[by_lot(self.worst[closed] ** 2, rng)[0]]))
            slots.update(sides(opened[-1] - network.columns))
        kept = max(_WIDEST, len(terms[terms >= network.columns]))
        pieces = np.sort(pieces[by_lot(self.evidence[pieces], rng)[:kept]])
        faint, lifted = np.setdiff1d(terms, pieces), np.zeros(network.columns)
        lifted[faint] = network.weight[faint] * self.chance[network.slot[faint]] / self.chance[top]
        return Sector(top, slots, opened, pieces, lifted)

    def cut(self, sector: Sector, rng: np.random.Generator) -> Cutting | None:
        """Return a sector's problem, unless there is too little of it."""
        rows, pieces, count = self.rows, sector.pieces, self.network.columns
        if len(pieces) < 2:
            return None
        columns, choices = pieces[pieces < count], pieces[pieces >= count] - count
        state, lifted = Pass.of(self.network, rows), sector.lifted.astype(np.float32)
        parts, found = [], 0
        for block in rng.permutation(len(rows.target)).tolist():
            propagate(state, rows, block)
            gate, values = state.gates[sector.top], rows.columns[block]
            wanted = state.slots[sector.top] + state.residual / np.maximum(gate, _SELECTED)
            part = np.vstack([wanted - lifted @ values, values[columns], state.choices[choices]])
            parts.append(part.compress(gate > _SELECTED, axis=1))
            if (found := found + parts[-1].shape[1]) > 1000 + _MOST_ROWS * len(pieces):
                break
        if found < _LEAST_ROWS * len(pieces):
            return None
        table = np.hstack(parts)
        target, values = table[0], table[1:]
        unit, scale, mean = max(float(target.std()), 1e-3), self.scale[pieces], values.mean(axis=1)
        values += self.offset[pieces, None]
        values *= scale[:, None] / unit
        return Cutting(sector, values, target / unit, unit, scale, mean)


def grafted(network: Network, cutting: Cutting, answer: Network) -> Network:
    """Return a copy with a sector replaced. It is not tidy, so other sectors keep their numbers."""
    sector, count, network = cutting.sector, answer.columns, network.copy()
    slots = np.append(sector.top, len(network.bias) + np.arange(2 * answer.choices))
    weight, homes = answer.weight[:count] * cutting.scale, answer.slot[:count]
    bias = answer.bias * cutting.unit - np.bincount(homes, weight * cutting.mean, len(slots))
    inside = np.flatnonzero(np.isin(network.slot[: network.columns], [*sector.slots]))
    network.slot[inside], network.weight[inside] = sector.top, sector.lifted[inside]
    network.slot[sector.pieces], network.weight[sector.pieces] = slots[homes], weight
    network.slot[sector.opened], network.bias[sector.top] = GONE, bias[TOP]
    for choice, home in enumerate(slots[answer.slot[count:]]):
        (a, b), blur = sides(choice), answer.blur[choice] * cutting.unit
        network.add_choice(home, answer.sign[choice], blur, (bias[a], bias[b]))
    return network
