"""The distributions, agents and names of a completed model."""

import dataclasses

import numpy as np
import pytest

import taems
from learners.events.amounts import fit_amount, probabilities
from learners.events.completion import complete_model
from learners.events.outcomes import describe
from taems.distributions import Gamma, Lognormal, Uniform, mean
from taems.model import Method
from tests.support.relation_scores import bare

RUNS = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def method_of(quality, duration=np.nan, cost=np.nan):
    return Method.model_validate(describe(np.array(np.broadcast_arrays(quality, duration, cost))))


def test_few_values_stay_exact():
    assert fit_amount(np.array([2.5, 2.5])) == 2.5
    assert fit_amount(np.array([-1, 7.125, 7.125, 7.125])) == ((-1, 0.25), (7.125, 0.75))


def test_probabilities_add_up_and_keep_what_is_rare():
    assert probabilities([1, 1, 1]) == [0.334, 0.333, 0.333]
    assert probabilities([1, 9999]) == [0.0001, 0.9999]


def test_families_are_recognised(rng):
    assert fit_amount(rng.uniform(-2, 9, RUNS)).uniform == pytest.approx((-2, 9), abs=0.05)
    assert fit_amount(rng.gamma(2, 3, RUNS)).gamma == pytest.approx((2, 3), rel=0.07)
    assert fit_amount(rng.gamma(0.5, 3, RUNS)).gamma == pytest.approx((0.5, 3), rel=0.07)
    assert fit_amount(rng.lognormal(1, 0.6, RUNS)).lognormal == pytest.approx((1, 0.6), abs=0.03)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_other_shapes_get_bins_with_the_right_mean(rng, unit):
    values = unit * np.where(rng.random(RUNS) < 0.3, rng.normal(50, 2, RUNS), rng.gamma(2, 1, RUNS))
    bins = fit_amount(values)
    assert not isinstance(bins, Uniform | Gamma | Lognormal)
    assert len(bins) <= 12
    assert mean(bins) == pytest.approx(values.mean(), rel=0.01)


def test_independent_measures_get_no_outcomes(rng):
    method = method_of(rng.choice([0, 3, 9], RUNS), rng.gamma(4, 1, RUNS), rng.choice([1, 2], RUNS))
    assert not method.outcomes


def test_measures_that_vary_together_get_outcomes(rng):
    good = rng.random(RUNS) < 0.8
    quality = good * rng.choice([10, 18], RUNS)
    method = method_of(quality, np.where(good, 4.0, 1.0), rng.choice([1, 2], RUNS))
    first, second = method.outcomes
    assert (first.probability, first.duration) == (pytest.approx(0.8, abs=0.02), 4)
    assert ([value for value, _ in first.quality], second.quality) == ([10, 18], 0)
    assert [value for value, _ in method.cost] == [1, 2]


def test_continuous_measures_keep_their_correlation(rng):
    duration = rng.uniform(1, 9, RUNS)
    method = method_of(2 * duration + rng.random(RUNS), duration)
    assert 3 <= len(method.outcomes) <= 12
    by_duration = sorted(method.outcomes, key=lambda outcome: mean(outcome.duration))
    assert mean(by_duration[-1].quality) > 3 * mean(by_duration[0].quality)
    assert sum(o.probability * mean(o.quality) for o in by_duration) == pytest.approx(
        10.5, rel=0.02
    )


def test_failures_are_kept_apart_from_a_family(rng):
    works, fails = method_of(rng.uniform(5, 9, RUNS) * (rng.random(RUNS) < 0.7)).outcomes
    assert (works.quality.uniform, fails.quality) == (pytest.approx((5, 9), abs=0.02), 0)


def test_the_moving_example_is_learned_whole():
    model = taems.load_model("moving")
    learned = complete_model(bare(model), taems.simulate(model, 12_000).traces).model
    assert "pack" in learned.methods  # though it is outside the structure
    differences = taems.compare(model, learned, tolerance=0.1).differences
    assert [text for _, text in differences if "gives no cost" not in text] == []


@pytest.mark.parametrize("absent", [("start", "finish"), ("start",), ("agent",), ("cost",)])
def test_what_the_log_lacks_is_left_out(absent):
    model = taems.load_model("moving")
    log = dataclasses.replace(taems.simulate(model, 300).traces, **dict.fromkeys(absent))
    completion = complete_model(bare(model), log)
    travel = completion.model.methods["travel"]
    assert (travel.agent is None) == ("agent" in absent)
    assert (travel.cost is None) == ("cost" in absent)
    assert (travel.duration is None) == (not completion.model.relations) == ("start" in absent)
    assert ("start and finish" in str(completion.open_questions)) == ("start" in absent)


@pytest.mark.parametrize(("absent", "quality"), [(None, ((0, 0.5), (4, 0.5))), (0, 4)])
def test_a_table_gives_qualities_alone(absent, quality):
    columns = {"a": [4, 0, absent], "b": [1, 1, 1], "other": [7, 8, 9], "quality": [5, 1, 1]}
    completion = complete_model(taems.from_expression("sum(a,b)"), taems.read_traces(columns))
    assert completion.model.methods == {"a": Method(quality=quality), "b": Method(quality=1)}
    assert bool(completion.notes) == (absent == 0)


def test_a_task_gives_way_to_a_method_of_its_name():
    events = {"method": ["a", "b", "sum_1"], "quality": [1, 2, 0], "episode_quality": [3] * 3}
    events |= {"start": [0, 1, 2], "finish": [1, 2, 3]}
    events = {key: 10 * cells for key, cells in events.items()} | {"episode": np.arange(30) // 3}
    structure = taems.from_expression("sum(a,b,unlogged)")
    completion = complete_model(structure, taems.read_traces(events))
    assert taems.to_expression(completion.model) == "sum(a,b,unlogged)"
    assert completion.model.methods["sum_1"] == Method(quality=0, duration=1)
    assert completion.model.methods["unlogged"] == Method()
    assert "never or hardly ever earned by sum_1" in completion.open_questions[0]
    assert "too few runs of unlogged" in completion.open_questions[1]
