"""Beginning one method: the step that plans and every policy are made of."""

import numpy as np

from simulator.chance import (
    COST,
    DURATION,
    EFFECT_SLOTS,
    OUTCOME,
    QUALITY,
    Index,
    draw,
    random_bits,
)
from simulator.rounding import tidy
from simulator.state import State, forget_above, quality_at
from simulator.world import World
from taems.kernels import kernel, spliced
from taems.rules import (
    CONSUMES,
    DISABLES,
    LIMITS,
    NEVER,
    PRODUCES,
    out_of_bounds,
    relation_factors,
)


@spliced
def begin(world: World, state: State, method: Index, agent: int, time: float) -> float:
    """Let an agent begin a method, settle how it turns out, and return when it ends.

    The caller sees to it that the method has not begun and its window has opened, that the agent
    is free, and that `time` is `tidy` and never earlier than in the last call.
    """
    draw_luck(world, state, method)
    return begin_drawn(world, state, method, agent, time)


@kernel(inline=True)
def draw_luck(world: World, state: State, method: Index) -> None:
    """Draw a method's quality, duration and cost. Many in a row are faster than one at a time."""
    facts, luck, laws = world.methods[method], state.luck[method], world.laws
    key, which = state.tally[0]["key"], facts["first_outcome"]
    if facts["which_outcome"] >= 0:
        which += np.uint32(draw(laws, facts["which_outcome"], random_bits(key, method, OUTCOME)))
    outcome = world.outcomes[which]
    luck["quality"] = draw(laws, outcome["quality"], random_bits(key, method, QUALITY))
    luck["duration"] = draw(laws, outcome["duration"], random_bits(key, method, DURATION))
    luck["cost"] = draw(laws, outcome["cost"], random_bits(key, method, COST))


@spliced
def begin_drawn(world: World, state: State, method: Index, agent: int, time: float) -> float:
    """Do the rest of `begin`, for a caller that has called `draw_luck` itself."""
    facts, tally, luck = world.methods[method], state.tally[0], state.luck[method]
    quality, duration, cost = luck["quality"], luck["duration"], luck["cost"]
    if facts["uses_resources"]:
        _apply_due_changes(state, time)
    first_change = tally["changes"]
    for effect in range(facts["first_effect"], facts["end_effect"]):
        factors = _apply(world, state, method, world.effects[effect], time, luck["duration"])
        quality, duration, cost = quality * factors[0], duration * factors[1], cost * factors[2]
    finish = tidy(time + duration)
    for change in range(first_change, tally["changes"]):
        state.changes[change]["time"] = finish

    # Adding 0.0 turns the -0.0 of a cancelled negative value into 0.0.
    state.quality[method] = quality + 0.0 if finish <= facts["closes"] else 0.0
    state.start[method], state.finish[method] = time, finish
    run = state.runs[tally["runs"]]
    run["method"], run["agent"], run["cost"] = method, agent, cost + 0.0
    tally["runs"] += 1
    if len(world.watchers):
        forget_above(world, state, method)
    return finish


@spliced
def _apply(
    world: World, state: State, method: Index, number: int, time: float, duration: float
) -> tuple[float, float, float]:
    """Return the factors of one relation for a method that starts now."""
    relation, key, laws = world.relations[number], state.tally[0]["key"], world.laws
    kind, other, slot = relation["kind"], relation["other"], EFFECT_SLOTS + 4 * number
    if kind in (CONSUMES, PRODUCES):
        amount = draw(laws, relation["amount"], random_bits(key, method, slot))
        consumable = world.resources[other]["consumable"]
        amount = tidy(amount * duration if consumable and relation["per_time_unit"] else amount)
        _use(state, other, consumable, -amount if kind == CONSUMES else amount)
        return 1.0, 1.0, 1.0

    share = 1.0
    if kind == LIMITS:
        limits = world.resources[other]
        active = out_of_bounds(state.levels[other], limits["depleted_at"], limits["overloaded_at"])
    else:
        if relation["delay"] >= 0:
            time = tidy(time - tidy(draw(laws, relation["delay"], random_bits(key, method, slot))))
        earned = quality_at(world, state, other, time)
        active = earned > 0
        if relation["full_quality"] > 0:
            share = min(1.0, earned / relation["full_quality"])
    if kind <= DISABLES:
        return relation_factors(kind, active, 0.0, 0.0, 0.0)
    return relation_factors(
        kind,
        active,
        share * draw(laws, relation["quality_power"], random_bits(key, method, slot + 1)),
        share * draw(laws, relation["duration_power"], random_bits(key, method, slot + 2)),
        share * draw(laws, relation["cost_power"], random_bits(key, method, slot + 3)),
    )


@kernel(inline=True)
def _use(state: State, resource: int, consumable: bool, amount: float) -> None:
    """Change a level now, and note what is to happen to it when the method ends."""
    if amount < 0 or not consumable:
        state.levels[resource] = tidy(state.levels[resource] + amount)
    if amount > 0 or not consumable:
        tally = state.tally[0]
        change = state.changes[tally["changes"]]
        change["time"], change["resource"] = NEVER, resource
        change["amount"] = amount if consumable else -amount
        tally["changes"] += 1


@kernel(inline=True)
def _apply_due_changes(state: State, time: float) -> None:
    kept = 0
    for place in range(state.tally[0]["changes"]):
        change = state.changes[place]
        if change["time"] <= time:
            resource = change["resource"]
            state.levels[resource] = tidy(state.levels[resource] + change["amount"])
        else:
            state.changes[kept] = change
            kept += 1
    state.tally[0]["changes"] = kept
