import re
import statistics

import numpy as np
import pytest

from learners.befit.search import all_trees, befit
from simulator.simulation import simulate
from taems.clock import Clock
from taems.errors import TaemsError
from taems.expression import from_expression
from taems.fit import measure_fit
from taems.traces.reading import read_traces
from tests.support.slow_befit import PAPER_TREE, canonical, every_tree, random_joins, table, value

SMALL_TREE = ("max", ("sum", "a", "b"), ("sum", "c", ("min", "d", "e")))


def search(traces, **options):
    return befit(traces, Clock(np.inf), **options)


def p5(episodes=1185):
    return simulate("p5", episodes, seed=0, layout="table").traces


def small_columns(rows=300):
    return dict(zip("abcde", np.random.default_rng(1).uniform(1, 100, (5, rows)), strict=True))


def sum_of(values):
    return table({f"m{i}": column for i, column in enumerate(values)}, values.sum(axis=0))


@pytest.mark.parametrize(("name", "episodes"), [("p5", 1185), ("p6", 1012), ("p7", 520)])
def test_the_problems_of_the_paper(name, episodes):
    runs = (simulate(name, episodes, seed=seed, layout="table").traces for seed in range(10))
    results = [search(traces) for traces in runs]
    assert [result.expression for result in results] == [PAPER_TREE] * 10
    assert 15 <= statistics.median(result.steps for result in results) <= 27


def test_powerlifting_totals_are_the_sum_of_three_maxima(corpus):
    lifts = [[f"{lift}{n}Kg" for n in (1, 2, 3)] for lift in ("Bench", "Deadlift", "Squat")]
    traces = read_traces(corpus / "tables/powerlifting_usapl.csv", target="TotalKg")
    usable = np.isfinite(traces.total)
    result = search(traces.with_methods(name for lift in lifts for name in lift).take(usable))
    assert (~usable).sum() == 58
    assert result.expression == "sum({})".format(",".join(f"max({','.join(x)})" for x in lifts))


def test_the_trace_reads_like_the_papers():
    lines = []
    traces = table({"c": [1, 9, 4], "b": [2, 3, 20], "a": [4, 1, 8]}, [5, 12, 24])
    result = search(traces, trace=lines.append)
    assert re.fullmatch(r"\d+\.\d+ cpu seconds to load 3 examples", lines[0])
    assert lines[1:-1] == [
        "Root: Open: 1 Expressions: 3",
        "a b c",
        "Generated 1 of 9 possible successors",
        "Support: 3 Open: 1 Expressions: 2",
        "c",
        "max(a,b)",
        "Generated 1 of 3 possible successors",
        "Solution: Open: 1 Expressions: 1",
        "sum(c,max(a,b))",
    ]
    assert re.fullmatch(r"\d+\.\d+ cpu seconds to solve", lines[-1])
    assert (result.steps, result.finished, result.reason) == (3, True, "")


def test_the_child_with_most_support_comes_first():
    lines = []
    search(table({"a": [1, 1, 5], "b": [2, 2, 0], "c": [0, 4, 6]}, [3, 7, 11]), trace=lines.append)
    assert lines[3] == "Generated 3 of 9 possible successors"
    assert lines[4] == "Support: 2 Open: 3 Expressions: 2"
    assert lines[6] in ("sum(a,b)", "sum(a,c)")  # sum(b,c) has the support of one row


@pytest.mark.parametrize("methods", range(1, 6))
@pytest.mark.parametrize("lowest", [-3, 0, 1])
def test_all_trees_agrees_with_brute_force(methods, lowest):
    names = list("abcde"[:methods])
    trees = {canonical(tree): tree for tree in every_tree(names)}
    for seed in range(6):
        rng = np.random.default_rng([seed, methods])
        columns = dict(zip(names, rng.integers(lowest, 5, (methods, 2 + 2 * seed)), strict=True))
        total = value(random_joins(names, rng)[0], columns)
        exact = [text for text, tree in trees.items() if (value(tree, columns) == total).all()]
        assert sorted(all_trees(table(columns, total), Clock(np.inf))) == sorted(exact)


def test_all_trees_does_not_pass_off_a_part_as_the_whole():
    clock = Clock(np.inf)
    trees = all_trees(table({"a": [1], "b": [1], "c": [1]}, [1]), clock)
    next(trees)
    clock.interrupted = True
    with pytest.raises(TimeoutError):
        next(trees)


def test_equal_states_are_searched_once_while_memory_lasts():
    # The first row allows only sums, and the second fails only the sum of all.
    columns = {name: [100 * 2**place, 0] for place, name in enumerate("abcdef")} | {"a": [100, 50]}
    traces = table(columns, [6300, 0])
    roomy, tight = search(traces), search(traces, memory_limit=1000)
    assert roomy.expression is tight.expression is None
    assert roomy.steps == 2 * 203  # the partitions of six methods, as exact and as rounded values
    assert tight.steps > roomy.steps


def test_the_order_of_the_columns_changes_nothing():
    rng = np.random.default_rng(0)
    for traces in p5(), table({name: [1, 2] for name in "abcde"}, [2, 4]):
        shuffled = [traces.with_methods(rng.permutation(traces.methods).tolist()) for _ in range(4)]
        assert {search(other) for other in shuffled} == {search(traces)}


def test_repeated_rows_count_once():
    traces, once, thrice = p5(600), [], []
    search(traces, trace=once.append)
    search(traces.take(np.r_[:600, :600, [7] * 600]), trace=thrice.append)
    assert once[1:-1] == thrice[1:-1]


def test_a_method_that_did_not_run_can_win():
    columns = {"a": [-3, -2, 4, 1], "b": [0, -5, 1, 6], "c": [5, 7, 0, 2], "d": [2, 0, 3, 9]}
    assert search(table(columns, [2, -2, 4, 8])).expression == "sum(max(a,b),min(c,d))"


