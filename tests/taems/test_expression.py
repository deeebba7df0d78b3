import random

import pytest

from taems.errors import TaemsError
from taems.expression import from_expression, quote, to_expression
from taems.model import Model
from tests.support.any_model import AWKWARD_NAMES, any_model, chain
from tests.support.slow_evaluation import Run, overall_quality


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("max(min(D,Q,Z),sum(W,F,L))", "max(min(D,Q,Z),sum(F,L,W))"),
        (" sum( b , sum(c, a) ) ", "sum(a,b,c)"),
        ("min(max(min(b,a)),c)", "min(a,b,c)"),
        ("max(a,max(a,b))", "max(a,b)"),
        ("sum(a,sum(a,b))", "sum(a,a,b)"),
        ("seq_sum(b,seq_sum(c,a))", "seq_sum(b,seq_sum(c,a))"),
        ("sum_all(b,sum_all(c,a))", "sum_all(b,sum_all(a,c))"),
        ('sum("min","c&j")', 'sum("c&j","min")'),
        ("a", "a"),
    ],
)
def test_the_canonical_form(typed, canonical):
    assert to_expression(from_expression(typed)) == canonical


def test_any_name_survives():
    model = from_expression(f"sum({','.join(map(quote, AWKWARD_NAMES))})")
    assert set(model.methods) == set(AWKWARD_NAMES)
    assert to_expression(model).isprintable()


def test_tasks_are_named_around_the_methods():
    model = from_expression("max(max_1,min(a,b))")
    assert list(model.tasks) == ["max_1_", "min_2"]
    assert to_expression(model, "min_2") == "min(a,b)"


@pytest.mark.parametrize("seed", range(80))
def test_the_canonical_form_is_stable_and_keeps_the_quality(seed):
    model, rng = any_model(seed), random.Random(seed)
    twin = from_expression(to_expression(model))
    assert to_expression(twin) == to_expression(model)
    for _ in range(20):
        times = {name: rng.randrange(5) for name in model.methods if rng.random() < 0.8}
        runs = {name: Run(time, time + 1, rng.randint(-1, 4)) for name, time in times.items()}
        assert overall_quality(twin, runs) == overall_quality(model, runs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "character 1: it ends too early"),
        ("min(a,b", "character 8: it ends too early"),
        ("mn(a,b)", "character 1: unknown QAF 'mn'; did you mean 'min'"),
        ("min(a b)", r"character 7: expected ',' or '\)', found 'b'"),
        ("min()", "character 5: expected a name or a QAF"),
        ("min(a,b))", "character 9: expected the end"),
        (r'min(a,"\q")', "not a valid quoted name"),
        (r'min(a,"\ud800")', "not a valid quoted name"),
    ],
)
def test_a_fault_is_placed(text, message):
    with pytest.raises(TaemsError, match=message):
        from_expression(text)


def test_a_deep_model_has_an_expression():
    text = to_expression(chain(2000))
    assert text.count("(") == 2000
    assert len(from_expression(text).tasks) == 2000


@pytest.mark.parametrize("qaf", ["sum", "sum_all"])
def test_a_structure_that_doubles_at_every_level_is_refused(qaf):
    tasks = {
        f"{side}{level}": {"qaf": qaf, "subtasks": [f"a{level + 1}", f"b{level + 1}"]}
        for level in range(60)
        for side in "ab"
    }
    with pytest.raises(TaemsError, match="the structure shares"):
        to_expression(Model(root="a0", tasks=tasks, methods={"a60": {}, "b60": {}}))
