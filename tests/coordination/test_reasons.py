"""Why methods are left out, and why nothing can be earned."""

import pytest

from coordination.scheduling import schedule
from taems.model import Model
from tests.support.small_models import link, summed

TWO = {"a": {}, "b": {}}
ONE_AGENT = {"a": {"quality": 11}, "b": {"agent": "a"}}
SHORTAGE = (
    link("b", "consumes", "fuel", amount=5),
    link("fuel", "limits", "b", quality_power=1),
)
FUEL = {"fuel": {"kind": "consumable", "state": 3}}


def under(qaf, methods, *relations):
    tasks = {"all": {"qaf": qaf, "subtasks": list(methods)}}
    return summed(methods, *relations, tasks=tasks)


def beside_a(qaf, methods):
    """The sum of `a` and of a task `t` over the others."""
    tasks = {
        "all": {"qaf": "sum", "subtasks": ["a", "t"]},
        "t": {"qaf": qaf, "subtasks": [name for name in methods if name != "a"]},
    }
    return summed(methods, tasks=tasks)


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (
            summed({"a": {}, "b": {"deadline": 4}}),
            {},
            "it cannot finish before 10, and its deadline is 4",
        ),
        (summed({"a": {}, "b": {"quality": -1}}), {}, "it never has a quality above 0"),
        (summed(TWO, link("a", "enables", "b")), {"deadline": 15}, "after 'a', before 20"),
        (summed(TWO, *SHORTAGE, resources=FUEL), {}, "needs 5 of 'fuel', and there is only 3"),
        (summed(ONE_AGENT), {"deadline": 15}, "'a' has 10 of other work"),
        (summed(ONE_AGENT), {"budget": 15}, "it costs 10, and 5 of the budget is left"),
        (under("max", ONE_AGENT), {}, "'all' counts its best subtask, and the plan has 'a'"),
        (
            summed(ONE_AGENT, link("a", "disables", "b"), link("b", "disables", "a")),
            {},
            "'b' disables 'a', which is planned",
        ),
        (beside_a("min", TWO | {"c": {"quality": 0}}), {}, "'t' above it cannot earn quality"),
        (beside_a("min", TWO | {"c": {"cost": 50}}), {"budget": 30}, "'t' would also need 'c'"),
        (
            summed(TWO | {"c": {"cost": 50}}, link("c", "enables", "b")),
            {"budget": 30},
            "it needs 'c', which is not in the plan",
        ),
    ],
)
def test_why_a_method_is_left_out(model, options, reason):
    result = schedule(model, jobs=1, **options)
    assert reason in result.left_out["b"]
    assert reason in str(result)
    assert result.why_no_quality is None


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (under("min", TWO), {"deadline": 5}, "depends on 'a', which cannot finish before 10"),
        (under("min", ONE_AGENT), {"deadline": 15}, "who cannot finish them before 20"),
        (under("min", TWO), {"budget": 15}, "at a cost of 20 or more, and the budget is 15"),
        (summed(TWO), {"budget": 5}, "the cheapest method costs 10, and the budget is 5"),
        (
            summed(TWO, link("a", "enables", "b"), link("b", "enables", "a")),
            {},
            "a circle of enables, through 'a', 'b'",
        ),
        (
            under("min", ONE_AGENT, link("a", "disables", "b"), link("b", "disables", "a")),
            {},
            "no choice and order of methods suits the relations and the QAFs at once",
        ),
    ],
)
def test_why_no_quality_can_be_earned(model, options, reason):
    result = schedule(model, jobs=1, **options)
    assert result.why_no_quality.startswith("No quality can be earned")
    assert reason in result.why_no_quality
    assert not any(result.plan.agents.values())


def test_what_is_not_proved_is_not_claimed():
    methods = {"a": {"quality": [[1, 0.5], [2, 0.5]]}, "b": {"agent": "a"}}
    model = under("min", methods, link("a", "disables", "b"), link("b", "disables", "a"))
    assert schedule(model, jobs=1).why_no_quality.startswith("No plan was found")


def test_names_stay_text():
    model = Model(root="a\x1b[2J", methods={"a\x1b[2J": {"quality": 1, "duration": 1}})
    assert "\x1b" not in str(schedule(model, jobs=1))
