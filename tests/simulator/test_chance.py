import numpy as np
import pytest
from scipy import stats

from simulator.simulation import simulate
from tests.support.small_models import starting, summed


def draws(distribution):
    model = summed({"a": {"quality": distribution}})
    return simulate(model, 40_000, plan=starting(a=0)).traces.total


@pytest.mark.parametrize(
    ("distribution", "reference"),
    [
        ({"uniform": [-2, 9]}, stats.uniform(-2, 11)),
        ({"gamma": [3, 2]}, stats.gamma(3, scale=2)),
        ({"gamma": [1, 5]}, stats.gamma(1, scale=5)),
        ({"gamma": [0.3, 2]}, stats.gamma(0.3, scale=2)),
        ({"lognormal": [1, 0.5]}, stats.lognorm(0.5, scale=np.e)),
    ],
)
def test_continuous_draws_follow_their_distribution(distribution, reference):
    assert stats.kstest(draws(distribution), reference.cdf).pvalue > 1e-4


@pytest.mark.parametrize("size", [2, 3, 7, 40])
def test_discrete_draws_follow_their_probabilities(size):
    chances = np.random.default_rng(size).dirichlet(np.full(size, 2.0))
    counts = np.bincount(draws(list(enumerate(chances.tolist()))).astype(int), minlength=size)
    assert stats.chisquare(counts, chances * counts.sum()).pvalue > 1e-4


def test_methods_measures_episodes_and_seeds_are_independent():
    unit = {measure: {"uniform": [0, 1]} for measure in ("quality", "duration", "cost")}
    model, rows = summed({"a": unit, "b": unit}), []
    for seed in (0, 1):
        traces = simulate(model, 20_001, seed=seed, plan=starting(a=0, b=0)).traces
        values = np.vstack([traces.quality, traces.finish, traces.cost])
        rows += [values[:, 1:], values[:, :-1]]
    assert np.abs(np.corrcoef(np.vstack(rows)) - np.eye(24)).max() < 0.035


def test_two_plans_on_one_seed_meet_the_same_luck():
    model = summed({name: {"quality": {"gamma": [2, 1]}} for name in "ab"})
    both, alone = (
        simulate(model, 100, seed=5, plan=plan).traces.quality[1]
        for plan in (starting(a=0, b=3), starting(b=0))
    )
    assert both.tolist() == alone.tolist()
