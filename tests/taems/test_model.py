"""The model as a Python value, and its graph. Faults are tested through files, in formats/."""

import copy
import math
import pickle

import networkx as nx
import pytest

from taems.distributions import Gamma, Lognormal, Uniform, bounds, mean
from taems.expression import from_expression
from taems.formats.yaml_files import from_yaml
from taems.graph import to_networkx
from taems.model import Method, Task
from taems.quantiles import as_points
from taems.relations import Relation

MODEL = from_yaml("""
root: top
tasks:
  top: {qaf: min, subtasks: [left, right], deadline: 40}
  left: {qaf: max, subtasks: [a, shared], earliest_start: 5, deadline: 50}
  right: {qaf: sum, subtasks: [shared, b], deadline: 20}
methods:
  a: {agent: [x, y], duration: 2, outcomes: [{probability: .5}, {probability: .5, duration: 9}]}
  b: {agent: y, earliest_start: 3}
  shared:
  outside:
resources:
  fuel: {kind: consumable, state: 4}
relations:
  - {kind: enables, from: outside, to: right, delay: 1}
  - {kind: consumes, from: a, to: fuel, amount: 2}
""")


def test_windows_pass_down_from_every_parent():
    windows = {name: MODEL.windows[name] for name in MODEL.methods}
    assert windows == {"a": (5, 40), "b": (3, 20), "shared": (5, 20), "outside": (0, math.inf)}


def test_nodes_come_after_their_subtasks():
    assert MODEL.below("top") == ["a", "b", "shared", "left", "right", "top"]
    assert MODEL.methods_below("right") == ["b", "shared"]


def test_methods_without_an_agent_share_one():
    assert MODEL.agents == ("x", "y", "agent")


def test_an_outcome_takes_what_it_leaves_out_from_its_method():
    assert [outcome.duration for outcome in MODEL.methods["a"].all_outcomes] == [2, 9]


def test_a_model_cannot_be_changed():
    with pytest.raises(ValueError, match="frozen"):
        MODEL.root = "left"
    with pytest.raises(TypeError, match="immutable"):
        MODEL.methods["new"] = Method()


def test_replace_validates_and_leaves_the_original():
    assert (MODEL.replace(root="left").root, MODEL.root) == ("left", "top")
    with pytest.raises(ValueError, match="neither a task nor a method"):
        MODEL.replace(root="nothing")


def test_a_copy_forgets_what_was_cached():
    model = from_expression("min(a,b)")
    assert model.below("min_1") == ["a", "b", "min_1"]
    changed = model.model_copy(update={"tasks": {"t": Task(qaf="max", subtasks=["b"])}})
    assert changed.nodes == ("a", "b", "t")


def test_a_model_is_a_value():
    twins = pickle.loads(pickle.dumps(MODEL)), copy.deepcopy(MODEL), MODEL.replace()
    assert {MODEL, *twins} == {MODEL}
    assert repr(MODEL) == "<Model: 3 tasks, 4 methods, 2 relations, 1 resource>"


def test_null_is_a_name_under_either_spelling_of_the_key():
    assert str(Relation(kind="enables", source="null", target="~")) == "null enables ~"


@pytest.mark.parametrize(
    ("distribution", "expected", "ends"),
    [
        (3.0, 3, (3, 3)),
        (((4, 0.75), (8, 0.25), (99, 0)), 5, (4, 8)),
        (Uniform(uniform=(2, 9)), 5.5, (2, 9)),
        (Gamma(gamma=(2, 1.5)), 3, (0, math.inf)),
        (Lognormal(lognormal=(1, 0.5)), math.exp(1.125), (0, math.inf)),
    ],
)
def test_mean_and_bounds(distribution, expected, ends):
    assert (mean(distribution), bounds(distribution)) == (pytest.approx(expected), ends)
    assert sum(value * p for value, p in as_points(distribution, 8)) == pytest.approx(expected)


def test_the_slices_of_an_exponential_have_their_known_means():
    values = [value for value, _ in as_points(Gamma(gamma=(1, 1)), 2)]
    assert values == pytest.approx([1 - math.log(2), 1 + math.log(2)])


def test_the_graph_holds_structure_and_relations():
    graph = to_networkx(MODEL)
    assert graph.nodes["top"]["qaf"] == "min"
    assert graph.nodes["fuel"] == {"type": "resource", "kind": "consumable", "state": 4}
    assert graph["right"]["b"][0] == {"kind": "subtask", "position": 1}
    assert graph["outside"]["right"][0] == {"kind": "enables", "delay": 1}
    bare = to_networkx(MODEL, relations=False)
    assert nx.descendants(bare, "left") == {"a", "shared"}
    assert (bare.number_of_edges(), "fuel" in bare) == (6, False)
