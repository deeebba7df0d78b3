"""The soft network's kernels, against its definition and finite differences."""

import numpy as np
import pytest

from learners.search.soft.conversion import sketch
from learners.search.soft.cuttings import Cutter, grafted
from learners.search.soft.network import Network, sides
from learners.search.soft.passes import Pass, Rows, differentiate, residuals
from learners.search.soft.splits import find_splits

COLUMNS, ROWS = 12, 700


def slow_value(network, columns, slot=0):
    total = np.full(columns.shape[1], network.bias[slot])
    for term in np.flatnonzero(network.slot == slot):
        if term < network.columns:
            part = columns[term]
        else:
            choice = term - network.columns
            a, b = (slow_value(network, columns, side) for side in sides(choice))
            blur = network.blur[choice]
            part = (a + b + network.sign[choice] * (np.hypot(a - b, blur) - blur)) / 2
        total += network.weight[term] * part
    return total


@pytest.fixture(params=range(4))
def drawn(request):
    rng = np.random.default_rng(request.param)
    network = Network.flat(COLUMNS, 0.3)
    for _ in range(4):
        slot, biases = rng.integers(len(network.bias)), tuple(rng.normal(0, 0.3, 2))
        network.add_choice(slot, rng.choice([-1.0, 1.0]), rng.uniform(0.2, 1), biases)
    network.slot[:COLUMNS] = rng.integers(len(network.bias), size=COLUMNS)
    network.weight[:COLUMNS] = rng.random(COLUMNS)
    network.tidy()
    *columns, target = rng.normal(size=(COLUMNS + 1, ROWS)).astype("f")
    return network, np.array(columns), target


def test_values(drawn):
    network, columns, target = drawn
    found = residuals(network, Rows.of(columns, target)).ravel()[:ROWS]
    np.testing.assert_allclose(found, target - slow_value(network, columns), atol=1e-5)


def test_the_gradient(drawn):
    network, columns, target = drawn
    count, rows = COLUMNS + 1 + 2 * network.choices, Rows.of(columns, target)

    def error(step):
        moved, (offsets, blurs) = network.copy(), step[COLUMNS + 1 :].reshape(2, -1)
        moved.weight[:COLUMNS] += step[:COLUMNS]
        moved.bias += [step[COLUMNS], *np.column_stack([offsets, -offsets]).ravel()]
        moved.blur += blurs
        return ((target - slow_value(moved, columns)) ** 2).sum()

    sums, blocks, nowhere = np.zeros((2, count)), np.arange(3), np.zeros((0, 0), "f")
    found = differentiate(Pass.of(network, rows), rows, blocks, np.arange(count), sums, nowhere)
    assert found == pytest.approx(error(np.zeros(count)), rel=1e-4)
    slopes = [(error(-step) - error(step)) / 4e-5 for step in 1e-5 * np.eye(count)]
    np.testing.assert_allclose(sums[0], slopes, atol=0.02)


def test_a_sketch_is_the_network_without_its_blur(drawn):
    network, columns, target = drawn
    network.blur[:] = 0
    means = np.linspace(0.5, 2, COLUMNS, dtype="f")
    tree, _ = sketch(network, means, columns.var(axis=1), columns, target)
    np.testing.assert_allclose(tree.values[tree.root], slow_value(network, columns), atol=0.1)


def test_a_graft_gives_the_network_the_values_of_the_answer(drawn):
    network, columns, _ = drawn
    rng = np.random.default_rng(0)
    network.weight[:COLUMNS:3] *= 1e-3  # too faint to be pieces
    rows = Rows.of(columns, slow_value(network, columns).astype("f"))
    cutter = Cutter(network, 0.01, rows, np.linspace(0.5, 2, COLUMNS, dtype="f"))
    sector = next(s for s in iter(lambda: cutter.choose(rng), None) if s.top == 0)
    cutting = cutter.cut(sector, rng)
    count = len(cutting.columns)
    assert count < COLUMNS

    answer = Network.flat(count, 0.4)
    answer.add_choice(0, 1.0, 0.3, (0.2, -0.1))
    answer.slot[:count], answer.weight[:count] = np.arange(count) % 3, rng.random(count)
    centred = cutting.columns - cutting.columns.mean(axis=1, keepdims=True)
    expected = (cutting.target - slow_value(answer, centred)) * cutting.unit
    whole = grafted(network, cutting, answer)
    whole.tidy()
    left = slow_value(network, columns) - slow_value(whole, columns)
    np.testing.assert_allclose(np.sort(left), np.sort(expected), atol=1e-4)


@pytest.mark.parametrize(("choose", "sign"), [(np.maximum, 1), (np.minimum, -1)])
def test_two_sums_that_compete_are_told_from_a_bystander(choose, sign):
    x = np.random.default_rng(0).normal(size=(7, 4000))
    left = choose(x[:3].sum(axis=0), x[3:6].sum(axis=0)) - x[:6].sum(axis=0) / 2
    left -= left.mean()
    bends = (x * left) @ x.T / np.linalg.norm(left)
    (split,) = find_splits(np.arange(7), bends, np.ones(7))
    assert sorted([split.first.tolist(), split.second.tolist()]) == [[0, 1, 2], [3, 4, 5]]
    assert split.sign == sign
