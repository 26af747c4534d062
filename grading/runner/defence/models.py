"""Questions for the defence of code that trains a model. Each key is what the code did on an altered table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.defence.method import MethodQuestion, Trials
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.predicts.data import Rows, take
from grading.runner.judges.built_in.predicts.model import TrainedModel
from grading.runner.judges.built_in.predicts.scores import Predictions, differing_rows
from grading.runner.judges.submission import session_of
from grading.sandbox.wire import is_table

ROWS = 150
SECONDS = 6
FACTOR = 1024  # a power of two changes no rounding
MANY = 0.05  # of the predictions; fewer changes than this may be chance


def model_questions(trials: Trials) -> Iterator[MethodQuestion]:
    training = trials.cases[0]._parts.training
    used, others = map(training.take, np.split(np.arange(len(training)), [min(ROWS, len(training) // 2)]))
    with suppress(Failure):  # passing code may still fail on a part of the table
        model = _train(trials, used)
        before = model.predict(others.X)
        on_new_rows = list(_on_altered_rows(model, others, before))
        yield from _on_units(trials, model, others, before)
        yield from _on_shuffled_labels(trials, model)
        yield from on_new_rows


def _train(trials: Trials, rows: Rows) -> TrainedModel:
    model: TrainedModel = trials.judge.train(session_of(trials.submission(SECONDS)), trials.cases[0], rows)
    return model


def _on_units(trials: Trials, model: TrainedModel, others: Rows, before: Predictions) -> Iterator[MethodQuestion]:
    """Ask whether the predictions change with the unit of a column."""
    if column := _first_numeric_column(others.X):
        again = _train(trials, replace(model.training, X=_multiplied(model.training.X, FACTOR)))
        prompt = message("ask-units", column=column, factor=FACTOR)
        yield from _on_predictions("model-units", prompt, again, _multiplied(others.X, FACTOR), before)


def _on_altered_rows(model: TrainedModel, others: Rows, before: Predictions) -> Iterator[MethodQuestion]:
    """Ask what the trained model makes of rows that lack a column's values, or have their columns reversed."""
    X = others.X
    if column := _first_numeric_column(X):
        prompt = message("ask-missing", column=column)
        yield from _on_predictions("model-missing", prompt, model, _multiplied(X, np.nan), before)
    if X.shape[1] > 1:
        reversed_columns = X.iloc[:, ::-1] if is_table(X) else X[:, ::-1]
        yield from _on_predictions("model-columns", message("ask-reversed"), model, reversed_columns, before)


def _on_predictions(
    kind: str, prompt: Message, model: TrainedModel, X: Any, before: Predictions
) -> Iterator[MethodQuestion]:
    """Yield the question of how the model's predictions for `X` compare with those `before`, if that is clear."""
    try:
        changed = len(differing_rows(before, model.predict(X)))
    except Failure as failure:
        outcome = {"exception": "error", "not-finite": "nan"}.get(failure.message.id)
        seen = failure.message
    else:
        outcome = "same" if not changed else "different" if changed >= MANY * len(X) else None
        seen = message("ask-changes-seen", changed=changed, count=len(X))
    if outcome:
        options = {name: message(f"ask-predictions-{name}") for name in ("same", "different", "nan", "error")}
        key = options.pop(outcome)
        yield MethodQuestion(kind, [prompt, message("ask-predictions")], key, [*options.values()], [seen])


def _first_numeric_column(X: Any) -> str:
    """Return the source that selects it, or "" if there is none."""
    if is_table(X):
        return next((f"X[{name!r}]" for name in X.select_dtypes("number")), "")
    return "X[:, 0]" if X.dtype.kind in "if" else ""


def _multiplied(X: Any, factor: float) -> Any:
    """Return a copy of the rows with their first numeric column multiplied."""
    copy = X.copy() if is_table(X) else X.astype(float)
    copy[X.select_dtypes("number").columns[0] if is_table(X) else np.s_[:, 0]] *= factor
    return copy


def _on_shuffled_labels(trials: Trials, model: TrainedModel) -> Iterator[MethodQuestion]:
    """Ask what becomes of the estimate when there is nothing to learn."""
    rows, scorer = model.training, model.scorer
    if model.estimate is None:
        return
    shuffled = replace(rows, y=take(rows.y, np.random.default_rng(0).permutation(len(rows))))
    after = _train(trials, shuffled).estimate
    if after is None:
        return
    constant = scorer.best_constant(rows)
    distance = abs(model.estimate - constant)
    if after == model.estimate:
        name = "same"
    elif abs(after - constant) < distance / 3:
        name = "constant"
    else:
        return
    options = {option: message(f"ask-shuffled-{option}") for option in ("constant", "same", "perfect", "error")}
    explanation = [message("ask-shuffled-seen", before=model.estimate, after=after, constant=constant)]
    yield MethodQuestion(
        "model-shuffled", [message("ask-shuffled")], options.pop(name), [*options.values()], explanation
    )
