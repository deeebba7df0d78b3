"""The regressor, under scikit-learn's own checks and in its tools."""

import dataclasses
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

from learners import regressor
from learners.regressor import StructureRegressor
from taems.errors import TaemsError


def samples(rows=200, seed=0):
    X = np.random.default_rng(seed).integers(1, 1000, (rows, 4)).astype(float)
    return X, np.maximum(X[:, 0], X[:, 1]) + X[:, 2]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # their data is noise
@estimator_checks.parametrize_with_checks([StructureRegressor(jobs=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_column_names_must_stay_the_same():
    estimator_checks.check_dataframe_column_names_consistency("ours", StructureRegressor(jobs=1))


@pytest.mark.parametrize("algorithm", ["auto", "befit"])
def test_cross_validation(algorithm):
    X, y = samples()
    scores = cross_val_score(StructureRegressor(algorithm=algorithm), X[:, :3], y, cv=3)
    assert scores.tolist() == [1, 1, 1]


def test_it_extrapolates_and_takes_nan_for_a_method_that_did_not_run():
    fitted = StructureRegressor().fit(*samples())
    assert fitted.expression_ == "sum(max(x0,x1),x2)"
    rows = [[1e6, 2e6, 5, 7], [np.nan, 3, np.nan, 7], [np.nan, -3, 1, np.nan]]
    assert fitted.predict(rows).tolist() == [2e6 + 5, 3, 1]
    assert fitted.predict([[np.nan] * 4]).tolist() == [0]


def test_names_that_mean_something_in_a_log_are_plain_features():
    X, y = samples()
    frame = pd.DataFrame(X, columns=["episode", "method", "quality", "y"])
    fitted = StructureRegressor(pin=["max(episode,method)"]).fit(frame, y)
    assert fitted.expression_ == "sum(max(episode,method),quality)"
    assert fitted.result_.unused == ("y",)
    assert fitted.score(frame, y) == 1


def test_single_precision_is_still_exact():
    X, y = (np.float32(values / 7) for values in samples())
    assert StructureRegressor().fit(X, y).result_.status == "exact"


def test_no_fit_is_never_silent():
    X, _ = samples()
    with pytest.warns(ConvergenceWarning, match="No structure"):
        StructureRegressor().fit(X, X[:, 0] * X[:, 1])
    with pytest.raises(TaemsError, match="No tree exists"):
        StructureRegressor(algorithm="befit").fit(X, X[:, 0] * X[:, 1])


def test_a_search_that_is_cut_short(monkeypatch):
    X, y = samples()
    result = StructureRegressor().fit(X, y).result_

    def fit_until(**ending):
        cut = dataclasses.replace(result, **ending)
        monkeypatch.setattr(regressor, "learn", lambda *_, **__: cut)
        StructureRegressor().fit(X, y)

    with pytest.warns(ConvergenceWarning, match="time limit"):
        fit_until(stopped="time_limit")
    with pytest.raises(KeyboardInterrupt):
        fit_until(interrupted=True)


WITHOUT_SKLEARN = """
import pydoc, sys
sys.modules["sklearn"] = None
import taems
from taems import *
pydoc.render_doc(taems)
try:
    taems.StructureRegressor
except TaemsError as error:
    print(error)
"""


def test_only_the_regressor_needs_scikit_learn():
    done = subprocess.run([sys.executable, "-c", WITHOUT_SKLEARN], capture_output=True, text=True)
    assert 'pip install ".[sklearn]"' in done.stdout, done.stderr
