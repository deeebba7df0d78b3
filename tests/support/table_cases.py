"""Random structures and tables with a known answer, made without the product's code."""

from dataclasses import dataclass

import numpy as np

from tests.support.slow_befit import canonical, table, value

FAMILIES = ("discrete", "continuous", "sparse", "unbalanced")
_LEVELS = np.array([1.0, 2.0, 4.0, 7.0, 9.0])
_TYPICAL = 40.0


def methods_of(tree):
    return [tree] if isinstance(tree, str) else [m for part in tree[1:] for m in methods_of(part)]


def _tree_over(names, rng, above=None):
    if len(names) == 1:
        return names[0]
    qaf = str(rng.choice([qaf for qaf in ("min", "max", "sum", "sum") if qaf != above]))
    parts = min(len(names), int(rng.integers(2, 6)))
    owners = np.concatenate([np.arange(parts), rng.integers(parts, size=len(names) - parts)])
    groups = [
        [n for n, owner in zip(names, owners, strict=True) if owner == p] for p in range(parts)
    ]
    return (qaf, *(_tree_over(group, rng, qaf) for group in groups))


@dataclass
class Case:
    """Except in the family `unbalanced`, siblings are scaled so that each can decide the total."""

    family: str
    tree: tuple
    scales: dict

    @classmethod
    def random(cls, family, methods, seed, unrelated=0):
        rng = np.random.default_rng([FAMILIES.index(family), methods, seed])
        names = [f"c{number}" for number in range(methods + unrelated)]
        tree = _tree_over(rng.permutation(names)[:methods].tolist(), rng)
        case = cls(family, tree, dict(zip(names, rng.uniform(4, 16, len(names)), strict=True)))
        if family != "unbalanced":
            case._level(tree, case.draw(1500, rng))
            least = min(case.scales.values())
            case.scales = {name: scale * max(1, 3 / least) for name, scale in case.scales.items()}
        return case

    @property
    def expression(self):
        return canonical(self.tree)

    def _level(self, tree, columns):
        for part in () if isinstance(tree, str) else tree[1:]:
            self._level(part, columns)
            factor = np.clip(_TYPICAL / (value(part, columns).mean() + 1e-9), 0.2, 5)
            for name in methods_of(part):
                self.scales[name] *= factor
                columns[name] = columns[name] * factor

    def draw(self, rows, rng):
        def column(scale):
            if self.family == "continuous":
                return np.round(scale * rng.gamma(3, size=rows), 6)
            return np.round(scale * rng.choice(_LEVELS, rows))

        idle = 0.4 if self.family == "sparse" else 0.1
        return {name: column(s) * (rng.random(rows) > idle) for name, s in self.scales.items()}

    def observe(self, rows, seed=0, noise=0.0, outliers=0.0):
        """Return columns and totals, with noise as a share of their spread."""
        rng = np.random.default_rng([rows, seed])
        columns = self.draw(rows, rng)
        total = value(self.tree, columns)
        total = total + rng.normal(0, noise * total.std(), rows)
        return columns, np.where(rng.random(rows) < outliers, rng.permutation(total), total).round(
            6
        )

    def traces(self, *arguments, **settings):
        return table(*self.observe(*arguments, **settings))
