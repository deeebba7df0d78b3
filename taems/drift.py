"""Where the runs in an event log depart from a model's relations, deadlines and distributions."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taems.arrays import Flags, Floats, Ints
from taems.differences.amounts import Amount, Tolerance, amount_of
from taems.distributions import bounds
from taems.episode_times import on_episode_clocks
from taems.expression import quote
from taems.model import MEASURES, Model
from taems.relations import POWERS, RELATION_KINDS, Relation
from taems.rules import relation_factors
from taems.sources import Sources, with_unlogged_methods
from taems.traces.data import Traces

_LEAST_RUNS = 30
_MOST_RUNS = 20_000  # the latest of a method, from which its distributions are judged
_SLICES = 100
_ARITHMETIC = 1e-6


class Breach(NamedTuple):
    """A run that earned quality, although the model leaves it none."""

    episode: str | int
    method: str
    reason: str


class _Bearing(NamedTuple):
    """The runs for which a relation was surely active, and surely not."""

    relation: Relation
    active: Flags
    inactive: Flags


class Drift:
    """Holds each method's runs against a model."""

    def __init__(self, model: Model, traces: Traces) -> None:
        self._model = model
        self._log = on_episode_clocks(with_unlogged_methods(model, traces))
        timed = traces.start is not None and traces.finish is not None
        own = self._log.with_methods(model.methods) if timed and model.relations else None
        self._sources = None if own is None else Sources(model, own)
        self._slack = Tolerance.between(model, model, None).time  # learned times are estimates
        self._relations: dict[str, list[Relation]] = defaultdict(list)
        for relation in model.relations:
            if relation.target not in model.resources:
                for method in model.methods_below(relation.target):
                    self._relations[method].append(relation)

    def breaches(self) -> list[Breach]:
        """Return the runs that an enables, a disables or a deadline forbids, in the log's order."""
        found: list[tuple[int, str, str]] = []
        for name, (_, deadline) in self._model.windows.items():
            if name not in self._model.methods or (
                name not in self._relations and math.isinf(deadline)
            ):
                continue
            episodes = np.flatnonzero(np.abs(self._log.quality[self._row(name)]) > 0)
            finish = self._logged(self._log.finish, name, episodes)
            late = finish > deadline * (1 + _ARITHMETIC) + self._slack
            forbidden = [(late, f"after its deadline of {deadline:.7g}")]
            for relation, active, inactive in self._bearings(name, episodes):
                if relation.kind == "enables":
                    forbidden.append((inactive, f"before {quote(relation.source)} enabled it"))
                elif relation.kind == "disables":
                    forbidden.append((active, f"after {quote(relation.source)} disabled it"))
            found += [(e, name, why) for runs, why in forbidden for e in episodes[runs].tolist()]
        labels = self._log.labels.tolist() if found else []
        return [Breach(labels[episode], name, why) for episode, name, why in sorted(found)]

    def changes(self) -> list[str]:
        """Describe the distributions that differ beyond sampling error, largest change first."""
        found = [change for name in self._model.methods for change in self._changes(name)]
        return [text for _, text in sorted(found, key=lambda change: -change[0])]

    def _changes(self, name: str) -> Iterator[tuple[float, str]]:
        log = self._log
        ran = np.flatnonzero(log.ran[self._row(name)])
        episodes = ran[-_MOST_RUNS:]
        quality, start, finish, cost = (
            self._logged(array, name, episodes)
            for array in (log.quality, log.start, log.finish, log.cost)
        )
        values, deadline = np.array([quality, finish - start, cost]), self._model.windows[name][1]
        if math.isfinite(deadline):
            values[0, ~(finish <= deadline - self._slack)] = np.nan
        groups = {"": np.ones(len(episodes), np.bool_)}
        for bearing in self._bearings(name, episodes):
            factors = _factors(bearing)
            values /= np.where(factors > 0, factors, np.nan)
            if bearing.relation.kind in ("facilitates", "hinders"):
                where = f" where {quote(bearing.relation.source)} {bearing.relation.kind} it"
                groups[where] = bearing.active
        for measure, row in zip(MEASURES, values, strict=True):
            stated, known = amount_of(self._model.methods[name], measure), ~np.isnan(row)
            share = known.sum() / max(1, len(episodes)) * len(ran) / len(log)
            for where, runs in groups.items():
                sample = row[runs & known]
                if stated is None or len(sample) < _LEAST_RUNS:
                    continue
                seen = _summary(sample)
                if not Tolerance.of_sample(self._model, len(sample), share).allows(stated, seen):
                    net = ", net of relations" * (len(groups) > 1)
                    yield (
                        stated.distance(seen) / max(stated.size, seen.size),
                        f"{measure} of {quote(name)}{where}: "
                        f"{stated} in the model, {seen} in the log{net}",
                    )
                    break

    def _bearings(self, name: str, episodes: Ints) -> Iterator[_Bearing]:
        start, sources = self._logged(self._log.start, name, episodes), self._sources
        for relation in self._relations.get(name, ()):
            gap = np.full(len(episodes), np.nan, np.float32)
            if sources is not None and relation.source in sources.names:
                gap = sources.gap(sources.names.index(relation.source), episodes, start)
            least, most = bounds(relation.delay)
            slack = self._slack * (most > 0)
            yield _Bearing(
                relation,
                active=gap >= most * (1 + _ARITHMETIC) + slack,
                inactive=gap < max(0.0, least * (1 - _ARITHMETIC) - slack),
            )

    def _row(self, name: str) -> int:
        return int(self._log.rows_of([name])[0])

    def _logged(self, array: Floats | None, name: str, episodes: Ints) -> Floats:
        return np.full(len(episodes), np.nan) if array is None else array[self._row(name), episodes]


def _factors(bearing: _Bearing) -> Floats:
    """Return what a relation multiplied each measure (rows) of each run by; NaN is unknown."""
    relation = bearing.relation
    kind = RELATION_KINDS.index(relation.kind)
    lows, highs = zip(*(bounds(getattr(relation, power)) for power in POWERS), strict=True)
    on, off, strongest = (
        np.array(relation_factors(kind, active, *map(float, powers)))[:, None]
        for active, powers in ((True, lows), (False, lows), (True, highs))
    )
    on[(on != strongest) | (relation.proportional & (on != 1))] = np.nan
    return np.select([bearing.active, bearing.inactive, on == off], [on, off, off], np.nan)


def _summary(values: Floats) -> Amount:
    """Return the means of equally likely slices of a sample."""
    slices = np.array_split(np.sort(values), min(_SLICES, len(values)))
    return Amount((float(f"{part.mean():.9g}"), len(part) / len(values)) for part in slices)
