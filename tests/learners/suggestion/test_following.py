"""Following `suggest` from a log with one order of methods leads to the true relations."""

import pytest

import taems
from learners.events.completion import complete_model
from tests.learners.events.test_relations import PAIR, in_order, log_of, team
from tests.support.relation_scores import bare, score

SURE = {name: {"quality": 3} for name in "abcdef"}


def learned_from(model, logs):
    return complete_model(bare(model), taems.read_traces(logs))


def follow(model, logs, rounds):
    for number in range(rounds):
        learned = learned_from(model, logs).model
        episodes = taems.suggest(learned, logs).episodes
        logs = logs + [
            log_of(model, episode.repeats, plan=episode.plan, seed=10 * number + place)
            for place, episode in enumerate(episodes)
        ]
    return score(model, learned_from(model, logs).model)


def orders(model, *listed):
    """Return a log for each order, which the other methods follow."""
    whole = ("".join(dict.fromkeys(order + "abcdef")) for order in listed)
    return [log_of(model, 100, plan=in_order(model, order)) for order in whole]


@pytest.mark.parametrize(
    ("model", "seen", "question"),
    [
        pytest.param(
            team(("a", "enables", "f"), **SURE),
            ("af", "bf"),
            "whether it is the lack of a or b",
            id="an enabler or a disabler",
        ),
        pytest.param(
            team(("a", "enables", "f"), ("b", "enables", "f"), **SURE),
            ("abcf", "af", "bf"),
            "whether it is a or b or c",
            id="two enablers or one that follows both",
        ),
    ],
)
def test_rival_gates_are_not_asserted_until_trials_part_them(model, seen, question):
    logs = orders(model, *seen)
    first = learned_from(model, logs)
    assert first.model.relations == ()
    assert question in first.open_questions[0]
    found = follow(model, logs, rounds=3)
    assert (found.missed, found.false) == ([], [])


def test_a_method_that_stood_in_for_its_task_gives_way_to_it():
    model = team(("pair", "enables", "f"), tasks=PAIR, **SURE)
    logs = orders(model, "bcf", "bf", "fbc")
    assert "whether only b enables f" in learned_from(model, logs).open_questions[0]
    found = follow(model, logs, rounds=1)
    assert (found.missed, found.false) == ([], [])
