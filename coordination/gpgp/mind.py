"""All that one agent knows and believes, as arrays.

The local scheduler is given a `Mind` and nothing else: not the world, not the state of the
episode, not another agent's mind. Nodes have the same number in every mind, so that messages can
name them; those that an agent has not heard of stay blank.
"""

from typing import NamedTuple

import numpy as np

from simulator.chance import Records
from taems.arrays import Flags, Floats, Ints
from taems.kernels import view

NONE = np.int64(-1)  # a plain number would have each kernel that gets it compiled once more
FOLLOWS = 7  # beside the kinds of relation: the subtask before this one in a sequence

# What is believed of a node in each scenario. GAINED is when its quality rises above 0.
QUALITY, START, FINISH, GAINED = range(4)
MOMENTS = 16  # the times at which a request says what its source would be worth


def _record(**names_by_type: str) -> np.dtype[np.void]:
    fields = [(name, kind) for kind, names in names_by_type.items() for name in names.split()]
    return np.dtype(fields, align=True)


SELF = _record(
    # `value` is the weighted quality of all nodes, and `utility` that of the current schedule.
    float64="now value utility haste horizon load grace supposed_time",
    int64="steps methods own sources requests projections supposed_relation waits",
    bool="hears_results ignores_relations publishing",
)
NODE = _record(
    float64="weight mean opens closes duration shortest told_mean told_finish",
    int32="first_parent end_parent first_part end_part first_effect end_effect "
    "own_place channel speaker projection",
    # free: the agent may schedule it; patient: it waits for what only helps it;
    # timed: a QAF above it looks at times; watched: it is at or under the source of a relation.
    bool="known free planned shown patient may_wait timed watched begun reported told_planned",
)
EFFECT = _record(float64="delay gain gain_without pace", int32="kind source relation")
# What the source of a relation is worth to the agent that has its target, by when it comes.
REQUEST = np.dtype(
    [
        ("worth", "f8", MOMENTS + 1),
        ("interval", "f8"),
        *((name, "i4") for name in ("source", "relation", "asker", "mechanism")),
    ],
    align=True,
)


class Mind(NamedTuple):
    """One agent. The arrays of a whole team have one more axis in front."""

    me: Records  # one record
    nodes: Records
    stale: Flags  # per node: a subtask has changed
    beliefs: Floats  # by QUALITY to GAINED, node and scenario
    steps: Ints  # its schedule; then working copies
    requests: Records
    scratch: Floats  # rows of scenarios
    # The rest never changes.
    luck: Floats  # by own method, quality or duration, and scenario
    effects: Records
    tree: Ints  # rows: each node's QAF, where its subtasks start in the next row, the subtasks
    lists: Ints  # its own methods; the sources that others run; then parents and parts


CHANGING = Mind._fields.index("scratch")


@view
def mind_of(team: Mind, agent: int) -> Mind:
    """Return one agent's share of the arrays of a team."""
    return Mind(
        team.me[agent],
        team.nodes[agent],
        team.stale[agent],
        team.beliefs[agent],
        team.steps[agent],
        team.requests[agent],
        team.scratch[agent],
        team.luck[agent],
        team.effects[agent],
        team.tree[agent],
        team.lists[agent],
    )
