"""Give one interface to whatever a function that trains a model returns."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from grading.sandbox.wire import is_table

_METHODS = ("predict", "predict_proba", "decision_function")


def train(function: Callable[[Any, Any], Any], X: Any, y: Any) -> "Model":
    return Model(function(_as_read_from_csv(X), y))


class Model:
    """An estimator or a function of the rows, which may have come in a pair with an estimate of its score."""

    def __init__(self, returned: Any) -> None:
        self._parts = list(returned) if isinstance(returned, tuple | list) else [returned]
        self._model: Any = next(filter(_is_model, self._parts), None)

    @property
    def parts(self) -> list[float | str]:
        """What was returned: each number itself, "model" for a model, and the name of any other type."""
        return [
            float(part) if isinstance(part, Real) else "model" if _is_model(part) else type(part).__name__
            for part in self._parts[:10]
        ]

    def predict(self, X: Any) -> Any:
        return self._ask(X, "predict")

    def predict_proba(self, X: Any) -> Any:
        return self._ask(X, "predict_proba", "predict")

    def decision_function(self, X: Any) -> Any:
        return self._ask(X, "predict_proba", "decision_function", "predict")

    def _ask(self, X: Any, *methods: str) -> Any:
        """Call the first of the methods that the model has, or else the model itself."""
        name = next((name for name in methods if hasattr(self._model, name)), None)
        method = self._model if name is None and callable(self._model) else getattr(self._model, name or methods[0])
        answer = method(_as_read_from_csv(X))
        return np.asarray(answer) if is_table(answer) else answer


def _is_model(value: Any) -> bool:
    return callable(value) or any(hasattr(value, name) for name in _METHODS)


def _as_read_from_csv(X: Any) -> Any:
    """Return the rows with NaN for missing text, which arrives as None. scikit-learn's imputers look for NaN."""
    return X.where(X.notna(), np.nan) if is_table(X) else X
