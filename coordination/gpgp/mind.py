"""All that one agent knows and believes, as arrays.

The local scheduler is given a `Mind` and nothing else: not the world, not the state of the
episode, not another agent's mind. Nodes have the same number in every mind, so that messages can
name them; those that an agent has not heard of stay blank.
"""

from typing import NamedTuple, cast

import numpy as np

from simulator.chance import Records
from taems.arrays import Flags, Floats, Ints
from taems.kernels import spliced

# A plain number would have each kernel that is given it compiled once more.
NONE = cast(int, np.int64(-1))
FOLLOWS = 7  # beside the kinds of relation: the subtask before this one in a sequence

# What is believed of a node in each scenario. GAINED is when its quality rises above 0.
QUALITY, START, FINISH, GAINED = range(4)
MOMENTS = 16  # the times at which a request says what its source would be worth

SELF = np.dtype(
    [
        *((count, "i8") for count in ("methods", "own", "sources", "requests", "steps")),
        ("hears_results", "?"),
        ("horizon", "f8"),  # its latest deadline
        ("load", "f8"),  # the mean duration of all its methods together
        ("haste", "f8"),  # what it would give to end one unit of time sooner
        ("now", "f8"),
        ("value", "f8"),  # the weighted quality of all nodes
        ("utility", "f8"),  # of the current schedule
        ("projections", "i8"),
        ("publishing", "?"),  # projections work out all times, and not only those that matter
        ("waits", "i8"),  # since it last began a method or learned a result
        # What it pretends while negotiating:
        ("ignores_relations", "?"),
        ("grace", "f8"),  # quality fades over this much time after a deadline
        ("supposed_relation", "i8"),  # its source gains quality at this time:
        ("supposed_time", "f8"),
    ],
    align=True,
)
_SPANS = ("parent", "part", "effect")  # in `Mind.lists` and `Mind.effects`
NODE = np.dtype(
    [
        ("weight", "f8"),  # in the agent's `value`
        ("mean", "f8"),  # of its believed quality
        ("timed", "?"),  # a QAF at or above it looks at what ran, or when
        ("watched", "?"),  # it is at or under the source of a relation
        *((f"{end}_{span}", "i4") for span in _SPANS for end in ("first", "end")),
        # Any method:
        ("known", "?"),
        ("channel", "i4"),  # the mechanism by which intentions about it arrive
        ("speaker", "i4"),  # the agent that last said it would run it
        ("begun", "?"),
        ("reported", "?"),  # its result is known
        # The agent's own methods:
        ("own_place", "i4"),  # in `luck`
        *((name, "f8") for name in ("opens", "closes", "duration", "shortest", "longest")),
        ("simple", "?"),  # not timed, not watched, and nothing acts on it
        ("may_wait", "?"),  # something helps it that it could do without
        ("patient", "?"),  # it waits for such help
        ("free", "?"),  # neither begun nor claimed by another
        ("planned", "?"),
        ("shown", "?"),  # the beliefs have it running, as of the projection with this number:
        ("projection", "i8"),
        ("undiminished", "?"),  # its believed quality is its luck
        ("told_planned", "?"),  # what others last heard
        ("told_mean", "f8"),
        ("told_finish", "f8"),
    ],
    align=True,
)
# A relation at one method: its factors on quality with and without the source, and on duration.
EFFECT = np.dtype(
    [
        *((name, "f8") for name in ("delay", "gain", "gain_without", "pace")),
        *((name, "i4") for name in ("kind", "source", "relation")),
    ],
    align=True,
)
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


@spliced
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
