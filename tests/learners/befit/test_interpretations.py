import numpy as np
import pytest

from learners.befit import enumeration
from learners.befit.examples import Rounding, make_examples
from learners.befit.interpretations import REFUTED, Interpretations
from learners.befit.limits import CutShortError, Limits
from learners.befit.nodes import Node
from taems.clock import Clock
from taems.qafs import QAFS
from tests.support import slow_befit as slow

FIGURE_2 = dict.fromkeys("ADFLQWZ", 20.09) | {"M": 7.39, "T": 148.41}
DRAWS = {
    "ties": lambda rng, shape: rng.integers(1, 4, shape),
    "zeros": lambda rng, shape: rng.integers(1, 30, shape) * (rng.random(shape) < 0.6),
    "negative": lambda rng, shape: rng.integers(-4, 5, shape),
    "all negative": lambda rng, shape: -rng.integers(0, 20, shape),
}


def interpret(columns, total, rounding=Rounding.NONE):
    limits = Limits(Clock(np.inf))
    examples = make_examples(slow.table(columns, total), np.arange(len(total)), rounding, limits)
    counts = np.concatenate(list(enumeration.count_interpretations(examples, limits)))
    return counts, Interpretations(examples, counts, limits), limits


@pytest.mark.parametrize("rounding", Rounding)
def test_figure_2_of_the_paper(rounding):
    counts, found, _ = interpret({m: [v] for m, v in FIGURE_2.items()}, [87.75], rounding)
    names = sorted(FIGURE_2)
    candidates = Node.root(names).candidates
    refuted = {
        (QAFS[qaf], frozenset({names[first], names[second]}))
        for (qaf, first, second), support in zip(
            candidates, found.support(0, candidates), strict=True
        )
        if support == REFUTED
    }
    assert (counts.tolist(), len(candidates), len(refuted)) == ([35], 108, 9)
    assert refuted == {("max", frozenset({"M", x})) for x in "ADFLQTWZ"} | {
        ("sum", frozenset("MT"))
    }


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("seed", range(3))
def test_every_node_agrees_with_enumerating_afresh(kind, seed, monkeypatch):
    monkeypatch.setattr(enumeration, "_BATCH_WORK", 200)
    rng, names = np.random.default_rng(seed), list("abcdefghij")
    columns = dict(zip(names, DRAWS[kind](rng, (10, 4)).tolist(), strict=True))
    tree, joins = slow.random_joins(names, rng)
    totals = slow.value(tree, columns).tolist()
    counts, found, _ = interpret(columns, totals)
    rows = np.array(list(columns.values())).T.tolist()
    assert counts.tolist() == [
        len(slow.interpretations(*e)) for e in zip(rows, totals, strict=True)
    ]

    node, values = Node.root(names), list(columns.values())
    for depth, (name, first, second) in enumerate(joins):
        slots = list(node.expressions)
        rows = np.array([values[slot] for slot in slots]).T.tolist()
        for (qaf, a, b), support in zip(
            node.candidates, found.support(depth, node.candidates), strict=True
        ):
            expected = slow.support(QAFS[qaf], slots.index(a), slots.index(b), rows, totals)
            assert support == (REFUTED if expected is None else expected)
        join = QAFS.index(name), first, second
        node = node.child(join, found.descend(depth, join), node.candidates)
        values.append(slow.OPERATIONS[name](values[first], values[second]))


@pytest.mark.parametrize("kind", [*DRAWS, "unrounded", "2 decimals", "whole numbers"])
def test_no_join_of_the_true_tree_is_refuted(kind):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        names = list("abcdefghijklmn"[: rng.integers(2, 15)])
        shape = len(names), 60
        drawn = DRAWS[kind](rng, shape) if kind in DRAWS else rng.normal(20, 30, shape)
        columns = dict(zip(names, drawn * (rng.random(shape) < 0.9), strict=True))
        tree, joins = slow.random_joins(names, rng)
        total, rounding = slow.value(tree, columns), Rounding.NONE
        if kind in ("2 decimals", "whole numbers"):
            digits, rounding = (
                (2, Rounding.FRACTIONS) if kind == "2 decimals" else (0, Rounding.ALL)
            )
            columns = {m: np.where(abs(v) < 1, 0, v) for m, v in columns.items()}
            total = slow.value(tree, columns).round(digits)
            columns = {name: values.round(digits) for name, values in columns.items()}
        _, found, _ = interpret(columns, total, rounding)
        for depth, (name, *slots) in enumerate(joins):
            join = QAFS.index(name), *slots
            assert found.support(depth, [join]) != [REFUTED], (seed, depth)
            found.descend(depth, join)


def test_weighing_watches_the_clock():
    _, found, limits = interpret({"a": [1], "b": [2]}, [3])
    limits.clock.interrupted = True
    with pytest.raises(CutShortError):
        found.support(0, Node.root(["a", "b"]).candidates)
