"""Read a model's predictions, and score them by one of scikit-learn's metrics."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.lessons.content import Prediction
from grading.lessons.held_out import written
from grading.lessons.metrics import METRICS
from grading.runner.execution.failures import CallFailure
from grading.runner.judges.built_in.predicts.data import Rows
from grading.runner.judges.results import as_float_array, as_numbers, require_finite

# Each row's class as an index, or its number, or its score or probability for each class.
Predictions = NDArray[Any]

METHODS = {"scores": "decision_function", "probabilities": "predict_proba"}
MAX_NUMBER = 1e100  # so that its square is finite


class Scorer:
    def __init__(self, prediction: Prediction, training: Rows) -> None:
        self.prediction = prediction
        self.metric = METRICS[prediction.metric]
        self.method = METHODS.get(self.metric.needs, "predict")
        self.classes: list[Any] = np.unique(training.labels).tolist() if self.metric.is_for_classes else []
        self._training = training
        self._indices = {label: index for index, label in enumerate(self.classes)}

    def read(self, value: Any, count: int) -> Predictions:
        """Return what a model answered about `count` rows, or raise CallFailure."""
        name = "model.predict(X)" if self.method == "predict" else "model.predict_proba(X)"
        if self.metric.needs == "labels":
            return self._read_labels(value, count, name)
        is_matrix = self.classes and (len(self.classes) > 2 or np.size(as_float_array(value, name)) != count)
        numbers = as_numbers(value, (count, len(self.classes)) if is_matrix else (count,), name)
        require_finite(numbers, name)
        if self.classes and not is_matrix:
            numbers = np.column_stack([1 - numbers, numbers])
        is_distribution = self.classes and numbers.min() >= 0 and np.allclose(numbers.sum(axis=1), 1, atol=1e-3)
        if self.metric.needs == "probabilities" and not is_distribution:
            raise CallFailure("not-probabilities", name=name)
        return np.asarray(numbers.clip(-MAX_NUMBER, MAX_NUMBER))

    def score(self, predictions: Predictions, rows: Rows) -> float:
        from sklearn import metrics

        measure = getattr(metrics, self.metric.function)
        if not self.classes:
            return float(measure(rows.labels, predictions))
        truth = np.searchsorted(self.classes, rows.labels)
        if self.metric.needs == "probabilities":
            return float(
                measure(truth, predictions / predictions.sum(axis=1)[:, None], labels=range(len(self.classes)))
            )
        if self.metric.needs == "scores":  # each class against the rest
            present = np.unique(truth)[1:] if len(self.classes) == 2 else np.unique(truth)
            scores = [measure(truth == index, predictions[:, index]) for index in present if (truth != index).any()]
            return float(np.mean(scores or [0.5]))
        if self.prediction.metric == "f1":
            return float(measure(truth, predictions, labels=self._positives(), average="macro", zero_division=0))
        return float(measure(truth, predictions))

    def progress(self, score: float) -> float:
        """Return how far a score has come: 0 at the baseline and 1 at the goal. It may lie outside those."""
        return round((score - self.prediction.baseline) / (self.prediction.goal - self.prediction.baseline), 9)

    def best_constant(self, rows: Rows) -> float:
        """Return the best score on these rows of a constant that is taken from the training labels."""
        labels = self._training.labels
        if self.metric.needs == "labels":
            constants = list(range(len(self.classes)))
        elif self.classes:
            constants = [np.unique(labels, return_counts=True)[1] / len(labels)]
        else:
            constants = [np.mean(labels), np.median(labels)]
        return max((self.score(np.array([one] * len(rows)), rows) for one in constants), key=self.progress)

    def describe(self, prediction: Any) -> float | str:
        """Return one row's prediction for a report. Of several scores, that is the last class's."""
        if self.metric.needs == "labels":
            return written(self.classes[prediction])
        return float(np.ravel(prediction)[-1])

    def _positives(self) -> list[int]:
        """Return the classes whose F1 is averaged."""
        named = [index for label, index in self._indices.items() if written(label) == self.prediction.positive]
        return named or ([1] if len(self.classes) == 2 else list(range(len(self.classes))))

    def _read_labels(self, value: Any, count: int, name: str) -> Predictions:
        try:
            labels = np.array(value, dtype=object)
        except ValueError:
            raise CallFailure("ragged", name=name) from None
        if labels.size != count or count not in labels.shape:
            raise CallFailure("wrong-shape", name=name, found=labels.shape, expected=(count,))
        for label in labels.flat:
            if not isinstance(label, str | int | float) or label not in self._indices:
                classes = ", ".join(map(written, self.classes[:10]))
                raise CallFailure("not-a-label", name=name, found=repr(label)[:40], classes=classes)
        return np.array([self._indices[label] for label in labels.flat])


def differing_rows(first: Predictions, second: Predictions) -> NDArray[np.intp]:
    """Return the rows whose predictions differ by more than the rounding of single precision could explain."""
    allowed = 1e-4 * np.ptp(first) + 1e-6 * np.abs(first).max() if first.dtype == float else 0
    return np.flatnonzero((np.abs(first - second) > allowed).reshape(len(first), -1).any(axis=1))


def is_constant(predictions: Predictions) -> bool:
    return bool((predictions == predictions[0]).all())