def test_awkward_names_are_quoted():
    traces = table({"c&j 1": [1, 5], "max": [2, 3]}, [2, 5])
    assert set(from_expression(search(traces).expression).methods) == {"c&j 1", "max"}


@pytest.mark.parametrize("digits", [0, 1, 3])
def test_rounded_values(digits):
    columns = small_columns()
    logged = {name: values.round(digits) for name, values in columns.items()}
    traces = table(logged, value(SMALL_TREE, columns).round(digits))
    assert search(traces).expression == canonical(SMALL_TREE)


def test_a_near_miss_that_rounding_could_explain_proves_no_tree_wrong():
    columns, lines = {name: values.round() for name, values in small_columns().items()}, []
    total = value(SMALL_TREE, columns)
    total[8] += 1
    result = search(table(columns, total), trace=lines.append)
    assert (result.expression, result.finished) == (canonical(SMALL_TREE), True)
    assert "Rejected: it does not reproduce line 10" in lines
    total[8] += 2
    result = search(table(columns, total))
    assert (result.expression, result.finished) == (None, True)
    assert "line 10 has no interpretation" in result.reason


@pytest.mark.parametrize("rows", [300, 100_000])
def test_a_row_without_an_interpretation_is_named(rows):
    columns = small_columns(rows)
    total = value(SMALL_TREE, columns)
    total[123] = 1000
    result = search(table(columns, total))
    assert (result.expression, result.finished) == (None, True)
    assert result.reason.startswith("line 125 has no interpretation")
    assert result.reason.endswith("its quality of 1000")


def test_rows_that_contradict_each_other():
    result = search(table({"a": [10, 10], "b": [20, 20]}, [30, 20]))
    assert (result.expression, result.finished) == (None, True)
    assert result.reason == "every tree over its 2 methods is refuted by some row"


@pytest.mark.parametrize("qaf", ["min", "max", "sum"])
def test_one_row_among_many_decides_while_few_are_enumerated(qaf):
    a = np.arange(200_000) * 1.0
    columns, lines = {"a": a.copy(), "b": np.zeros_like(a), "c": np.zeros_like(a)}, []
    columns["b"][150_000], columns["c"][150_000] = 3, 7
    total = value(("sum", "a", (qaf, "b", "c")), columns)
    traces = table(columns, total)
    result = search(traces, trace=lines.append)
    assert measure_fit(from_expression(result.expression), traces).share == 1
    assert max(map(int, re.findall(r"load (\d+) examples", "\n".join(lines)))) <= 2_010


def test_a_search_that_stumbles_draws_more_rows():
    rng, lines = np.random.default_rng(0), []
    columns = dict(zip("abcdef", np.zeros((6, 10_000)), strict=True))
    columns["z"] = rng.uniform(1, 2, 10_000)
    total = columns["z"] * (np.arange(10_000) % 2)  # z counts in every second row: no tree does so
    assert search(table(columns, total), trace=lines.append, max_steps=100).finished is False
    assert re.findall(r"load (\d+) examples", "\n".join(lines)) == ["2000", "4000"]


@pytest.mark.parametrize("steps", [0, 1, 9])
def test_the_step_limit_leaves_a_partial_tree(steps):
    result = search(p5(), max_steps=steps)
    assert (result.finished, result.steps, result.reason) == (False, steps, "")
    assert 1 <= len(from_expression(result.expression).methods) <= max(1, steps)


def test_the_partial_tree_is_the_one_that_reproduces_most_rows():
    columns, lines = small_columns(), []
    del columns["e"]
    traces = table(columns, value(("max", ("sum", "a", "b"), ("min", "c", "d")), columns))
    result = search(traces, max_steps=3, trace=lines.append)
    assert lines[-3:-1] == ["min(c,d)", "sum(a,b)"]
    assert result.expression == "sum(a,b)"


def test_the_clock_is_watched_during_enumeration():
    class ExpiresOnThirdLook(Clock):
        looks = 0

        @property
        def expired(self):
            self.looks += 1
            return self.looks >= 3

    lines = []
    traces = sum_of(np.random.default_rng(0).random((38, 300)))
    result = befit(traces, ExpiresOnThirdLook(np.inf), trace=lines.append)
    assert (result.finished, result.steps, lines) == (False, 0, [])
    assert result.expression in traces.methods


@pytest.mark.parametrize(
    ("traces", "cause"),
    [
        (sum_of(np.eye(65)), "it has 65 methods"),
        (sum_of(np.ones((41, 1))), "line 2 has 41 non-zero values"),
        (table({f"m{i}": [1] for i in range(30)}, [15]), "line 2 alone has 155,117,520 interp"),
        (
            table({f"m{i}": [1] for i in range(40)}, [0.5]),
            "as logged, line 2 has no interp.* rounding",
        ),
    ],
)
def test_wide_data_is_refused(traces, cause):
    with pytest.raises(TaemsError, match=f"too wide for BEFIT: {cause}.*default algorithm"):
        search(traces)


def test_the_memory_limit():
    with pytest.raises(
        TaemsError, match=r"would need about \d\.\d MiB, and the memory limit is 0.1"
    ):
        search(p5(), memory_limit=100_000)


def test_the_last_of_64_methods_counts():
    traces = sum_of(np.eye(64) + np.eye(64, k=1) * 2)
    assert search(traces).expression == f"sum({','.join(sorted(traces.methods))})"


@pytest.mark.parametrize("traces", [table({"a": []}, []), table({}, [1])])
def test_nothing_to_learn_from(traces):
    with pytest.raises(TaemsError, match="at least one row and one method"):
        search(traces)
