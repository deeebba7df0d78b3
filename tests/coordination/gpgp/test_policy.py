import numpy as np
import pytest

from coordination.gpgp.mechanisms import MECHANISMS
from coordination.gpgp.policy import GpgpPolicy
from coordination.gpgp.scenarios import imagine
from simulator.generation import generate
from simulator.simulation import simulate
from taems.distributions import mean
from taems.errors import TaemsError
from taems.model import Method, Model
from tests.support import slow_simulator as slow
from tests.support.policy_checks import assert_lawful
from tests.support.small_models import link, summed


@pytest.mark.parametrize("seed", range(96))
def test_it_is_lawful_with_every_construct_and_every_set_of_mechanisms(seed):
    model = slow.tangled_model(seed, instants=seed % 3 == 0)
    policy = GpgpPolicy([name for bit, name in enumerate(MECHANISMS) if ~seed >> bit & 1])
    deadline = [None, 0.7, 0][seed // 32]
    assert_lawful(model, simulate(model, 4, policy=policy, seed=seed, deadline=deadline).traces)


def test_agents_that_need_each_other_do_not_wait_for_ever():
    model = summed(
        {"a": {}, "b": {}, "c": {}}, link("a", "enables", "b"), link("b", "enables", "a")
    )
    assert simulate(model, 2, policy="gpgp").mean_quality == 10


@pytest.mark.parametrize(("policy", "episodes"), [("gpgp", 1200), ("greedy", 40_000)])
def test_an_episode_does_not_depend_on_the_threads_or_on_the_episodes_before_it(policy, episodes):
    one, many, few = (
        simulate("moving", count, policy=policy, deadline=18, jobs=jobs).traces
        for count, jobs in ((episodes, 1), (episodes, 3), (50, 1))
    )
    np.testing.assert_array_equal(one.start, many.start)
    np.testing.assert_array_equal(one.start[:, :50], few.start)


def test_it_beats_greedy_with_250_methods_and_10_agents():
    model = generate(250, agents=10, relations=60, seed=5)
    gpgp, greedy = (simulate(model, 12, policy=name, deadline=85) for name in ("gpgp", "greedy"))
    assert gpgp.quality_interval[0] > greedy.quality_interval[1]


@pytest.mark.parametrize(
    "quality",
    [3, [[1, 0.1], [7, 0.9]], {"uniform": [2, 5]}, {"gamma": [5, 2]}, {"lognormal": [1, 0.4]}],
)
def test_scenarios_keep_the_mean(quality):
    method = Method(quality=quality, duration=quality)
    for imagined in imagine("m", method):
        assert imagined.mean() == pytest.approx(mean(method.quality), rel=0.03)


def test_scenarios_keep_quality_and_duration_together():
    good = {"probability": 0.75, "quality": 8, "duration": 3}
    bad = {"probability": 0.25, "quality": 0, "duration": 1}
    assert set(zip(*imagine("m", Method(outcomes=[good, bad])), strict=True)) == {(8, 3), (0, 1)}


@pytest.mark.parametrize(
    ("agents", "message"), [(1, "at most 500 methods per agent"), (501, "has 501 times 501")]
)
def test_a_model_past_the_limits_is_refused(agents, message):
    methods = {
        f"m{n}": {"agent": f"a{n % agents}", "quality": 1, "duration": 1} for n in range(501)
    }
    with pytest.raises(TaemsError, match=message):
        simulate(Model(root="m0", methods=methods), 1, policy="gpgp")


def test_too_many_relations_are_refused():
    with pytest.raises(TaemsError, match="at most 1,000 relations"):
        simulate(summed({"a": {}, "b": {}}, *[link("a", "enables", "b")] * 1001), 1, policy="gpgp")


def test_the_command_switches_mechanisms_and_counts_messages(cli):
    command = "simulate", "moving", "-n", "20", "--deadline", "18", "--policy", "gpgp"
    chosen = cli(*command, "--mechanisms", "views,results", "--json").json
    left = cli(
        *command, "--without", "redundancy,enables", "--without", "facilitates", "--json"
    ).json
    expected = simulate("moving", 20, deadline=18, policy=GpgpPolicy(["views", "results"]))
    assert chosen["counters"] == left["counters"] == expected.counters
    assert "Messages for results" in cli(*command).out
    assert cli(*command, "--without", "telepathy").status == 2
    assert "need --policy gpgp" in cli("simulate", "moving", "--without", "views").err


def test_a_long_wait_for_an_enabler_outlasts_any_amount_of_news():
    chatter = {f"c{n}": {"agent": "busy", "duration": 1} for n in range(80)}
    model = summed({"a": {"duration": 90}, "b": {}, **chatter}, link("a", "enables", "b"))
    assert simulate(model, 1, policy="gpgp").mean_quality == 820
