"""Each rule on a case that can be solved by hand."""

import numpy as np
import pytest

from simulator.rounding import tidy, tidy_once
from simulator.simulation import simulate
from taems.errors import TaemsError
from taems.plan import Plan
from tests.support.small_models import link, outcome, starting, summed

POWERS = {"quality_power": 0.5, "duration_power": 0.2, "cost_power": 0.1}
ABC = {"a": {}, "b": {}, "c": {}}


@pytest.mark.parametrize(
    ("relations", "expected"),
    [
        # The first three were observed in the UMass library.
        ([link("a", "facilitates", "c", **POWERS)], (15, 8, 9)),
        ([link(name, "facilitates", "c", **POWERS) for name in "ab"], (22.5, 6.4, 8.1)),
        ([link("a", "hinders", "c", **POWERS)], (5, 12, 11)),
        ([link("a", "facilitates", "c", duration_power=2, cost_power=2)], (10, 0, 0)),
        ([link("a", "hinders", "c", quality_power=2)], (0, 10, 10)),
        ([link("a", "enables", "c")], (10, 10, 10)),
        ([link("a", "enables", "c"), link("b", "enables", "c", delay=1)], (0, 10, 10)),
        ([link("a", "disables", "c")], (0, 10, 10)),
        ([link("a", "disables", "c", delay=1)], (10, 10, 10)),
    ],
)
def test_relation_factors(relations, expected):
    model = summed(ABC, *relations)
    assert outcome(model, starting(a=0, b=0, c=10), "c") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "start"), [({}, 9.99), ({"quality": 0}, 10), ({"deadline": 9}, 10)]
)
def test_a_source_that_is_running_or_earned_nothing_does_not_enable(source, start):
    model = summed({"a": source, "b": {}}, link("a", "enables", "b"))
    assert outcome(model, starting(a=0, b=start), "b") == pytest.approx((0, 10, 10))


def test_a_task_source_turns_off_again_and_a_delay_looks_back():
    one = {"one": {"qaf": "exactly_one", "subtasks": ["a", "b"]}}  # above 0 from 10 until 15
    model = summed(ABC, link("one", "enables", "c", delay=2), tasks=one)
    earned = [outcome(model, starting(a=0, b=5, c=at), "c")[0] for at in (11, 12, 16, 17)]
    assert earned == [0, 10, 10, 0]


def test_a_proportional_power_is_scaled_and_the_factor_is_not():
    methods = {"a": {"quality": [[5, 0.5], [10, 0.5]]}, "b": {}}
    model = summed(methods, link("a", "facilitates", "b", proportional=True, **POWERS))
    traces = simulate(model, 50, plan=starting(a=0, b=10)).traces
    assert set(zip(*traces.quality, traces.finish[1], strict=True)) == {(5, 12.5, 19), (10, 15, 18)}


def test_a_proportional_power_needs_a_greatest_quality():
    methods = {"a": {"quality": {"gamma": [2, 1]}}, "b": {}}
    with pytest.raises(TaemsError, match=r"a hinders b: .* greatest quality of 'a'"):
        simulate(summed(methods, link("a", "hinders", "b", proportional=True)), 1)


def test_powers_and_delays_are_drawn_for_each_use():
    coin = [[0, 0.5], [1, 0.5]]
    pair = {"pair": {"qaf": "sum", "subtasks": ["b", "c"]}}
    model = summed(
        ABC, link("a", "facilitates", "pair", quality_power=coin, delay=coin), tasks=pair
    )
    helped = simulate(model, 20_000, plan=starting(a=0, b=10, c=10)).traces.quality[1:] == 20
    assert helped.mean(axis=1) == pytest.approx([1 / 4, 1 / 4], abs=0.015)
    assert helped.all(axis=0).mean() == pytest.approx(1 / 16, abs=0.01)


def test_an_outcome_ties_quality_to_duration():
    outcomes = [
        {"probability": 0.9, "quality": 8, "duration": 3},
        {"probability": 0, "quality": 99},
        {"probability": 0.1, "quality": 0},
    ]
    traces = simulate(summed({"a": {"outcomes": outcomes}}), 10_000, plan=starting(a=0)).traces
    assert set(zip(traces.quality[0], traces.finish[0], strict=True)) == {(8, 3), (0, 10)}
    assert traces.total.mean() == pytest.approx(7.2, abs=0.1)


