"""Episodes that run methods in the orders that the log lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from learners.events.findings import Findings
from learners.suggestion.orders import Precedence, Trial
from taems.arrays import Flags, Floats, Ints
from taems.text import printable

REPEATS = 40  # enough for a clear effect to pass the test for relations
_MOST_PAIRS = 3_000
_CANDIDATES, _ROUNDS = 100, 30
_ALWAYS, _NEVER, _SUSPECT = range(3)


class _Pairs(NamedTuple):
    """Methods that may act on others, and why the log does not say."""

    source: Ints
    target: Ints
    reason: Ints

    def precedes(self, keys: Floats) -> Flags:
        return keys[:, self.source] < keys[:, self.target]


def _open_pairs(findings: Findings) -> Iterator[tuple[str, str, int]]:
    for target, suspects in findings.doubts:
        if suspects[0].kind == "scales":
            reason = _ALWAYS if suspects[-1].source is None else _SUSPECT
            for source in filter(None, (suspect.source for suspect in suspects)):
                yield min(findings.sources.methods_of[source]), target, reason
    for reason, pairs in ((_ALWAYS, findings.always), (_NEVER, findings.never)):
        yield from ((s, target, reason) for target, sources in pairs.items() for s in sources)


def relation_trials(
    findings: Findings,
    methods: Sequence[str],
    precedence: Precedence,
    count: int,
    rng: np.random.Generator,
) -> list[Trial]:
    """Return orders that turn the open pairs round, and part a method's suspects from each other.

    One reversed order would turn every pair, but not show which source an effect came from.
    """
    place = {name: number for number, name in enumerate(methods)}
    listed = [(place[s], place[t], reason) for s, t, reason in _open_pairs(findings)]
    if not listed:
        return []
    pairs = _Pairs(*np.array(listed[:: len(listed) // _MOST_PAIRS + 1]).T)
    unseen, peers = pairs.reason != _SUSPECT, 2 * pairs.target + (pairs.reason == _SUSPECT)
    trials: list[Trial] = []
    while len(trials) < count:
        peers = np.unique(peers, return_inverse=True)[1]
        keys = _best_order(pairs, unseen, peers, len(methods), precedence, rng)
        if _worth(keys[None], pairs, unseen, peers)[0] <= 0:
            break
        precedes = pairs.precedes(keys[None])[0]
        turned = unseen & (precedes == (pairs.reason == _NEVER))
        share = np.bincount(peers, precedes) / np.bincount(peers)
        useful = turned | ((share > 0) & (share < 1))[peers]
        trials.append(_trial(keys, pairs, precedes, useful, methods))
        unseen, peers = unseen & ~turned, 2 * peers + precedes
    return trials


def _worth(keys: Floats, pairs: _Pairs, unseen: Flags, peers: Ints) -> Floats:
    """Count the pairs turned for the first time, and how evenly groups of peers are split."""
    precedes = pairs.precedes(keys)
    turned = (unseen & (precedes == (pairs.reason == _NEVER))).sum(axis=1)
    sizes = np.bincount(peers)
    before = np.add.reduceat(
        precedes[:, peers.argsort()], sizes.cumsum() - sizes, axis=1, dtype=int
    )
    worth: Floats = turned + 2 * (before * (sizes - before) / sizes).sum(axis=1)
    return worth


def _best_order(
    pairs: _Pairs,
    unseen: Flags,
    peers: Ints,
    methods: int,
    precedence: Precedence,
    rng: np.random.Generator,
) -> Floats:
    """Start from the order that most pairs ask for, and move single methods while that helps."""
    pull = np.where(pairs.reason == _NEVER, 1.0, -1.0) * unseen
    lateness = np.bincount(pairs.target, pull, methods) - np.bincount(pairs.source, pull, methods)
    noise = rng.random((_CANDIDATES, methods)) * rng.uniform(0, 3, (_CANDIDATES, 1))
    keys = precedence.apply(lateness / (1 + np.ptp(lateness)) + noise)
    for _ in range(_ROUNDS):
        best = keys[_worth(keys, pairs, unseen, peers).argmax()]
        keys = np.tile(best.argsort().argsort().astype(np.float64), (_CANDIDATES, 1))
        moved = rng.integers(methods, size=_CANDIDATES - 1)
        keys[np.arange(1, _CANDIDATES), moved] = rng.uniform(-1, methods, _CANDIDATES - 1)
        keys = precedence.apply(keys)
    order: Floats = keys[_worth(keys, pairs, unseen, peers).argmax()]
    return order


def _trial(
    keys: Floats, pairs: _Pairs, precedes: Flags, useful: Flags, methods: Sequence[str]
) -> Trial:
    ends = np.array([pairs.source, pairs.target]).T
    ordered = np.where(precedes[:, None], ends, ends[:, ::-1])[useful]
    settles = dict.fromkeys(
        f"whether {printable(methods[source])} acts on {printable(methods[target])}"
        for source, target in ends[useful].tolist()
    )
    involved = np.isin(np.arange(len(methods)), ordered)
    pair_set = frozenset((first, second) for first, second in ordered.tolist())
    return Trial(np.where(involved, keys, np.inf), REPEATS, tuple(settles), pair_set)
