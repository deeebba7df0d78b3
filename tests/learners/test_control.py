"""Limits, Ctrl-C, prior knowledge, and the same answer every time."""

import os
import signal

import numpy as np
import pytest

import taems
from tests.support.slow_befit import table
from tests.support.table_cases import Case

X = dict(zip("abcd", np.random.default_rng(2).integers(1, 99, (4, 300)), strict=True))


def test_ctrl_c_keeps_the_best_tree_and_the_file_resumes(tmp_path):
    case, file = Case.random("discrete", 50, seed=3), tmp_path / "model.yaml"
    traces, shown = case.traces(4000), []

    def interrupt_once(progress):
        if not shown:
            os.kill(os.getpid(), signal.SIGINT)
        shown.append(progress)

    cut = taems.learn(traces, output=file, progress=interrupt_once)
    assert (cut.stopped, cut.determined) == ("interrupted", False)
    assert cut.fit_share == pytest.approx(shown[-1].fit_share, abs=0.01)
    assert taems.load_model(file).learned.stopped == "interrupted"
    resumed = taems.learn(traces, start=file, output=file)
    assert (resumed.stopped, resumed.status) == ("finished", "exact")


def test_a_limit_that_is_already_over_still_gives_a_tree(tmp_path):
    traces = Case.random("discrete", 50, seed=3).traces(500)
    result = taems.learn(traces, time_limit=1e-9, output=tmp_path / "model.yaml")
    assert (result.stopped, result.status) == ("time_limit", "no_fit")
    assert taems.load_model(result.written).learned.status == "no_fit"


@pytest.mark.parametrize("algorithm", ["auto", "befit"])
def test_a_pin_settles_what_the_rows_leave_open(algorithm):
    traces = table(X | {"d": X["a"] + 100}, X["a"] + np.maximum(X["b"], X["c"]))
    result = taems.learn(traces, pin=["min(a,d)"], algorithm=algorithm)
    assert result.expression == "sum(max(b,c),min(a,d))"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pin": ["max(a,b)", "min(b,c)"]}, "'b' is in two pinned subtrees"),
        ({"pin": ["max(a,x)"]}, "named 'x'"),
        ({"start": "p5"}, "none of the starting model's methods"),
        ({"start": "p5", "algorithm": "befit"}, "cannot resume"),
        ({"time_limit": 0}, "above 0"),
        ({"ignore": ["e"]}, "no method 'e' to ignore"),
        ({"ignore": [*"abcd"]}, "no method to learn from"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(taems.TaemsError, match=message):
        taems.learn(table(X, X["a"] + X["b"]), **settings)


def test_too_many_columns_are_refused():
    with pytest.raises(taems.TaemsError, match="limit of 2,000"):
        taems.learn(table({f"m{i}": [1, 2] for i in range(2001)}, [1, 2]))


def test_the_same_search_whatever_the_order_of_columns_and_the_threads():
    traces = Case.random("sparse", 105, seed=4).traces(9000)
    turned = traces.with_methods(reversed(traces.methods))

    def steps(traces, jobs):
        shown = []
        result = taems.learn(traces, jobs=jobs, seed=5, progress=shown.append)
        assert result.stopped == "finished"
        return result.expression, [step[1:] for step in shown]

    assert steps(traces, 1) == steps(turned, 3)
