import pytest

from taems.errors import TaemsError
from taems.formats.ttaems.reader import from_ttaems
from taems.formats.yaml_files import from_yaml
from tests.support.ttaems_samples import BAKERY, C_TAEMS, LARICS, meaning


def read(*changes, text=BAKERY):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return from_ttaems(text, "f")


def test_ttaems():
    assert meaning(read()) == from_yaml("""
        root: Bake
        tasks:
          Bake: {qaf: seq_sum, subtasks: [Mix, Heat], deadline: 90}
          Heat: {qaf: exactly_one, subtasks: [Oven, Pan], earliest_start: 5}
        methods:
          Mix: {agent: Baker, quality: [[4, .5], [6, .5]], duration: 10, cost: 0}
          Oven:
            agent: Baker
            outcomes:
              - {name: risen, probability: .8, quality: 9, duration: 30}
              - {name: burnt, probability: .2, quality: 0, duration: 40}
          Pan: {agent: Cook, quality: 3, duration: 7.5}
        resources:
          Gas: {kind: consumable, state: 50, overloaded_at: 100}
        relations:
          - {kind: enables, from: Mix, to: Heat, delay: 2}
          - {kind: facilitates, from: Mix, to: Pan, quality_power: .5, duration_power: .25}
          - {kind: consumes, from: Oven, to: Gas, amount: 1, per_time_unit: true}
          - {kind: limits, from: Gas, to: Oven, quality_power: 1, cost_power: -1}
    """)


def test_c_taems():
    assert meaning(read(text=C_TAEMS)) == from_yaml("""
        root: Rescue
        tasks:
          Rescue: {qaf: min, subtasks: [Lift, Search]}
          Lift: {qaf: sync_sum, subtasks: [Left, Right], earliest_start: 3, deadline: 20}
          Search: {qaf: max, subtasks: [Dog]}
        methods:
          Left: {agent: One, quality: 2, duration: 4}
          Right: {agent: Two, quality: 2, duration: 4}
          Dog: {agent: Two, quality: 5, duration: 1}
        relations: [{kind: hinders, from: Dog, to: Lift, quality_power: .1}]
    """)


