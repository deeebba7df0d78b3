"""Holding learned relations against true ones, whatever the tasks are called."""

from typing import NamedTuple

from taems.distributions import mean
from taems.model import Method, Model, Task
from taems.relations import POWERS


class Score(NamedTuple):
    missed: list
    false: list
    power_errors: list  # the greatest, for each facilitates or hinders that was found
    delay_errors: list


def bare(model):
    """Return a model's tree alone."""
    return Model(
        root=model.root,
        tasks={name: Task(qaf=t.qaf, subtasks=t.subtasks) for name, t in model.tasks.items()},
        methods={name: Method() for name in model.methods_below(*model.roots)},
    )


def by_ends(model):
    return {
        (r.kind, *(tuple(sorted(model.methods_below(end))) for end in (r.source, r.target))): r
        for r in model.relations
    }


def score(true_model, learned_model):
    true, learned = by_ends(true_model), by_ends(learned_model)
    both = [(true[key], learned[key]) for key in true if key in learned]
    return Score(
        missed=[str(true[key]) for key in true if key not in learned],
        false=[str(learned[key]) for key in learned if key not in true],
        power_errors=[
            max(abs(getattr(one, power) - getattr(other, power)) for power in POWERS)
            for one, other in both
            if one.kind in ("facilitates", "hinders")
        ],
        delay_errors=[abs(mean(one.delay) - mean(other.delay)) for one, other in both],
    )
