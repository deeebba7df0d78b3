"""Scatter plots whose size does not grow with the number of rows."""

import math
from typing import NamedTuple

import numpy as np

from learners.result import LearnResult
from taems.arrays import Flags, Floats, Ints

CELLS = 100  # along each side; the rows in one cell share a dot
_SHADES = np.array([1, 2, 10, 100])  # the rows that a dot needs for each darker shade
_CORE = (0.05, 0.95)
_REACH = 4  # widths of the core, past which a value would squash all others


class Axis(NamedTuple):
    """A range of values, laid over the cells."""

    title: str
    low: float
    high: float

    def cells(self, values: Floats) -> Ints:
        """Return where these values fall; those out of range go to the edge."""
        share = (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)
        return np.rint(CELLS * share).astype(np.int64)

    def excludes(self, values: Floats) -> Flags:
        return (values < self.low) | (values > self.high)

    def place(self, value: float) -> float:
        return round(CELLS * ((value - self.low) / (self.high - self.low)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The places and labels of a few round values."""
        least = (self.high - self.low) / 6
        power = math.floor(math.log10(least))
        step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10.0**power) >= least)
        digits = max(6, math.floor(math.log10(max(-self.low, self.high))) - power + 1)
        numbers = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.place(n * step), f"{n * step:,.{digits}g}") for n in numbers]


class Dots(NamedTuple):
    """Dots of one colour and shade, as the data of an SVG path."""

    kind: str
    shade: int
    path: str


class Chart(NamedTuple):
    """`guide` is the height, at the left and right, of the line on which matching rows lie."""

    x: Axis
    y: Axis
    guide: tuple[float, float]
    dots: list[Dots]
    off_scale: int


def fit_charts(result: LearnResult) -> list[Chart]:
    """Plot predicted against logged quality and, if they differ anywhere, their difference."""
    fit = result.fit
    if result.model is None or not fit.rows:
        return []
    predicted, logged = fit.predicted[fit.usable], result.traces.total[fit.usable]
    matches = fit.matches[fit.usable]
    noisy = result.status == "approximate"  # every row is a little off, and none is at fault
    kinds = {"fit": np.ones_like(matches)} if noisy else {"fit": matches, "misfit": ~matches}
    x = _axis("Logged", predicted, logged)
    y = x._replace(title="Predicted")
    charts = [_chart(x, logged, y, predicted, (0, CELLS), kinds)]
    if not matches.all():
        difference = logged - predicted
        x = _axis("Predicted", predicted)
        y = _axis("Logged minus predicted", difference[~matches], np.zeros(1))
        charts.append(_chart(x, predicted, y, difference, (y.place(0), y.place(0)), kinds))
    return charts


def _axis(title: str, *series: Floats) -> Axis:
    """Span the values, but for a few wild ones such as typing errors."""
    cores = np.array([np.quantile(values, _CORE) for values in series])
    low, high = cores.min(), cores.max()
    reach = _REACH * (high - low) or np.inf
    values = np.concatenate(series)
    values = values[(low - reach <= values) & (values <= high + reach)]
    low, high = float(values.min()), float(values.max())
    margin = max(0.04 * (high - low), 1e-12 * abs(high)) if high > low else abs(high) or 1
    return Axis(title, low - margin, high + margin)


def _chart(
    x: Axis, xs: Floats, y: Axis, ys: Floats, guide: tuple[float, float], kinds: dict[str, Flags]
) -> Chart:
    side, dots = CELLS + 1, []
    cells = x.cells(xs) * side + CELLS - y.cells(ys)
    for kind, members in kinds.items():
        shades = np.searchsorted(_SHADES, np.bincount(cells[members]), side="right")
        for shade in np.unique(shades[shades > 0]).tolist():
            filled = np.flatnonzero(shades == shade).tolist()
            dots.append(Dots(kind, shade, "".join(f"M{c // side} {c % side}h0" for c in filled)))
    return Chart(x, y, guide, dots, int((x.excludes(xs) | y.excludes(ys)).sum()))
