"""The default learner finds the tree that made the data, clean or dirty."""

import numpy as np
import pytest

import taems
from taems.evaluation import evaluate
from taems.expression import from_expression
from tests.support.slow_befit import canonical, table, value
from tests.support.table_cases import FAMILIES, Case, methods_of

TREE = ("max", ("sum", "a", ("min", "b", "c")), ("sum", "d", "e"), ("min", "f", "g"))


def fresh_share(case, result):
    fresh = case.traces(5000, seed=99)
    return np.isclose(evaluate(result.model, fresh), fresh.total, atol=1e-5).mean()


def columns_for_tree(rows=800):
    values = np.random.default_rng(3).gamma(3, 10, (7, rows)) * np.c_[[1, 1.5, 1.5, 1, 1, 3, 3]]
    return dict(zip("abcdefg", values, strict=True))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("methods", "rows"), [(15, 1500), (45, 4000)])
def test_clean_tables(family, methods, rows):
    case = Case.random(family, methods, seed=1)
    result = taems.learn(case.traces(rows))
    assert result.stopped == "finished"
    assert result.status == "exact" or family == "unbalanced"
    assert fresh_share(case, result) >= 0.99


def test_a_large_table_gives_one_tree_whatever_the_threads():
    case = Case.random("continuous", 160, seed=1)
    alone, together = (taems.learn(case.traces(16_000), jobs=jobs) for jobs in (1, 3))
    assert alone.expression == together.expression
    assert alone.status == "exact"
    assert fresh_share(case, alone) >= 0.99


@pytest.mark.parametrize(
    ("dirt", "status"),
    [
        ({"noise": 0.1}, "approximate"),
        ({"outliers": 0.1}, "exact_with_outliers"),
        ({"noise": 0.1, "outliers": 0.1}, "approximate"),
    ],
)
def test_dirty_tables_with_unrelated_columns(dirt, status):
    case = Case.random("continuous", 40, seed=2, unrelated=20)
    result = taems.learn(case.traces(6000, **dirt))
    assert result.status == status
    assert set(result.unused) >= case.scales.keys() - methods_of(case.tree)
    assert fresh_share(case, result) >= 0.99


def correlated(columns):
    form = np.random.default_rng(0).uniform(0, 400, len(columns["a"]))
    factors = dict(zip("abcdefg", [1, 1, 1, 1, 1, 2, 2], strict=True))
    return {name: column + factors[name] * form for name, column in columns.items()}


CHANGES = {
    "correlated": correlated,
    "negative": lambda columns: {name: c - c.mean() for name, c in columns.items()},
    "repeated": lambda columns: {name: np.tile(c[:200], 30) for name, c in columns.items()},
    "constant": lambda columns: columns | {"one": 1 + 0 * columns["a"], "zero": 0 * columns["a"]},
    "huge": lambda columns: {name: c * 1e150 for name, c in columns.items()},
    "far from 0": lambda columns: {
        name: c + 1e4 * (1 + (name > "e")) for name, c in columns.items()
    },
}


@pytest.mark.parametrize("change", CHANGES)
def test_awkward_columns(change):
    columns = CHANGES[change](columns_for_tree())
    result = taems.learn(table(columns, value(TREE, columns)))
    assert (result.status, result.expression) == ("exact", canonical(TREE))


@pytest.mark.parametrize("decimals", [0, 2])
def test_every_value_rounded(decimals):
    columns = columns_for_tree()
    total = value(TREE, columns).round(decimals)
    result = taems.learn(table({name: c.round(decimals) for name, c in columns.items()}, total))
    assert (result.status, result.expression) == ("exact", canonical(TREE))


def test_a_few_huge_totals():
    columns = columns_for_tree()
    total = value(TREE, columns)
    total[::100] = 1e9
    result = taems.learn(table(columns, total))
    assert (result.expression, len(result.outliers)) == (canonical(TREE), 8)


def test_an_intermediate_result_makes_a_simpler_tree():
    columns = columns_for_tree()
    columns["part"] = value(TREE[1], columns)
    result = taems.learn(table(columns, value(TREE, columns)))
    assert result.expression == canonical(("max", "part", *TREE[2:]))
    assert result.unused == ("a", "b", "c")


def test_a_copied_column_leaves_the_choice_open():
    columns = columns_for_tree()
    result = taems.learn(table(columns | {"z": columns["d"]}, value(TREE, columns)))
    assert (result.status, result.determined, len(result.unused)) == ("exact", False, 1)
    assert any("could stand in for" in text for text in result.alternatives)


def test_a_branch_that_wins_only_outside_the_sample():
    columns = columns_for_tree(200_000)
    columns["rare"] = np.where(np.arange(200_000) % 20_000 == 7, 9 * value(TREE, columns), 0)
    tree = (*TREE, "rare")
    result = taems.learn(table(columns, value(tree, columns)))
    assert (result.status, result.expression) == ("exact", canonical(tree))
    assert result.decides["rare"] == 10


@pytest.mark.parametrize("seed", range(100, 104))
def test_a_few_clean_episodes_are_never_blamed(seed):
    result = taems.learn(taems.simulate("p5", 50, seed=seed, layout="table").traces)
    assert result.status == "exact" or "may be incomplete" in result.verdict


def tries(name):
    return [f"{name}{number}" for number in (1, 2, 3)]


ATTEMPTS = [f"max({lift}1Kg,{lift}2Kg,{lift}3Kg)" for lift in ("Squat", "Bench", "Deadlift")]
LIFTS = [("max", *tries("snatch_lift_")), ("max", *(f'"{n}"' for n in tries("c&j_lift_")))]
RUNS = 'sum(min("Run 1","Run 2","Run 3"),min("Run 4","Run 5","Run 6"))'


@pytest.mark.parametrize(
    ("file", "target", "ignore", "status", "expression"),
    [
        (
            "powerlifting_usapl",
            "TotalKg",
            (),
            "exact",
            "sum(Best3BenchKg,Best3DeadliftKg,Best3SquatKg)",
        ),
        ("powerlifting_usapl", "TotalKg", "Best3", "exact", f"sum({','.join(ATTEMPTS)})"),
        ("weightlifting_us", "total", "best_", "exact_with_outliers", canonical(("sum", *LIFTS))),
        ("autocross_2018", "Total Time", (), "exact_with_outliers", RUNS),
        ("bike_day", "cnt", (), "exact", "sum(casual,registered)"),
    ],
)
def test_real_tables(corpus, file, target, ignore, status, expression):
    traces = taems.read_traces(corpus / "tables" / f"{file}.csv", target=target)
    result = taems.learn(
        traces, ignore=[name for name in traces.methods if name.startswith(ignore)]
    )
    assert result.status == status
    assert result.expression == taems.to_expression(from_expression(expression))


def test_real_tables_that_are_rounded_open_or_without_an_answer(corpus):
    happiness = taems.learn(corpus / "tables/happiness_2021.csv", target="Ladder_score")
    (task,) = happiness.model.tasks.values()
    assert (happiness.status, task.qaf, len(task.subtasks)) == ("exact", "sum", 7)
    assert all(name.startswith(("Explained_by", "Dystopia_res")) for name in task.subtasks)
    scores = taems.learn(corpus / "tables/ioi_subtasks.csv", target="score")
    assert (scores.status, scores.determined) == ("exact", False)
    assert taems.learn(corpus / "tables/taxi_seaborn.csv", target="total").status == "no_fit"