def test_windows_pass_down():
    late = {"late": {"qaf": "sum", "subtasks": ["a", "b"], "earliest_start": 5, "deadline": 15}}
    model = summed({"a": {}, "b": {"duration": 10.5}}, tasks=late)
    traces = simulate(model, 1, plan=starting(a=0, b=0)).traces
    assert traces.start.ravel().tolist() == [5, 5]
    assert traces.quality.ravel().tolist() == [10, 0]


@pytest.mark.parametrize(
    ("start", "duration", "end"),
    [(0.1, 0.2, 0.3), (1e-11, 2e-11, 3e-11), (1700000000.4, 0.2, 1700000000.6)],
)
def test_times_add_up_as_decimals(start, duration, end):
    model = summed(
        {"a": {"duration": duration, "deadline": end}, "b": {}}, link("a", "enables", "b")
    )
    traces = simulate(model, 1, plan=starting(a=start, b=end)).traces
    assert (traces.finish[0, 0], traces.total[0]) == (end, 20)


def test_tidy_keeps_order_and_is_settled_after_one_use():
    values = np.sort(10 ** np.random.default_rng(0).uniform(-20, 20, 2000))
    tidied = [tidy(value) for value in values]
    assert tidied == sorted(tidied) == [tidy_once(value) for value in tidied]
    assert tidied == pytest.approx(values, rel=1e-6, abs=0)


def test_what_takes_no_time_counts_for_what_starts_at_that_instant():
    methods = {"c": {}, "b": {"duration": 0}, "a": {"duration": 0}}
    first = {"first": {"qaf": "max", "subtasks": ["a"]}}
    model = summed(methods, link("first", "enables", "b"), link("b", "enables", "c"), tasks=first)
    assert simulate(model, 1, plan=starting(c=1, b=1, a=1)).mean_quality == 30


def test_instant_methods_that_need_each_other_earn_nothing():
    methods = {"a": {"duration": 0}, "b": {"duration": 0}}
    model = summed(methods, link("a", "enables", "b"), link("b", "enables", "a"))
    assert simulate(model, 1, plan=starting(a=0, b=0)).mean_quality == 0


def test_a_source_2000_tasks_deep():
    below = ["a", *(f"t{depth}" for depth in range(2000))]
    chain = {f"t{depth}": {"qaf": "max", "subtasks": [below[depth]]} for depth in range(2000)}
    model = summed({"a": {}, "b": {}}, link("t1999", "enables", "b"), tasks=chain)
    assert [outcome(model, starting(a=0, b=at), "b")[0] for at in (9, 10)] == [0, 10]


def limited(resource, *uses, **powers):
    limit = link("r", "limits", "all", **powers or {"quality_power": 1})
    return summed(ABC, *uses, limit, resources={"r": resource})


def qualities(model, **starts):
    return simulate(model, 1, plan=starting(**starts)).traces.quality.ravel().tolist()


def test_a_level_exactly_at_a_bound_is_fine():
    model = limited({"kind": "consumable", "state": 0.3}, link("all", "consumes", "r", amount=0.1))
    assert qualities(model, a=0, b=20, c=40) == [10, 10, 10]
    model = limited({"kind": "consumable", "state": 0.2}, link("all", "consumes", "r", amount=0.1))
    assert qualities(model, a=0, b=20, c=40) == [10, 10, 0]


def test_a_non_consumable_is_held_from_start_to_finish_and_ties_go_in_listed_order():
    use = link("all", "consumes", "r", amount=1, per_time_unit=True)
    model = limited({"kind": "non_consumable", "state": 1}, use)
    assert qualities(model, c=10, b=0, a=0) == [10, 0, 10]


def test_a_consumable_is_produced_at_the_finish_for_the_drawn_duration():
    making = link("a", "produces", "r", amount=1, per_time_unit=True)
    model = limited({"kind": "consumable", "overloaded_at": 9.5}, making)
    assert qualities(model, a=0, b=9, c=10) == [10, 10, 0]


def test_an_unbounded_limit_earns_nothing_in_the_usual_time():
    model = limited({"kind": "consumable", "state": -1}, duration_power=-1)
    assert outcome(model, starting(a=0), "a") == (0, 10, 10)


def test_an_empty_plan_earns_nothing():
    assert simulate(summed(ABC), 3, plan=Plan(agents={})).mean_quality == 0
