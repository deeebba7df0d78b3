"""Truths and bounded integers in a CP-SAT model. What is known in advance costs no variable."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import ceil
from typing import Any, NamedTuple, TypeAlias

from ortools.sat.python.cp_model import CpModel

Truth: TypeAlias = Any  # a bool, or a literal of the solver

MAX_VARIABLES = 50_000
_MAX_VALUE = 2**46  # so that the domains of all variables add up within 64 bits


class TooLarge(Exception):
    """The model has too many parts, or too wide a range of values, to be encoded in time."""


class Amount(NamedTuple):
    """A linear expression, and bounds on its value."""

    value: Any
    low: int
    high: int

    def plus(self, number: int) -> "Amount":
        return Amount(self.value + number, self.low + number, self.high + number)

    def times(self, number: int) -> "Amount":
        low, high = sorted((self.low * number, self.high * number))
        return Amount(self.value * number, low, high)


def constant(number: int) -> Amount:
    """Return an amount that is known."""
    return Amount(number, number, number)


ZERO = constant(0)


def negation(truth: Truth) -> Truth:
    """Return the opposite of a bool or of a literal."""
    return not truth if isinstance(truth, bool) else ~truth


class Algebra:
    """Builds a model in which every result is fixed by its operands, in both directions."""

    def __init__(self, out_of_time: Callable[[], bool]) -> None:
        self.cp: Any = CpModel()
        self._out_of_time = out_of_time
        self._variables = 0

    def new_truth(self) -> Truth:
        self._count()
        return self.cp.new_bool_var("")

    def new_amount(self, low: int, high: int) -> Amount:
        if max(-low, high) > _MAX_VALUE:
            raise TooLarge
        if low == high:
            return constant(low)
        self._count()
        return Amount(self.cp.new_int_var(low, high, ""), low, high)

    def _count(self) -> None:
        self._variables += 1
        if self._variables > MAX_VARIABLES or self._out_of_time():
            raise TooLarge

    def require(self, comparison: Any, when: Truth = True) -> None:
        if when is not False:
            self.cp.add(comparison).only_enforce_if([] if when is True else [when])

    def imply(self, premise: Truth, conclusion: Truth) -> None:
        self.cp.add_bool_or([negation(premise), conclusion])

    def all_of(self, truths: Iterable[Truth]) -> Truth:
        unknown = [truth for truth in truths if truth is not True]
        if any(truth is False for truth in unknown):
            return False
        if len(unknown) <= 1:
            return unknown[0] if unknown else True
        result = self.new_truth()
        self.cp.add_bool_and(unknown).only_enforce_if(result)
        self.cp.add_bool_or([result, *map(negation, unknown)])
        return result

    def any_of(self, truths: Iterable[Truth]) -> Truth:
        return negation(self.all_of(map(negation, truths)))

    def at_most(self, left: Amount, right: Amount) -> Truth:
        if left.high <= right.low or left.low > right.high:
            return left.high <= right.low
        result = self.new_truth()
        self.require(left.value <= right.value, result)
        self.require(left.value > right.value, ~result)
        return result

    def positive(self, amount: Amount) -> Truth:
        return self.at_most(constant(1), amount)

    def either(self, truth: Truth, then: Amount, otherwise: Amount = ZERO) -> Amount:
        if isinstance(truth, bool):
            return then if truth else otherwise
        low, high = min(then.low, otherwise.low), max(then.high, otherwise.high)
        if low == high:
            return constant(low)
        if then.low == then.high and otherwise.low == otherwise.high:
            return Amount(otherwise.low + (then.low - otherwise.low) * truth, low, high)
        result = self.new_amount(low, high)
        self.require(result.value == then.value, truth)
        self.require(result.value == otherwise.value, ~truth)
        # Implied, but it tightens the linear relaxation.
        self.require(result.value <= otherwise.high + (then.high - otherwise.high) * truth)
        return result

    def total(self, amounts: Iterable[Amount]) -> Amount:
        parts = list(amounts)
        result = self.new_amount(sum(a.low for a in parts), sum(a.high for a in parts))
        if result.low < result.high:
            self.require(result.value == sum(part.value for part in parts))
        return result

    def least(self, amounts: Iterable[Amount]) -> Amount:
        parts = list(amounts)
        result = self.new_amount(min(a.low for a in parts), min(a.high for a in parts))
        if result.low < result.high:
            self.cp.add_min_equality(result.value, [part.value for part in parts])
        return result

    def greatest(self, amounts: Iterable[Amount]) -> Amount:
        parts = list(amounts)
        result = self.new_amount(max(a.low for a in parts), max(a.high for a in parts))
        if result.low < result.high:
            self.cp.add_max_equality(result.value, [part.value for part in parts])
        return result

    def scaled(self, amount: Amount, factor: Fraction) -> Amount:
        """Return the product, rounded up."""
        if factor == 1:
            return amount
        result = self.new_amount(ceil(amount.low * factor), ceil(amount.high * factor))
        if result.low < result.high:
            gap = result.value * factor.denominator - amount.value * factor.numerator
            self.cp.add_linear_constraint(gap, 0, factor.denominator - 1)
        return result

    def product(self, left: Amount, right: Amount) -> Amount:
        """Multiply two amounts that are never negative."""
        result = self.new_amount(left.low * right.low, left.high * right.high)
        if result.low < result.high:
            self.cp.add_multiplication_equality(result.value, [left.value, right.value])
        return result
