import random

import pytest

from taems.comparison import compare
from taems.expression import from_expression, to_expression
from taems.formats.yaml_files import from_yaml
from taems.model import Method, Model, Task
from tests.support.any_model import any_model, chain

TRUE = """
root: top
tasks:
  top: {qaf: sum, subtasks: [pair, c], deadline: 40}
  pair: {qaf: min, subtasks: [a, b]}
methods:
  a: {agent: x, quality: [[2, 0.5], [8, 0.5]], duration: 2}
  b: {agent: x, quality: {uniform: [0, 10]}, duration: 2}
  c: {agent: y, quality: 5, duration: 2}
resources:
  fuel: {kind: consumable, state: 4}
relations:
  - {kind: facilitates, from: c, to: pair, quality_power: 0.5}
  - {kind: enables, from: pair, to: c}
"""
LEARNED = """
learned: {status: exact, stopped: finished, algorithm: auto, target: quality, rows: 4000,
          fit_share: 1, determined: true}
"""


def differences(first, second, **options):
    return compare(first, second, **options).to_dict()["differences"]


def edited(*changes, text=TRUE):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return from_yaml(text)


def test_task_names_order_and_nesting_do_not_matter():
    other = edited(
        ("[pair, c]", "[inner]"),
        ("tasks:\n", "tasks:\n  inner: {qaf: sum, subtasks: [c, pair]}\n"),
        ("[a, b]", "[b, a]"),
        ("pair", "both"),
    )
    assert compare(edited(), other).same


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "qaf: min",
            "qaf: max",
            "structure: task pair: min(a,b) in the first, max(a,b) in the second",
        ),
        ("methods:", "methods:\n  d:", "methods: only the second has d, outside its structure"),
        ("  - {kind: enables", "#", "relations: only in the first: pair enables c"),
        (
            "r: 0.5",
            "r: 0.52",
            "relations: quality_power of c facilitates pair: 0.5 in the first, 0.52",
        ),
        (
            "to: c}",
            "to: c, delay: 1}",
            "relations: delay of pair enables c: 0 in the first, 1 in the",
        ),
        (
            "r: 0.5",
            "r: 0.5, proportional: yes",
            "relations: c facilitates pair: proportional only in the second",
        ),
        (", deadline: 40", "", "windows: deadline of a, b, c: 40 in the first, none in the second"),
        ("b]}", "b], earliest_start: 3}", "windows: earliest start of a, b: 0 in the first, 3 in"),
        ("state: 4", "state: 5", "resources: state of fuel: 4 in the first, 5 in the second"),
        ("  fuel:", "#", "resources: only the first has fuel"),
        ("agent: x", "agent: [x, z]", "agents: a, b: x in the first, x or z in the second"),
        ("agent: y, ", "", "agents: the second gives no agent for c"),
        (
            "quality: 5",
            "quality: 5.1",
            "distributions: quality of c: 5 in the first, 5.1 in the second",
        ),
        (
            "[2, 0.5], [8, 0.5]",
            "[5, 1]",
            "distributions: quality of a: mean 5 (sd 3) in the first, 5 ",
        ),
        (", duration: 2", "", "distributions: the second gives no duration for any method"),
    ],
)
def test_one_change_is_one_difference(old, new, expected):
    (found,) = differences(edited(), edited((old, new)))
    assert found.startswith(expected)


def test_one_distribution_written_two_ways_is_the_same():
    outcomes = "outcomes: [{probability: .5, quality: 8}, {probability: .5, quality: 2}]"
    assert compare(edited(), edited(("quality: [[2, 0.5], [8, 0.5]]", outcomes))).same


def test_measures_that_vary_together_differ_from_independent_ones():
    coin = [[1, 0.5], [3, 0.5]]
    linked = [{"probability": 0.5, "quality": value, "cost": value} for value in (1, 3)]
    methods = Method(quality=coin, cost=coin), Method(outcomes=linked)
    assert differences(*(Model(root="a", methods={"a": method}) for method in methods)) == [
        "distributions: correlation of quality and cost of a: 0.00 in the first, 1.00 in the second"
    ]


