import pytest
import yaml

from taems.errors import TaemsError
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.model import Model
from taems.plan import Plan
from tests.support.any_model import AWKWARD_NAMES, any_model

MODEL = """\
taems: 1
root: move
tasks:
  move: {qaf: min, subtasks: [travel, choose], deadline: 40}
  choose: {qaf: max, subtasks: [see_a, see_b]}
methods:
  travel: {agent: driver, quality: 10, duration: [[4, 0.75], [8, 0.25]], cost: 120}
  see_a: {agent: scout, quality: {uniform: [2, 9]}, duration: 3}
  see_b:
    agent: scout
    outcomes:
    - {name: open, probability: 0.9, quality: 8, duration: 3}
    - {name: closed, probability: 0.1, quality: 0, duration: 1}
relations:
- {kind: enables, from: travel, to: choose, delay: 1}
- {kind: facilitates, from: see_a, to: see_b, quality_power: 0.25, duration_power: 0.5}
"""
PLAN = """\
taems_plan: 1
deadline: 40
agents:
  driver:
  - {method: travel, start: 0}
  scout:
  - {method: see_a, start: 5, after: [travel]}
  - {method: see_b, start: 8, finish: 11}
commitments:
- {kind: deadline, from: driver, to: scout, task: travel, by: 8, quality: 10}
"""


def fault_in(text):
    with pytest.raises(TaemsError) as raised:
        from_yaml(text, "f.yaml")
    return str(raised.value)


@pytest.mark.parametrize("text", [MODEL, PLAN])
def test_a_file_is_written_as_a_person_would(text):
    assert to_yaml(from_yaml(text)) == text


@pytest.mark.parametrize("seed", range(100))
def test_any_model_comes_back_from_our_reader_and_from_another(seed):
    model = any_model(seed)
    text = to_yaml(model)
    assert from_yaml(text) == model
    assert Model.model_validate(yaml.load(text, yaml.CSafeLoader)) == model


def test_any_name_comes_back_in_a_plan():
    plan = Plan(agents={name: [{"method": name}] for name in AWKWARD_NAMES})
    assert from_yaml(to_yaml(plan)) == plan


def test_other_readers_get_numbers_as_numbers_and_names_as_text():
    text = to_yaml(Model(root="1e3", methods={"1e3": {"quality": 1e-7, "cost": 1e22}, "y": {}}))
    assert '"1e3": {quality: 1.0e-07, cost: 1.0e+22}' in text
    assert '"y": {}' in text


def test_names_need_no_quotes():
    model = from_yaml("""
        root: null
        tasks:
          null: {qaf: sum, subtasks: [no, on, 1.10, 1.1, a b]}
        methods: {no: {agent: null}, on: {agent: 007}, 1.10: , 1.1: ~, a b: {deadline: null}}
        relations:
    """)
    assert model.tasks["null"].subtasks == ("no", "on", "1.10", "1.1", "a b")
    assert model.agents == ("null", "007", "agent")


