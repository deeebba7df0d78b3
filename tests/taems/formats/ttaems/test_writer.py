import re

import pytest

from taems.errors import TaemsError
from taems.formats.loading import load, save
from taems.formats.ttaems.reader import from_ttaems
from taems.formats.ttaems.writer import to_ttaems
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.model import Model
from taems.plan import Plan
from tests.support.any_model import any_model
from tests.support.ttaems_samples import BAKERY, C_TAEMS, LARICS

PLAIN = """
root: t
tasks:
  t: {qaf: min, subtasks: [a, b], deadline: 9}
methods:
  a: {agent: x, quality: 1, duration: 2}
  b: {agent: x, quality: 2.5, duration: 3}
relations:
  - {kind: facilitates, from: a, to: b, quality_power: 0.5}
"""


def on_one_line(text):
    return re.sub(r"\s+", " ", text).replace(" )", ")")


@pytest.mark.parametrize("sample", [BAKERY, C_TAEMS, LARICS])
def test_each_dialect_comes_back_through_yaml(sample):
    first = to_yaml(from_ttaems(sample))
    text = to_ttaems(from_yaml(first), approximate=sample == LARICS).text
    assert to_yaml(from_ttaems(text)) == first


@pytest.mark.parametrize(
    ("sample", "form"),
    [
        (BAKERY, "(spec_agent (label Apprentice) (spec_attributes (age Integer 17)))"),
        (BAKERY, "(colour String red) (flours Vector DELIM=, rye,spelt and oat)"),
        (BAKERY, "(spec_commitment (label noon) (type deadline) (agent Baker) (task Bake) (dead"),
        (BAKERY, "(schedule_elements (Mix (start_time_distribution 0 1)) (Oven)) (rating 0.5))"),
        (BAKERY, "(spec_attributes (author String nobody))"),
        (BAKERY, "(spec_enables (label dough-first)"),
        (BAKERY, "(flat (density 1) (quality_distribution 3 1) (duration_distribution 7.5 1)"),
        (BAKERY, "(nonlocal)"),
        (C_TAEMS, "(qaf q_sync_sum)"),
    ],
)
def test_what_came_from_a_file_goes_back_as_it_came(sample, form):
    assert form in on_one_line(to_ttaems(from_ttaems(sample)).text)


@pytest.mark.parametrize("sample", [C_TAEMS, LARICS])
def test_what_only_other_dialects_allow_is_hidden(sample):
    text = to_ttaems(from_ttaems(sample), approximate=True).text
    assert not re.search(r'\(spec_version|\(type|\(qaf_local|\(outcome |[\[",]', text)


@pytest.mark.parametrize("seed", range(150))
def test_any_model_comes_back_from_its_approximation(seed):
    model = any_model(seed)
    text = to_ttaems(model, approximate=True).text
    assert from_ttaems(text) == model
    assert re.fullmatch(r"[-\w\s()/*.#<>]*", text, re.ASCII)
    labels = re.findall(r"\(label ([^)]*)\)", text)
    assert not {"resource", "task", "delim", "label", "1.10", "007", "1e3"} & {
        *map(str.lower, labels)
    }


def test_a_model_that_ttaems_can_say_needs_no_attribute():
    export = to_ttaems(from_yaml(PLAIN))
    assert (export.approximations, "spec_attributes" in export.text) == ((), False)


def test_forbidden_names_become_labels_like_them():
    names = ["a b", "a_b", "a&b", "State", "12"]
    model = Model(root=names, methods={name: {} for name in names})
    labels = re.findall(r"\(label (.*)\)", to_ttaems(model).text)
    assert labels == ["roots", "a_b_2", "a_b", "a_b_3", "n_State", "n_12"]


def test_what_a_learner_recorded_comes_back():
    model = from_yaml(
        PLAIN.replace("0.5}", "0.5, evidence: {active: 9, inactive: 8, p_value: 1.0e-9}}")
        + "learned: {status: exact, stopped: finished, algorithm: auto, target: quality, rows: 9,"
        + " fit_share: 1, determined: true}"
    )
    assert from_ttaems(to_ttaems(model).text) == model


@pytest.mark.parametrize(
    ("old", "new", "reason", "written"),
    [
        ("y: 1", "y: {uniform: [0, 8]}", "continuous distributions (a)", "0.5 0.125 1.5 0.125"),
        ("n: 2", "n: {uniform: [1.5, 3.5]}", "continuous distributions (a)", "tion 2 0.5 3 0.5)"),
        ("n: 2", "n: 0.25", "fractional times (a)", "(duration_distribution 1 1)"),
        ("e: 9", "e: 9.9, earliest_start: 0.1", "fractional times (t)", "time 1) (deadline 9)"),
        ("e: 9", "e: 1e12", "times beyond 32 bits (t)", "(deadline 2147483647)"),
        ("0.5}", "0.5, delay: 1.5}", "fractional times (a facilitates b)", "(delay 2 1)"),
        (
            "0.5}",
            "0.5, proportional: true}",
            "proportional powers (a facilitates b)",
            "power 0.5 1",
        ),
        ("min", "sync_sum", "the QAF sync_sum (t)", "(qaf q_sum)"),
        ("min", "sum_and", "the QAF sum_and (t)", "(qaf q_sum_all)"),
        ("agent: x", "agent: [y, x]", "a choice of agents (a)", "(label a) (agent y)"),
    ],
)
def test_what_ttaems_cannot_say_is_refused_unless_asked_for(old, new, reason, written):
    model = from_yaml(PLAIN.replace(old, new, 1))
    with pytest.raises(TaemsError, match=re.escape(f"cannot say {reason}")):
        to_ttaems(model)
    export = to_ttaems(model, approximate=True)
    assert export.approximations == (reason,)
    assert written in on_one_line(export.text)
    assert from_ttaems(export.text) == model


def test_an_edit_of_an_approximation_wins_over_the_original():
    model = from_yaml(PLAIN.replace("x, quality: 1, duration: 2", "[x, y], duration: 7.25"))
    text = to_ttaems(model, approximate=True).text.replace("distribution 7 1", "distribution 12 1")
    method = from_ttaems(text).methods["a"]
    assert (method.duration, method.agents) == (12, ("x", "y"))


def test_carried_text_that_was_spoilt_is_an_error():
    with pytest.raises(TaemsError, match=r"in a `ttaems` field.*never closed"):
        to_ttaems(from_yaml(PLAIN + "ttaems: ['(spec_schedule']"))


def test_the_command(cli, tmp_path):
    (tmp_path / "m.yaml").write_text(PLAIN.replace("duration: 2", "duration: 2.5"))
    refused = cli("convert", "m.yaml", "m.ttaems")
    assert (refused.status, "m.yaml: TTAEMS cannot say fractional" in refused.err) == (2, True)
    assert not (tmp_path / "m.ttaems").exists()
    assert "  fractional times (a)" in cli("convert", "m.yaml", "m.ttaems", "--approximate").out
    assert cli("convert", "m.ttaems", "back.yaml", "--json").json["format"] == "yaml"
    assert load(tmp_path / "back.yaml") == load(tmp_path / "m.yaml")
    assert "name a .yaml or .ttaems file" in cli("convert", "m.yaml", "m.ctaems").err


def test_a_plan_is_only_yaml(tmp_path):
    with pytest.raises(TaemsError, match="only as YAML"):
        save(Plan(agents={}), tmp_path / "plan.ttaems")
