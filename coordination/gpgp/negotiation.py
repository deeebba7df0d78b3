"""Before any work begins, agents take turns to reschedule and to say what they now intend.

They start by meaning to do everything, with deadlines that are soft, and give up a little more
in each round. Starting from nothing would fail under a min, where no one gains by going first.
"""

import numpy as np

from coordination.gpgp.messages import Post, send_intentions, send_request
from coordination.gpgp.mind import MOMENTS, Mind, mind_of
from coordination.gpgp.projection import SLACK
from coordination.gpgp.scheduler import appraise, improve, settle
from taems.arrays import Floats, Ints
from taems.kernels import kernel
from taems.rules import EXACTLY_ONE, MAX, NEVER

_SHRINKING_ROUNDS = 12
_FIRM_ROUNDS = 4
_APPRAISALS = 12  # an agent with more relations spreads them over several rounds
_ANNOUNCE = -1  # a turn in which no schedule changes
_TOLERANCE = 0.01  # by how much the expected quality of a method may drift before others are told


def negotiate(team: Mind, post: Post) -> None:
    """Leave each agent with a schedule, the commitments of others, and their requests.

    Arrays here have an entry per agent, and each entry follows from that agent's mind alone.
    """
    me, wanted = team.me[:, 0], _relations_to_appraise(team)
    unlimited, worth = np.full(len(me), NEVER), np.zeros(MOMENTS + 1)

    def go_round(turn: int, budgets: Floats = unlimited, *, flexible: bool = True) -> None:
        for agent, relations in enumerate(wanted):
            share = 1 + len(relations) // _APPRAISALS if flexible else 1
            now = relations[turn % share :: share].copy()
            _take_turn(team, post, agent, turn, budgets[agent], flexible, now, worth)

    me["grace"], me["ignores_relations"] = 4 * me["load"], True
    go_round(_ANNOUNCE, flexible=False)
    me["ignores_relations"] = False
    go_round(_ANNOUNCE, flexible=False)
    go_round(_ANNOUNCE)

    qafs = team.tree[:, 0, : team.stale.shape[1]]
    exclusive, time = qafs == EXACTLY_ONE, np.minimum(me["horizon"] * SLACK, me["load"])
    for turn in range(_SHRINKING_ROUNDS):
        left = 1 - (turn + 1) / _SHRINKING_ROUNDS
        # Until rivals have been weeded out, an exactly_one would be worth nothing to anyone.
        qafs[exclusive] = MAX if left > 0.5 else EXACTLY_ONE
        team.stale[exclusive] = True
        excess = (me["load"] - time) * left
        me["grace"] = 2 * excess + time * (left / 2 + 0.1)
        go_round(turn, np.where(time < me["load"], time + excess, NEVER))

    me["grace"] = 0.0
    for turn in range(_FIRM_ROUNDS):  # in the end, requests assume that schedules stay as they are
        go_round(turn, flexible=turn < _FIRM_ROUNDS // 2)


def _relations_to_appraise(team: Mind) -> list[Ints]:
    """Return, for each agent, the relations whose sources have someone who takes its requests."""
    slots = team.requests[np.arange(team.requests.shape[1]) < team.me["requests"]]
    return [
        np.unique(slots["relation"][slots["asker"] == agent]).astype(np.int64)
        for agent in range(len(team.me))
    ]


@kernel()
def _take_turn(
    team: Mind,
    post: Post,
    agent: int,
    turn: int,
    budget: float,
    flexible: bool,
    relations: Ints,
    worth: Floats,
) -> None:
    mind = mind_of(team, agent)
    if turn != _ANNOUNCE:
        improve(mind, turn, budget)
    for relation in relations:
        interval = appraise(mind, relation, flexible, worth)
        send_request(team, post, agent, relation, worth, interval)
    settle(mind)
    send_intentions(team, post, agent, _TOLERANCE)
