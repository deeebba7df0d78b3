import pytest

from simulator.python_policy import Message, Run, Wait
from simulator.simulation import simulate
from taems.errors import TaemsError
from tests.support.small_models import link, summed

ENABLED = summed({"a": {"duration": [[4, 0.5], [8, 0.5]]}, "b": {}}, link("a", "enables", "b"))


def test_a_message_wakes_an_idle_agent():
    def relay(view):
        if view.agent == "a" and view.results:
            assert view.results == {"a": Run(0, view.time, 10, 10)}
            view.send("b", "go")
        if view.agent == "b":
            assert "a" not in view.results
            if not view.inbox:
                return Wait(100)
            assert view.inbox[0][::2] == Message("a", 0, "go")[::2]
        return next(iter(view.available), None)

    result = simulate(ENABLED, 20, policy=relay)
    assert (result.mean_quality, result.counters) == (20, {"messages": 1})
    assert result.traces.start[1].tolist() == result.traces.finish[0].tolist()


def test_waiting_memory_windows_and_deadlines():
    def patient(view):
        assert view.deadline == {"a": 50, "b": 40}
        if view.agent == "a" and not view.memory:
            view.memory["waited"] = True
            return Wait(0.1 + 0.2)
        return next(iter(view.available), None)

    model = summed({"a": {}, "b": {"earliest_start": 7, "deadline": 40}})
    traces = simulate(model, 2, policy=patient, deadline=50).traces
    assert traces.start.tolist() == [[0.3, 0.3], [7, 7]]


def test_a_shared_method_runs_once():
    model = summed({"a": {"agent": ["x", "y"]}})
    result = simulate(model, 3, policy=lambda view: next(iter(view.available), None))
    assert result.mean_methods == 1


def test_its_random_numbers_follow_the_seed():
    def whim(view):
        return view.available[0] if view.available and view.rng.random() < 0.5 else None

    ran = [simulate(ENABLED, 30, policy=whim, seed=seed).traces.ran.tolist() for seed in (1, 1, 2)]
    assert ran[0] == ran[1] != ran[2]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda view: "b", "episode 0, time 0: the policy, for agent 'a', chose 'b', which is not"),
        (lambda view: "a" if view.agent == "a" else None, "which has already begun"),
        (lambda view: view.agent, "whose earliest start is 5"),
        (lambda view: Wait(view.time), "which is not later"),
        (lambda view: 7, "returned 7"),
        (lambda view: view.send("c", 1), "which is no agent"),
        (lambda view: Wait(view.time + 1), "choices without a method"),
    ],
)
def test_a_bad_choice_is_explained(policy, message, monkeypatch):
    monkeypatch.setattr("simulator.python_policy.MAX_IDLE_CHOICES", 100)
    with pytest.raises(TaemsError, match=message):
        simulate(summed({"a": {}, "b": {"earliest_start": 5}}), 1, policy=policy)


def test_an_error_in_the_policy_reaches_its_author_and_leaves_no_file(tmp_path):
    with pytest.raises(KeyError, match="oops"):
        simulate(ENABLED, policy=lambda view: view.memory["oops"], output=tmp_path / "log.csv")
    assert not list(tmp_path.iterdir())
