"""Short ways to write a model and a plan that can be solved by hand."""

from simulator.simulation import simulate
from taems.model import Model
from taems.plan import Plan


def summed(methods, *relations, tasks=None, **more):
    """The sum of methods that have 10 of quality, duration and cost, and an agent each."""
    usual = {"quality": 10, "duration": 10, "cost": 10}
    return Model(
        root="all",
        tasks={"all": {"qaf": "sum", "subtasks": list(methods)}, **(tasks or {})},
        methods={name: {"agent": name} | usual | fields for name, fields in methods.items()},
        relations=relations,
        **more,
    )


def link(source, kind, target, **fields):
    return {"kind": kind, "from": source, "to": target, **fields}


def starting(**starts):
    """The plan in which each method's own agent starts it at the given time."""
    return Plan(agents={name: [{"method": name, "start": at}] for name, at in starts.items()})


def outcome(model, plan, method, **options):
    """A method's quality, duration and cost in the first episode."""
    traces = simulate(model, 1, plan=plan, **options).traces
    row = traces.methods.index(method)
    return traces.quality[row, 0], traces.finish[row, 0] - traces.start[row, 0], traces.cost[row, 0]
