"""Relations and windows, held against the models that made the logs."""

import dataclasses

import numpy as np
import pytest

import taems
from learners.events.completion import complete_model
from taems.evaluation import evaluate
from taems.model import Model
from taems.plan import Plan, Step
from taems.sources import Sources
from tests.support.general_logs import random_structure, sloppy_log
from tests.support.relation_scores import bare, score

LEVELS = [[0, 0.1], [4, 0.3], [10, 0.3], [17, 0.3]]


def team(*relations, tasks=None, **changes):
    """Return six methods of two agents under a sum; a relation is (from, kind, to, fields)."""
    tasks = tasks or {}
    inner = {child for task in tasks.values() for child in task["subtasks"]}
    top = {"qaf": "sum", "subtasks": [n for n in [*"abcdef", *tasks] if n not in inner]}
    usual = {"quality": LEVELS, "duration": [[4, 0.6], [8, 0.4]], "cost": 10}
    return Model.model_validate(
        {
            "root": "all",
            "tasks": {"all": top | changes.get("all", {}), **tasks},
            "methods": {
                name: {"agent": "xy"[number % 2], **usual, **changes.get(name, {})}
                for number, name in enumerate("abcdef")
            },
            "relations": [
                {"from": source, "kind": kind, "to": target, **dict(*fields)}
                for source, kind, target, *fields in relations
            ],
        }
    )


def log_of(model, episodes=2000, **options):
    return taems.simulate(model, episodes, **{"seed": 1} | options).traces


def learn_from(model, log=None):
    return complete_model(bare(model), log_of(model) if log is None else log)


def in_order(model, order):
    agents = {}
    for place, name in enumerate(order):
        step = Step(method=name, after=tuple(order[:place]))
        agents.setdefault(model.methods[name].agent, []).append(step)
    return Plan(agents=agents)


def assert_recovered(model, log=None, power=1e-9, delay=0.0):
    found = score(model, learn_from(model, log).model)
    assert (found.missed, found.false) == ([], [])
    assert max(found.power_errors, default=0) <= power
    assert max(found.delay_errors, default=0) <= delay


@pytest.mark.parametrize(("name", "episodes"), [("p5", 1185), ("p6", 1012), ("p7", 520)])
@pytest.mark.parametrize("seed", range(3))
def test_the_papers_problems_give_exactly_their_relations(name, episodes, seed):
    model = taems.load_model(name)
    assert_recovered(model, log_of(model, episodes, seed=seed))


@pytest.mark.parametrize(("methods", "relations"), [(15, 4), (15, 0), (30, 6)])
def test_a_generated_model_is_recovered_and_earns_the_same(methods, relations):
    model = taems.generate(methods, relations=relations, seed=50)
    learned = learn_from(model, log_of(model, 3000)).model
    found = score(model, learned)
    assert (found.missed, found.false) == ([], [])
    assert max(found.power_errors, default=0) <= 0.05
    means = [taems.simulate(m, 50_000, keep_traces=False).mean_quality for m in (model, learned)]
    assert means[1] == pytest.approx(means[0], rel=0.02)


BOTH = {"quality_power": 0.3, "duration_power": 0.2}
PAIR = {"pair": {"qaf": "max", "subtasks": ["b", "c"]}}
CASES = {
    "a chain": team(("a", "enables", "b"), ("b", "enables", "c")),
    "four on one target": team(
        ("a", "enables", "f"),
        ("b", "disables", "f"),
        ("c", "facilitates", "f", BOTH),
        ("d", "hinders", "f", {"quality_power": 0.4, "cost_power": 0.1}),
    ),
    "to a task": team(("a", "enables", "pair"), ("d", "hinders", "pair", BOTH), tasks=PAIR),
    "from a task": team(("pair", "enables", "a"), ("pair", "facilitates", "d", BOTH), tasks=PAIR),
    "to one method of a task": team(("a", "facilitates", "b", BOTH), tasks=PAIR),
    "from a task that loses its quality": team(
        ("pair", "enables", "a"), tasks={"pair": PAIR["pair"] | {"qaf": "exactly_one"}}
    ),
    "delays": team(
        ("a", "enables", "b", {"delay": 3}),
        ("c", "disables", "d", {"delay": 5}),
        ("e", "hinders", "f", BOTH | {"delay": 9}),
    ),
    "a slight effect": team(("a", "facilitates", "b", {"quality_power": 0.05})),
    "no time left": team(("a", "facilitates", "b", {"duration_power": 1})),
    "better but slower": team(
        ("a", "facilitates", "b", {"quality_power": 0.5}),
        ("a", "hinders", "b", {"duration_power": 0.25}),
    ),
    "mostly failing anyway": team(("a", "disables", "b"), b={"quality": [[0, 0.7], [5, 0.3]]}),
    "under a deadline": team(("a", "disables", "b"), ("c", "enables", "d"), all={"deadline": 20}),
}


