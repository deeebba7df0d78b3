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
