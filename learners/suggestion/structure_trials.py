"""Episodes in which structures that have agreed so far would give different totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from learners.alternatives import Alternative
from learners.suggestion.orders import Precedence, Trial
from taems.arrays import Floats
from taems.evaluation import evaluate
from taems.model import Model
from taems.qafs import TIMED_QAFS
from taems.traces.data import Traces

_MOST_ALTERNATIVES = 48
_DRAWS = 24  # of the qualities, for each trial
_FIRST_TRIALS, _CHANGED_TRIALS, _ROUNDS = 160, 64, 3
_LEFT_STANDING = 0.25  # an alternative that survives with this chance has had enough episodes
_MOST_REPEATS = 30
_PRICE_PER_METHOD = 1e-4  # only ever breaks ties, in favour of short episodes


@dataclass
class StructureTrials:
    """Searches for them. `qualities` holds what each of `methods` has been seen to earn."""

    model: Model
    alternatives: Sequence[Alternative]
    methods: tuple[str, ...]
    qualities: Sequence[Floats]
    precedence: Precedence
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.alternatives = self.alternatives[:: len(self.alternatives) // _MOST_ALTERNATIVES + 1]
        models = [self.model, *(alternative.model for alternative in self.alternatives)]
        self._timed = any(t.qaf in TIMED_QAFS for model in models for t in model.tasks.values())
        self._own_order = self._places(self.model)
        used = {name for model in models for name in model.methods_below(*model.roots)}
        self._used = np.array([name in used for name in self.methods])
        self._draws = np.array([self.rng.choice(seen, _DRAWS) for seen in self.qualities])

    def choose(self, count: int) -> list[Trial]:
        """Add the episode that is likely to refute most of what still stands, again and again."""
        keys = self.precedence.apply(np.concatenate([self._random(), self._focused()]))
        chances = self._chances(keys)
        standing, picks = np.ones(len(self.alternatives)), Counter[int]()
        while picks.total() < _MOST_REPEATS:
            wanted = standing * (standing > _LEFT_STANDING)
            worth = self._worth(keys, chances, wanted)
            for _ in range(_ROUNDS if wanted.any() and len(picks) < count else 0):
                changed = self.precedence.apply(self._changed(keys[np.argsort(-worth)[:4]]))
                keys = np.concatenate([keys, changed])
                chances = np.concatenate([chances, self._chances(changed)])
                worth, before = self._worth(keys, chances, wanted), worth.max()
                if worth.max() <= before:
                    break
            options = list(picks) if len(picks) == count else list(range(len(keys)))
            best = options[int(worth[options].argmax())]
            again = max(picks, key=lambda trial: worth[trial], default=best)
            best = again if worth[again] >= 0.9 * worth[best] else best
            if not (chances[best] @ wanted > (0.05 if len(picks) == count else 0)):
                break
            picks[best] += 1
            standing *= 1 - chances[best]
        return [self._trial(keys[n], repeats, chances[n]) for n, repeats in picks.items()]

    @staticmethod
    def _worth(keys: Floats, chances: Floats, wanted: Floats) -> Floats:
        worth: Floats = chances @ wanted - _PRICE_PER_METHOD * np.isfinite(keys).sum(axis=1)
        return worth

    def _trial(self, keys: Floats, repeats: int, chances: Floats) -> Trial:
        likeliest = [n for n in np.argsort(-chances, kind="stable") if chances[n] > 0]
        order = np.argsort(keys, kind="stable")[: np.isfinite(keys).sum()].tolist()
        pairs = frozenset(pairwise(order) if self._timed else ())
        settles = dict.fromkeys(self.alternatives[n].text for n in likeliest)
        return Trial(keys, repeats, tuple(settles), pairs)

    def _places(self, model: Model) -> Floats:
        """Return keys that run the subtasks of every task in the order listed."""
        seen: dict[str, int] = {}
        waiting = list(reversed(model.roots))
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen[name] = len(seen)
                waiting += reversed(model.tasks[name].subtasks) if name in model.tasks else ()
        return np.array([seen.get(name, len(seen)) / (len(seen) + 1) for name in self.methods])

    def _random(self) -> Floats:
        shape = _FIRST_TRIALS, len(self.methods)
        disorder = self.rng.choice([0, 0.1, 3] if self._timed else [0], (shape[0], 1))
        runs = (self.rng.random(shape) < self.rng.uniform(0.1, 1.1, (shape[0], 1))) & self._used
        return np.where(runs, self._own_order + disorder * self.rng.random(shape), np.inf)

    def _focused(self) -> Floats:
        """Run some of a task's methods, and of the rest only what the tasks above it demand."""
        parents = {
            child: name for name, task in self.model.tasks.items() for child in task.subtasks
        }
        place = {name: number for number, name in enumerate(self.methods)}
        nodes = self.model.below(*self.model.roots)
        runs = np.zeros((_FIRST_TRIALS, len(self.methods)), np.bool_)
        for row in runs:
            for node in (
                nodes[n] for n in self.rng.integers(len(nodes), size=self.rng.integers(1, 3))
            ):
                methods = self.model.methods_below(node)
                while node in parents:
                    task, child, node = self.model.tasks[parents[node]], node, parents[node]
                    if task.qaf not in ("max", "sum", "exactly_one", "last"):
                        methods += self.model.methods_below(*set(task.subtasks) - {child})
                row[[place[name] for name in methods]] = True
        runs &= self.rng.random(runs.shape) < self.rng.uniform(0.7, 1.3, (len(runs), 1))
        return np.where(runs, self._own_order, np.inf)

    def _changed(self, parents: Floats) -> Floats:
        """Return copies of some trials, each with a method or two added, dropped or moved."""
        keys = parents[self.rng.integers(len(parents), size=_CHANGED_TRIALS)]
        for share in (1.0, 0.4):
            rows = np.flatnonzero(self.rng.random(len(keys)) < share)
            columns = self.rng.choice(np.flatnonzero(self._used), len(rows))
            moved = self._timed & (self.rng.random(len(rows)) < 0.4)
            toggled = np.where(np.isinf(keys[rows, columns]), self._own_order[columns], np.inf)
            keys[rows, columns] = np.where(moved, self.rng.random(len(rows)), toggled)
        return keys

    def _chances(self, keys: Floats) -> Floats:
        """Return how often each trial (rows) tells each alternative (columns) from the model."""
        ran = np.repeat(np.isfinite(keys).T, _DRAWS, axis=1)
        start = finish = None
        if self._timed:
            places = keys.argsort(axis=1, kind="stable").argsort(axis=1)
            start = np.where(ran, np.repeat(places.T, _DRAWS, axis=1), np.nan)
            finish = start + 1
        episodes = Traces(
            methods=self.methods,
            quality=np.tile(self._draws, len(keys)) * ran,
            total=np.zeros(ran.shape[1]),
            ran=ran,
            labels=np.arange(ran.shape[1]),
            start=start,
            finish=finish,
        )
        own = evaluate(self.model, episodes)
        differs = [
            np.abs(evaluate(alternative.model, episodes) - own) > 1e-9 * (1 + np.abs(own))
            for alternative in self.alternatives
        ]
        chances: Floats = np.reshape(differs, (len(differs), len(keys), _DRAWS)).mean(axis=2).T
        return chances