@pytest.mark.parametrize("case", CASES)
def test_relations_are_recovered(case):
    assert_recovered(CASES[case])


def test_effects_are_taken_out_of_the_distributions():
    method = learn_from(CASES["four on one target"], log_of(CASES["four on one target"], 6000))
    method = method.model.methods["f"]
    assert dict(method.quality) == pytest.approx(dict(LEVELS), abs=0.04)
    assert dict(method.duration) == pytest.approx({4: 0.6, 8: 0.4}, abs=0.03)
    assert method.cost == 10


def test_evidence_counts_the_runs_on_either_side():
    log = log_of(model := team(("a", "enables", "b")))
    evidence = learn_from(model, log).model.relations[0].evidence
    enabled = (log.quality[0] > 0) & (log.finish[0] <= log.start[1])
    assert (evidence.active, evidence.inactive) == (enabled.sum(), (log.ran[1] & ~enabled).sum())
    assert evidence.p_value < 1e-20


def test_continuous_values_give_powers_and_delays():
    smooth = {"quality": {"gamma": [9, 1]}, "duration": {"uniform": [3, 6]}}
    model = team(("a", "facilitates", "b", BOTH | {"delay": 2}), a=smooth, b=smooth)
    assert_recovered(model, log_of(model, 4000), power=0.05, delay=0.3)


def test_rounded_values_and_a_few_wrong_rows_do_no_harm():
    model = team(("a", "enables", "b"), ("c", "facilitates", "d", {"quality_power": 1 / 3}))
    log = log_of(model, 4000)
    rng = np.random.default_rng(0)
    wrong = log.ran & (rng.random(log.ran.shape) < 0.003)
    quality = np.where(wrong, 10, log.quality.round(2))
    quality[log.ran & (rng.random(log.ran.shape) < 0.01)] = np.nan
    start = np.where(rng.random(log.ran.shape) < 0.02, np.nan, log.start)
    log = dataclasses.replace(log, quality=quality, start=start)
    assert_recovered(model, log, power=0.005)
    quality = dict(learn_from(model, log).model.methods["d"].quality)
    assert {value: quality[value] for value, _ in LEVELS} == pytest.approx(dict(LEVELS), abs=0.03)


def tired(log, rng):
    return log.quality * np.exp(-np.nan_to_num(log.start) / 20)


def night_shift(log, rng):
    return log.quality * np.where(log.start > 12, 0.5, 1)


def failing_later(log, rng):
    return log.quality * (rng.random(log.ran.shape) > np.nan_to_num(log.start) / 50)


def good_days(log, rng):
    day = rng.random(len(log)) < 0.5
    return log.quality * np.where(day, 2, rng.random(log.ran.shape) < 0.4)


@pytest.mark.parametrize("confounder", [tired, night_shift, failing_later, good_days])
@pytest.mark.parametrize("episodes", [300, 12_000])
def test_a_common_cause_is_no_relation(confounder, episodes):
    log = log_of(team(), episodes)
    log = dataclasses.replace(log, quality=confounder(log, np.random.default_rng(0)))
    assert learn_from(team(), log).model.relations == ()


def test_a_relation_shows_through_a_trend_in_time():
    log = log_of(model := team(("a", "facilitates", "b", BOTH)), 6000)
    assert_recovered(model, dataclasses.replace(log, quality=tired(log, None)), power=0.1)


def test_slow_and_fast_days_are_no_relation_and_bias_no_power():
    log = log_of(model := taems.generate(15, relations=2, seed=4), 5000)
    pace = np.random.default_rng(0).lognormal(0, 0.3, len(log))
    log = dataclasses.replace(log, start=log.start * pace, finish=log.finish * pace)
    assert not any(relation.delay for relation in model.relations)
    assert_recovered(model, log, power=0.05)


