"""What an agent expects of a schedule, worked out in all of its scenarios at once.

Loops take their length from an array: with a constant, they would be unrolled and not vectorised.
"""

from typing import Any

from coordination.gpgp.mind import (
    FINISH,
    FOLLOWS,
    GAINED,
    MOMENTS,
    NONE,
    QUALITY,
    START,
    Mind,
)
from simulator.chance import Records
from taems.arrays import Floats
from taems.kernels import kernel, spliced
from taems.rules import (
    ENABLES,
    EXACTLY_ONE,
    FACILITATES,
    LAST,
    MAX,
    MIN,
    NEVER,
    SUM,
    SYNC_SUM,
    Tree,
    accumulate,
    combine,
)

_CLOCK, _START, _GAIN, _PACE, _NEW = range(5)  # rows of `Mind.scratch`
SLACK = 1 + 1e-12  # the simulator rounds its times, and 0.1 + 0.2 must meet 0.3 here too


@kernel(inner=True)
def project(mind: Mind) -> float:
    """Believe in the current schedule, and return its utility.

    That is the quality that the agent expects for the team, plus what others have said that its
    work is worth to them.
    """
    me, nodes, clock = mind.me[0], mind.nodes, mind.scratch[_CLOCK]
    me["projections"] += 1
    for place in range(me["own"]):
        method = mind.lists[place]
        if nodes[method]["free"] and nodes[method]["watched"]:
            _blank_times(mind.beliefs, method)  # no step may count on a later one
    for k in range(len(clock)):
        clock[k] = me["now"]
    busy_until = me["now"]  # at most, in any scenario
    for step in range(me["steps"]):
        method = mind.steps[0, step]
        node = nodes[method]
        node["shown"], node["projection"] = True, me["projections"]
        busy_until += node["longest"]
        in_window = node["opens"] <= me["now"] and busy_until <= node["closes"]
        if node["simple"] and in_window and not me["publishing"]:
            _project_simple_step(mind, method)
        else:
            _project_step(mind, method)
            busy_until = _highest(clock)
    for place in range(me["own"]):
        node = nodes[mind.lists[place]]
        if node["free"] and node["shown"] and node["projection"] != me["projections"]:
            believe(mind, mind.lists[place], 0.0, NEVER, -NEVER)
            node["shown"] = False
    _accumulate_stale(mind)
    utility: float = me["value"] - me["haste"] * mean_of(clock)
    for place in range(me["requests"]):
        request = mind.requests[place]
        if not nodes[request["source"]]["begun"]:
            utility += _worth_to_asker(mind, request)
    return utility


@kernel(inline=True)
def hope(mind: Mind, method: int) -> float:
    """Return the value if an unscheduled method took no time, and no relation acted on it."""
    quality = mind.beliefs[QUALITY, method]
    _replace(quality, mind.luck[mind.nodes[method]["own_place"], 0])
    note_change(mind, method)
    _accumulate_stale(mind)
    value: float = mind.me[0]["value"]
    for k in range(len(quality)):
        quality[k] = 0.0
    note_change(mind, method)
    return value


@kernel(inner=True)
def believe(mind: Mind, method: int, quality: float, start: float, finish: float) -> None:
    """Hold one outcome of a method to be certain."""
    beliefs = mind.beliefs
    for k in range(beliefs.shape[2]):
        beliefs[QUALITY, method, k] = quality
        beliefs[START, method, k], beliefs[FINISH, method, k] = start, finish
        beliefs[GAINED, method, k] = finish if quality > 0 else NEVER
    note_change(mind, method)


@kernel(inline=True)
def note_change(mind: Mind, number: int) -> None:
    """Take account of new beliefs about a node."""
    node, mean = mind.nodes[number], mean_of(mind.beliefs[QUALITY, number])
    mind.me[0]["value"] += node["weight"] * (mean - node["mean"])
    node["mean"], node["undiminished"] = mean, False
    for place in range(node["first_parent"], node["end_parent"]):
        mind.stale[mind.lists[place]] = True


@kernel(inline=True, fastmath=True)
def mean_of(row: Floats) -> float:
    """Return the mean over the scenarios, in which nothing may be infinite."""
    total = 0.0
    for k in range(len(row)):
        total += row[k]
    return total / len(row)


