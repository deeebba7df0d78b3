"""The structure learner as a scikit-learn regressor."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from learners.learning import DEFAULT_TIME_LIMIT, Algorithm, learn
from taems.arrays import Floats
from taems.errors import TaemsError, import_extra
from taems.evaluation import evaluate
from taems.formats.loading import ModelSource
from taems.traces.data import Traces
from taems.traces.reading import read_traces

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

# float32 stays as it is, because the reader takes a value's precision from its type.
_INPUT = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class StructureRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predict a total as a tree of min, max and sum over the features, each used at most once.

    A feature is a method's quality, and NaN says that the method did not run. The tree has no
    weights, so do not scale the features. The parameters are those of `taems.learn`.

    Attributes
    ----------
    model_, expression_
        The structure, over a frame's column names or else `x0`, `x1` and so on.
    result_
        The whole `LearnResult`, with the verdict and the training rows.
    """

    def __init__(
        self,
        *,
        algorithm: Algorithm = "auto",
        pin: Sequence[ModelSource] = (),
        time_limit: float = DEFAULT_TIME_LIMIT,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.pin = pin
        self.time_limit = time_limit
        self.seed = seed
        self.jobs = jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the structure. One that does not fit, or is cut short, gives a warning."""
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, **_INPUT)
        result = learn(
            self._traces(X, y),
            algorithm=self.algorithm,
            pin=self.pin,
            time_limit=self.time_limit,
            seed=self.seed,
            jobs=self.jobs,
        )
        if result.interrupted:
            raise KeyboardInterrupt  # or Ctrl-C would end only one fold of many
        if result.model is None:
            raise TaemsError(result.verdict)
        if result.stopped == "time_limit":
            warnings.warn("The time limit ended the search.", ConvergenceWarning, stacklevel=2)
        elif result.status == "no_fit":
            warnings.warn(result.verdict, ConvergenceWarning, stacklevel=2)
        self.result_, self.model_, self.expression_ = result, result.model, result.expression
        return self

    def predict(self, X: Any) -> Floats:
        """Return the quality that the structure gives each row."""
        check_is_fitted(self, "model_")
        X = validate_data(self, X, reset=False, **_INPUT)
        return evaluate(self.model_, self._traces(X, np.zeros(len(X))))

    def _traces(self, X: Floats, y: Floats) -> Traces:
        """Read under plain names, so that a feature called `episode` is a method as any other."""
        columns = {f"x{place}": column for place, column in enumerate(X.T)}
        traces = read_traces(columns | {"y": y}, target="y")
        names = dict(zip(columns, getattr(self, "feature_names_in_", columns), strict=True))
        methods = tuple(names[name] for name in traces.methods)
        return dataclasses.replace(traces, methods=methods, source="the samples")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