def test_anchors_and_merge_keys():
    model = from_yaml("""
        root: a
        methods:
          a: &base {agent: x, quality: &odds [[1, .5], [2, .5]], duration: 1}
          b: &slow {duration: 5, <<: *base}
          c: {<<: [*slow, *base], cost: *odds}
    """)
    assert model.methods["b"] == model.methods["a"].replace(duration=5)
    assert model.methods["c"] == model.methods["b"].replace(cost=[[1, 0.5], [2, 0.5]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("taems: 1", "taems: 2\nnew: 1", "line 1: unknown format version '2'"),
        ("root: move\n", "", "line 1: the key 'root' is missing"),
        ("root: move", "root: mvoe", "line 2, root: 'mvoe' is neither a task nor a method; did"),
        (
            "root: move",
            "root: []",
            "line 2, root: expected a list of at least 1, found a list of 0",
        ),
        (
            "qaf: max",
            "qaf: mxa",
            "line 5, task 'choose', qaf: unknown QAF 'mxa'; did you mean 'max'",
        ),
        ("qaf: max", "qaf: q_sigmoid", "line 5, task 'choose', qaf: q_sigmoid is not supported"),
        ("qaf: max, ", "", "line 5, task 'choose': the key 'qaf' is missing"),
        ("see_a, see_b]", "see_a, move]", "line 4, task 'move': a cycle: 'move' is below itself"),
        (
            "see_a, see_b]",
            "see_a, see_a]",
            "line 5, task 'choose', subtasks, item 2: 'see_a' is list",
        ),
        (
            "see_a, see_b]",
            "see_a, see_c]",
            "line 5, task 'choose', subtasks, item 2: 'see_c' is nei",
        ),
        (
            "[see_a, see_b]",
            "see_a",
            "line 5, task 'choose', subtasks: expected a list, found 'see_a'",
        ),
        ("  choose: {", "  see_a: {", "line 5, task 'see_a': 'see_a' is both a task and a method"),
        ("  see_a: {", "  travel: {", "line 8: the key 'travel' is repeated; it is on line 7 too"),
        ("cost: 120", "cots: 1", "line 7, method 'travel', cots: unknown key 'cots'; did you mean"),
        ("cost: 120", "cost: $12", "line 7, method 'travel', cost: expected a number, found '$12'"),
        ("cost: 120", "cost: nan", "line 7, method 'travel', cost: expected a finite number"),
        ("0.25]]", "0.2]]", "line 7, method 'travel', duration: the probabilities add up to 0.95"),
        ("[4, 0.75]", "[4]", "line 7, method 'travel', duration, item 1: expected two numbers"),
        ("[4, 0.75]", "[-4, 0.75]", "line 7, method 'travel', duration: must not be negative"),
        ("uniform", "normal", "line 8, method 'see_a', quality: a distribution is a number"),
        ("[2, 9]", "[9, 2]", "line 8, method 'see_a', quality, uniform: the low end 9 is above"),
        ("y: 0.1,", "y: 0.2,", "line 9, method 'see_b': the probabilities add up to 1.1, not 1"),
        (
            "y: 0.1,",
            "y: 10,",
            "line 13, method 'see_b', outcome 2, probability: expected at most 1",
        ),
        ("enables", "enable", "line 15, relation 1, kind: unknown relation 'enable'; did you mean"),
        ("to: choose", "to: chose", "line 15, relation 1, to: 'chose' is neither a task nor a"),
        (
            "to: choose",
            "to: travel",
            "line 15, relation 1: travel enables travel: a relation needs",
        ),
        (
            "delay: 1",
            "cost_power: 1",
            "line 15, relation 1, cost_power: enables takes no cost_power",
        ),
        ("r: 0.25", "r: -1", "line 16, relation 2, quality_power: a power must not be negative"),
        ("facilitates", "limits", "line 16, relation 2, from: 'see_a' is not a resource"),
        ("relations:", "resources: {move: {kind: consumable}}\nrelations:", "line 14, resource"),
        ("  see_b:", "\tsee_b:", "line 9: not valid YAML: a tab; indent with spaces"),
        ("see_b]}", "see_b]", "line 6: not valid YAML: did not find expected ',' or '}', while"),
        ("cost: 120", "cost: \x01", "line 7: not valid YAML: control characters are not allowed"),
        ("cost: 120", "cost: *price", "line 7: the alias *price has no finished anchor above"),
        ("cost: 120", "cost: &a [*a]", "line 7: the alias *a has no finished anchor above"),
        ("cost: 120", "cost: @1", "line 7: not valid YAML: nothing can start with '@'; quote it"),
        ("cost: 120", "<<: 1", "line 7: << merges mappings only"),
        ("cost: 120", "[a]: 1", "line 7: a key must be a name"),
        ("relations:", "---\nrelations:", "line 15: a second YAML document"),
    ],
)
def test_a_fault_in_a_model_has_its_line_node_and_cause(old, new, message):
    assert old in MODEL
    assert fault_in(MODEL.replace(old, new, 1)).startswith(f"f.yaml, {message}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("taems_plan: 1", "taems_plan: 3", "line 1: unknown format version '3'"),
        ("method: see_b", "method: travel", "line 8, agent 'scout', item 2: 'travel' is planned"),
        ("[travel]", "[travl]", "line 7, agent 'scout', item 1, after: 'travl' is not in the plan"),
        ("[travel]", "[see_b]", "line 8, agent 'scout', item 2: these steps wait for each other"),
        (
            "finish: 11",
            "finish: 7",
            "line 8, agent 'scout', item 2, finish: 'see_b' finishes before",
        ),
        ("kind: deadline", "kind: x", "line 10, commitment 1, kind: expected 'do', 'deadline' or"),
    ],
)
def test_a_fault_in_a_plan_has_its_line_and_cause(old, new, message):
    assert fault_in(PLAN.replace(old, new, 1)).startswith(f"f.yaml, {message}")


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n"])
def test_an_empty_file(text):
    assert fault_in(text) == "f.yaml: it is empty"


def test_a_log_is_not_a_model():
    assert "this is not a model or a plan" in fault_in("a,b,quality\n1,2,3\n")


def test_a_space_pasted_from_a_web_page_is_named():
    assert "line 1 has a no-break space" in fault_in(MODEL.replace(" ", "\xa0", 1))