@kernel(inline=True)
def latest(row: Floats) -> float:
    """Return the latest time in any scenario, or `-NEVER` if there is none."""
    time = -NEVER
    for k in range(len(row)):
        time = combine(MAX, time, row[k] if row[k] < NEVER else -NEVER)
    return time


@kernel(inline=True)
def _blank_times(beliefs: Floats, node: int) -> None:
    for k in range(beliefs.shape[2]):
        beliefs[GAINED, node, k], beliefs[FINISH, node, k] = NEVER, -NEVER


@kernel(inline=True, fastmath=True)
def _highest(row: Floats) -> float:
    top = 0.0
    for k in range(len(row)):
        top = top if top > row[k] else row[k]
    return top


@kernel(inline=True)
def _project_simple_step(mind: Mind, method: int) -> None:
    """Take the usual case quickly: a step without relations that is sure to end in time."""
    node, clock = mind.nodes[method], mind.scratch[_CLOCK]
    durations = mind.luck[node["own_place"], 1]
    for k in range(len(clock)):
        clock[k] += durations[k]
    if not node["undiminished"]:
        if _replace(mind.beliefs[QUALITY, method], mind.luck[node["own_place"], 0]):
            note_change(mind, method)
        node["undiminished"] = True


@spliced
def _project_step(mind: Mind, method: int) -> None:
    me, node, scratch, beliefs = mind.me[0], mind.nodes[method], mind.scratch, mind.beliefs
    clock, start, gain, pace = scratch[_CLOCK], scratch[_START], scratch[_GAIN], scratch[_PACE]
    opens, closes, grace = node["opens"], node["closes"] * SLACK, me["grace"]
    for k in range(len(clock)):
        start[k], gain[k], pace[k] = combine(MAX, clock[k], opens), 1.0, 1.0
    if node["end_effect"] > node["first_effect"] and not me["ignores_relations"]:
        _apply_effects(mind, node)

    qualities, durations = mind.luck[node["own_place"], 0], mind.luck[node["own_place"], 1]
    shortest, timed, new = node["shortest"], node["timed"], scratch[_NEW]
    fading = 1 / max(grace, 1e-300)
    for k in range(len(clock)):  # three short loops, since one long one is not vectorised
        late = combine(MAX, start[k] + durations[k] * pace[k] - closes, 0.0)
        new[k] = qualities[k] * gain[k] * combine(MAX, 1 - late * fading, 0.0)
    if not timed:  # a hopeless step will be skipped, unless a QAF cares whether it ran
        for k in range(len(clock)):
            hopeless = (gain[k] <= 0) | (start[k] + shortest * pace[k] > closes + grace)
            start[k] = NEVER if hopeless else start[k]
    for k in range(len(clock)):
        finish = start[k] + durations[k] * pace[k]
        clock[k] = finish if finish < NEVER else clock[k]
    if timed or node["watched"] or me["publishing"]:
        for k in range(len(clock)):
            beliefs[START, method, k] = start[k]
            beliefs[FINISH, method, k] = clock[k] if start[k] < NEVER else -NEVER
            beliefs[GAINED, method, k] = clock[k] if new[k] > 0 else NEVER
    if _replace(beliefs[QUALITY, method], new) or timed:
        note_change(mind, method)


@kernel(inline=True)
def _replace(row: Floats, new: Floats) -> bool:
    """Copy a row, and say whether that changed anything."""
    changes = 0
    for k in range(len(row)):
        changes += row[k] != new[k]
        row[k] = new[k]
    return changes > 0


