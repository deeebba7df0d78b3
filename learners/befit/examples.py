"""The rows that a search works on, and how closely a sum has to meet each total."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from taems.arrays import Floats, Ints
from taems.precision import half_units
from taems.traces.data import Traces

FIRST_ROWS = 2_000
ADDED_ROWS = 200
_ARITHMETIC = 1e-13  # the relative error of adding in another order, with room to spare


class Rounding(Enum):
    """Which logged values are taken to be rounded, from the strictest reading to the loosest."""

    NONE = auto()
    FRACTIONS = auto()
    ALL = auto()


class Examples(NamedTuple):
    """Distinct rows of the traces. `values` has a row per method and a column per example."""

    episodes: Ints
    values: Floats
    totals: Floats
    tolerances: Floats


def pick_episodes(traces: Traces, among: Ints, most: int) -> Ints:
    """Return up to `most` of these episodes, without those that repeat an earlier one."""
    if len(among) > most:  # at random, as a stride could fall in step with the file's order
        among = np.sort(np.random.default_rng(0).choice(among, most, replace=False))
    logged = traces.quality[:, among], traces.ran[:, among], traces.total[among]
    rows = np.ascontiguousarray(np.vstack(logged).T)
    _, first = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)
    return among[np.sort(first)]


def make_examples(
    traces: Traces, methods: list[str], episodes: Ints, rounding: Rounding
) -> Examples:
    """Return these episodes, with tolerances that admit every tree that `measure_fit` would.

    Moving one value moves a tree's result by no more, so the half units of a row add up to a bound.
    """
    rows = traces.rows_of(methods)
    values, totals = traces.quality[np.ix_(rows, episodes)], traces.total[episodes]
    tolerances = (_ARITHMETIC * np.abs(values)).sum(axis=0)
    if rounding is not Rounding.NONE:
        columns = [traces.total, *(traces.quality[row] for row in rows)]
        halves = np.array([half_units(column)[episodes] for column in columns])
        halves[1:] *= traces.ran[np.ix_(rows, episodes)]
        if rounding is Rounding.FRACTIONS:
            halves[halves == 0.5] = 0
        tolerances += halves.sum(axis=0)
    return Examples(episodes, np.ascontiguousarray(values), totals, tolerances)
