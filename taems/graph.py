"""A model as a networkx graph."""

import networkx as nx

from taems.formats.loading import ModelSource, load_model


def to_networkx(model: ModelSource, *, relations: bool = True) -> "nx.MultiDiGraph[str]":
    """Return a graph of the tasks, methods and resources, with their fields as attributes.

    Each node's `type` is `task`, `method` or `resource`. An edge's `kind` is `subtask`, from a task
    down to its child at `position`, or that of a relation. `relations=False` leaves the bare
    structure, which has no cycles.
    """
    model = load_model(model)
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(roots=model.roots)
    for name, task in model.tasks.items():
        graph.add_node(name, type="task", **task.model_dump(exclude_defaults=True))
    for name, method in model.methods.items():
        graph.add_node(name, type="method", **method.model_dump(exclude_defaults=True))
    for name, task in model.tasks.items():
        for position, child in enumerate(task.subtasks):
            graph.add_edge(name, child, kind="subtask", position=position)
    if relations:
        for name, resource in model.resources.items():
            graph.add_node(name, type="resource", **resource.model_dump(exclude_defaults=True))
        for relation in model.relations:
            fields = relation.model_dump(exclude_defaults=True, exclude={"source", "target"})
            graph.add_edge(relation.source, relation.target, **fields)
    return graph
