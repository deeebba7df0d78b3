"""The soft tree: weighted sums under rounded-off mins and maxes.

A *slot* is a bias plus a weighted sum of *terms*. A term is a column, or a *choice* between two
slots, `(a + b + sign * (sqrt((a - b)^2 + blur^2) - blur)) / 2`: a max for sign 1 and a min for
sign -1, blurred by what the slots leave unexplained. A weight below 1 is the chance that a term
is selected by choices not yet found. The true tree has weights of 1 and no blur.
"""

from dataclasses import dataclass

import numpy as np

from taems.arrays import Floats, Ints

TOP, GONE = 0, -1
LEAST_BLUR = 1e-3


def sides(choice: int) -> tuple[int, int]:
    """Return the two slots of a choice."""
    return 1 + 2 * choice, 2 + 2 * choice


@dataclass
class Network:
    """Terms are the columns, then the choices; slot 0 is the top. `tidy` follows every edit."""

    columns: int
    slot: Ints  # per term
    weight: Floats  # per term; 1 for choices once tidy
    bias: Floats  # per slot
    sign: Floats  # per choice
    blur: Floats  # per choice

    @classmethod
    def flat(cls, columns: int, mean: float) -> "Network":
        """Return a constant, with every column waiting at the top."""
        nothing = np.zeros(0)
        slot, weight = np.full(columns, TOP), np.zeros(columns)
        return cls(columns, slot, weight, np.array([mean]), nothing, nothing)

    @property
    def choices(self) -> int:
        return len(self.sign)

    def copy(self) -> "Network":
        arrays = (self.slot, self.weight, self.bias, self.sign, self.blur)
        return Network(self.columns, *(array.copy() for array in arrays))  # type: ignore[arg-type]

    def members(self) -> list[list[int]]:
        """Return each slot's terms."""
        members: list[list[int]] = [[] for _ in self.bias]
        for term, slot in enumerate(self.slot.tolist()):
            if slot != GONE:
                members[slot].append(term)
        return members

    def owner(self, slot: int) -> int:
        """Return the choice, as a term, that a slot is a side of."""
        return self.columns + (slot - 1) // 2

    def is_inside(self, slot: int, term: int) -> bool:
        """Say whether a slot lies anywhere under a term."""
        while slot != TOP and (owner := self.owner(slot)) != term:
            slot = self.slot[owner]
        return slot != TOP

    def add_choice(self, slot: int, sign: float, blur: float, biases: tuple[float, float]) -> int:
        """Add a choice with empty sides to a slot."""
        self.slot, self.weight = np.append(self.slot, slot), np.append(self.weight, 1.0)
        self.sign, self.blur = np.append(self.sign, sign), np.append(self.blur, blur)
        self.bias = np.append(self.bias, biases)
        return self.choices - 1

    def tidy(self) -> None:
        """Push weights down to the columns, and number the remaining choices from the bottom up."""
        members, found, waiting = self.members(), [], [(TOP, 1.0)]
        weight, factors = self.weight.tolist(), np.ones(len(self.bias))
        while waiting:
            slot, factors[slot] = waiting.pop()
            for term in members[slot]:
                weight[term] *= factors[slot]
                if term >= self.columns:
                    found.append(term - self.columns)
                    waiting += [(side, weight[term]) for side in sides(found[-1])]
        order = np.array(found[::-1], np.int64)
        slots = np.concatenate([[TOP], np.stack([1 + 2 * order, 2 + 2 * order], 1).ravel()])
        renamed = np.zeros(len(self.bias), np.int64)
        renamed[slots] = np.arange(len(slots))
        terms = np.concatenate([np.arange(self.columns), self.columns + order])
        self.slot, self.weight = renamed[self.slot[terms]], np.minimum(weight, 1.0)[terms]
        self.weight[self.columns :] = 1.0
        self.bias, self.sign = (self.bias * factors)[slots], self.sign[order]
        self.blur = np.maximum(self.blur[order] * factors[1 + 2 * order], LEAST_BLUR)
