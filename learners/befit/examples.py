"""Rows as the search sees them, with how closely a sum has to meet each total."""

import dataclasses
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from learners.befit.limits import Limits
from taems.arrays import Flags, Floats, Ints
from taems.evaluation import evaluate
from taems.model import Model
from taems.precision import half_units
from taems.traces.data import Traces

_ARITHMETIC = 1e-13  # the relative error of adding in another order, with room to spare


class Rounding(Enum):
    """Which logged values are taken to be rounded, from the strictest reading to the loosest."""

    NONE = auto()
    FRACTIONS = auto()
    ALL = auto()


class Examples(NamedTuple):
    """Rows of the traces. `values` has a row per method, by name, and a column per example."""

    values: Floats
    totals: Floats
    tolerances: Floats

    def matches(self, values: Floats) -> Flags:
        """Say whether each value of an expression is close enough to its example's total."""
        return np.abs(values - self.totals) <= self.tolerances


def make_examples(traces: Traces, episodes: Ints, rounding: Rounding, limits: Limits) -> Examples:
    """Return these episodes as examples.

    Moving one value moves a tree's result by no more than that, so the sum of a row's half units
    admits every tree that `measure_fit` could accept.
    """
    rows = traces.rows_of(sorted(traces.methods))
    values, totals = traces.quality[np.ix_(rows, episodes)], traces.total[episodes]
    tolerances = (_ARITHMETIC * np.abs(values)).sum(axis=0)

    def halves(column: Floats) -> Floats:
        limits.check_clock()
        half = half_units(column)[episodes]
        return half if rounding is Rounding.ALL else np.where(half == 0.5, 0, half)

    if rounding is not Rounding.NONE:
        tolerances += halves(traces.total)
        for row in rows:
            tolerances += halves(traces.quality[row]) * traces.ran[row, episodes]
    return Examples(np.ascontiguousarray(values), totals, tolerances)


def within_rounding(model: Model, traces: Traces) -> bool:
    """Say whether every row could be a rounded copy of one that the tree reproduces."""
    halves = np.array([half_units(column) for column in traces.quality]) * traces.ran
    halves += _ARITHMETIC * np.abs(traces.quality)
    least, most = (
        evaluate(model, dataclasses.replace(traces, quality=traces.quality + sign * halves))
        for sign in (-1, 1)
    )
    room = half_units(traces.total)
    return bool(((least - room <= traces.total) & (traces.total <= most + room)).all())
