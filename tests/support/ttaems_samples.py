"""One small structure in each dialect."""

BAKERY = """\
; Bread, from the oven or the pan.
(spec_agent (label Baker))
(spec_agent (label Apprentice) (spec_attributes (age Integer 17)))
(spec_task_group (label Bake) (agent Baker)
   (subtasks Mix Heat) (qaf q_seq_sum) (deadline 90))
(spec_task (label Heat) (supertasks Bake) (subtasks Oven Pan) (qaf q_exactly_one)
   (arrival_time 0) (earliest_start_time 5))
(spec_method (label Mix) (agent Baker)
   (spec_attributes (colour String red) (flours Vector DELIM=, rye,spelt and oat))
   (outcomes (only (density 1.) (quality_distribution 4 .50 6 .50)
      (duration_distribution 10 1.0) (cost_distribution 0 1.0))))
(spec_method (label Oven) (agent Baker)
   (outcomes
      (risen (density 0.8) (quality_distribution 9 1) (duration_distribution 30 1))
      (burnt (density 0.2) (quality_distribution 0 1) (duration_distribution 40 1))))
(spec_method (label Pan) (agent Cook) (nonlocal)
   (outcomes (flat (quality_distribution 3 1) (duration_distribution 7.5 1))))
(spec_consumable_resource (label Gas) (state 50) (depleted_at 0))
(spec_enables (label dough-first) (agent Baker) (from Mix) (to Heat) (delay 2 1))
(spec_facilitates (label warm) (from Mix) (to Pan)
   (quality_power .5 1) (duration_power .25 1))
(spec_uses (label burn) (from Oven) (to Gas) (consumes 1 1))
(spec_limits (label burn) (from Gas) (to Oven) (model duration_independent)
   (quality_power 1 1) (cost_power -1 1))
(spec_commitment (label noon) (type deadline) (agent Baker) (task Bake) (deadline 80))
(spec_schedule (schedule_elements (Mix (start_time_distribution 0 1)) (Oven)) (rating 0.5))
(spec_attributes (author String nobody))
"""

C_TAEMS = """\
(spec_version "V2_0")
(spec_agent (label One))
(spec_agent (label Two))
(spec_task_group (label Rescue) (subtasks Lift Search) (qaf q_and))
(spec_task (label Lift) (earliest_start_time 3) (deadline 20) (subtasks Left Right)
   (qaf q_sync_sum))
(spec_task (label Search) (subtasks Dog) (qaf q_or))
(spec_method (label Left) (agent One)
   (outcomes (o (density 1.0) (quality_distribution 2.0 1.0) (duration_distribution 4 1.0))))
(spec_method (label Right) (agent Two)
   (outcomes (o (density 1.0) (quality_distribution 2.0 1.0) (duration_distribution 4 1.0))))
(spec_method (label Dog) (agent Two)
   (outcomes (o (density 1.0) (quality_distribution 5.0 1.0) (duration_distribution 1 1.0))))
(spec_hinders (label barking) (from Dog) (to Lift) (quality_power 0.1 1.0))
""".replace("\n", "\r\n")

LARICS = """\
% Two drones share a survey.
(spec_task_group (label Survey[X]) (agent uav1, uav2) (subtasks Fly[X], Land)
   (qaf q_seq_sum_all) (type homogeneous))
(spec_task_group (label Fly[X]) (supertasks Survey[X]) (subtasks North, South)
   (qaf q_sum_all) (qaf_local q_max))
(spec_method (label North) (agent uav1, uav2) (supertasks Fly[X])
   (outcome (quality_distribution 3 1.0) (cost_distribution 1 1.0) (duration_distribution 6 1.0)))
(spec_method (label South) (agent uav2) (supertasks Fly[X])
   (outcome (quality_distribution 4 1.0) (duration_distribution 5 1.0)))
(spec_method (label Land) (agent ) (supertasks Survey[X])
   (outcome (quality_distribution 1 1.0) (duration_distribution 2 1.0)))
(spec_enables (label E1) (agent uav1) (from North) (to South) (delay 3))
"""


def meaning(model):
    """Return a model without the TTAEMS text that it carries."""
    named = {
        part: {name: item.replace(ttaems="") for name, item in getattr(model, part).items()}
        for part in ("tasks", "methods", "resources")
    }
    relations = [relation.replace(ttaems="") for relation in model.relations]
    return model.replace(**named, relations=relations, ttaems=())
