"""Models that can be solved by hand, and what the result promises."""

import math
import sys

import pytest

from coordination.scheduling import schedule
from learners.learning import learn
from simulator.generation import generate
from simulator.simulation import simulate
from taems.errors import TaemsError
from taems.formats.loading import load_model, load_plan
from taems.model import Model
from tests.support.slow_scheduler import certain_case
from tests.support.slow_simulator import tangled_model
from tests.support.small_models import link, summed


def plan_for(model, **options):
    return schedule(model, **{"jobs": 1} | options)


def steps_of(result):
    return {step.method: step for steps in result.plan.agents.values() for step in steps}


def one_task(qaf, *relations, **methods):
    tasks = {"goal": {"qaf": qaf, "subtasks": list(methods)}}
    return Model(root="goal", tasks=tasks, methods=methods, relations=relations)


def promises(result):
    return {(c.kind, c.source, c.target, c.task): c for c in result.plan.commitments}


def test_ties_go_to_the_earlier_finish_and_then_the_lower_cost():
    model = one_task(
        "max",
        slow={"quality": 5, "duration": 3, "cost": 0},
        dear={"quality": 5, "duration": 2, "cost": 9},
        best={"quality": 5, "duration": 2, "cost": 8},
    )
    result = plan_for(model)
    assert (result.status, list(steps_of(result))) == ("optimal", ["best"])


@pytest.mark.parametrize("seed", range(4))
def test_a_step_counts_on_a_delayed_source_that_is_seldom_late(seed):
    """On the means `ice` cannot fit, and the budget also buys three methods that earn less."""
    methods = {
        "safe": {"quality": 5, "duration": 2, "cost": 1},
        "small": {"quality": 2, "duration": 2, "cost": 1},
        "bake": {"quality": 4, "duration": [[2, 0.8], [12, 0.2]], "cost": 3},
        "ice": {"quality": 10, "duration": 3, "cost": 2},
    }
    model = summed(methods, link("bake", "enables", "ice", delay=2))
    result = plan_for(model, deadline=8, budget=5, seed=seed)
    assert {name: step.start for name, step in steps_of(result).items()} == {"bake": 0, "ice": 4}
    assert result.expected_quality == pytest.approx(0.8 * 14, rel=0.02)
    assert promises(result)["deadline", "bake", "ice", "bake"].by == 2


def test_decimal_times_meet_a_deadline_exactly():
    model = one_task("sum", a={"quality": 1, "duration": 0.1}, b={"quality": 1, "duration": 0.2})
    result = plan_for(model, deadline=0.3)
    assert (result.status, result.expected_quality, result.on_time_share) == ("optimal", 2, 1)


def test_numbers_that_do_not_scale_exactly_prove_nothing():
    third = {"quality": 1, "duration": 1 / 3}
    result = plan_for(one_task("sum", a=third, b=third, c=third), deadline=1)
    assert (result.status, result.bound, result.expected_quality) == ("feasible", None, 3)


@pytest.mark.parametrize("size", [1e-20, 1e-7, 1e15, 1e200])
def test_very_small_and_very_large_qualities(size):
    methods = {name: {"quality": size * n, "duration": n} for n, name in enumerate("abc", 2)}
    assert set(steps_of(plan_for(one_task("sum", **methods), deadline=7))) == {"b", "c"}


def test_a_far_deadline_does_no_harm():
    assert plan_for(summed({"a": {}, "b": {}}), deadline=1e300).expected_quality == 20
    assert plan_for(summed({"a": {}}), deadline=math.inf).plan.deadline is None


def test_a_step_runs_late_if_that_completes_a_task():
    model = one_task("sum_all", a={"quality": 5, "duration": 2}, b={"quality": 1, "duration": 2})
    result = plan_for(model, deadline=3)
    assert (result.expected_quality, result.late, result.on_time_share) == (5, ("b",), 0)
    assert "Always late" in str(result)


def test_a_shared_tool_is_used_in_turns():
    uses = [
        link("all", "consumes", "tool", amount=1),
        link("tool", "limits", "all", quality_power=1),
    ]
    tool = {"tool": {"kind": "non_consumable", "state": 1}}
    result = plan_for(summed({"a": {}, "b": {}}, *uses, resources=tool))
    assert (result.status, result.expected_quality, result.expected_finish) == ("optimal", 20, 20)
    assert {kind for kind, *_ in promises(result)} == {"deadline", "earliest_start"}


