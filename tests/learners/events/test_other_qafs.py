"""The search for structures that are not plain trees."""

import dataclasses

import numpy as np
import pytest

import taems
from learners.events.other_qafs import refine_structure
from learners.events.spelling import Spelling
from taems.clock import Clock
from taems.expression import from_expression, join, quote, to_expression
from taems.fit import measure_fit
from taems.qafs import PLAIN_QAFS
from tests.support.general_logs import random_structure, sloppy_log


def sum_of_all(traces):
    return from_expression(join("sum", map(quote, traces.methods)))


def refine(traces, start=None, clock=None):
    refined = refine_structure(start or sum_of_all(traces), traces, sum_of_all, clock or Clock(60))
    return refined and to_expression(refined)


def with_wrong_totals(traces, wrong):
    rng = np.random.default_rng(0)
    total = np.where(rng.random(len(traces)) < 0.08, wrong(traces.total, rng), traces.total)
    return dataclasses.replace(traces, total=total)


@pytest.mark.parametrize(
    "qaf",
    ["sum_all", "sum_and", "exactly_one", "last", "seq_min", "seq_max", "seq_sum", "seq_last"],
)
def test_each_qaf_is_found(qaf):
    model = from_expression(f"sum(a,min(b,c),{qaf}(f,max(d,g),e))")
    refined = from_expression(refine(sloppy_log(model, 1000, 0)))
    assert {task.qaf for task in refined.tasks.values()} - PLAIN_QAFS == {qaf}
    assert measure_fit(refined, sloppy_log(model, 2000, 1)).share == 1


@pytest.mark.parametrize(("methods", "seed"), [(5, 50), (10, 51), (15, 52)])
def test_random_structures_reproduce_unseen_episodes(methods, seed):
    log = sloppy_log(random_structure(methods, seed, other=0.6), 2000, seed)
    refined = from_expression(refine(log.take(slice(1500))))
    assert measure_fit(refined, log.take(slice(1500, None))).share >= 0.99


def test_a_method_may_serve_two_tasks():
    model = from_expression("sum(max(a,b),min(b,c),d)")
    assert refine(sloppy_log(model, 500, 0)) == to_expression(model)


@pytest.mark.parametrize(
    "wrong",
    [lambda total, rng: rng.permutation(total), lambda total, rng: 0, lambda total, rng: total + 1],
    ids=["swapped", "zeroed", "off by one"],
)
def test_wrong_totals_are_not_soaked_up(wrong):
    plain = from_expression("sum(a,min(b,c),max(d,e,f))")
    assert refine(with_wrong_totals(sloppy_log(plain, 1000, 0), wrong), plain) is None
    other = from_expression("sum(a,min(b,c),exactly_one(d,e,f))")
    assert refine(with_wrong_totals(sloppy_log(other, 1000, 0), wrong)) == to_expression(other)


@pytest.mark.parametrize("decimals", [0, 4])
def test_noise_gives_nothing(decimals):
    log = sloppy_log(plain := from_expression("sum(a,min(b,c),max(d,e,f))"), 1000, 0)
    noise = np.random.default_rng(0).normal(0, 3, len(log)).round(decimals)
    assert refine(dataclasses.replace(log, total=log.total + noise), plain) is None


def test_plain_qafs_win_where_they_explain_as_much():
    log = sloppy_log(from_expression("sum(sum_all(a,b),exactly_one(c,d))"), 1000, 0)
    assert refine(log.take(log.ran[:2].all(axis=0))) == "sum(a,b,exactly_one(c,d))"


def test_rounded_values_are_matched():
    log = sloppy_log(model := from_expression("sum(a,sum_all(b,c),exactly_one(d,e))"), 1000, 0)
    rounded = {name: (getattr(log, name) / 7).round(3) for name in ("quality", "total")}
    assert refine(dataclasses.replace(log, **rounded)) == to_expression(model)


def test_a_table_gets_only_untimed_qafs():
    def table(expression):
        log = sloppy_log(from_expression(expression), 500, 0)
        return dataclasses.replace(log, layout="table", start=None, finish=None)

    assert refine(table("max(a,sum_all(b,c))")) == "max(a,sum_all(b,c))"
    assert "seq" not in (refine(table("max(a,seq_sum(b,c))")) or "")


def test_an_expired_clock_ends_the_search():
    assert refine(sloppy_log(from_expression("seq_sum(a,b)"), 500, 0), clock=Clock(0)) is None


@pytest.mark.parametrize("seed", range(5))
def test_tokens_spell_the_same_structure(seed):
    model = random_structure(12, seed)
    spelling = Spelling(sorted(model.methods))
    assert to_expression(spelling.to_model(spelling.of_model(model))) == to_expression(model)


def test_the_corpus_logs_are_reproduced(corpus):
    paths = sorted(corpus.glob("logs/*.csv.gz"))
    assert paths
    for path in paths:
        log = taems.read_traces(path)
        model = taems.learn(log.take(slice(1500))).model
        assert measure_fit(model, log.take(slice(1500, None))).share >= 0.99, path.name
