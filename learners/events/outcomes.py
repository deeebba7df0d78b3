"""A method's distributions, split into outcomes where quality, duration and cost vary together."""

import itertools
import math
from typing import Any

import numpy as np

from learners.events.amounts import MOST_VALUES, fit_amount, fit_family, probabilities
from learners.events.contrasts import dependence
from learners.events.runs import COST, DURATION, QUALITY
from taems.arrays import Floats, Ints
from taems.model import MEASURES

_MOST_OUTCOMES = 12
_SLICES = 4  # of a measure with many values
_SURPRISE = 12.0
_LEAST_DEPENDENCE = 0.005  # nats a run; less is not worth a reader's time

_Part = tuple[float, Floats]  # a share of the runs, and their values


def describe(values: Floats) -> dict[str, Any]:
    """Return the fields of a method whose runs have these values, of which NaN is unknown."""
    known = [measure for measure, row in enumerate(values) if not np.isnan(row).all()]
    tied = _tied_measures(values)
    parts = _split(values, tied)
    if len(parts) == 1 and _fails_or_follows_family(values[QUALITY]):
        tied, parts = [QUALITY], _parts(values, QUALITY, (values[QUALITY] != 0).astype(np.int64))
    if len(parts) == 1:
        tied = []

    def amounts(part: Floats, measures: list[int]) -> dict[str, Any]:
        rows = {m: values[m] if np.isnan(part[m]).all() else part[m] for m in measures}
        return {MEASURES[m]: fit_amount(row[~np.isnan(row)]) for m, row in rows.items()}

    fields = amounts(values, [measure for measure in known if measure not in tied])
    if tied:
        parts.sort(key=lambda part: -part[0])
        shares = probabilities([share for share, _ in parts])
        fields["outcomes"] = [
            {"probability": share, **amounts(part, tied)}
            for share, (_, part) in zip(shares, parts, strict=True)
        ]
    return fields


def _fails_or_follows_family(quality: Floats) -> bool:
    earned = quality[np.abs(quality) > 0]
    many = (quality == 0).any() and len(np.unique(earned)) > MOST_VALUES
    return bool(many and fit_family(earned))


def _classes(row: Floats) -> Ints:
    """Number a measure's values, or its slices if it has many; -1 is unknown."""
    known = ~np.isnan(row)
    cuts = np.unique(row[known])
    if len(cuts) > MOST_VALUES:
        ordered = np.sort(row[known & (row != 0)])
        middle = ordered[len(ordered) * np.arange(1, _SLICES) // _SLICES]
        gaps = np.diff(cuts)
        if gaps.max() > 0.25 * np.ptp(cuts):  # two clusters part best between them
            middle = np.append(middle, cuts[gaps.argmax() + 1])
        cuts = np.unique([cuts[0], *middle, 0.0, math.ulp(0.0)])
    return np.where(known, np.searchsorted(cuts, row, "right") - 1, -1)


def _excess(one: Ints, other: Ints) -> float:
    """Return by how much two measures depend on each other beyond chance, or 0."""
    known = (one >= 0) & (other >= 0)
    if not known.any():
        return 0.0
    shape = one.max() + 1, other.max() + 1
    cells = np.bincount(one[known] * shape[1] + other[known], minlength=math.prod(shape))
    table = cells.reshape(shape).astype(np.float64)
    freedom = (table.any(axis=0).sum() - 1) * (table.any(axis=1).sum() - 1)
    chance = freedom / 2 + math.sqrt(freedom * _SURPRISE) + _SURPRISE
    return max(0.0, dependence(table) - max(chance, _LEAST_DEPENDENCE * known.sum()))


def _tied_measures(values: Floats) -> list[int]:
    highest, lowest = (join.reduce(values, axis=1, initial=np.nan) for join in (np.fmax, np.fmin))
    varying = np.flatnonzero(highest > lowest).tolist()
    classes = {measure: _classes(values[measure]) for measure in varying if len(varying) > 1}
    pairs = itertools.combinations(varying, 2)
    return sorted({m for a, b in pairs if _excess(classes[a], classes[b]) for m in (a, b)})


def _parts(values: Floats, measure: int, groups: Ints) -> list[_Part]:
    known = ~np.isnan(values[measure])
    members = [known & (groups == group) for group in np.unique(groups[known])]
    return [(member.sum() / known.sum(), values[:, member]) for member in members]


def _split(values: Floats, tied: list[int]) -> list[_Part]:
    """Split the most dependent part again and again, while there is room for more outcomes."""
    parts: list[_Part] = [(1.0, values)]
    while tied:
        left = [_remaining(part, tied) for _, part in parts]
        worst = int(np.argmax(left))
        share, part = parts[worst]
        options = [_split_by(part, m, tied) for m in (DURATION, COST, QUALITY) if m in tied]
        options = [
            option for option in options if 1 < len(option) <= _MOST_OUTCOMES - len(parts) + 1
        ]
        if not (left[worst] and options):
            break
        best = min(options, key=lambda o: sum(_SURPRISE + _remaining(p, tied) for _, p in o))
        parts[worst : worst + 1] = [(share * inner, piece) for inner, piece in best]
    return parts


def _remaining(values: Floats, tied: list[int]) -> float:
    classes = [_classes(values[measure]) for measure in tied]
    return sum(itertools.starmap(_excess, itertools.combinations(classes, 2)))


def _split_by(values: Floats, measure: int, tied: list[int]) -> list[_Part]:
    """Split by one measure's classes, joining those in which the other measures look alike."""
    groups = _classes(values[measure])
    others = [_classes(values[other]) for other in tied if other != measure]
    kept: list[int] = []
    for group in np.unique(groups[groups >= 0]).tolist():
        for earlier in kept:
            pair = np.select([groups == earlier, groups == group], [0, 1], -1)
            if not any(_excess(pair, other) for other in others):
                groups[groups == group] = earlier
                break
        else:
            kept.append(group)
    return _parts(values, measure, groups)
