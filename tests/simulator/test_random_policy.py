from collections import Counter

import numpy as np
import pytest
from scipy import stats

from simulator.simulation import simulate
from tests.support.small_models import link, summed


def test_subsets_and_orders_are_even():
    traces = simulate(summed({name: {"agent": "one"} for name in "abcd"}), 30_000).traces
    assert traces.ran.mean(axis=1) == pytest.approx([0.8] * 4, abs=0.012)
    assert np.abs(np.corrcoef(traces.ran) - np.eye(4)).max() < 0.03
    orders = Counter(map(tuple, traces.start.T[traces.ran.all(axis=0)].argsort(axis=1)))
    assert len(orders) == 24
    assert stats.chisquare(list(orders.values())).pvalue > 1e-4


def test_no_episode_is_empty():
    assert simulate(summed({"a": {}}), 500).traces.ran.all()


def test_one_of_the_listed_agents_runs_a_method():
    traces = simulate(summed({"a": {"agent": ["x", "y", "z"]}}), 3000).traces
    assert np.bincount(traces.agent[0]) == pytest.approx([1000] * 3, rel=0.1)


@pytest.mark.parametrize(
    ("methods", "delay"),
    [
        ({"a": {}, "b": {}}, 0),
        ({name: {} for name in "abcdefgh"}, 0),
        ({"a": {"agent": "one"}, "b": {"agent": "one"}}, 1),
        ({"a": {"agent": "one"}, "b": {"agent": "one"}}, 500),
        ({name: {"agent": "busy"} for name in "acdefghij"} | {"b": {}}, 0),
        ({"a": {"duration": 0.002}, "b": {"duration": 0.003}}, 0),
    ],
)
def test_a_relation_is_seen_both_active_and_not(methods, delay):
    traces = simulate(summed(methods, link("a", "enables", "b", delay=delay)), 2000).traces
    row = traces.methods.index("b")
    assert 0.04 < (traces.quality[row][traces.ran[row]] > 0).mean() < 0.9
