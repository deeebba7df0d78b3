"""The QAFs and relation factors, against values that the UMass library gave."""

import random

import numpy as np
import pytest

from taems import rules
from taems.errors import TaemsError
from taems.evaluation import evaluate
from taems.expression import from_expression
from taems.traces.data import Traces
from tests.support.any_model import any_model, chain
from tests.support.slow_evaluation import Run, overall_quality

UMASS_QAFS = ["min", "max", "sum", "sum_all", "seq_min", "seq_max", "seq_sum", "seq_last"]
UMASS_QAFS += ["last", "exactly_one"]
UMASS_TABLE = [
    (Run(0, 2, 3), Run(2, 5, 5), [3, 5, 8, 8, 3, 5, 8, 5, 5, 0]),
    (Run(2, 5, 3), Run(0, 2, 5), [3, 5, 8, 8, 0, 0, 0, 0, 3, 0]),
    (Run(0, 3, 3), Run(2, 5, 5), [3, 5, 8, 8, 0, 0, 0, 0, 5, 0]),
    (Run(0, 2, 3), None, [0, 3, 3, 0, 0, 0, 0, 0, 3, 3]),
    (Run(0, 2, 0), Run(2, 5, 5), [0, 5, 5, 5, 0, 5, 5, 5, 5, 5]),
    (Run(0, 5, 3), Run(0, 5, 5), [3, 5, 8, 8, 0, 0, 0, 0, 3, 0]),
]


def log_of(methods, episodes):
    absent = Run(np.nan, np.nan, 0)
    runs = np.array([[episode.get(m) or absent for episode in episodes] for m in methods], float)
    start, finish, quality = (np.ascontiguousarray(runs[..., part]) for part in range(3))
    return Traces(
        methods=tuple(methods),
        quality=quality,
        start=start,
        finish=finish,
        ran=~np.isnan(start),
        total=np.zeros(len(episodes)),
        labels=np.arange(len(episodes)),
        layout="events",
    )


def quality_of(expression, **runs):
    return evaluate(from_expression(expression), log_of(runs, [runs]))[0]


@pytest.mark.parametrize(("a", "b", "expected"), UMASS_TABLE)
def test_the_umass_table(a, b, expected):
    assert [quality_of(f"{qaf}(a,b)", a=a, b=b) for qaf in UMASS_QAFS] == expected


def test_max_has_no_floor():
    assert quality_of("max(a,b)", a=Run(0, 1, -3), b=Run(1, 2, -5)) == -3


def test_sum_and_needs_every_child_above_zero():
    assert quality_of("sum_and(a,b)", a=Run(0, 1, 3), b=Run(1, 2, 5)) == 8
    assert quality_of("sum_and(a,b)", a=Run(0, 1, 3), b=Run(1, 2, 0)) == 0


def test_sync_sum_counts_the_children_that_start_first():
    assert quality_of("sync_sum(a,b,c)", a=Run(2, 3, 1), b=Run(1, 4, 2), c=Run(1, 2, 4)) == 6


@pytest.mark.parametrize("seed", range(60))
def test_evaluation_agrees_with_the_definitions(seed):
    model, rng = any_model(seed), random.Random(seed)

    def run():
        start = rng.randrange(6)
        return Run(start, start + rng.randrange(3), rng.choice([-2, 0, 1, 3, 8]))

    episodes = [{m: run() for m in model.methods if rng.random() < 0.8} for _ in range(60)]
    expected = [overall_quality(model, episode) for episode in episodes]
    assert evaluate(model, log_of(model.methods, episodes)).tolist() == expected


def test_an_unusable_value_spoils_only_a_structure_that_uses_it():
    runs = {"a": Run(0, 1, 2), "b": Run(0, 1, 3), "c": Run(0, 1, np.nan)}
    assert quality_of("max(a,b)", **runs) == 3
    assert np.isnan(quality_of("max(a,c)", **runs))


def test_a_timed_qaf_needs_times():
    ones = np.ones((2, 1))
    table = Traces(methods=("a", "b"), quality=ones, ran=ones > 0, total=ones[0], labels=ones[0])
    with pytest.raises(TaemsError, match="uses last, which needs an event log"):
        evaluate(from_expression("last(a,b)"), table)


def test_a_deep_model_evaluates():
    model = chain(2000, ["sum"])
    log = log_of(model.methods, [dict.fromkeys(model.methods, Run(0, 1, 1))])
    assert evaluate(model, log).tolist() == [2001]


def affected(*relations):
    factors = [rules.relation_factors(*relation) for relation in relations]
    return (10 * np.prod(factors, axis=0)).tolist()


def test_the_umass_relation_factors():
    facilitates, hinders = (
        (kind, True, 0.5, 0.2, 0.1) for kind in (rules.FACILITATES, rules.HINDERS)
    )
    assert affected(facilitates) == pytest.approx([15, 8, 9])
    assert affected(facilitates, facilitates) == pytest.approx([22.5, 6.4, 8.1])
    assert affected(hinders) == pytest.approx([5, 12, 11])


def test_no_factor_is_negative():
    assert affected((rules.FACILITATES, True, 2.0, 2.0, 2.0)) == [30, 0, 0]
    assert affected((rules.HINDERS, True, 2.0, 2.0, 2.0)) == [0, 30, 30]


@pytest.mark.parametrize(
    ("kind", "active", "quality"),
    [
        (rules.ENABLES, True, 10),
        (rules.ENABLES, False, 0),
        (rules.DISABLES, True, 0),
        (rules.DISABLES, False, 10),
        (rules.FACILITATES, False, 10),
        (rules.HINDERS, False, 10),
    ],
)
def test_a_blocked_method_still_takes_its_time_and_cost(kind, active, quality):
    assert affected((kind, active, 0.5, 0.5, 0.5)) == [quality, 10, 10]
