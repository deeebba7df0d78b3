"""A wrong tree must not look like success."""

import numpy as np
import pytest

import taems
from learners.judging import judge
from taems.expression import from_expression
from taems.fit import measure_fit
from tests.support.slow_befit import canonical, every_tree, random_joins, table, value

X = dict(zip("abcdef", np.random.default_rng(8).gamma(3, 10, (6, 1500)).round(3), strict=True))


def judged(expression, total, rows=None):
    traces, model = table(X, total).take(slice(rows)), from_expression(expression)
    return judge(model, traces, measure_fit(model, traces))


@pytest.mark.parametrize(
    "total",
    [
        np.random.default_rng(1).gamma(3, 30, 1500),
        X["a"] * X["b"] / 30,
        X["a"] + 2 * X["b"] + 0.5 * X["c"],
        X["a"] + 1.1 * X["b"] + X["c"],
        X["a"] + X["b"] + 5,
    ],
    ids=["random", "product", "weighted", "slightly weighted", "offset"],
)
def test_another_rule_is_no_fit_and_writes_no_model(total, tmp_path):
    result = taems.learn(table(X, total), output=tmp_path / "model.yaml", time_limit=1e6)
    assert (result.status, result.stopped, result.determined) == ("no_fit", "finished", False)
    assert "Best candidate" in str(result)
    assert not list(tmp_path.iterdir())


def test_outliers_are_listed_and_the_file_records_the_verdict(tmp_path):
    total = np.maximum(X["a"], X["b"] + X["c"])
    total[[5, 50, 500]] += 7, -3, 11
    result = taems.learn(table(X, total), output=tmp_path / "model.yaml")
    assert (result.status, result.outliers) == ("exact_with_outliers", [7, 52, 502])
    learned = taems.load_model(tmp_path / "model.yaml").learned
    assert (learned.status, learned.fit_share) == (result.status, 1497 / 1500)


def test_misfits_that_follow_a_pattern_are_not_blamed_on_the_data():
    total = np.where(X["c"] < 12, 0, X["a"] + X["b"])
    result = taems.learn(table(X, total))
    assert "may be incomplete" in result.verdict
    assert "c is at most" in result.verdict
    assert not result.determined


def test_misfits_on_one_side_suggest_a_missing_branch():
    total = X["a"] + X["b"] + np.where(np.arange(1500) % 150 == 0, X["c"], 0)
    assert "as if a max lacked a branch" in judged("sum(a,b)", total).pattern


def test_many_misfits_among_few_rows_are_not_outliers():
    total = X["a"] + X["b"] + np.resize([0, 0, 9, 0, 0, -9], 1500)
    assert judged("sum(a,b)", total, rows=30).status == "no_fit"
    assert judged("sum(a,b)", total).status == "exact_with_outliers"


def test_a_missing_method_is_not_noise():
    total = X["a"] + X["b"] + X["c"] / 5 - X["c"].mean() / 5
    assert judged("sum(a,b)", total).pattern == "the error depends on c"


@pytest.mark.parametrize("ones", [0.03, 0.5, 0.9])
def test_rounding_does_not_excuse_a_coin(ones):
    rng = np.random.default_rng(0)
    columns = dict(zip("abcdefgh", rng.integers(0, 2, (8, 1000)), strict=True))
    traces = table(columns, rng.random(1000) < ones)
    for expression in ("min(a,b,c,d,e)", "max(a,b,c,d,e)", "sum(min(a,b,c),min(d,e,f))"):
        model = from_expression(expression)
        assert judge(model, traces, measure_fit(model, traces)).status == "no_fit"


def test_rounding_does_not_excuse_whole_errors():
    rng = np.random.default_rng(0)
    a, b, c, u, v = values = rng.integers(0, 11, (5, 1000))
    for error in (1 * (u > 5) - (v > 5), rng.choice([-1, 0, 1], 1000, p=[0.07, 0.86, 0.07])):
        traces = table(dict(zip("abcuv", values, strict=True)), a + b + c + error)
        assert measure_fit(from_expression("sum(a,b,c)"), traces).share == (error == 0).mean()


def test_noise_hides_neither_a_pattern_nor_outliers():
    noise, total = np.random.default_rng(0).normal(0, 1, 1500), X["a"] + X["b"]
    assert (
        "c is at least" in judged("sum(a,b)", np.where(X["c"] > 55, X["d"], total) + noise).pattern
    )
    assert judged("sum(a,b)", np.minimum(total, 95) + noise).pattern
    assert judged("sum(a,b)", total + (X["c"] - 30) * (X["d"] - 30) / 100).status == "no_fit"
    total[[3, 8]] += 40, -40
    result = taems.learn(table(X, total + noise))
    assert (result.status, result.outliers) == ("approximate", [5, 10])


def test_a_repeated_error_is_no_pattern():
    total = X["a"] + X["b"] + np.random.default_rng(0).normal(0, 3, 1500)
    traces, model = table(X, total).take(np.arange(2000) % 40), from_expression("sum(a,b)")
    assert judge(model, traces, measure_fit(model, traces)).status == "approximate"


def test_unused_columns_that_can_hide_together_leave_the_tree_open():
    odd = np.arange(1500) % 2
    columns = {"a": X["a"], "b": X["b"], "c": X["c"] * odd, "d": X["d"] * (1 - odd)}
    result = taems.learn(table(columns, X["a"] + X["b"]))
    assert (result.expression, result.determined) == ("sum(a,b)", False)
    assert "c, d never matter" in result.alternatives[0]


def test_no_fit_names_what_may_have_hindered_the_search():
    pinned = taems.learn(table(X, X["a"] + X["b"]), pin=["min(a,b)"])
    assert "pinned subtree may be wrong" in str(pinned)
    late = {name: column + 1.7e9 for name, column in X.items()}
    assert "subtract any large offset" in str(taems.learn(table(late, late["a"] + late["b"])))


def test_noise_is_measured():
    found = judged("sum(a,b)", X["a"] + X["b"] + np.random.default_rng(0).normal(0, 2, 1500))
    assert (found.status, found.noise) == ("approximate", pytest.approx(2, rel=0.1))


def test_rows_decided():
    result = taems.learn(table(X, np.maximum(X["a"], X["b"] + X["c"])))
    wins = int((X["a"] > X["b"] + X["c"]).sum())
    assert result.decides == {"a": wins, "b": 1500 - wins, "c": 1500 - wins}


@pytest.mark.parametrize("seed", range(16))
def test_determined_agrees_with_trying_every_tree(seed):
    rng = np.random.default_rng(seed)
    rows = [6, 15, 40, 200][seed % 4]
    columns = dict(zip("abcd", rng.integers(1, 30, (4, rows)).astype(float), strict=True))
    total = value(random_joins("abcd"[seed % 2 :], rng)[0], columns)
    subsets = (
        [name for bit, name in enumerate("abcd") if mask >> bit & 1] for mask in range(1, 16)
    )
    trees = (tree for names in subsets for tree in every_tree(names))
    standing = {canonical(tree) for tree in trees if (value(tree, columns) == total).all()}
    result = taems.learn(table(columns, total))
    assert result.status == "exact"
    assert result.determined == (len(standing) == 1)
    assert bool(result.alternatives) != result.determined