def test_larics():
    assert meaning(read(text=LARICS)) == from_yaml("""
        root: Survey[X]
        tasks:
          Survey[X]: {qaf: seq_sum, subtasks: ["Fly[X]", Land]}
          Fly[X]: {qaf: sum_all, subtasks: [North, South]}
        methods:
          North: {agent: [uav1, uav2], quality: 3, duration: 6, cost: 1}
          South: {agent: uav2, quality: 4, duration: 5}
          Land: {quality: 1, duration: 2}
        relations: [{kind: enables, from: North, to: South, delay: 3}]
    """)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(spec_method", "(SPEC_Method"),
        ("(spec_uses", "(spec_consumes"),
        ("q_seq_sum", "seq_sum"),
        ("duration_distribution 10 1.0", "duration-distribution 10"),
        ("(label Mix)", "( label ; why (not\n Mix )"),
        ("(subtasks Mix Heat)", "(subtasks Mix,Heat)"),
        ("(qaf q_exactly_one)", "(qaf q_exactly_one) (deadline -1)"),
        ("4 .50 6 .50", "4 .497 6 .497"),
        ("(to Heat)", "(to Heat) (from_outcome only)"),
        ("(label Pan)", "(label Pan) (spec_attributes (weighting_factor Float 1.0))"),
        ("(deadline 90)", "(deadline 90) (earliest_start_time)"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    assert meaning(read((old, new))) == meaning(read())


def test_the_older_place_for_an_upper_bound():
    older = "(state 50) (spec_attributes (overloaded_at Double 64.0))"
    assert read(("(state 50)", older)).resources["Gas"].overloaded_at == 64


def test_roots():
    extra = "(spec_task{} (label Clean) (subtasks Pan))"
    assert read(text=BAKERY + extra.format("_group")).roots == ("Bake", "Clean")
    assert read(text=BAKERY + extra.format("")).roots == ("Bake", "Clean")
    assert read(("spec_task_group", "spec_task")).roots == ("Bake",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(spec_agent",
            "(spec_newtaems (time 4)) (spec_agent",
            "2: spec_newtaems is not supported",
        ),
        ("(spec_agent", "(spec_excludes) (spec_agent", "2: spec_excludes is not supported"),
        ("(spec_agent", "(spec_agnet", "2: unknown form 'spec_agnet'; did you mean 'spec_agent'"),
        ("(spec_agent", "#define X = 1\n(spec_agent", "2: #define is a PTAEMS macro"),
        ("(spec_agent", "stray (spec_agent", "2: expected ( before 'stray'"),
        ("(spec_agent", ") (spec_agent", "2: a ) that closes nothing"),
        ("(deadline 90))", "(deadline 90)", "4: this ( is never closed"),
        (
            "(deadline 90)",
            "deadline 90",
            "4: in (spec_task_group ...), expected ( before 'deadline'",
        ),
        ("(deadline 90)", "(dedline 90)", "5: unknown field 'dedline' in spec_task_group; did you"),
        (
            "(deadline 90)",
            "(deadline soon)",
            "5: in (deadline ...), expected a number, found 'soon'",
        ),
        ("(deadline 90)", "(deadline 9 0)", "5: (deadline ...) takes one word, not 2"),
        ("(deadline 90)", "(deadline (9))", "5: (deadline ...) holds a form"),
        ("(deadline 90)", "(qaf q_min)", "5: (qaf ...) is repeated"),
        ("(deadline 90)", "(filename x.taems)", "5: filename is not supported"),
        ("q_seq_sum", "q_sigmoid", "5: task 'Bake': q_sigmoid is not supported"),
        ("(qaf q_seq_sum)", "", "4: the structure is incomplete: no QAF for 'Bake'"),
        ("(subtasks Oven Pan)", "", "6: the structure is incomplete: no subtasks for 'Heat'"),
        ("(to Heat)", "(to Hat)", "19: the structure is incomplete: no definition of 'Hat'"),
        ("(to Heat)", "", "19: this spec_enables needs one (to ...)"),
        ("(subtasks Oven Pan)", "(subtasks Oven Bake)", "4, task 'Bake': a cycle"),
        ("(label Pan)", "", "16: this spec_method has no label"),
        ("(label Pan)", "(label Mix)", "16: the label 'Mix' is repeated; it is on line 8 too"),
        ("(label Pan)", "(label Pan) (outcome)", "16: method 'Pan' has both outcome and outcomes"),
        ("4 .50 6 .50", "4 .50 6", "10: (quality_distribution ...) takes pairs"),
        ("4 .50 6 .50", "4 .50 6 .7", "8, method 'Mix', quality: the probabilities add up to 1.2"),
        ("(delay 2 1)", "(delay -2 1)", "19, relation 1, delay: must not be negative"),
        ("(from Mix)", "(from Oven) (from_outcome risen)", "19: from_outcome is not supported"),
        ("(consumes 1 1)", "(model hourly)", "22: unknown model 'hourly'"),
        (
            "(colour String red)",
            "(weighting_factor Float 2)",
            "9: weighting_factor is not supported",
        ),
        (
            "(colour String red)",
            "(taems_name String *#5B)",
            "9: the attribute taems_name is damaged",
        ),
        (
            "(colour String red)",
            "(taems_name String *#22Pan#22)",
            "8: two labels stand for the name",
        ),
    ],
)
def test_a_fault_has_its_line_and_cause(old, new, message):
    with pytest.raises(TaemsError) as raised:
        read((old, new))
    assert str(raised.value).startswith(f"f, line {message}")


def test_a_file_without_tasks():
    with pytest.raises(TaemsError, match="it holds no task structure, only spec_schedule"):
        read(text="(spec_schedule (schedule_elements))")
