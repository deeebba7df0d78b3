"""The local scheduler: it improves one agent's list of steps, a method at a time."""

from coordination.gpgp.mind import FINISH, GAINED, MOMENTS, NONE, START, Mind
from coordination.gpgp.projection import SLACK, hope, latest, project
from simulator.rounding import tidy
from taems.arrays import Floats
from taems.kernels import kernel, spliced
from taems.rules import NEVER

_TIE = 1e-11
_PLACES = 8  # how many places in a long schedule are tried for a method in one round
_LOOKAHEAD = 2  # the steps that may change places while an episode runs
_MOST_WAITS = 50  # in a row; agents that wait for each other would otherwise never stop
_FRONT = NONE + 1
_KEPT, _SHORTLIST = 1, 2  # rows of `Mind.steps`


@kernel(inner=True)
def insert(mind: Mind, method: int, place: int) -> None:
    """Put a method into the schedule."""
    steps, me = mind.steps[0], mind.me[0]
    for later in range(me["steps"], place, -1):
        steps[later] = steps[later - 1]
    steps[place], mind.nodes[method]["planned"] = method, True
    me["steps"] += 1


@kernel(inner=True)
def remove(mind: Mind, method: int) -> int:
    """Take a method out of the schedule, and return its place there, or `NONE`."""
    steps, me, found = mind.steps[0], mind.me[0], NONE
    for place in range(me["steps"]):
        if found != NONE:
            steps[place - 1] = steps[place]
        elif steps[place] == method:
            found = place
    me["steps"] -= found != NONE
    mind.nodes[method]["planned"] = False
    return found


@kernel(inner=True)
def _reconsider(mind: Mind, method: int, first: int, stride: int, budget: float) -> None:
    """Try a method at some places, at the end, in place of another, and not at all."""
    me, node = mind.me[0], mind.nodes[method]
    best, best_ousts, best_patient = me["utility"], NONE, node["patient"]
    best_place, tie = remove(mind, method), _TIE * abs(me["utility"])
    old_place, is_new, count = best_place, best_place == NONE, me["steps"]
    if not is_new:
        utility = project(mind)
        if utility >= best - tie:
            best, best_place = utility, NONE
    room = budget - _busy_time(mind) - node["duration"] if is_new else NEVER
    for spot in range(min(first, count), count + stride, stride):
        place = min(spot, count)
        for variant in range(int(place == old_place), 3):  # as it is, other patience, ousting
            if (variant == 1 and not node["may_wait"]) or (
                variant == 2 and (not is_new or place == count)
            ):
                continue
            ousts = mind.steps[0, place] if variant == 2 else NONE
            if room + (mind.nodes[ousts]["duration"] if ousts != NONE else 0.0) < 0:
                continue
            utility = _try(mind, method, place, ousts, variant == 1)
            if utility > best + tie:
                best, best_place, best_ousts = utility, place, ousts
                best_patient = node["patient"] != (variant == 1)
    if best_ousts != NONE:
        remove(mind, best_ousts)
    if best_place != NONE:
        insert(mind, method, best_place)
    me["utility"], node["patient"] = best, best_patient


@spliced
def _try(mind: Mind, method: int, place: int, ousts: int, other_patience: bool) -> float:
    node = mind.nodes[method]
    if ousts != NONE:
        remove(mind, ousts)
    insert(mind, method, place)
    node["patient"] ^= other_patience
    utility = project(mind)
    node["patient"] ^= other_patience
    remove(mind, method)
    if ousts != NONE:
        insert(mind, ousts, place)
    return utility


@kernel(inline=True)
def _busy_time(mind: Mind) -> float:
    busy = 0.0
    for step in range(mind.me[0]["steps"]):
        busy += mind.nodes[mind.steps[0, step]]["duration"]
    return busy


