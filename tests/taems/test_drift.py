"""`check` on event logs: runs that break relations or deadlines, and changed distributions."""

import dataclasses

import numpy as np
import pytest

import taems
from taems.checking import check
from taems.model import Model
from taems.verdict import Verdict

LEARNED = Verdict(
    status="exact",
    stopped="finished",
    algorithm="auto",
    target="episode_quality",
    rows=2000,
    fit_share=1,
    determined=True,
)
ENABLES = {"kind": "enables", "from": "a", "to": "b"}
DISABLES = {"kind": "disables", "from": "pair", "to": "a", "delay": 2}
HELPS = {"kind": "facilitates", "from": "a", "to": "c", "quality_power": 0.5}


def team(*relations, deadline=None, **changes):
    usual = {"quality": [[0, 0.1], [8, 0.5], [12, 0.4]], "duration": {"uniform": [2, 6]}, "cost": 3}
    return Model.model_validate(
        {
            "root": "all",
            "tasks": {
                "all": {"qaf": "sum", "subtasks": ["a", "pair", "d"], "deadline": deadline},
                "pair": {"qaf": "max", "subtasks": ["b", "c"]},
            },
            "methods": {name: usual | changes.get(name, {}) for name in "abcd"},
            "relations": relations,
        }
    )


def log_of(model, episodes=1000):
    return taems.simulate(model, episodes, seed=2).traces


@pytest.mark.parametrize(
    "model",
    [
        team(ENABLES, DISABLES, HELPS, deadline=12),
        team(ENABLES | {"delay": {"uniform": [1, 5]}}, HELPS | {"proportional": True}),
        team(HELPS | {"duration_power": [[0.2, 0.5], [1, 0.5]], "delay": {"gamma": [2, 1]}}),
        taems.generate(30, relations=12, seed=1),
        taems.load_model("moving"),
    ],
)
def test_a_model_agrees_with_its_own_log(model):
    log = log_of(model)
    untimed = dataclasses.replace(log, start=None, finish=None)
    for result in (check(model, log), check(model, untimed)):
        assert (result.ok, result.breaches, result.drift) == (True, (), ())


def test_runs_that_no_longer_need_their_enabler_are_listed():
    log = log_of(team())
    early = (log.quality[1] > 0) & ~((log.quality[0] > 0) & (log.finish[0] <= log.start[1]))
    result = check(team(ENABLES).replace(learned=LEARNED), log)
    assert [breach.episode for breach in result.breaches] == log.labels[early].tolist()
    assert (result.ok, result.fit_share) == (False, 1)
    assert f"episode {log.labels[early][0]}: b earned quality before a enabled it" in repr(result)


def test_breaches_of_a_written_model_are_listed_but_do_not_fail_it():
    result = check(team(DISABLES), log_of(team()))
    assert result.ok
    assert {breach["reason"] for breach in result.to_dict()["breaches"]} == {
        "after pair disabled it"
    }


@pytest.mark.parametrize("between_episodes", [0, 1000])
def test_late_runs_are_listed_on_either_clock(between_episodes):
    log = log_of(team())
    offset = between_episodes * np.arange(len(log))
    shifted = dataclasses.replace(log, start=log.start + offset, finish=log.finish + offset)
    late = (log.quality > 0) & (log.finish > 12)
    assert len(check(team(deadline=12), shifted).breaches) == late.sum() > 0


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (team(HELPS, d={"cost": 4}), "cost of d: 3 in the model, 4 in the log"),
        (team(HELPS, b={"duration": {"uniform": [3, 7]}}), "duration of b: mean 4 "),
        (team(HELPS | {"quality_power": 0.2}), "quality of c where a facilitates it: mean 8.8 "),
    ],
)
def test_a_changed_distribution_is_named(now, expected):
    result = check(team(HELPS).replace(learned=LEARNED), log_of(now))
    assert [text[: len(expected)] for text in result.drift] == [expected]
    assert result.ok
