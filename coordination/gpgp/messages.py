"""The messages between agents. Nothing else carries anything from one mind to another.

A message holds all that one agent tells another at one moment under one mechanism.
"""

from typing import NamedTuple

from coordination.gpgp.mechanisms import BY_RESULTS, MECHANISMS, SILENT
from coordination.gpgp.mind import FINISH, GAINED, MOMENTS, NONE, QUALITY, Mind, mind_of
from coordination.gpgp.projection import believe, latest, note_change
from coordination.gpgp.scheduler import remove
from taems.arrays import Flags, Floats, Ints
from taems.kernels import kernel


class Post(NamedTuple):
    """The messages on their way."""

    sent: Floats  # how many so far, by mechanism
    bundles: Ints  # per receiver, a bit for each mechanism under which it is being written to
    unread: Flags  # per receiver


@kernel(inner=True)
def send_intentions(team: Mind, post: Post, sender: int, tolerance: float) -> None:
    """Tell those who have asked what has changed in the quality and time of the sender's methods.

    This is an update of a view, a commitment to do a method, or a deadline commitment, according
    to the reason for which the receiver asked. Quality may drift by the share `tolerance` untold.
    """
    mind = mind_of(team, sender)
    for place in range(mind.me[0]["own"]):
        method = mind.lists[place]
        node = mind.nodes[method]
        if not node["free"]:
            continue
        finish, intends = latest(mind.beliefs[FINISH, method]), node["planned"]
        drift = abs(node["mean"] - node["told_mean"])
        for_all = intends != node["told_planned"] or drift > tolerance * abs(node["told_mean"])
        if not (for_all or finish != node["told_finish"]):
            continue
        node["told_planned"], node["told_finish"] = intends, finish
        if for_all:
            node["told_mean"] = node["mean"]
        for receiver in range(len(post.unread)):
            wish = team.nodes[receiver, method]  # what it asked for in the first exchange
            wanted = for_all or wish["watched"] or wish["timed"]
            if receiver != sender and wish["channel"] != SILENT and wanted:
                post.bundles[receiver] |= 1 << wish["channel"]
                _hear_intention(mind_of(team, receiver), sender, method, intends, mind.beliefs)
    dispatch(post)


@kernel(inline=True)
def _hear_intention(mind: Mind, sender: int, method: int, intends: bool, outlook: Floats) -> None:
    node = mind.nodes[method]
    if node["begun"] or (not intends and node["speaker"] not in (sender, NONE)):
        return
    node["speaker"] = sender if intends else NONE
    if node["own_place"] != NONE:  # a shared method, which the sender claims or gives up
        remove(mind, method)
        node["free"], node["shown"] = not intends, False
    for row in range(QUALITY, GAINED + 1):
        for k in range(outlook.shape[2]):
            mind.beliefs[row, method, k] = outlook[row, method, k]
    note_change(mind, method)


@kernel(inline=True)
def send_result(
    team: Mind, post: Post, sender: int, method: int, quality: float, start: float, finish: float
) -> None:
    """Tell everyone who knows of a method how it ended."""
    for receiver in range(len(post.unread)):
        if receiver != sender and team.nodes[receiver, method]["known"]:
            post.bundles[receiver] |= 1 << BY_RESULTS
            learn_result(mind_of(team, receiver), method, quality, start, finish)
    dispatch(post)


@kernel(inner=True)
def learn_result(mind: Mind, method: int, quality: float, start: float, finish: float) -> None:
    """Note how a method ended."""
    close(mind, method)
    mind.nodes[method]["reported"], mind.me[0]["waits"] = True, 0
    believe(mind, method, quality, start, finish)


@kernel(inline=True)
def close(mind: Mind, method: int) -> None:
    """Note that a method has begun, and can no longer be scheduled."""
    node = mind.nodes[method]
    if node["planned"]:
        remove(mind, method)
    node["free"], node["begun"] = False, True


@kernel(inline=True)
def send_request(
    team: Mind, post: Post, sender: int, relation: int, worth: Floats, interval: float
) -> None:
    """Tell those who work on a relation's source what it is worth to the sender, and when."""
    for receiver in range(len(post.unread)):
        for place in range(team.me[receiver, 0]["requests"]):
            request = team.requests[receiver, place]
            if request["asker"] == sender and request["relation"] == relation:
                for moment in range(MOMENTS):
                    if request["worth"][moment] != worth[moment]:
                        post.bundles[receiver] |= 1 << request["mechanism"]
                    request["worth"][moment] = worth[moment]
                request["interval"] = interval


@kernel(inner=True)
def dispatch(post: Post) -> None:
    """Count the messages that have been written."""
    for receiver in range(len(post.unread)):
        if post.bundles[receiver]:
            for mechanism in range(len(MECHANISMS)):
                post.sent[mechanism] += post.bundles[receiver] >> mechanism & 1
            post.bundles[receiver], post.unread[receiver] = 0, True
