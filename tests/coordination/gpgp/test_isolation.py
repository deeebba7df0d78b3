"""An agent knows of others only what messages have told it."""

import ast
from pathlib import Path

import numpy as np
import pytest

import coordination.gpgp
from coordination.gpgp.policy import GpgpPolicy
from simulator.generation import generate
from simulator.simulation import simulate
from taems.model import Method
from tests.support.policy_checks import steps_of
from tests.support.small_models import link, summed


def runs_of(model, policy, agent):
    traces = simulate(model, 10, policy=policy, deadline=20).traces
    return [steps_of(traces, episode, agent) for episode in range(10)]


def changed_for_others(model, agent):
    others = {
        name: Method(agent=method.agent, quality=500 * (place % 2), duration=1 + place % 7)
        for place, (name, method) in enumerate(model.methods.items())
        if method.agent != agent
    }
    return model.replace(methods=model.methods | others)


def test_with_all_mechanisms_off_nothing_is_sent():
    model = generate(20, relations=12)
    assert not any(simulate(model, 20, policy=GpgpPolicy("none")).counters.values())


@pytest.mark.parametrize("seed", range(6))
def test_without_messages_the_private_methods_of_others_change_no_choice(seed):
    model = generate(18, seed=seed)
    other = changed_for_others(model, "a1")
    for silent in ("greedy", GpgpPolicy("none")):
        assert runs_of(model, silent, "a1") == runs_of(other, silent, "a1")
    assert runs_of(model, "gpgp", "a1") != runs_of(other, "gpgp", "a1")


def test_without_results_the_luck_of_others_changes_no_choice():
    coin = [[0, 0.5], [10, 0.5]]
    methods = {"a": {"quality": coin, "duration": 1}, "b": {"earliest_start": 5}}
    model = summed(methods, link("a", "enables", "b"))
    untold, told = (
        simulate(model, 40, policy=policy).traces
        for policy in (GpgpPolicy(without="results"), "gpgp")
    )
    assert untold.ran[1].all()
    assert 0 < told.ran[1].sum() < 40


@pytest.mark.parametrize("seed", range(4))
def test_no_choice_depends_on_an_outcome_before_its_method_has_ended(seed):
    model = generate(12, relations=6, seed=seed)
    fixed = {
        name: m.replace(quality=10 + len(m.agent), duration=3) for name, m in model.methods.items()
    }
    secrets_that_mattered = 0
    for row, name in enumerate(model.methods):
        secret = fixed[name].replace(quality=[[0, 0.3], [40, 0.7]], duration=[[4, 0.5], [5, 0.5]])
        uncertain = model.replace(methods=fixed | {name: secret})
        traces = simulate(uncertain, 16, policy="gpgp", deadline=12).traces
        revealed = np.nanmin(traces.finish[row], initial=np.inf)
        histories = [steps_of(traces, episode) for episode in range(16)]
        assert len({tuple(s for s in steps if s[1] < revealed) for steps in histories}) == 1
        secrets_that_mattered += len(set(map(tuple, histories))) > 1
    assert secrets_that_mattered


def test_only_the_episode_and_the_policy_can_reach_the_state_of_the_world():
    folder = Path(coordination.gpgp.__file__).parent
    reaching = {
        path.stem
        for path in folder.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
        and {alias.name for alias in node.names} & {"World", "State", "begin", "quality_at"}
    }
    assert reaching == {"episode", "policy"}