def test_a_supply_is_made_before_it_is_used():
    relations = (
        link("make", "produces", "parts", amount=2),
        link("use", "consumes", "parts", amount=2),
        link("parts", "limits", "use", duration_power=-1),
    )
    methods = {"make": {"quality": 0, "duration": [[1, 0.5], [5, 0.5]]}, "use": {}}
    result = plan_for(summed(methods, *relations, resources={"parts": {"kind": "consumable"}}))
    assert (result.expected_quality, steps_of(result)["use"].after) == (10, ("make",))


def test_the_mean_of_a_max_is_not_the_max_of_the_means():
    gamble = {"quality": [[0, 0.5], [16, 0.5]], "duration": 1}
    result = plan_for(
        one_task("max", sure={"quality": 9, "duration": 2}, a=gamble, b=gamble), deadline=2
    )
    assert set(steps_of(result)) == {"a", "b"}
    assert result.quality_interval[0] - 0.1 < 12 < result.quality_interval[1] + 0.1
    assert (result.status, result.bound) == ("feasible", None)


def test_a_duration_that_fits_on_average_can_still_miss():
    risky = {"quality": 10, "duration": [[1, 0.5], [7, 0.5]]}
    result = plan_for(one_task("max", risky=risky, safe={"quality": 8, "duration": 5}), deadline=5)
    assert (list(steps_of(result)), result.expected_quality) == (["safe"], 8)


def test_a_step_waits_for_an_enabler_of_uncertain_length():
    model = summed({"a": {"duration": {"gamma": [4, 2]}}, "b": {}}, link("a", "enables", "b"))
    result = plan_for(model)
    assert (result.expected_quality, steps_of(result)["b"].after) == (20, ("a",))
    by = promises(result)["deadline", "a", "b", "a"].by
    assert by == pytest.approx(15.5, rel=0.1)  # the 95th percentile of that gamma


def test_a_delay_gets_slack():
    methods = {"a": {"duration": [[2, 0.7], [6, 0.3]]}, "b": {"duration": 1}}
    result = plan_for(summed(methods, link("a", "enables", "b", delay=3)), deadline=10.5)
    assert result.expected_quality == 20
    assert 9 <= steps_of(result)["b"].start <= 9.5


def test_a_method_outside_every_task_runs_if_it_helps():
    methods = {name: {"quality": {"lognormal": [1, 0.2]}, "duration": 1} for name in "abc"}
    result = plan_for(Model(root="a", methods=methods, relations=[link("b", "enables", "a")]))
    assert list(steps_of(result)) == ["b", "a"]
    assert result.left_out == {"c": "it is under no task that counts, and helps no method"}


def test_the_budget_holds_the_expected_cost():
    methods = {name: {"cost": [[0, 0.5], [20, 0.5]]} for name in "abc"}
    result = plan_for(summed(methods), budget=20)
    assert result.expected_quality == 20
    assert result.within_budget_share == pytest.approx(0.75, abs=0.02)
    assert list(result.left_out.values()) == ["it costs 10, and 0 of the budget is left"]


def test_commitments_of_each_kind():
    methods = {"a": {}, "b": {}, "c": {"agent": ["c", "a"]}}
    relations = link("a", "enables", "b"), link("c", "disables", "b")
    found = promises(
        plan_for(
            summed({**methods, "c": {"agent": ["c", "b"], "duration": 4}}, *relations), deadline=20
        )
    )
    deadline = found["deadline", "a", "b", "a"]
    assert (deadline.by, deadline.quality) == (10, 10)
    assert found["earliest_start", "c", "b", "c"].not_before > 6
    assert ("do", "c", "b", "c") in found


def test_each_agent_promises_its_part_of_a_min():
    part = {"quality": 1, "duration": 1}
    model = one_task("min", a={"agent": "x", **part}, b={"agent": "y", **part})
    assert set(promises(plan_for(model))) == {("do", "x", "y", "a"), ("do", "y", "x", "b")}


@pytest.mark.parametrize("seed", range(10))
def test_the_figures_are_those_of_the_written_plan(seed, tmp_path):
    model, file = tangled_model(seed, instants=seed % 2), tmp_path / "plan.yaml"
    result = plan_for(model, deadline=1, budget=6, seed=seed, output=file, time_limit=0.3)
    assert load_plan(file) == result.plan
    again = simulate(model, result.episodes, plan=file, seed=seed, keep_traces=False)
    assert again.mean_quality == pytest.approx(result.expected_quality)
    assert again.on_time_share == result.on_time_share
    assert result.expected_quality >= 0
    assert again.mean_cost <= 6.05
    assert set(result.left_out) == set(model.methods) - set(steps_of(result))