def test_a_relation_to_a_task_is_one_to_each_of_its_methods():
    spread = "to: a, quality_power: 0.5}\n  - {kind: facilitates, from: c, to: b,"
    assert compare(edited(), edited(("to: pair,", spread))).same
    assert differences(edited(), edited(("to: pair,", "to: a,"))) == [
        "relations: only in the first: c facilitates pair"
    ]


def test_sampling_error_of_a_learned_model_is_passed_over():
    noise = [
        ("[2, 0.5], [8, 0.5]", "[2, 0.52], [8, 0.48]"),
        ("{uniform: [0, 10]}", str([[value + 0.5, 0.1] for value in range(10)])),
        ("power: 0.5", "power: 0.47"),
        ("deadline: 40", "deadline: 39.9"),
        (", duration: 2", ""),
    ]
    learned = edited(*noise, text=TRUE + LEARNED)
    result = compare(learned, edited())
    assert result.same
    assert result.notes == (
        "The first gives no duration for any method.",
        "Differences within sampling error are not listed (2 methods).",
    )
    assert len(differences(learned, edited(), tolerance=0)) == 4


def test_a_real_change_in_a_learned_model_is_not_passed_over():
    learned = edited(("[2, 0.5], [8, 0.5]", "[2, 0.65], [8, 0.35]"), text=TRUE + LEARNED)
    assert differences(learned, edited()) == [
        "distributions: quality of a: mean 4.1 (sd 2.86) in the first, mean 5 (sd 3) in the second"
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            "seq_min(a,b)",
            "seq_min(b,a)",
            ["seq_min(a,b) in the first, another order, seq_min(b,a),"],
        ),
        ("max(min(a,b),c)", "max(a,c)", ["only the first takes quality from b", "max(a,c) in the"]),
        ("max(min(a,b),sum(c,d,e))", "max(min(a,b,c),sum(d,e))", ["min(a,b,c)", "sum(d,e) in the"]),
        ("a", "b", ["from a", "from b", "the root: a in the first, b in the second"]),
    ],
)
def test_structures(first, second, expected):
    found = differences(from_expression(first), from_expression(second))
    assert all(part in text for part, text in zip(expected, found, strict=True))


def test_a_change_deep_in_a_large_model_is_named_briefly():
    model = chain(2000)
    subtasks = model.tasks["t1500"].subtasks
    changed = model.replace(tasks=model.tasks | {"t1500": Task(qaf="sum", subtasks=subtasks)})
    (found,) = differences(model, changed)
    assert found.startswith("structure: task t1500: min(m1500,")
    assert len(found) < 200


def test_unrelated_structures_get_a_bounded_list():
    result = compare(chain(500), chain(500, ["max", "min"]))
    assert len(result.differences) == 101
    assert "and 89 more; --json lists them all" in str(result)


@pytest.mark.parametrize("seed", range(100))
def test_the_structure_differs_exactly_when_the_expression_does(seed):
    model, rng = any_model(seed), random.Random(seed)
    assert compare(model, model.replace()).same
    tasks = {
        name: task.replace(subtasks=rng.sample(task.subtasks, len(task.subtasks)))
        if rng.random() < 0.8
        else task.replace(qaf="max")
        for name, task in model.tasks.items()
    }
    for other in (model.replace(tasks=tasks), any_model(seed + 1)):
        result = compare(model, other)
        assert result.same_structure == (to_expression(model) == to_expression(other))
        assert result.same_structure != any(kind == "structure" for kind, _ in result.differences)


def test_the_command(cli):
    assert cli("compare", "p5", "p5").status == 0
    different = cli("compare", "p5", "p6", "--json")
    assert (different.status, different.json["same_structure"]) == (1, True)
    assert len(different.json["differences"]) == 2
    assert (
        "the first has none, and the second has 5 relations" in cli("compare", "p5", "moving").out
    )
    assert cli("compare", "p5", "p6", "--tolerance", "5").status == 2


def test_no_cost_is_a_cost_of_0():
    def costing(**cost):
        return Model.model_validate({"root": "a", "methods": {"a": {"quality": 1, **cost}}})

    assert compare(costing(), costing(cost=0)).same
    assert not compare(costing(), costing(cost=2)).same