def test_a_clock_that_runs_on_between_episodes_changes_nothing():
    log = log_of(model := team(("a", "facilitates", "b", BOTH), all={"deadline": 20}))
    offset = 1.7e9 + np.random.default_rng(0).uniform(50, 90, len(log)).cumsum()
    running = dataclasses.replace(log, start=log.start + offset, finish=log.finish + offset)
    assert learn_from(model, running).model == learn_from(model, log).model
    assert "each one's first start" in learn_from(model, running).notes[0]


def test_a_slow_agent_is_no_relation():
    log = log_of(model := team(b={"agent": ["x", "y"]}), 6000)
    cost = np.where(log.agent == log.agents.index("x"), 2, 1) * log.cost
    learned = learn_from(model, dataclasses.replace(log, cost=cost)).model
    assert learned.relations == ()
    assert set(learned.methods["b"].agents) == {"x", "y"}


@pytest.mark.parametrize(
    "window",
    [
        {"all": {"deadline": 20}},
        {"b": {"deadline": 14}},
        {"all": {"deadline": 25}, "c": {"deadline": 12}},
        {"b": {"earliest_start": 9}},
        {},
    ],
    ids=str,
)
def test_windows_land_on_their_nodes(window):
    learned = learn_from(model := team(**window)).model
    assert learned.relations == ()
    assert learned.windows == model.windows
    assert dict(learned.methods["c"].quality)[0] == pytest.approx(0.1, abs=0.04)


def test_a_method_that_seldom_succeeds_shares_the_deadline_of_the_others():
    model = taems.generate(15, relations=4, seed=7)
    learned = learn_from(model, log_of(model, 3000, deadline=15)).model
    assert {learned.windows[name][1] for name in model.methods} == {15}


def test_slow_failures_are_outcomes_and_no_deadline():
    outcomes = [
        {"probability": 0.7, "quality": 5, "duration": 2},
        {"probability": 0.3, "quality": 0, "duration": 60},
    ]
    learned = learn_from(team(b={"outcomes": outcomes})).model
    assert learned.methods["b"].deadline is None
    assert [(o.quality, o.duration) for o in learned.methods["b"].outcomes] == [(5, 2), (0, 60)]


def test_nothing_is_asserted_where_a_always_ran_before_b():
    model = team(("a", "enables", "b"), ("a", "facilitates", "c", BOTH), a={"quality": 3})
    completion = learn_from(model, log_of(model, plan=in_order(model, "abcdef")))
    assert completion.model.relations == ()
    assert completion.model.windows == model.windows
    assert completion.open_questions[0].startswith("b nearly always ran after a, so the log cannot")
    assert len(completion.open_questions) <= 8


def test_a_quality_power_that_an_enables_hides_is_left_open():
    model = team(("a", "enables", "b"), ("a", "facilitates", "b", BOTH))
    (question,) = learn_from(model).open_questions
    assert question.endswith("cannot tell whether a changes that quality too.")
    assert learn_from(CASES["a slight effect"]).open_questions == ()


def test_sources_that_always_went_together_are_named_and_not_asserted():
    model = team(("a", "enables", "f"), a={"quality": 3}, b={"quality": 3})
    logs = [log_of(model, 200, plan=in_order(model, order)) for order in ("abf", "fab")]
    completion = learn_from(model, taems.read_traces(logs))
    assert completion.model.relations == ()
    assert "Something enables f, but the log cannot tell whether it is a or b" in str(
        completion.open_questions
    )


@pytest.mark.parametrize("seed", range(4))
def test_gaps_agree_with_evaluating_the_past(seed):
    model = random_structure(8, seed, other=seed / 4)
    log = sloppy_log(model, 200, seed)
    sources, episodes = Sources(model, log), np.arange(len(log))
    for time in (0.0, 7.0, 18.0, 40.0):
        ended = log.finish <= time
        past = dataclasses.replace(log, ran=ended, quality=log.quality * ended)
        gaps = sources.gaps(episodes, np.full(len(log), time))
        for number, name in enumerate(sources.names):
            assert ((gaps[:, number] >= 0) == (evaluate(model.replace(root=name), past) > 0)).all()
