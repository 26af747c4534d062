"""The rows on which a model is trained and scored: from the exercise's private table, or drawn by its generator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.lessons.content import Prediction
from grading.lessons.held_out import Parts, split_rows, split_table
from grading.lessons.predictions import labels_problem
from grading.runner.execution.author import AuthorSandbox
from grading.runner.judges.call_plans import draw_plans
from grading.sandbox.wire import is_table
from grading.text.translation import _


@dataclass(frozen=True)
class Rows:
    X: Any  # an array or a DataFrame
    y: Any  # an array or a Series

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> "Rows":
        return Rows(take(self.X, rows), take(self.y, rows))

    @property
    def labels(self) -> NDArray[Any]:
        return np.asarray(self.y)


def take(values: Any, rows: Any) -> Any:
    """Return these rows of an array or a table, numbered anew."""
    return values.iloc[rows].reset_index(drop=True) if is_table(values) else values[rows]


def table_parts(author: AuthorSandbox, prediction: Prediction) -> Parts[Rows]:
    """Return the private table's parts, with the types that pandas gives to the training file's columns."""
    import pandas as pd

    parts = split_table(author.folder, prediction)
    columns = {name: [value for part in parts for value in part.columns[name]] for name in parts.training.columns}
    whole = pd.DataFrame(columns)
    for name in whole.select_dtypes(float):
        if ((whole[name] % 1 == 0) & (whole[name].abs() < 2**53)).all():
            whole[name] = whole[name].astype(int)
    rows = Rows(whole.drop(columns=prediction.target), whole[prediction.target])
    ends = np.cumsum([len(part.columns[prediction.target]) for part in parts])
    return Parts(*map(rows.take, np.split(np.arange(len(rows)), ends[:-1])))


def drawn_parts(
    author: AuthorSandbox, function: str, prediction: Prediction, rng: np.random.Generator
) -> list[Parts[Rows]]:
    """Return the parts of each table that the generator yields, or raise LessonError."""
    drawn = []
    for plan in (plan for plan in draw_plans(author, int(rng.integers(2**62))) if plan.function == function):
        values = list(plan.values.values())
        dimensions = [getattr(value, "ndim", 0) for value in values]
        if dimensions != [2, 1] or len(values[0]) != len(values[1]):
            reason = _("must yield X, y: an array or a DataFrame, and an array or a Series with a label for each row")
            raise author.error("inputs.py", "", reason)
        rows = Rows(*values)
        lots = (rng.permutation(len(rows)) + 0.5) / len(rows)
        parts = Parts(*map(rows.take, split_rows(lots.tolist(), prediction.training_share)))
        if problem := labels_problem([part.labels.tolist() for part in parts], prediction):
            raise author.error("inputs.py", "", problem)
        drawn.append(parts)
    return drawn