@kernel(inline=True)
def _stride(mind: Mind) -> int:
    return int(1 + mind.me[0]["steps"] // _PLACES)


@spliced
def improve(mind: Mind, turn: int, budget: float) -> None:
    """Reconsider every method once, and shed those worth least until the work fits `budget`."""
    me, stride = mind.me[0], _stride(mind)
    me["utility"] = project(mind)
    for place in range(me["own"]):
        if mind.nodes[mind.lists[place]]["free"]:
            _reconsider(mind, mind.lists[place], turn % stride, stride, budget)
    while me["steps"] and _busy_time(mind) > budget:
        whole, least, victim = project(mind), NEVER, mind.steps[0, 0]
        for place in range(me["steps"]):
            method = mind.steps[0, place]
            remove(mind, method)
            loss = (whole - project(mind)) / mind.nodes[method]["duration"]
            insert(mind, method, place)
            if loss < least:
                least, victim = loss, method
        remove(mind, victim)


@spliced
def appraise(mind: Mind, relation: int, flexible: bool, worth: Floats) -> float:
    """Say what a relation's source is worth at each of `MOMENTS`, and return their interval.

    A flexible agent supposes that it would move the targets to suit each time.
    """
    me, steps, count = mind.me[0], mind.steps, mind.me[0]["steps"]
    interval = max(min(me["horizon"] + me["grace"], 2 * me["load"]), 1e-300) / (MOMENTS - 1)
    for place in range(count):
        steps[_KEPT, place] = steps[0, place]
    me["supposed_relation"] = relation
    for moment in range(MOMENTS + 1):
        me["supposed_time"] = moment * interval if moment < MOMENTS else NEVER
        me["utility"] = project(mind)
        for place in range(me["own"] if flexible else 0):
            node = mind.nodes[mind.lists[place]]
            if node["free"] and _is_target(mind, mind.lists[place], relation):
                patient = node["patient"]
                _reconsider(mind, mind.lists[place], _FRONT, 2 * _stride(mind), NEVER)
                node["patient"] = patient
        worth[moment] = me["utility"]
        while me["steps"]:
            remove(mind, steps[0, 0])
        for place in range(count):
            insert(mind, steps[_KEPT, place], place)
    me["supposed_relation"] = NONE
    for moment in range(MOMENTS + 1):
        worth[moment] -= worth[MOMENTS]
    return float(interval)


@kernel(inline=True)
def _is_target(mind: Mind, method: int, relation: int) -> bool:
    node, found = mind.nodes[method], False
    for number in range(node["first_effect"], node["end_effect"]):
        found |= mind.effects[number]["relation"] == relation
    return found


@spliced
def settle(mind: Mind) -> None:
    """Work out the times of every step, which the search skips where nothing depends on them."""
    me = mind.me[0]
    me["publishing"] = True
    me["utility"] = project(mind)
    me["publishing"] = False


@spliced
def choose(mind: Mind, now: float) -> tuple[int, float]:
    """Revise the schedule in the light of the news, and return the next method and its start."""
    me = mind.me[0]
    me["now"] = now
    if me["hears_results"]:
        _note_overdue(mind)
    me["utility"] = project(mind)
    for place in range(_shortlist(mind)):
        _reconsider(mind, mind.steps[_SHORTLIST, place], _FRONT, max(1, me["steps"]), NEVER)
    settle(mind)
    while me["steps"]:
        method = mind.steps[0, 0]
        start = latest(mind.beliefs[START, method])
        if start >= now:
            me["waits"] += 1
            if start <= now * SLACK or me["waits"] > _MOST_WAITS:
                start = now
            return method, max(tidy(start), mind.nodes[method]["opens"])
        remove(mind, method)
        settle(mind)
    return NONE, NEVER


@kernel(inner=True)
def _shortlist(mind: Mind) -> int:
    """List what is worth a second look: the next steps, and the best of the methods left out."""
    me, listed = mind.me[0], mind.steps[_SHORTLIST]
    count = min(_LOOKAHEAD, me["steps"])
    for step in range(count):
        listed[step] = mind.steps[0, step]
    best, second, value = NONE, NONE, me["value"]
    best_rate = second_rate = 0.0
    for place in range(me["own"]):
        method = mind.lists[place]
        node = mind.nodes[method]
        too_late = me["now"] + node["shortest"] > node["closes"] * SLACK
        if not node["free"] or node["planned"] or (too_late and not node["may_wait"]):
            continue
        if node["watched"] or node["timed"]:  # its worth may lie in what it does for others
            listed[count] = method
            count += 1
        else:
            rate = (hope(mind, method) - value) / node["duration"]
            if rate > best_rate:
                second, second_rate, best, best_rate = best, best_rate, method, rate
            elif rate > second_rate:
                second, second_rate = method, rate
    for method in (best, second):
        if method != NONE:
            listed[count] = method
            count += 1
    return int(count)


@kernel(inline=True)
def _note_overdue(mind: Mind) -> None:
    """No result means that a method has not ended: expect it at the latest time promised."""
    me, gained, finish = mind.me[0], mind.beliefs[GAINED], mind.beliefs[FINISH]
    for place in range(me["own"], me["own"] + me["sources"]):
        method = mind.lists[place]
        if mind.nodes[method]["reported"] or mind.nodes[method]["free"]:
            continue
        promised = latest(finish[method])
        for k in range(gained.shape[1]):
            if -NEVER < finish[method, k] <= me["now"]:
                finish[method, k] = promised
            if gained[method, k] <= me["now"]:
                gained[method, k] = promised if promised > me["now"] else NEVER
