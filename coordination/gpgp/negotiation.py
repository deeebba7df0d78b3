"""Before any work begins, agents take turns to reschedule and to say what they now intend.

They start by meaning to do everything, with deadlines that are soft, and give up a little more
in each round. Starting from nothing would fail under a min, where no one gains by going first.
"""

import numpy as np

from coordination.gpgp.messages import Post, send_intentions, send_request
from coordination.gpgp.mind import MOMENTS, Mind, mind_of
from coordination.gpgp.scheduler import appraise, improve, settle
from taems.arrays import Floats, Ints
from taems.kernels import kernel
from taems.rules import NEVER

SHRINKING_ROUNDS = 12
FIRM_ROUNDS = 4
GRACE = 0.5
OVER = 1.0


def negotiate(team: Mind, post: Post) -> None:
    """Leave each agent with a schedule, the commitments of others, and their requests."""
    agents = range(len(team.me))
    asks = [_relations_to_appraise(team, agent) for agent in agents]
    worth = np.zeros(MOMENTS + 1)
    me = team.me[:, 0]

    def everyone(turn: int, budgets: Floats, *, search: bool, flexible: bool) -> None:
        for agent in agents:
            asked = asks[agent] if turn >= 0 else asks[agent][:0]
            _take_turn(team, post, agent, turn, budgets[agent], search, flexible, asked, worth)

    unlimited = np.full(len(me), NEVER)
    horizon = np.minimum(me["horizon"] * OVER, me["load"])
    me["grace"], me["ignores_relations"] = 4 * me["load"], True
    everyone(-1, unlimited, search=False, flexible=False)
    me["ignores_relations"] = False
    everyone(0, unlimited, search=False, flexible=True)
    for turn in range(SHRINKING_ROUNDS):
        left = 1 - (turn + 1) / SHRINKING_ROUNDS
        budgets = horizon + (me["load"] - horizon) * left
        me["grace"] = 2 * (budgets - horizon) + GRACE * horizon * (left + 0.2)
        everyone(turn, np.where(budgets < me["load"], budgets, NEVER), search=True, flexible=True)
    me["grace"] = 0.0
    for turn in range(FIRM_ROUNDS):
        everyone(turn, unlimited, search=True, flexible=turn < FIRM_ROUNDS - 2)


def _relations_to_appraise(team: Mind, agent: int) -> Ints:
    real = np.arange(team.requests.shape[1]) < team.me["requests"]
    wanted = team.requests[real & (team.requests["asker"] == agent)]
    return np.unique(wanted["relation"]).astype(np.int64)


@kernel()
def _take_turn(
    team: Mind,
    post: Post,
    agent: int,
    turn: int,
    budget: float,
    search: bool,
    flexible: bool,
    relations: Ints,
    worth: Floats,
) -> None:
    mind = mind_of(team, agent)
    if search:
        improve(mind, turn, budget)
    for relation in relations:
        send_request(team, post, agent, relation, worth, appraise(mind, relation, flexible, worth))
    settle(mind)
    send_intentions(team, post, agent, 0.01)