@kernel(inner=True)
def _apply_effects(mind: Mind, node: Records) -> None:
    """Let a step wait for what it needs, and then find what its relations do to it."""
    me, scratch = mind.me[0], mind.scratch
    start, gain, pace, felt = scratch[_START], scratch[_GAIN], scratch[_PACE], scratch[_NEW]
    last_start = node["closes"] * SLACK + me["grace"]
    for number in range(node["first_effect"], node["end_effect"]):
        effect = mind.effects[number]
        kind = effect["kind"]
        _time_source(mind, effect["source"])
        if kind == ENABLES or (node["patient"] and kind in (FACILITATES, FOLLOWS)):
            _when_felt(mind, effect, felt)
            for k in range(len(felt)):
                worth_it = (felt[k] > start[k]) & (felt[k] <= last_start) & (felt[k] < NEVER)
                start[k] = felt[k] if worth_it else start[k]
    for number in range(node["first_effect"], node["end_effect"]):
        effect = mind.effects[number]
        if effect["kind"] != FOLLOWS:
            gain_with, gain_without, pace_with = (
                effect["gain"],
                effect["gain_without"],
                effect["pace"],
            )
            _when_felt(mind, effect, felt)
            for k in range(len(felt)):
                active = felt[k] <= start[k] * SLACK
                gain[k] *= gain_with if active else gain_without
                pace[k] *= pace_with if active else 1.0


@kernel(inline=True)
def _when_felt(mind: Mind, effect: Records, felt: Floats) -> None:
    me, delay = mind.me[0], effect["delay"]
    times = mind.beliefs[FINISH if effect["kind"] == FOLLOWS else GAINED, effect["source"]]
    supposed = me["supposed_relation"] != NONE and effect["relation"] == me["supposed_relation"]
    time = me["supposed_time"]
    for k in range(len(felt)):
        felt[k] = (time if supposed else times[k]) + delay


@kernel(inline=True)
def _time_source(mind: Mind, source: int) -> None:
    if source >= mind.me[0]["methods"]:
        _time_task(mind, source)


@kernel(inner=True)
def _time_task(mind: Mind, source: int) -> None:
    """Work out when a task gains quality: with its first subtask, or only with its last."""
    tree, gained, finish = mind.tree, mind.beliefs[GAINED], mind.beliefs[FINISH]
    for part in range(mind.nodes[source]["first_part"], mind.nodes[source]["end_part"]):
        task = mind.lists[part]
        if task < mind.me[0]["methods"]:
            continue
        needs_all = tree[0, task] not in (MAX, SUM, EXACTLY_ONE, LAST, SYNC_SUM)
        for k in range(gained.shape[1]):
            gained[task, k], finish[task, k] = -NEVER if needs_all else NEVER, -NEVER
        for place in range(tree[1, task], tree[1, task + 1]):
            child = tree[2, place]
            for k in range(gained.shape[1]):
                gained[task, k] = combine(
                    MAX if needs_all else MIN, gained[task, k], gained[child, k]
                )
                finish[task, k] = combine(MAX, finish[task, k], finish[child, k])


@kernel(inner=True)
def _accumulate_stale(mind: Mind) -> None:
    tree, quality, new = mind.tree, mind.beliefs[QUALITY], mind.scratch[_NEW]
    for task in range(mind.me[0]["methods"], len(mind.stale)):
        if not mind.stale[task]:
            continue
        mind.stale[task] = False
        if mind.nodes[task]["timed"]:
            _accumulate_timed(mind, task)
        else:
            qaf, first = tree[0, task], tree[2, tree[1, task]]
            for k in range(len(new)):
                new[k] = quality[first, k]
            for place in range(tree[1, task] + 1, tree[1, task + 1]):
                child = quality[tree[2, place]]
                for k in range(len(new)):
                    new[k] = combine(qaf, new[k], child[k])
            if not _replace(quality[task], new):
                continue
        note_change(mind, task)


@kernel(inner=True)
def _accumulate_timed(mind: Mind, task: int) -> None:
    beliefs, rows = mind.beliefs, mind.tree
    tree = Tree(rows[0], rows[1], rows[2], rows[2, :0], mind.me[0]["methods"])
    for k in range(beliefs.shape[2]):
        accumulate(tree, task, beliefs[QUALITY, :, k], beliefs[START, :, k], beliefs[FINISH, :, k])


@kernel(inline=True)
def _worth_to_asker(mind: Mind, request: Records) -> float:
    source: Any = request["source"]
    _time_source(mind, source)
    gained, worth, total = mind.beliefs[GAINED, source], request["worth"], 0.0
    per_time = 1 / request["interval"]
    for k in range(len(gained)):
        if gained[k] < NEVER:
            place = min(gained[k] * per_time, MOMENTS - 1.0)
            low = int(place)
            total += worth[low] + (place - low) * (worth[low + 1] - worth[low])
    return total / len(gained)