def test_a_finished_run_is_the_same_on_any_number_of_threads():
    model = generate(8, relations=3, seed=1)
    one, two = (schedule(model, deadline=9, time_limit=600, seed=4, jobs=n) for n in (1, 2))
    assert (one.stopped, two.stopped) == ("finished", "finished")
    assert one.plan == two.plan


def test_there_is_a_plan_however_short_the_time():
    seen = []
    model = generate(250, agents=10, relations=60)
    result = plan_for(model, time_limit=1e-6, progress=lambda *at: seen.append(at))
    assert (result.stopped, seen[0][1]) == ("time_limit", 1e-6)
    assert result.expected_quality > 0


def test_a_model_that_is_too_large_for_the_solver_is_still_scheduled(monkeypatch):
    monkeypatch.setattr("coordination.solver.algebra.MAX_VARIABLES", 2)
    result = plan_for(summed({"a": {}, "b": {}}, link("a", "enables", "b", delay=2)))
    assert (result.status, result.expected_quality, result.expected_finish) == ("feasible", 20, 22)


def test_a_deep_model():
    tasks = {f"t{n}": {"qaf": "sum", "subtasks": [f"t{n + 1}"]} for n in range(2000)}
    model = Model(root="t0", tasks=tasks, methods={"t2000": {"quality": 3, "duration": 1}})
    assert plan_for(model).expected_quality == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deadline": -1}, "the deadline must be 0 or more"),
        ({"deadline": math.nan}, "the deadline must be 0 or more"),
        ({"budget": -1}, "the budget must be 0 or more"),
        ({"time_limit": 0}, "the time limit must be more than 0"),
        ({"seed": -1}, "the seed must be"),
        ({"jobs": 0}, "jobs must be at least 1"),
        ({"output": "plan.ttaems"}, "a plan is written as YAML"),
        ({"output": "no/such/plan.yaml"}, "there is no folder"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TaemsError, match=message):
        plan_for("moving", **options)


def test_a_missing_duration_is_named():
    with pytest.raises(TaemsError, match="no duration for method 'a'"):
        plan_for(Model(root="a", methods={"a": {"quality": 1}}))


def test_qualities_that_overflow_are_refused():
    with pytest.raises(TaemsError, match="too large"):
        plan_for(summed({"a": {"quality": 1e308}, "b": {"quality": 1e308}}))


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    with pytest.raises(TaemsError, match=r'pip install "\.\[schedule\]"'):
        plan_for("moving")


def test_every_complete_structure_of_the_corpus_is_scheduled(corpus):
    scheduled = 0
    for path in sorted((corpus / "structures").rglob("*")):
        try:
            model = load_model(path)
        except TaemsError:
            continue
        result = plan_for(model, time_limit=1)
        by_chance = simulate(model, 2000, keep_traces=False).mean_quality
        assert result.expected_quality >= by_chance, path.name
        scheduled += 1
    assert scheduled >= 20


def test_the_chance_of_meeting_the_models_own_deadline():
    model = Model(
        root="a", methods={"a": {"quality": 1, "duration": {"uniform": [0, 4]}, "deadline": 3}}
    )
    result = plan_for(model)
    assert (result.deadline, result.plan.deadline) == (3, None)
    assert result.on_time_share == pytest.approx(0.75, abs=0.02)


def test_a_proof_that_outlasts_the_first_attempt(monkeypatch):
    case = {"deadline": 6, "time_limit": 600}
    model = certain_case(2, 12)[0]
    at_once = plan_for(model, **case)
    monkeypatch.setattr("coordination.planner._FIRST_EFFORT", 0)
    later = plan_for(model, **case)
    assert (later.status, later.stopped) == ("optimal", "finished")
    assert later.bound == at_once.bound > 0


def test_a_plan_from_a_learned_model_earns_what_one_from_the_true_model_does():
    truth = generate(8, relations=2, seed=3)
    learned = learn(simulate(truth, 4000).traces, jobs=1).model
    best, ours = (
        simulate(truth, 20_000, plan=plan_for(model, deadline=10).plan).mean_quality
        for model in (truth, learned)
    )
    assert ours >= 0.98 * best > 0


def test_ties_go_to_the_earlier_finish_when_qualities_are_uncertain():
    either = {"agent": ["x", "y"], "quality": [[4, 0.5], [6, 0.5]]}
    methods = {f"m{n}": either | {"duration": time} for n, time in enumerate([3, 3, 2, 2, 2])}
    assert plan_for(summed(methods)).expected_finish == 6
