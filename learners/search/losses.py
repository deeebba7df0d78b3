"""How good a tree is, and the rule by which a sweep should improve it."""

import numpy as np

from learners.search.problem import Problem
from learners.search.state import Rule
from learners.search.tree import tamed
from taems.arrays import Singles

_SEARCH_COST = 5.0  # of a method; low, so that the first step towards its place can be taken
_TASK_COST = 1.5
_RANGE = 6.0  # of a wrong total, in spreads of the target
_MOST_SLIGHT = 0.05  # likewise: misses below this are rounding or faint noise, not wrong totals
_MOST_WEIGHT = 4.0


def robust_rule(misses: Singles, tolerance: float, *, sharp: bool) -> Rule:
    """Return a heavy-tailed loss at the scale of the misses. A sharp one favours exact rows."""
    size = tamed(misses)
    scale = max(2 * float(np.sqrt(size).mean() ** 2 if sharp else size.mean()), 3 * tolerance)
    squares = size * size
    # This weight makes the loss the log-likelihood of the Student distribution that fits best.
    weight = 0.5 / max(float((squares / (squares + scale**2)).mean()), 0.5 / _MOST_WEIGHT)
    return Rule(_SEARCH_COST, 2.0, scale, weight=weight)


def loss(misses: Singles, size: int, rule: Rule) -> float:
    """Return what a rule charges for these misses and so many methods."""
    scaled = np.minimum(np.abs(misses), np.float32(rule.cap)) / np.float32(rule.scale)
    return rule.weight * float(np.log1p(scaled * scaled).sum(dtype=np.float64)) + rule.cost * size


def method_cost(columns: int) -> float:
    """Return the nats needed to name a column, its place and its QAF, with a margin for luck."""
    return float(np.log(4 * columns**2)) + 3


def counting_rule(tolerance: float, per_row: float, cost: float) -> Rule:
    """Return a loss that charges the same for every row that is not exact."""
    return Rule(cost, 0.0, tolerance, tolerance, per_row / float(np.log(2)), tolerance)


def strict_rule(misses: Singles, problem: Problem) -> Rule:
    """Return the rule that comes closest to the description length, near these misses."""
    wrong, cost = np.abs(misses) > problem.tolerance, method_cost(len(problem.names))
    if not wrong.any():
        return counting_rule(problem.tolerance, 1e3 * cost, cost)
    if 2 * wrong.sum() < len(misses) and np.median(np.abs(misses[wrong])) > _MOST_SLIGHT:
        per_row = np.log((len(misses) / wrong.sum() - 1) * _RANGE / problem.grain)
        return counting_rule(problem.tolerance, float(per_row), cost)._replace(margin=2.0)
    rule = robust_rule(
        np.minimum(np.abs(misses), 4 * np.median(np.abs(misses[wrong]))),
        problem.grain / 6,
        sharp=False,
    )
    return rule._replace(cost=cost, cap=4 * rule.scale)


def description_length(misses: Singles, size: int, tasks: int, problem: Problem) -> float:
    """Return the nats that describe a tree of so many methods and tasks, and then the totals.

    A row is exact, or off by normal noise, or wrong in a way that says nothing about the tree.
    """
    squares = np.square(misses[np.abs(misses) > problem.tolerance], dtype=np.float64)
    length, wrong = size * method_cost(len(problem.names)) + _TASK_COST * tasks, len(squares)
    if not wrong:
        return length
    length += 3 * method_cost(len(problem.names))  # for having to speak of errors at all
    exact, least = len(misses) - wrong, problem.grain**2 / 6
    length += wrong * np.log(len(misses) / wrong / problem.grain)
    length += exact * np.log(len(misses) / max(exact, 1))
    share, variance = 0.5, 2 * float(np.median(squares)) + least
    for _ in range(4):
        near = share * np.exp(-squares / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        density = near + (1 - share) / _RANGE
        noisy = near / density
        share = min(float(noisy.mean()), 0.999)
        variance = float(noisy @ squares) / max(float(noisy.sum()), 1e-9) + least
    if exact > wrong and variance > _MOST_SLIGHT**2:  # bringing outliers closer explains nothing
        return float(length + wrong * np.log(_RANGE))
    return float(length - np.log(density).sum())
