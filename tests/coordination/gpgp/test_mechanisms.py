"""For each mechanism, a model that can be solved by hand and needs it."""

import pytest

from coordination.gpgp.mechanisms import MECHANISMS
from coordination.gpgp.policy import GpgpPolicy
from simulator.simulation import simulate
from taems.errors import TaemsError
from taems.model import Model
from taems.qafs import QAFS
from tests.support.policy_checks import steps
from tests.support.small_models import link


def team(tasks, *relations, **methods):
    """Each method is (agent, quality, duration). The root is the first task."""
    return Model(
        root=next(iter(tasks)),
        tasks={name: {"qaf": qaf, "subtasks": names} for name, (qaf, *names) in tasks.items()},
        methods={
            name: dict(zip(("agent", "quality", "duration"), fields, strict=True))
            for name, fields in methods.items()
        },
        relations=relations,
    )


def quality(model, deadline, policy="gpgp", episodes=1):
    return simulate(model, episodes, policy=policy, deadline=deadline).mean_quality


def with_and_without(model, deadline, mechanism, episodes=1):
    policies = GpgpPolicy(), GpgpPolicy(without=mechanism)
    return tuple(quality(model, deadline, policy, episodes) for policy in policies)


def test_views_show_that_a_min_is_held_down_by_another_agent():
    tasks = {"all": ("sum", "both", "c"), "both": ("min", "a", "b")}
    model = team(tasks, a=("x", 10, 1), b=("y", 1, 1), c=("x", 5, 1))
    assert with_and_without(model, 1, "views") == (5, 1)


def test_results_let_an_agent_stand_in_for_a_rival_that_failed():
    # After a, y can earn 10 by b if a failed, or 6 by c in any case.
    tasks = {"all": ("sum", "either", "a", "c", "first"), "either": ("max", "a", "b")}
    coin = [[0, 0.5], [10, 0.5]]
    model = team(tasks, a=("x", coin, 1), b=("y", 10, 1), c=("y", 6, 1), first=("y", 50, 1))
    first = model.methods["first"].replace(deadline=1)
    model = model.replace(methods=model.methods | {"first": first})
    told, untold = with_and_without(model, 2, "results", 2000)
    assert (told, untold) == (pytest.approx(68, abs=0.7), pytest.approx(66, abs=0.7))


def test_redundancy_leaves_a_max_to_one_agent():
    tasks = {"all": ("sum", "either", "c"), "either": ("max", "a", "b")}
    model = team(tasks, a=("x", 10, 1), b=("y", 9, 1), c=("y", 5, 1))
    assert with_and_without(model, 1, "redundancy") == (15, 10)


def test_redundancy_gives_a_shared_method_to_the_agent_that_has_time():
    model = team({"all": ("sum", "c", "s")}, c=("x", 5, 1), s=(["x", "y"], 10, 1))
    assert with_and_without(model, 1, "redundancy") == (15, 10)


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [("enables", {}, (21, 4)), ("facilitates", {"quality_power": 1}, (41, 24))],
)
def test_a_commitment_puts_a_poor_method_first_for_the_sake_of_another(kind, fields, expected):
    # x has time for a or for c. Only a ends soon enough to be of use to b.
    relation = link("a", kind, "b", delay=1, **fields)
    model = team(
        {"all": ("sum", "a", "b", "c")}, relation, a=("x", 1, 2), b=("y", 20, 1), c=("x", 4, 4)
    )
    assert with_and_without(model, 4, kind) == expected
    assert steps(model, "gpgp", deadline=4) == [("a", 0), ("b", 3)]


@pytest.mark.parametrize(
    ("kind", "fields", "mechanism"),
    [("disables", {}, "enables"), ("hinders", {"quality_power": 1}, "facilitates")],
)
def test_an_agent_holds_back_what_would_harm_another(kind, fields, mechanism):
    relations = link("a", kind, "b", **fields), link("d", "enables", "b")
    methods = {"a": ("x", 3, 3), "c": ("x", 2, 3), "d": ("y", 1, 3), "b": ("y", 20, 2)}
    model = team({"all": ("sum", *methods)}, *relations, **methods)
    assert with_and_without(model, 5, mechanism) == (23, 4)


def test_a_task_of_two_agents_enables_a_task_of_a_third():
    tasks = {"all": ("sum", "late"), "early": ("min", "a", "b"), "late": ("sum", "c", "d")}
    methods = {"a": ("x", 1, 1), "b": ("y", 1, 2), "c": ("z", 5, 1), "d": ("z", 6, 1)}
    assert quality(team(tasks, link("early", "enables", "late"), **methods), 4) == 11


def test_an_agent_starts_as_soon_as_it_hears_and_gives_up_when_the_enabler_fails():
    coin, time = [[0, 0.5], [1, 0.5]], [[1, 0.5], [3, 0.5]]
    model = team(
        {"all": ("sum", "b")}, link("a", "enables", "b"), a=("x", coin, time), b=("y", 9, 1)
    )
    traces = simulate(model, 40, policy="gpgp").traces
    enabled = traces.quality[0] > 0
    assert list(traces.ran[1]) == list(enabled)
    assert list(traces.start[1, enabled]) == list(traces.finish[0, enabled])


def test_a_chain_back_and_forth_between_agents_is_followed_without_a_deadline():
    names = "abcdef"
    methods = {name: ("xy"[place % 2], 1, 2) for place, name in enumerate(names)}
    chain = [link(names[place + 1], "enables", names[place]) for place in range(5)]
    assert quality(team({"all": ("min", *names)}, *chain, **methods), None) == 1


@pytest.mark.parametrize("agents", ["xx", "xy"])
@pytest.mark.parametrize("qaf", QAFS)
def test_every_qaf_gets_its_best(qaf, agents):
    model = team({"all": (qaf, "a", "b")}, b=(agents[0], 5, 1), a=(agents[1], 3, 2))
    best = 3 if "min" in qaf else 8 if "sum" in qaf else 5
    assert quality(model, 3) == (5 if (qaf, agents) == ("sync_sum", "xx") else best)


def test_decimal_times_meet_their_deadline():
    model = team({"all": ("min", "a", "b")}, a=("x", 1, 0.1), b=("x", 1, 0.2))
    assert quality(model, 0.3) == 1


def test_a_rare_prize_is_worth_its_mean():
    model = team({"all": ("sum", "a", "b")}, a=("x", [[0, 0.99], [900, 0.01]], 1), b=("x", 5, 1))
    assert steps(model, "gpgp", deadline=1) == [("a", 0)]


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_messages_are_counted_under_the_mechanisms_that_are_on(mechanism):
    def counted(policy):
        counters = dict(simulate("moving", 20, policy=policy, deadline=18).counters)
        assert counters.pop("messages") == pytest.approx(sum(counters.values()))
        return {name.removeprefix("messages_for_") for name, mean in counters.items() if mean}

    assert counted(GpgpPolicy([mechanism])) <= {mechanism}
    assert counted(GpgpPolicy(without=[mechanism])) == set(MECHANISMS) - {mechanism}


def test_mechanisms_may_be_listed_as_people_type_them():
    assert repr(GpgpPolicy("Results, views,")) == "GpgpPolicy(['views', 'results'])"
    with pytest.raises(TaemsError, match="unknown mechanism 'enable'; did you mean 'enables'"):
        GpgpPolicy(without="enable")
    with pytest.raises(TaemsError, match="the mechanisms are views, results"):
        GpgpPolicy(["x"])
