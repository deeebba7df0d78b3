"""Suggested episodes are run on the true model, and must settle what they promise to."""

import pytest

import taems
from learners.alternatives import find_alternatives
from learners.events.completion import complete_model
from learners.suggestion.suggesting import suggest
from taems.errors import TaemsError
from taems.fit import measure_fit
from taems.model import Model
from taems.plan import Plan, Step
from tests.support.relation_scores import bare, score


def single_file(model, order):
    agents = {}
    for place, name in enumerate(order):
        step = Step(method=name, after=tuple(order[:place][-1:]))
        agents.setdefault(model.methods[name].agents[0], []).append(step)
    return Plan(agents=agents)


def follow(suggestion, true, seed):
    return [
        taems.simulate(true, episode.repeats, plan=episode.plan, seed=100 * seed + number).traces
        for number, episode in enumerate(suggestion.episodes)
    ]


def model_of(expression, *relations):
    structure = taems.from_expression(expression)
    method = {"quality": [[3, 0.3], [7, 0.4], [12, 0.3]], "duration": [[2, 0.5], [5, 0.5]]}
    methods = {name: method | {"agent": f"for {name}"} for name in structure.methods}
    fields = {"root": structure.root, "tasks": structure.tasks, "relations": relations}
    return Model.model_validate(fields | {"methods": methods})


@pytest.mark.parametrize("layout", ["events", "table"])
@pytest.mark.parametrize("seed", range(3))
def test_one_round_refutes_most_other_structures(layout, seed):
    true = taems.load_model("p5")
    log = taems.simulate(true, 12, seed=seed, layout=layout).traces
    alternatives = find_alternatives(true, log)
    suggestion = suggest(true, log)
    assert len(suggestion.alternatives) == len({other.text for other in alternatives}) > 3
    more = taems.read_traces(follow(suggestion, true, seed))
    refuted = [measure_fit(other.model, more).share < 1 for other in alternatives]
    assert sum(refuted) >= 0.7 * len(refuted)


def test_an_order_that_was_never_tried_tells_a_sequence_from_a_sum():
    true = model_of("seq_sum(a,b)")
    log = taems.simulate(true, 50, plan=single_file(true, "ab")).traces
    more = taems.read_traces(follow(suggest(true, log, count=1), true, 1))
    assert measure_fit(taems.from_expression("sum(a,b)"), more).share < 1


@pytest.mark.parametrize("name", ["p6", "p7"])
def test_relations_that_a_routine_hides_come_out(name):
    true = taems.load_model(name)
    logs = [taems.simulate(true, 100, plan=single_file(true, "GDQZWFULMTAVRKS")).traces]
    learned = complete_model(bare(true), logs[0]).model
    assert not learned.relations
    for round_ in range(1, 4):
        logs += follow(suggest(learned, logs), true, round_)
        learned = complete_model(bare(true), taems.read_traces(logs)).model
    assert score(true, learned)[:2] == ([], [])
    assert not suggest(learned, logs).episodes


def test_plans_run_the_enablers_in_time():
    true = model_of("max(a,min(b,c))", {"kind": "enables", "from": "a", "to": "b", "delay": 4})
    log = taems.simulate(true, 8, plan=single_file(true, "ac")).traces.with_methods("ac")
    runs = follow(suggest(true, log), true, 1)
    with_b = [run.with_methods("b") for run in runs if run.with_methods("b").ran.any()]
    assert any(run.quality.all() for run in with_b)


def test_a_full_log_needs_no_more():
    suggestion = suggest("p6", taems.simulate("p6", 2000).traces)
    assert (suggestion.episodes, suggestion.open_questions) == ((), ())
    assert "nothing open" in str(suggestion)


def test_a_model_that_does_not_fit_is_pointed_out():
    log = taems.simulate(model_of("sum(a,b)"), 200).traces
    assert "does not explain" in str(suggest(model_of("max(a,b)"), log))


def test_the_command_writes_plans_that_simulate_runs(cli, tmp_path):
    cli("simulate", "p5", "-n", "12", "-o", "log.csv")
    listed = cli("suggest", "p5", "log.csv", "-o", "next", "--json")
    assert listed.status == 0
    assert 1 < len(listed.json["episodes"]) <= 5
    for episode in listed.json["episodes"]:
        assert taems.load_plan(tmp_path / episode["file"]) == Plan.model_validate(episode["plan"])
        cli("simulate", "p5", "--plan", episode["file"], "-n", "1", "-o", "more.csv")
        assert set(taems.read_traces(tmp_path / "more.csv").methods) == set(episode["methods"])
    again = cli("suggest", "p5", "log.csv", "-o", "next", "--count", "1")
    assert "1. " in again.out
    assert "still holds plans from before: episode-2.yaml" in again.out


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("p5", {"count": 0}, "the count must be"),
        ("p5", {"seed": -1}, "the seed must be"),
        ("p5", {"output": __file__}, "need a folder"),
        ("p5", {"output": f"{__file__}/next"}, "cannot create it"),
        ("moving", {}, "none of its methods"),
    ],
)
def test_bad_input_is_refused(model, options, message):
    with pytest.raises(TaemsError, match=message):
        suggest(model, taems.simulate("p5", 300).traces, **options)
