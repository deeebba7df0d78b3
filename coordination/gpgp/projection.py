"""What an agent expects of a schedule, worked out in all of its scenarios at once."""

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
from coordination.gpgp.scenarios import SCENARIOS
from simulator.chance import Records
from simulator.splicing import spliced
from taems.arrays import Floats
from taems.kernels import kernel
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
    for k in range(SCENARIOS):
        clock[k] = me["now"]
    for step in range(me["steps"]):
        _project_step(mind, mind.steps[0, step])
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
    """Return what an unscheduled method would add if it took no time and no relation acted."""
    before, quality = mind.me[0]["value"], mind.beliefs[QUALITY, method]
    _replace(quality, mind.luck[mind.nodes[method]["own_place"], 0])
    note_change(mind, method)
    _accumulate_stale(mind)
    gain: float = mind.me[0]["value"] - before
    for k in range(SCENARIOS):
        quality[k] = 0.0
    note_change(mind, method)
    _accumulate_stale(mind)
    return gain


@kernel(inner=True)
def believe(mind: Mind, method: int, quality: float, start: float, finish: float) -> None:
    """Hold one outcome of a method to be certain."""
    beliefs = mind.beliefs
    for k in range(SCENARIOS):
        beliefs[QUALITY, method, k] = quality
        beliefs[START, method, k], beliefs[FINISH, method, k] = start, finish
        beliefs[GAINED, method, k] = finish if quality > 0 else NEVER
    note_change(mind, method)


@kernel(inline=True)
def note_change(mind: Mind, number: int) -> None:
    """Take account of new beliefs about a node."""
    node, mean = mind.nodes[number], mean_of(mind.beliefs[QUALITY, number])
    mind.me[0]["value"] += node["weight"] * (mean - node["mean"])
    node["mean"] = mean
    for place in range(node["first_parent"], node["end_parent"]):
        mind.stale[mind.lists[place]] = True


@kernel(inline=True, fastmath=True)
def mean_of(row: Floats) -> float:
    """Return the mean over the scenarios, in which nothing may be infinite."""
    total = 0.0
    for k in range(SCENARIOS):
        total += row[k]
    return total / SCENARIOS


@kernel(inline=True)
def latest(row: Floats) -> float:
    """Return the latest time in any scenario, or `-NEVER` if there is none."""
    time = -NEVER
    for k in range(SCENARIOS):
        time = combine(MAX, time, row[k] if row[k] < NEVER else -NEVER)
    return time


@kernel(inline=True)
def _blank_times(beliefs: Floats, node: int) -> None:
    for k in range(SCENARIOS):
        beliefs[GAINED, node, k], beliefs[FINISH, node, k] = NEVER, -NEVER


@spliced
def _project_step(mind: Mind, method: int) -> None:
    me, node, scratch, beliefs = mind.me[0], mind.nodes[method], mind.scratch, mind.beliefs
    clock, start, gain, pace = scratch[_CLOCK], scratch[_START], scratch[_GAIN], scratch[_PACE]
    opens, closes, grace = node["opens"], node["closes"] * SLACK, me["grace"]
    for k in range(SCENARIOS):
        start[k], gain[k], pace[k] = combine(MAX, clock[k], opens), 1.0, 1.0
    if node["end_effect"] > node["first_effect"] and not me["ignores_relations"]:
        _apply_effects(mind, node)

    qualities, durations = mind.luck[node["own_place"], 0], mind.luck[node["own_place"], 1]
    shortest, timed, new = node["shortest"], node["timed"], scratch[_NEW]
    fading = 1 / max(grace, 1e-300)
    for k in range(SCENARIOS):
        # A hopeless step will be skipped, unless a QAF cares whether it ran.
        runs = timed | ((gain[k] > 0) & (start[k] + shortest * pace[k] <= closes + grace))
        finish = start[k] + durations[k] * pace[k]
        in_time = combine(MAX, 0.0, 1 - combine(MAX, finish - closes, 0.0) * fading)
        new[k] = qualities[k] * gain[k] * in_time
        clock[k], start[k] = (finish, start[k]) if runs else (clock[k], NEVER)
    if timed or node["watched"] or method == mind.steps[0, 0] or me["publishing"]:
        for k in range(SCENARIOS):
            beliefs[START, method, k] = start[k]
            beliefs[FINISH, method, k] = clock[k] if start[k] < NEVER else -NEVER
            beliefs[GAINED, method, k] = clock[k] if new[k] > 0 else NEVER
    node["shown"], node["projection"] = True, me["projections"]
    if _replace(beliefs[QUALITY, method], new) or timed:
        note_change(mind, method)


@kernel(inline=True)
def _replace(row: Floats, new: Floats) -> bool:
    """Copy a row, and say whether that changed anything."""
    changes = 0
    for k in range(SCENARIOS):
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
            for k in range(SCENARIOS):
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
            for k in range(SCENARIOS):
                active = felt[k] <= start[k] * SLACK
                gain[k] *= gain_with if active else gain_without
                pace[k] *= pace_with if active else 1.0


@kernel(inline=True)
def _when_felt(mind: Mind, effect: Records, felt: Floats) -> None:
    me, delay = mind.me[0], effect["delay"]
    times = mind.beliefs[FINISH if effect["kind"] == FOLLOWS else GAINED, effect["source"]]
    supposed = me["supposed_relation"] != NONE and effect["relation"] == me["supposed_relation"]
    time = me["supposed_time"]
    for k in range(SCENARIOS):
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
        for k in range(SCENARIOS):
            gained[task, k], finish[task, k] = -NEVER if needs_all else NEVER, -NEVER
        for place in range(tree[1, task], tree[1, task + 1]):
            child = tree[2, place]
            for k in range(SCENARIOS):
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
            for k in range(SCENARIOS):
                new[k] = quality[first, k]
            for place in range(tree[1, task] + 1, tree[1, task + 1]):
                child = quality[tree[2, place]]
                for k in range(SCENARIOS):
                    new[k] = combine(qaf, new[k], child[k])
            if not _replace(quality[task], new):
                continue
        note_change(mind, task)


@kernel(inner=True)
def _accumulate_timed(mind: Mind, task: int) -> None:
    beliefs, rows = mind.beliefs, mind.tree
    tree = Tree(rows[0], rows[1], rows[2], rows[2, :0], mind.me[0]["methods"])
    for k in range(SCENARIOS):
        accumulate(tree, task, beliefs[QUALITY, :, k], beliefs[START, :, k], beliefs[FINISH, :, k])


@kernel(inline=True)
def _worth_to_asker(mind: Mind, request: Records) -> float:
    _time_source(mind, request["source"])
    gained, worth, total = mind.beliefs[GAINED, request["source"]], request["worth"], 0.0
    per_time = 1 / request["interval"]
    for k in range(SCENARIOS):
        if gained[k] < NEVER:
            place = min(gained[k] * per_time, MOMENTS - 1.0)
            low = int(place)
            total += worth[low] + (place - low) * (worth[low + 1] - worth[low])
    return total / SCENARIOS
