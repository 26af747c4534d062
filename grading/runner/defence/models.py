"""Questions for the defence of code that trains a model. Each key is what the code did on an altered table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from grading.reports import message
from grading.runner.defence.method import MethodQuestion, Trials
from grading.runner.execution.failures import Failure
from grading.runner.judges.built_in.predicts.data import Rows, take
from grading.runner.judges.built_in.predicts.model import TrainedModel
from grading.runner.judges.built_in.predicts.scores import differing_rows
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
        yield from _on_units(trials, model, others)
        yield from _on_shuffled_labels(trials, model)


def _train(trials: Trials, rows: Rows) -> TrainedModel:
    model: TrainedModel = trials.judge.train(session_of(trials.submission(SECONDS)), trials.cases[0], rows)
    return model


def _on_units(trials: Trials, model: TrainedModel, others: Rows) -> Iterator[MethodQuestion]:
    """Ask whether the predictions change with the unit of the first numeric column."""
    X = others.X
    columns = list(X.select_dtypes("number")) if is_table(X) else [0] if X.dtype.kind in "if" else []
    if not columns:
        return

    def rescaled(rows: Rows) -> Rows:
        copy = rows.X.copy()
        copy[columns[0] if is_table(copy) else (slice(None), 0)] *= FACTOR
        return replace(rows, X=copy)

    before = model.predict(X)
    changed = len(differing_rows(before, _train(trials, rescaled(model.training)).predict(rescaled(others).X)))
    if 0 < changed < MANY * len(others):
        return
    same, different, *wrong = (message(f"ask-units-{name}") for name in ("same", "different", "constant", "error"))
    prompt = [message("ask-units", column=f"X[{columns[0]!r}]" if is_table(X) else "X[:, 0]", factor=FACTOR)]
    key, other = (different, same) if changed else (same, different)
    explanation = [message("ask-units-seen", changed=changed, count=len(others))]
    yield MethodQuestion("model-units", prompt, key, [other, *wrong], explanation)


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
