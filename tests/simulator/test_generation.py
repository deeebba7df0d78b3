import dataclasses
import graphlib

import numpy as np
import pytest

from simulator.generation import generate
from simulator.simulation import simulate
from taems.errors import TaemsError
from taems.evaluation import evaluate
from taems.expression import from_expression, to_expression
from taems.formats.loading import load_model
from taems.plan import Plan

PAPER = "max(min(D,Q,Z),sum(W,F,L),sum(G,min(M,T,A),max(V,R,K),U,S))"


def shares_decided(model, episodes):
    """For each method, the share of episodes whose total moves with its quality."""
    traces, shares = simulate(model, episodes).traces, []
    for row in range(len(traces.methods)):
        quality = traces.quality.copy()
        quality[row] *= 1.001
        nudged = evaluate(model, dataclasses.replace(traces, quality=quality))
        shares.append((nudged > traces.total + 1e-9).mean())
    return np.array(shares)


@pytest.mark.parametrize("seed", range(6))
def test_every_generated_method_decides_some_episodes(seed):
    assert shares_decided(generate(30, relations=8, seed=seed), 4000).min() > 0


@pytest.mark.parametrize(("methods", "relations"), [(2, 1), (6, 15), (40, 100)])
def test_some_order_lets_every_method_earn(methods, relations):
    for seed in range(8):
        model = generate(methods, agents=1, relations=relations, seed=seed)
        before = {name: [] for name in model.methods}
        for relation in model.relations:
            helps = relation.kind in ("enables", "facilitates")
            first, then = (relation.source, relation.target)[:: 1 if helps else -1]
            for name in model.methods_below(then):
                before[name] += model.methods_below(first)
        order = graphlib.TopologicalSorter(before).static_order()
        steps = [{"method": name, "start": 1e4 * place} for place, name in enumerate(order)]
        assert len(model.relations) == relations
        assert (simulate(model, 3, plan=Plan(agents={"a1": steps})).traces.quality > 0).all()


def test_a_large_model_has_variety_and_is_saved(tmp_path):
    model = generate(300, agents=7, relations=80, seed=1, output=tmp_path / "model.yaml")
    assert (len(model.methods), len(model.agents)) == (300, 7)
    assert len({relation.kind for relation in model.relations}) == 4
    assert any(relation.delay for relation in model.relations)
    assert any(relation.source in model.tasks for relation in model.relations)
    assert any(relation.target in model.tasks for relation in model.relations)
    assert len({type(method.quality) for method in model.methods.values()}) == 4
    assert load_model(tmp_path / "model.yaml").model_dump() == model.model_dump()


def test_the_seed_decides_the_model():
    assert generate(9, seed=1) == generate(9, seed=1) != generate(9, seed=2)
    assert simulate(generate(1), 5).mean_quality > 0


@pytest.mark.parametrize(
    "options",
    [{"methods": 0}, {"methods": 10_001}, {"agents": 6}, {"relations": 11}, {"seed": -1}],
)
def test_bad_sizes_are_refused(options):
    with pytest.raises(TaemsError, match=f"{next(iter(options))} must be a whole number"):
        generate(**{"methods": 5} | options)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("p5", []), ("p6", ["enables", "facilitates"]), ("p7", ["disables", "hinders"])],
)
def test_the_paper_problems_have_its_tree_and_every_method_decides(name, kinds):
    model = load_model(name)
    assert to_expression(model) == to_expression(from_expression(PAPER))
    assert [relation.kind for relation in model.relations] == kinds
    assert shares_decided(model, 5000).min() * 520 > 15
